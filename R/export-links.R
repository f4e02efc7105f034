# From raw scores to what predict() gives, as steps of arithmetic. They repeat native code's
# operations in its order, so that a format with the same arithmetic gives the same bits.
# Beside + - * and /, they use pmin() and pmax(), of which a missing first argument stays missing,
# and exact_exp() and exact_log(), which are those of src/maths/elementary.h.

# Steps come in `layers`, each a named list of expressions that read only earlier layers.
# `add(expressions)` makes a layer, and gives the names of its results.
new_steps <- function() {
  steps <- list2env(list(layers = list()))
  steps$add <- function(expressions) {
    force(expressions)
    names <- sprintf("step%d_%d", length(steps$layers) + 1, seq_along(expressions))
    steps$layers <- c(steps$layers, list(stats::setNames(expressions, names)))
    lapply(names, as.name)
  }
  steps
}

each_call <- function(operation, ...) {
  unname(Map(function(...) as.call(list(as.name(operation), ...)), ...))
}

sum_of <- function(parts) Reduce(function(sum, part) call("+", sum, part), parts)

# `bounds` has a row for each value.
bounded_steps <- function(values, bounds, add) {
  for (side in 2:1) {
    own <- which(is.finite(bounds[, side]))
    if (length(own) == 0) next
    values[own] <- add(each_call(c("pmax", "pmin")[side], values[own], bounds[own, side]))
  }
  values
}

# An odd-even transposition sort.
sorting_steps <- function(values, add) {
  for (round in seq_along(values)) {
    low <- which(seq_len(length(values) - 1) %% 2 == round %% 2)
    if (length(low) == 0) next
    values[c(low, low + 1)] <- add(c(each_call("pmin", values[low], values[low + 1]),
                                     each_call("pmax", values[low], values[low + 1])))
  }
  values
}

softmax_steps <- function(scores, add) {
  top <- scores
  while (length(top) > 1) {
    half <- seq_len(length(top) %/% 2)
    top <- c(add(each_call("pmax", top[2 * half - 1], top[2 * half])), top[-seq_len(2 * max(half))])
  }
  parts <- add(each_call("exact_exp", each_call("-", scores, top)))
  each_call("/", parts, add(list(sum_of(parts))))
}

exp_of_minus <- function(scores) each_call("exact_exp", each_call("-", 0, scores))

calibration_steps <- function(model, scores, add) {
  if (is_forest(model)) {
    logs <- function(shares) each_call("exact_log", each_call("+", shares, least_share))
    is_binary <- model$outcome$link == "logit"
    scores <- if (is_binary) each_call("-", logs(scores), logs(each_call("-", 1, scores))) else
      logs(scores)
  }
  add(each_call("+", each_call("*", scores, model$conformal$slope), model$conformal$shift))
}

family_steps <- function(outcome, scores, type, add) {
  scores <- bounded_steps(scores, family_bounds(outcome), add)
  formulas <- as.list(body(family_of(outcome)$parameters))[-1]
  if (type == "response") formulas <- list(family_of(outcome)$mean)
  do.call(c, lapply(unname(split(scores, cumsum(is_first_output(outcome)))), function(own) {
    names(own) <- letters[seq_along(own)]
    lapply(formulas, function(code) do.call(substitute, list(code, own)))
  }))
}

response_steps <- function(model, scores, add) {
  outcome <- model$outcome
  by_target <- function(scores, steps) {
    do.call(c, lapply(unname(split(scores, cumsum(is_first_output(outcome)))), steps, add))
  }
  is_calibrated <- has_calibrated_probabilities(model)
  if (!is.null(outcome$units)) scores <- each_call("/", scores, outcome$units)
  if (is_calibrated) scores <- calibration_steps(model, scores, add)
  values <- switch(if (is_forest(model) && !is_calibrated) "none" else outcome$link,
    none = scores,
    identity = bounded_steps(by_target(scores, sorting_steps),
                             rbind(native_objective(outcome)$bounds, c(-Inf, Inf)), add),
    log = each_call("exact_exp", scores),
    logit = add(each_call("/", 1, each_call("+", 1, exp_of_minus(scores)))),
    softmax = by_target(scores, softmax_steps)
  )
  if (is.null(scored_class(outcome))) values else c(each_call("-", 1, values), values)
}

response_names <- function(outcome, type) {
  if (type == "parameters") {
    names <- names(body(family_of(outcome)$parameters))[-1]
    if (is.null(outcome$names)) return(names)
    return(paste0(rep(outcome$names, each = length(names)), ".", names))
  }
  if (type == "response" && outcome$kind == "classes") return(outcome$levels[[1]])
  output_names(if (type == "link") outcome else response_outcome(outcome)) %||% "prediction"
}

# Gives the `layers` of steps from `score1`, `score2`, ..., and the `outputs` by name.
link_steps <- function(model, type) {
  steps <- new_steps()
  scores <- lapply(sprintf("score%d", seq_along(model$intercept)), as.name)
  if (is_forest(model)) scores <- steps$add(each_call("/", scores, as.double(model$best_iter)))
  outcome <- if (type == "link") link_outcome(model) else model$outcome
  values <- if (type == "link") scores else if (outcome$link == "family") {
    family_steps(outcome, scores, type, steps$add)
  } else {
    response_steps(model, scores, steps$add)
  }
  list(outputs = stats::setNames(values, response_names(outcome, type)), layers = steps$layers)
}
