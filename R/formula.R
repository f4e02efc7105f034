# Formulas. Trees find interactions themselves, so a formula only picks and transforms variables.
# `terms()` is not used: it builds a matrix of variables by terms, too slow for wide data.

joining_operators <- c("+", "-", ":", "*", "/", "%in%", "^", "(")

operator_of <- function(expression) {
  if (is.call(expression) && is.name(expression[[1]])) as.character(expression[[1]]) else ""
}

term_label <- function(term) if (is.name(term)) as.character(term) else deparse1(term)

# The names that an expression looks up as values.
free_variables <- function(expression) {
  if (is.name(expression)) return(setdiff(as.character(expression), ""))
  operator <- operator_of(expression)
  if (!is.call(expression) || operator %in% c("::", ":::", "function")) return(character())
  arguments <- as.list(expression)[if (operator %in% c("$", "@")) 2 else -1]
  as.character(unique(unlist(lapply(arguments, free_variables))))
}

single_term <- function(term, dot) {
  if (identical(term, quote(.))) return(dot)
  if (is.numeric(term)) return(list())
  if (!is.language(term)) {
    abort("The formula holds ", described(term), ". Write a column's name bare or in backticks.")
  }
  structure(list(term), names = term_label(term))
}

# The variables of a right-hand side, as a list of expressions named by their labels. A long sum
# nests to the left, so that side is walked in a loop.
right_terms <- function(side, dot) {
  operands <- list()
  signs <- numeric()
  while ((operator <- operator_of(side)) %in% joining_operators) {
    if (operator == "-" || length(side) == 3) {
      operands[[length(operands) + 1]] <- side[[length(side)]]
      signs[length(operands)] <- if (operator == "-") -1 else 1
    }
    side <- if (operator == "-" && length(side) == 2) 0 else side[[2]]
  }
  # Taking away an interaction takes away none of its variables.
  signs[signs < 0 & vapply(operands, operator_of, "") == ":"] <- 0
  groups <- c(list(single_term(side, dot)), lapply(rev(operands), right_terms, dot))
  signs <- rep(c(1, rev(signs)), lengths(groups))
  terms <- do.call(c, groups)[signs != 0]
  is_last <- !duplicated(names(terms), fromLast = TRUE)
  is_kept <- names(terms) %in% names(terms)[is_last & signs[signs != 0] > 0]
  structure(terms[is_kept & !duplicated(names(terms))], mentioned = terms)
}

refuse_absent <- function(name, available, label) {
  abort(label, " has no column ", ticked(name), ".", suggestion(name, available))
}

evaluate_term <- function(term, columns, env) {
  tryCatch(eval(term, columns, env), error = function(error) {
    abort(ticked(term_label(term)), " could not be computed: ", conditionMessage(error))
  })
}

# `cbind()` would turn factors into their codes, so it gives a data frame if it has any.
evaluate_response <- function(response, columns, env) {
  if (operator_of(response) == "cbind") {
    arguments <- as.list(response)[-1]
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

# Sorts the names that a formula uses and the data lacks into vectors as long as the data, which
# act as its columns, and constants, which are written into the terms: a model keeps no environment.
outside_values <- function(terms, data, env) {
  is_name <- vapply(terms, is.name, NA)
  bare <- names(terms)[is_name]
  wanted <- setdiff(c(bare, unlist(lapply(terms[!is_name], free_variables))), names(data))
  values <- mget(wanted, env, ifnotfound = list(NULL), inherits = TRUE)
  is_column <- vapply(values, function(value) is.atomic(value) && NROW(value) == nrow(data), NA)
  is_absent <- vapply(values, is.null, NA) | (!is_column & wanted %in% bare)
  if (any(is_absent)) refuse_absent(wanted[is_absent][1], names(data), "`data`")
  is_constant <- !is_column & vapply(values, function(value) is.atomic(value), NA)
  list(columns = values[is_column], constants = values[is_constant])
}

# Gives the predictors' columns, the outcome, and how to compute both again for other data.
# `reserved` columns are left out of `.`.
read_formula <- function(formula, data, reserved) {
  if (length(formula) != 3) abort("The formula needs an outcome on its left, as in `y ~ .`.")
  env <- environment(formula) %||% globalenv()
  response <- formula[[2]]
  is_offset <- function(term) operator_of(term) == "offset" && length(term) == 2
  offsets <- unname(lapply(Filter(is_offset, right_terms(formula[[3]], list())), `[[`, 2))
  reserved <- c(reserved, unlist(lapply(c(response, offsets), free_variables)))
  others <- setdiff(names(data), c(reserved, "", NA))
  terms <- right_terms(formula[[3]], structure(lapply(others, as.name), names = others))
  mentioned <- attr(terms, "mentioned")
  terms <- Filter(Negate(is_offset), terms)
  if (term_label(response) %in% names(terms)) {
    abort(ticked(term_label(response)), " is on both sides of the formula.")
  }
  outside <- outside_values(c(mentioned, single_term(response, list())), data, env)
  inline <- function(term) do.call(substitute, list(term, outside$constants))
  sources <- c(as.list(data), outside$columns)
  recipe <- list(labels = names(terms), calls = lapply(Filter(is.call, terms), inline))
  recipe$inputs <- intersect(
    c(setdiff(recipe$labels, names(recipe$calls)), unlist(lapply(recipe$calls, free_variables))),
    names(sources)
  )
  recipe$offsets <- lapply(offsets, inline)
  recipe$response <- inline(response)
  columns <- apply_recipe(recipe, sources, nrow(data), env, "`data`")
  # Terms such as scale(x) and poly(x, 2) must treat new data as they treated this.
  recipe$calls <- Map(stats::makepredictcall, columns[names(recipe$calls)], recipe$calls)
  list(columns = columns, y = evaluate_response(recipe$response, sources, env),
       offsets = formula_offsets(recipe, sources, env, "`data`"), recipe = recipe,
       response = recipe$response, env = env)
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
