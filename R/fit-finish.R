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
  model$covers <- term_covers(model, set, runtime)
  model
}
