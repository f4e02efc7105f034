# A formula becomes a recipe: how to compute the predictors, offsets and outcome from any data.

refuse_absent <- function(name, available, label) {
  abort(label, " has no column ", ticked(name), ".", suggestion(name, available))
}

# `cbind()` would turn factors into their codes, so it gives a data frame if it has any.
evaluate_response <- function(response, columns, env) {
  if (operator_of(response) == "cbind") {
    arguments <- lapply(as.list(response)[-1], function(argument) {
      if (is.call(argument)) structure(argument, scope = attr(response, "scope")) else argument
    })
    parts <- lapply(arguments, evaluate_term, columns, env)
    if (any(vapply(parts, function(part) is.factor(part) || is.character(part), NA))) {
      given <- names(parts) %||% character(length(parts))
      names(parts) <- ifelse(given == "", vapply(arguments, term_label, ""), given)
      return(list2DF(parts))
    }
  }
  evaluate_term(response, columns, env)
}

formula_data <- function(x, label) {
  if (isS4(x)) abort(label, " is a sparse matrix, which a formula cannot read. Use `x` and `y`.")
  if (!is.matrix(x)) return(x)
  list2DF(structure(matrix_columns(x), names = filled_names(colnames(x), ncol(x))), nrow(x))
}

formula_offsets <- function(recipe, data, env, label) {
  lapply(recipe$offsets, function(offset) {
    columns <- formula_data(data, label)
    find_columns(free_variables(offset), names(columns), label)
    evaluate_term(offset, columns, env)
  })
}

# lm() leaves out of `.` every name on the left. This adds the columns that are read in other ways.
outcome_names <- function(written, direct, data, env) {
  c(all.vars(written), value_names(direct), external_columns(direct, data, env))
}

refuse_outcome_as_predictor <- function(written, direct, terms, data, env) {
  labels <- vapply(terms, term_label, "")
  both <- intersect(c(term_label(written), term_label(direct)), labels)
  if (is_indirect(written, data, env)) {
    for (part in if (operator_of(direct) == "cbind") as.list(direct)[-1] else list(direct)) {
      read <- intersect(outcome_names(part, part, data, env), names(data))
      if (all(read %in% labels)) both <- c(both, read)
    }
  }
  if (length(both) > 0) abort(ticked(both[1]), " is on both sides of the formula.")
}

# The formula's parts, in terms of the data's columns. `reserved` columns are left out of `.`.
formula_parts <- function(formula, data, reserved, env) {
  direct <- function(terms) lapply(terms, direct_term, data, env)
  response <- direct_term(formula[[2]], data, env)
  written <- right_terms(formula[[3]], list())
  offsets <- direct(written$offsets)
  stratifying <- Filter(function(term) is_strata(term, env), written$predictors)
  if (length(stratifying) > 0) refuse_crossed_strata(formula[[3]], env)
  strata <- direct(strata_variables(stratifying))
  reserved <- c(reserved, outcome_names(formula[[2]], response, data, env),
                unlist(lapply(c(offsets, strata), value_names)))
  others <- setdiff(names(data), c(reserved, "", NA))
  right <- right_terms(formula[[3]], structure(lapply(others, as.name), names = others))
  terms <- right$predictors[!names(right$predictors) %in% names(stratifying)]
  is_call <- vapply(terms, is.call, NA)
  for (term in terms[is_call]) refuse_special(term, data, env)
  terms[is_call] <- direct(terms[is_call])
  # So that `. - d$id` takes away `id`.
  removed <- Filter(is.name, direct(Filter(is.call, right$removed)))
  terms <- terms[!names(terms) %in% vapply(removed, term_label, "")]
  refuse_outcome_as_predictor(formula[[2]], response, terms, data, env)
  list(terms = terms, offsets = offsets, response = response, removed = right$removed,
       strata = strata, named = names(written$predictors))
}

# Terms such as scale(x) and poly(x, 2) must treat new data as they treated this.
with_learnt_constants <- function(values, term) {
  if (inherits(values, "coxph.penalty")) {
    abort(ticked(term_label(term)), " is a penalised term of `coxph()`, and is no predictor.")
  }
  if (is.call(term)) stats::makepredictcall(values, term) else term
}

warn_other_rows <- function(labels) {
  if (length(labels) == 0) return(invisible())
  warn("A row's value of ", listed(ticked(labels)), " depends on the other rows. As in `lm()`, it ",
       "is computed afresh on each set of new data, so predictions change with the rows that come ",
       "together. Compute it beforehand, or use a bare `scale()` or `poly()`.")
}

recipe_inputs <- function(recipe, available) {
  bare <- setdiff(recipe$labels, names(recipe$calls))
  intersect(c(bare, unlist(lapply(recipe$calls, value_names))), available)
}

# Gives the predictors' columns, the outcome, and how to compute both again for other data.
read_formula <- function(formula, data, reserved) {
  if (length(formula) != 3) abort("The formula needs an outcome on its left, as in `y ~ .`.")
  env <- environment(formula) %||% globalenv()
  rows <- nrow(data)
  parts <- formula_parts(formula, data, reserved, env)
  terms <- parts$terms
  external <- external_values(c(terms, parts$removed, parts$offsets,
                              single_term(parts$response, list())), data, env)
  inline <- function(term) do.call(substitute, list(term, external$constants))
  sources <- c(as.list(data), external$columns)
  is_computed <- !vapply(terms, is.name, NA) | names(terms) != as.character(terms)
  recipe <- list(labels = names(terms), calls = lapply(terms[is_computed], inline))
  recipe$inputs <- recipe_inputs(recipe, names(sources))
  columns <- apply_recipe(recipe, sources, rows, env, "`data`")
  y <- evaluate_response(formula[[2]], sources, env)
  offsets <- lapply(parts$offsets, evaluate_term, sources, env)

  calls <- Map(with_learnt_constants, columns[names(recipe$calls)], recipe$calls)
  dependence <- Map(row_dependence, c(calls, parts$offsets), c(columns[names(calls)], offsets),
                    MoreArgs = list(columns = sources, rows = rows, env = env))
  labels <- c(names(calls), vapply(parts$offsets, term_label, ""))
  warn_other_rows(labels[dependence == "other rows"])
  # A term that ignores the data is like any other vector from outside: new data must supply it.
  fixed <- names(calls)[dependence[seq_along(calls)] == "no row"]
  sources[fixed] <- columns[fixed]
  recipe$calls <- lapply(calls[!names(calls) %in% fixed], scoped, env, names(sources))
  recipe$inputs <- recipe_inputs(recipe, names(sources))
  stored <- function(term) scoped_without_rows(inline(term), data, env)
  recipe$offsets <- lapply(parts$offsets, stored)
  if (length(parts$strata) > 0) recipe$strata <- lapply(parts$strata, stored)
  recipe$response <- stored(with_learnt_constants(y, parts$response))
  list(columns = columns, y = y, offsets = offsets, recipe = recipe, response = recipe$response,
       env = env, sources = sources, named = parts$named,
       strata = strata_labels(parts$strata, sources, rows, env))
}

apply_recipe <- function(recipe, columns, rows, env, label) {
  columns <- columns[find_columns(recipe$inputs, names(columns), label)]
  computed <- lapply(recipe$calls, evaluate_term, columns, env)
  wrong <- which(vapply(computed, NROW, 0) != rows)
  if (length(wrong) > 0) {
    abort(ticked(names(computed)[wrong[1]]), " gives ",
          counted(NROW(computed[[wrong[1]]]), "value"),
          ", but ", label, " has ", counted(rows, "row"), ".")
  }
  c(computed, columns)[recipe$labels]
}
