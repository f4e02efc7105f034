# Conformal intervals. A row's score is its distance from the centre of the model's own band, in
# widths of that side of the band.

# Rows by targets for each of the `centre`, and the widths `below` and `above` it.
own_band <- function(job) {
  outcome <- job$model$outcome
  levels <- if (outcome$link == "family") c(0.05, 0.5, 0.95) else outcome$quantiles
  if (length(levels) < 2) {
    centre <- job_values(job, "response")
    power <- if (outcome$link == "log") 2 - losses[[outcome$loss]]$hessian_power(outcome$parameters)
    width <- exact_exp(exact_log(centre) * (power %||% 0) / 2)
    return(list(centre = centre, below = width, above = width))
  }
  values <- own_quantiles(job, levels)
  at <- function(place) values[, seq(place, ncol(values), length(levels)), drop = FALSE]
  lowest <- at(1)
  highest <- at(length(levels))
  has_middle <- 0.5 %in% levels[-c(1, length(levels))]
  centre <- if (has_middle) at(match(0.5, levels)) else lowest / 2 + highest / 2
  list(centre = centre, below = centre - lowest, above = highest - centre)
}

# A band of no width could not be stretched, so each target's has a `least_width`.
calibrate_numbers <- function(job) {
  band <- own_band(job)
  least <- apply(band$below + band$above, 2, function(widths) {
    c(stats::na.omit(value_at(sort(widths[widths > 0]), 0.5) / 64), 1)[1]
  })
  residuals <- job$labels - band$centre
  widths <- pmax(ifelse(residuals > 0, band$above, band$below), rep(least, each = nrow(residuals)))
  list(scores = lapply(unname(matrix_columns(residuals / widths)), sort), least_width = least)
}

# `chosen(scores)` gives the scores at which to read a target's band.
stretched_band <- function(job, chosen) {
  learnt <- job$model$conformal
  stretches <- lapply(learnt$scores, chosen)
  band <- own_band(job)
  range <- label_rule(job$model$outcome) %||% list(lowest = -Inf, highest = Inf)
  do.call(cbind, Map(function(scores, k) {
    by_level(scores, function(score) {
      width <- pmax(band[[if (score > 0) "above" else "below"]][, k], learnt$least_width[k])
      pmin(pmax(band$centre[, k] + score * width, range$lowest), range$highest)
    })
  }, stretches, seq_along(stretches)))
}

conformal_interval <- function(job, level) {
  stretched_band(job, function(scores) {
    reach <- sort(abs(scores))[conformal_rank(length(scores), level, asked_level(level))]
    # Rounding must not leave out a label that ties with a calibration row's.
    c(-1, 1) * reach * (1 + 2^-48)
  })
}

conformal_quantiles <- function(job, levels) {
  stretched_band(job, function(scores) {
    vapply(levels, function(level) {
      rank <- conformal_rank(length(scores), max(level, 1 - level), paste("The quantile", level))
      scores[if (level < 0.5) length(scores) + 1 - rank else rank]
    }, 0)
  })
}
