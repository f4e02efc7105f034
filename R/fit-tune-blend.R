# Choosing the shares of a blend, by its score on the rows that the folds held out.

# A share is a whole number of at most this many parts.
blend_steps <- 10

# Gives a function of the fold's raw scores, of the joined rows, and the fold's weight in a mean.
fold_scorer <- function(plan, call) {
  own <- plan$sets$validation
  set <- c(joined_labels(own), own[c("has_masks", "joined_rows")])
  custom <- if (plan$settings$metric[1] == "custom") {
    custom_metric(call$metrics, plan$outcome, list(set))
  }
  score <- function(scores) {
    score_natively(plan$outcome, set, scores, plan$settings$metric[1], call$runtime,
                   event = plan$request$event, custom_metric = custom)
  }
  list(score = score, weight = sum((set$weights %||% 1) * !is.na(set$labels)))
}

# For each fold, the raw scores of its held-out rows.
held_out_scores <- function(run, plans, runtime) {
  Map(function(model, plan) {
    set <- plan$sets$validation
    join_rows(set$cluster, predict_natively(model, set, "link", run$trees, runtime))
  }, run$models, plans)
}

# Starts from the best run, and adds in each step the one that helps most, even if it is already in:
# the ensemble selection of Caruana and others. Gives the `shares` and `value` of the best step.
# `runs` are sorted from the best, and at most `most` of them get a share.
choose_shares <- function(runs, most, plans, call) {
  best <- list(shares = as.double(seq_along(runs) == 1), value = runs[[1]]$value)
  if (min(most, length(runs)) == 1) return(best)
  sign <- metric_sign(plans[[1]]$settings)
  scorers <- lapply(plans, fold_scorer, call)
  weights <- vapply(scorers, `[[`, 0, "weight")
  value_of <- function(totals, parts) {
    values <- Map(function(scorer, total) scorer$score(total / parts), scorers, totals)
    weighted_sum(values, weights / sum(weights))
  }
  scores <- lapply(runs, held_out_scores, plans, call$runtime)
  counts <- best$shares
  totals <- scores[[1]]
  best$value <- value_of(totals, 1)
  for (parts in 2:blend_steps) {
    allowed <- which(counts > 0 | sum(counts > 0) < most)
    values <- vapply(scores[allowed], function(own) value_of(Map(`+`, totals, own), parts), 0)
    chosen <- order(sign * values)[1]
    counts[allowed[chosen]] <- counts[allowed[chosen]] + 1
    totals <- Map(`+`, totals, scores[[allowed[chosen]]])
    if (is_clear_gain(sign * values[chosen], sign * best$value)) {
      best <- list(shares = counts / parts, value = values[chosen])
    }
  }
  best
}

# Each further model slows prediction, which a gain in the fifth digit does not pay for.
is_clear_gain <- function(value, before) isTRUE(value < before - 1e-4 * abs(before))
