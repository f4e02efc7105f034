# Losses and metrics from their textbook definitions.

tail_chance <- function(distribution, z, lower) {
  switch(distribution,
    normal = pnorm(z, lower.tail = lower),
    logistic = plogis(z, lower.tail = lower),
    extreme = pexp(exp(z), lower.tail = lower)
  )
}

aft_values <- function(m, lower, upper, distribution, scale) {
  from <- (log(lower) - m) / scale
  to <- (log(upper) - m) / scale
  density <- switch(distribution, normal = dnorm(to), logistic = dlogis(to),
                    extreme = exp(to - exp(to)))
  chance <- ifelse(from > 0,
                   tail_chance(distribution, from, FALSE) - tail_chance(distribution, to, FALSE),
                   tail_chance(distribution, to, TRUE) - tail_chance(distribution, from, TRUE))
  -log(ifelse(lower == upper, density / scale / upper, chance))
}

cox_total <- function(m, time, status, weights) {
  at_risk <- vapply(time, function(t) sum((weights * exp(m))[time >= t]), 0)
  sum(weights * status * (log(at_risk) - m))
}

pinball <- function(y, predicted, level) {
  pmax(level * (y - predicted), (level - 1) * (y - predicted))
}

pairwise_auc <- function(is_positive, score, weights) {
  wins <- (sign(outer(score[is_positive], score[!is_positive], "-")) + 1) / 2
  weighted.mean(wins, outer(weights[is_positive], weights[!is_positive]))
}

average_precision <- function(is_positive, score, weights) {
  precision <- function(cut) weighted.mean(is_positive[score >= cut], weights[score >= cut])
  weighted.mean(vapply(score[is_positive], precision, 0), weights[is_positive])
}

group_ndcg <- function(y, score) {
  discounted <- function(by) {
    sum((2^y - 1) * ave(1 / log2(1 + rank(-by, ties.method = "first")), by))
  }
  if (all(y == 0)) 1 else discounted(score) / discounted(y)
}
