# Breslow's cumulative hazard, for the curves of Cox models and the labels of survival forests.

# `labels` are from survival_labels(). Gives the `stratum`, `time` and cumulative `hazard` of each
# time with an event, in that order.
cumulative_hazard <- function(labels, weights, risks) {
  rows <- nrow(labels)
  has_entries <- ncol(labels) > 2
  weights <- weights %||% rep(1, rows)
  is_event <- is.finite(labels[, 2])
  # Going back in time, a row joins those at risk at its stop, and leaves at its entry.
  time <- c(labels[, 1], if (has_entries) labels[, 3])
  stratum <- rep_len(if (has_entries) labels[, 4] else 1, length(time))
  order <- order(stratum, time, decreasing = TRUE, method = "radix")
  time <- time[order]
  stratum <- stratum[order]
  is_last <- c(time[-1] != time[-length(time)] | diff(stratum) != 0, TRUE)
  ties <- cumsum(is_last) - is_last
  of_ties <- function(values) running_sum(c(values, numeric(rows))[order], ties)[is_last]
  events <- of_ties(weights * is_event)
  at_risk <- running_sum(c(weights * risks, -weights * risks)[order], stratum)[is_last]
  steps <- events / pmax(at_risk, of_ties(weights * risks))
  kept <- rev(which(events > 0))
  stratum <- as.integer(stratum[is_last][kept])
  list(stratum = stratum, time = time[is_last][kept], hazard = running_sum(steps[kept], stratum))
}

# The hazard is that of a row whose raw score is `centre`.
baseline_hazard <- function(model, set, runtime) {
  scores <- c(predict_natively(model, set, "link", model$best_iter, runtime))
  centre <- max(scores)
  risks <- exact_exp(pmax(scores - centre, -300))
  c(cumulative_hazard(set$labels, set$weights, risks),
    list(centre = centre, strata = set$strata, rounds = model$best_iter))
}

# A forest fits each row's event less its cumulative hazard, whose splits are those of the log-rank
# test. The `scores` of an event and of a censored row at each of the `times` never tie.
log_rank_labels <- function(set) {
  overall <- cumulative_hazard(set$labels, set$weights, 1)
  hazards <- c(0, overall$hazard)
  scores <- c(rbind((1 + 2^-20) - hazards, 0 - hazards))
  place <- 2 * findInterval(set$labels[, 1], overall$time) + 1 + !is.finite(set$labels[, 2])
  list(labels = scores[place], scores = scores, times = rep(c(-Inf, overall$time), each = 2))
}

# From points that are ranked by their score to ones ranked by their time.
timed_points <- function(points, ranked) {
  points$rank <- (match(points$values, ranked$scores) - 1L)[points$rank + 1L]
  replace(points, c("values", "value_count"), list(ranked$times, length(ranked$times)))
}
