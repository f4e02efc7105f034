# The variables on a formula's right. Trees find interactions themselves, so the operators only pick
# variables. `terms()` builds a matrix of variables by terms, too slow for wide data, so it is kept
# for the formulas that need it.

crossing_operators <- c(":", "*", "/", "%in%", "^")
joining_operators <- c("+", "-", "(", crossing_operators)

single_term <- function(term, dot) {
  if (identical(term, quote(.))) return(dot)
  if (is.numeric(term)) return(list())
  if (!is.language(term)) {
    abort("The formula holds ", described(term), ". Write a column's name bare or in backticks.")
  }
  structure(list(term), names = term_label(term))
}

# The variables of a right-hand side, as a list of expressions named by their labels, with the
# `sign` of each and the `operators` between them. A long sum nests to the left, so that side is
# walked in a loop.
signed_terms <- function(side, dot) {
  operands <- list()
  signs <- numeric()
  operators <- character()
  while ((operator <- operator_of(side)) %in% joining_operators) {
    if (operator == "^" && !is.numeric(side[[3]])) {
      abort("The power in ", ticked(term_label(side)), " is no number. For arithmetic, use `I()`.")
    }
    if (operator == "-" || length(side) == 3) {
      operands[[length(operands) + 1]] <- side[[length(side)]]
      signs[length(operands)] <- if (operator == "-") -1 else 1
      operators[length(operands)] <- operator
    }
    side <- if (operator == "-" && length(side) == 2) 0 else side[[2]]
  }
  first <- single_term(side, dot)
  groups <- lapply(rev(operands), signed_terms, dot)
  part <- function(name) lapply(groups, `[[`, name)
  list(terms = do.call(c, c(list(first), part("terms"))),
       signs = c(rep(1, length(first)), unlist(Map(`*`, rev(signs), part("signs")))),
       operators = c(operators, if (any(lengths(part("operators")) > 0)) "("))
}

is_offset <- function(term) operator_of(term) == "offset" && length(term) == 2

# The labels of the variables that `terms()` leaves in some term. Two columns stand for all those of
# `.` that the formula does not name.
labels_left <- function(side, dot) {
  unnamed <- setdiff(names(dot), all.vars(side))
  shown <- dot[setdiff(names(dot), unnamed[-(1:2)])]
  sum <- Reduce(function(left, right) call("+", left, right), shown) %||% quote(.)
  formula <- stats::as.formula(call("~", do.call(substitute, list(side, list(. = call("(", sum))))))
  read <- tryCatch(stats::terms(formula, allowDotAsName = TRUE), error = function(error) {
    abort("The formula cannot be read: ", conditionMessage(error))
  })
  is_left <- rowSums(as.matrix(attr(read, "factors"))) > 0
  left <- vapply(as.list(attr(read, "variables"))[-1][is_left], term_label, "")
  c(left, if (any(unnamed %in% left)) unnamed)
}

# Gives the `predictors`, the `offsets`, and what was `removed`.
right_terms <- function(side, dot) {
  read <- signed_terms(side, dot)
  labels <- names(read$terms)
  are_offsets <- vapply(read$terms, is_offset, NA)
  if (any(are_offsets & read$signs < 0)) {
    abort("A formula cannot take away ", ticked(labels[are_offsets & read$signs < 0][1]),
          ". Leave it out, or put the minus inside `offset()`.")
  }
  is_plain_sum <- !any(read$operators %in% c(crossing_operators, "("))
  left <- if (is_plain_sum || !any(read$signs < 0 | are_offsets)) {
    labels[!duplicated(labels, fromLast = TRUE) & read$signs > 0]
  } else {
    labels_left(side, dot)
  }
  first <- function(is_wanted) read$terms[is_wanted & !duplicated(labels)]
  list(predictors = first(labels %in% left & !are_offsets),
       offsets = unname(lapply(first(are_offsets), `[[`, 2)),
       removed = first(!labels %in% left & !are_offsets))
}

# Functions that mark a term as something other than a predictor, by package.
special_functions <- list(
  survival = c("strata", "cluster", "tt", "pspline", "ridge", "frailty", "frailty.gamma",
               "frailty.gaussian", "frailty.t"),
  mgcv = c("s", "te", "ti", "t2"), gam = c("s", "lo", "random"),
  gamlss = c("pb", "ps", "cs", "lo", "random", "re"),
  brms = c("s", "t2", "gp", "mo", "me", "mi", "cs", "mm", "gr", "ar", "ma", "arma"),
  mboost = c("bols", "bbs", "btree", "brandom", "bspatial"), rms = "strat",
  stats = c("Error", "offset")
)

# A user's own function may have any of those names, and theirs may be given another.
is_special <- function(term, env) {
  head <- term[[1]]
  name <- function_name(term)
  if (is.name(head)) {
    value <- get0(name, env, mode = "function")
    if (is.null(value)) return(name %in% unlist(special_functions))
    head <- package_code(value, name)
  }
  operator_of(head) %in% c("::", ":::") &&
    as.character(head[[3]]) %in% special_functions[[as.character(head[[2]])]]
}

refuse_special <- function(term, data, env) {
  label <- ticked(term_label(term))
  if (operator_of(term) %in% c("|", "||")) {
    if (all(vapply(as.list(term)[-1], function(side) is.logical(try_term(side, data, env)), NA))) {
      return(invisible())
    }
    abort(label, " is a random effect or a grouping, which trees do not fit. Give the group as a ",
          "factor, or write `I(", term_label(term), ")` for a logical or.")
  }
  if (!is_special(term, env)) return(invisible())
  if (function_name(term) == "offset") {
    abort(label, " is not read as an offset. Write `offset()`, bare and with one argument.")
  }
  abort(label, " has a special meaning in other models, and is no predictor. Leave it out, or ",
        "give its variables as they are.")
}
