# The `folds` of gbt_train(), which say what rows its pilots hold out.

# NULL if there are none, or no pilots to use them. Else the checked `splits`, with their `sides`
# among the plan's training rows, or with the `count` for the pilots to deal those rows by.
given_pilot_folds <- function(input, plan, call) {
  if (is.null(call$folds)) return(NULL)
  part <- training_part(input, plan$outcome)
  trained <- replace(part, "kept", list(plan$sets$train$table$selected))
  is_count <- is_fold_count(call$folds, call$cluster)
  splits <- resolve_folds(call$folds, if (is_count) trained else part, plan$outcome,
                          plan$settings$seed)
  reason <- why_no_pilots(plan, call)
  if (!is.null(reason)) return(warn_of_unused_folds(reason))
  if (is_count) return(list(splits = splits, count = length(splits)))
  usable <- joined_numbers(call$cluster, trained$kept, part$rows)
  if (!is.null(usable)) {
    for (k in seq_along(splits)) {
      check_usable(splits[[k]], fold_label(splits, k), usable, "outside `validation`")
    }
  }
  list(splits = splits, sides = lapply(unname(splits), own_sides, trained))
}

warn_of_unused_folds <- function(reason) {
  warn("`folds` has no effect: it is for the pilot fits that choose the number of rounds, and ",
       "there are none ", reason, ". To score folds, use `gbt_cv()`.")
  NULL
}

check_scorable <- function(sets, outcome, label) {
  if (can_be_scored(sets, outcome)) return(invisible())
  abort("The pilot fits need ", if (outcome$kind == "survival") "an event" else "every target",
        " on both sides of each fold, which ", label, " lacks.")
}

# The final fit's rounds over those of pilots on given folds, which may have far fewer rows. Beyond
# a third more rows, the best round grows about as the root of their number.
given_folds_growth <- function(folds, rows) {
  sizes <- function(set) vapply(folds, function(sets) sets[[set]]$joined_rows, 0)
  growth <- rows * sum(sizes("validation")) / Reduce(`+`, sizes("train") * sizes("validation"))
  min(growth, sqrt(growth * 4 / 3))
}

folds_hash <- function(given, runtime) {
  if (is.null(given)) return(NULL)
  sides <- unlist(unname(given$splits), recursive = FALSE)
  hash_tables(lapply(c(sides, list(lengths(sides))), matrix_table), runtime)
}
