# Estimating the scale of the AFT loss. Residuals on the training rows are too small, so it is that
# of rows which pilot fits hold out.

most_scale_rounds <- 4

estimates_scale <- function(plan, call) {
  is_open <- call$preset == "auto" && is.null(given_parameters(call$loss)$scale)
  plan$outcome$loss == "aft" && is.null(call$init) && is.null(call$resumed) &&
    (is_open || isTRUE(call$loss$estimates_scale))
}

# The likeliest scale of the `sets` at their joined `scores`, to which a constant may be added.
likeliest_scale <- function(outcome, sets, scores, runtime) {
  joined <- lapply(sets, joined_labels)
  set <- list(labels = do.call(rbind, lapply(joined, `[[`, "labels")), has_masks = FALSE,
              weights = unlist(lapply(joined, `[[`, "weights")))
  cost <- function(log_scale) {
    outcome$parameters$scale <- exact_exp(log_scale)
    score_natively(outcome, set, unlist(scores), "loss", runtime, intercept = NULL)
  }
  signif(exact_exp(minimum_of(cost, -5, 3, 0.01)), 3)
}

# Censored rows make a fit depend on its scale, so the two are found in turn. `given` is from
# given_pilot_folds().
with_estimated_scale <- function(plan, call, given = NULL) {
  if (!estimates_scale(plan, call)) return(plan)
  set <- plan$sets$train
  cuts <- plan$request$cuts %||% plan_cuts(plan, call)
  start <- join_rows(set$cluster, set$offset %||% numeric(nrow(set$labels)))
  scale <- likeliest_scale(plan$outcome, list(set), start, call$runtime)
  folds <- if (set$joined_rows >= fewest_pilot_rows) {
    pilot_sets(plan, find_copies(plan, cuts, call$runtime)$keys, given)
  }
  for (round in seq_len(if (length(folds) > 0) most_scale_rounds else 0)) {
    plan$outcome$parameters$scale <- last <- scale
    best <- run_pilots(plan, replace(call, "verbose", FALSE), cuts, folds, list(list()))
    scores <- held_out_scores(list(models = best$run$models, trees = best$run$best_iter),
                              best$plans, call$runtime)
    scale <- likeliest_scale(plan$outcome, lapply(folds, `[[`, "validation"), scores, call$runtime)
    if (abs(scale - last) < last / 5) break
  }
  plan$outcome$parameters$scale <- scale
  with_request(plan, call, cuts)
}
