# `strata()` in a formula: rows that share a baseline hazard, as in `coxph()`.

is_strata <- function(term, env) {
  is.call(term) && function_name(term) == "strata" && is_special(term, env)
}

# The expressions in all of a formula's `strata()` terms.
strata_variables <- function(terms) {
  arguments <- do.call(c, lapply(unname(terms), function(term) as.list(term)[-1]))
  unname(arguments[!(names(arguments) %||% "") %in% c("na.group", "shortlabel", "sep")])
}

refuse_crossed_strata <- function(side, env, is_crossed = FALSE) {
  if (is_crossed && is_strata(side, env)) {
    abort(ticked(term_label(side)), " cannot be part of an interaction. To let effects differ ",
          "between strata, give its variables as predictors too.")
  }
  while (operator_of(side) %in% joining_operators) {
    is_crossed <- is_crossed || operator_of(side) %in% crossing_operators
    if (length(side) == 3) refuse_crossed_strata(side[[3]], env, is_crossed)
    side <- side[[2]]
    if (is_strata(side, env)) refuse_crossed_strata(side, env, is_crossed)
  }
}

# Each row's stratum, as text; NULL if the formula has none.
strata_labels <- function(variables, columns, rows, env) {
  values <- lapply(variables, function(variable) {
    value <- evaluate_term(variable, columns, env)
    label <- paste("The stratum", ticked(term_label(variable)))
    if (!is.atomic(value) || !is.null(dim(value))) abort(label, " must be a vector.")
    check_rows(value, rows, label)
    refuse_row(is.na(value), value, label, "known")
    # As text, 100000 and 100000L would differ.
    if (is.numeric(value) && !is.object(value)) sprintf("%.15g", value) else
      enc2utf8(as.character(value))
  })
  escaped <- function(text) gsub("([,\\])", "\\\\\\1", text)
  if (length(values) > 1) values <- lapply(values, escaped)
  if (length(values) > 0) do.call(paste, c(values, sep = ", "))
}

strata_in <- function(schema, data, env, label) {
  variables <- schema$recipe$strata
  if (length(variables) == 0) return(NULL)
  if (is_binned(data)) {
    return(data[["strata"]] %||% abort(label, " has no strata. Bin it with the model's formula."))
  }
  columns <- formula_data(data, label)
  find_columns(unlist(lapply(variables, free_variables)), names(columns), label)
  strata_labels(variables, columns, nrow(columns), env)
}

check_strata_fit <- function(strata, outcome) {
  if (is.null(strata) || outcome$loss == "cox") return(invisible())
  abort("`strata()` is for the Cox loss of a `Surv` outcome. Give its variables as predictors.")
}

check_same_strata <- function(recipe, earlier, source) {
  labels <- function(recipe) vapply(recipe$strata, term_label, "")
  if (setequal(labels(recipe), labels(earlier))) return(invisible())
  refuse_other("other strata", source, paste("there they are", listed(ticked(labels(earlier)))))
}
