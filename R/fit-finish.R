# What a model learns from its training rows once its trees are grown.

# The shift of each raw score that makes the predictions add up to the outcome.
total_calibration <- function(model, set, runtime) {
  joined <- joined_labels(set)
  labels <- as.matrix(joined$labels)
  predicted <- predict_natively(model, set, "response", model$best_iter, runtime)
  predicted <- join_rows(set$cluster, predicted)
  ratios <- vapply(seq_len(ncol(labels)), function(k) {
    total <- function(values) exact_sum(((joined$weights %||% 1) * values)[!is.na(labels[, k])])
    total(labels[, k]) / total(predicted[, k])
  }, 0)
  shift <- ifelse(is.finite(ratios) & ratios > 0, exact_log(ratios), 0)
  list(shift = shift, scale = 1 + 0 * shift, rounds = as.double(model$best_iter))
}

with_matched_total <- function(model, set, runtime) {
  if (!model$settings$match_total) return(model)
  calibrated(model, total_calibration(model, set, runtime))
}

finished <- function(model, plan, runtime) {
  set <- plan$sets$train
  if (!plan$settings$match_total) model <- calibrated(model, plan$calibration)
  model <- with_matched_total(model, set, runtime)
  if (model$outcome$loss == "cox") model$baseline <- baseline_hazard(model, set, runtime)
  with_row_facts(model, set, runtime)
}

# Forests learn these too. update() asks for what the model was `trained_with`.
with_row_facts <- function(model, set, runtime) {
  model$covers <- term_covers(model, set, runtime)
  by_class <- model$settings$class_weights
  usual <- if (is.null(by_class)) 1 else by_class[set$labels + 1]
  had <- c(weights = anywhere(set$cluster, any(set$weights != usual)),
           groups = !is.null(set$groups))
  model$trained_with <- if (any(had)) names(which(had))
  model
}
