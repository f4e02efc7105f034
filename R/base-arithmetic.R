# Arithmetic for what a model stores. R's exp(), log() and sum() round differently on some
# platforms, and these do not.

exact_exp <- function(values) native("exps", list(values = values + 0))$values

exact_log <- function(values) native("logs", list(values = values + 0))$values

# Each sum starts afresh where `runs` changes.
running_sum <- function(values, runs = NULL) {
  native("running_sums", list(values = values + 0, runs = if (!is.null(runs)) runs + 0))$values
}

exact_sum <- function(values) running_sum(c(0, values))[length(values) + 1]

# Where a function with one dip is least, by golden sections.
minimum_of <- function(cost, lowest, highest, tolerance = 0.005) {
  share <- (3 - sqrt(5)) / 2
  best <- lowest + share * (highest - lowest)
  least <- cost(best)
  while (highest - lowest > tolerance) {
    is_above <- highest - best > best - lowest
    tried <- best + share * ((if (is_above) highest else lowest) - best)
    value <- cost(tried)
    is_better <- value < least
    end <- if (is_better) best else tried
    if (is_above == is_better) lowest <- end else highest <- end
    if (is_better) best <- tried
    least <- min(least, value)
  }
  best
}
