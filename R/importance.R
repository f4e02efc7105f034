gbt_importance <- function(object, type = c("gain", "permutation")) {
  if (!inherits(object, "gbt")) {
    abort("`object` must be a model from `gbt_train()` or `gbt_forest()`, not ", described(object),
          ".")
  }
  check_model(object)
  type <- check_option(type, "type", c("gain", "permutation"))
  importance <- if (type == "gain") gain_importance(object) else stored_importance(object)
  order <- order(importance, decreasing = TRUE)
  data.frame(variable = object$schema$names[order], importance = importance[order])
}

gain_importance <- function(model) {
  gain <- native(C_node_sums, list(model = native_model(model, model$best_iter)))$gain
  # A leading zero for the leaves and each variable lists them all.
  variables <- c(-1L, seq_along(model$schema$names) - 1L)
  totals <- rowsum(c(numeric(length(variables)), gain),
                   c(variables, model$ensemble$variable[seq_along(gain)]))[-1]
  if (is_forest(model)) totals / round_count(model) else totals
}

stored_importance <- function(model) {
  if (is.null(model$importance)) {
    abort("`type = \"permutation\"` needs a forest from `gbt_forest(importance = TRUE)`.")
  }
  if (!is.double(model$importance) || length(model$importance) != length(model$schema$names)) {
    abort("The model is damaged: its `importance` is not valid.")
  }
  model$importance
}
