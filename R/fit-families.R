# The families of the distribution loss. Their likelihoods are in src/maths/family.h.

positive <- list(lowest = .Machine$double.xmin, highest = Inf, words = "above 0")
not_negative <- list(lowest = 0, highest = Inf, words = "0 or more")

location_bounds <- rbind(c(-Inf, Inf), c(-7, 300))

# Native code takes these by position. Each has the names of its `scores`, and their `bounds`; its
# `parameters` and `mean` in terms of those, in arithmetic that gbt_export() can write; and its
# `quantile` and `sd` as functions of the parameters. Where it `has_location`, the bounds of the
# scale are relative to the location's unit. `labels` is their range, and the `guess` is that of the
# scores after the first.
families <- list(
  normal = list(
    scores = c("mean", "log_sd"), has_location = TRUE, bounds = location_bounds, guess = 0,
    parameters = function(a, b) list(mean = a, sd = exact_exp(b)), mean = quote(a),
    quantile = function(p, mean, sd) stats::qnorm(p, mean, sd), sd = function(mean, sd) sd
  ),
  lognormal = list(
    scores = c("meanlog", "log_sdlog"), has_location = TRUE, labels = positive, guess = 0,
    bounds = location_bounds,
    parameters = function(a, b) list(meanlog = a, sdlog = exact_exp(b)),
    mean = quote(exact_exp(a + exact_exp(2 * b) / 2)),
    quantile = function(p, meanlog, sdlog) stats::qlnorm(p, meanlog, sdlog),
    sd = function(meanlog, sdlog) exp(meanlog + sdlog^2 / 2) * sqrt(expm1(sdlog^2))
  ),
  student = list(
    scores = c("location", "log_scale", "log_df"), has_location = TRUE, guess = c(0, 1.5),
    bounds = rbind(location_bounds, c(-3, 6)), mean = quote(a),
    parameters = function(a, b, c) list(location = a, scale = exact_exp(b), df = 1 + exact_exp(c)),
    quantile = function(p, location, scale, df) location + scale * stats::qt(p, df),
    sd = function(location, scale, df) scale * sqrt(df / pmax(df - 2, 0))
  ),
  gamma = list(
    scores = c("log_mean", "log_shape"), has_location = FALSE, labels = positive, guess = 0,
    bounds = rbind(c(-700, 700), c(-7, 16)), mean = quote(exact_exp(a)),
    parameters = function(a, b) list(shape = exact_exp(b), rate = exact_exp(b) / exact_exp(a)),
    quantile = function(p, shape, rate) stats::qgamma(p, shape) / rate,
    sd = function(shape, rate) sqrt(shape) / rate
  ),
  negative_binomial = list(
    scores = c("log_mu", "log_size"), has_location = FALSE, labels = not_negative, guess = 0,
    bounds = rbind(c(-30, 100), c(-10, 14)), mean = quote(exact_exp(a)),
    parameters = function(a, b) list(size = exact_exp(b), mu = exact_exp(a)),
    quantile = function(p, size, mu) stats::qnbinom(p, size, mu = mu),
    sd = function(size, mu) sqrt(mu + mu^2 / size)
  )
)

# NULL for any other loss.
family_of <- function(outcome) {
  if (outcome$loss == "distribution") families[[outcome$parameters$family]]
}

has_family <- function(outcome, names) isTRUE(outcome$parameters$family %in% names)

# Whether each output is the first of its target.
is_first_output <- function(outcome) sequence(target_widths(outcome)) == 1

# A location is trained in a power of two near the spread of its labels, so that one penalty and
# one learning rate suit outcomes in any units.
family_units <- function(outcome, summary) {
  if (!family_of(outcome)$has_location) return(NULL)
  spreads <- ifelse(is.finite(summary$spread), summary$spread, abs(summary$median))
  units <- ifelse(is.finite(spreads) & spreads > 0, 2^round(log2(spreads)), 1)
  replace(rep(1, output_count(outcome)), is_first_output(outcome), units)
}

# For each output, the log of its target's unit if it is a scale, and else 0.
log_scale_units <- function(outcome) {
  logs <- exact_log(outcome$units %||% rep(1, output_count(outcome)))
  c(0, logs[-length(logs)])
}

# A row for each output.
family_bounds <- function(outcome) {
  family_of(outcome)$bounds[sequence(target_widths(outcome)), ] + log_scale_units(outcome)
}

# Where the search for the intercept starts, in the units of training.
family_guesses <- function(outcome, summary) {
  family <- family_of(outcome)
  if (is.null(family)) return(NULL)
  first <- if (family$has_location) summary$median / outcome$units[is_first_output(outcome)] else
    exact_log(summary$small_positive)
  guesses <- rbind(replace(first, is.na(first), 0),
                   matrix(family$guess, length(family$guess), length(first)))
  c(guesses) + log_scale_units(outcome)
}

# For each target, a list of its parameters.
family_parameters <- function(outcome, scores) {
  bounds <- family_bounds(outcome)
  columns <- lapply(seq_len(ncol(scores)), function(k) {
    pmin(pmax(scores[, k], bounds[k, 1]), bounds[k, 2])
  })
  unname(lapply(split(columns, cumsum(is_first_output(outcome))), do.call,
                what = family_of(outcome)$parameters))
}

# The outcome that a model's responses stand for: a distribution's are means.
response_outcome <- function(outcome) {
  if (outcome$link != "family") return(outcome)
  replace(outcome, c("loss", "link"), list("squared", "identity"))
}

response_columns <- function(outcome, values) {
  if (outcome$link == "family") values[, is_first_output(outcome), drop = FALSE] else values
}
