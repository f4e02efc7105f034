# Choosing how many of the best trials to average, by their score on the rows that the folds held
# out. They get equal shares: shares fitted to those rows did worse on new ones.

default_blend <- 6

# For each fold, the raw scores of its held-out rows.
held_out_scores <- function(run, plans, runtime) {
  Map(function(model, plan) {
    set <- plan$sets$validation
    join_rows(set$cluster, predict_natively(model, set, "link", run$trees, runtime))
  }, run$models, plans)
}

# The score of the average of the first run, of the first two, and so on.
blend_values <- function(runs, plans, call) {
  if (length(runs) == 1) return(runs[[1]]$value)
  scorers <- lapply(plans, function(plan) set_scorer(plan$sets$validation, plan, call))
  weights <- vapply(scorers, `[[`, 0, "weight")
  totals <- list(0)
  values <- numeric(length(runs))
  for (count in seq_along(runs)) {
    totals <- Map(`+`, totals, held_out_scores(runs[[count]], plans, call$runtime))
    by_fold <- Map(function(scorer, total) scorer$score(total / count), scorers, totals)
    values[count] <- weighted_sum(by_fold, weights / sum(weights))
  }
  values
}

# Lower `values` are better. The first trial won partly by luck, so the values favour small blends:
# this takes the largest that keeps half of the best gain. Each further model slows prediction,
# which a gain in the fifth digit does not pay for.
blend_size <- function(values) {
  gains <- values[1] - values
  best <- max(0, gains, na.rm = TRUE)
  if (isTRUE(best > 1e-4 * abs(values[1]))) max(which(gains >= best / 2)) else 1
}
