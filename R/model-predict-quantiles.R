# The parameters, quantiles and intervals of a prediction. See job_values() for a `job`.

predict_parameters <- function(job) {
  outcome <- job$model$outcome
  if (outcome$link != "family") {
    abort("`type = \"parameters\"` needs a model with `loss = gbt_loss(\"distribution\")`.")
  }
  targets <- family_parameters(outcome, job_values(job, "link"))
  values <- matrix(unlist(targets, use.names = FALSE), ncol = output_count(outcome))
  shape_by_target(outcome, values, names(targets[[1]]))
}

# The noise of each AFT distribution: its `quantile` function, and the chance `above` a point.
aft_noises <- list(
  normal = list(quantile = function(p) stats::qnorm(p), above = function(z) stats::pnorm(-z)),
  logistic = list(quantile = function(p) stats::qlogis(p), above = function(z) stats::plogis(-z)),
  extreme = list(quantile = function(p) log(-log1p(-p)), above = function(z) exp(-exp(z)))
)

# `quantile(level)` gives a value for each row.
by_level <- function(levels, quantile) do.call(cbind, lapply(levels, quantile))

# A level is taken to be one that the model holds if only rounding parts them.
held_levels <- function(levels, outcome) match(round(levels, 10), round(outcome$quantiles, 10))

# Levels between those that were calibrated are read between their calibrated shares.
forest_quantiles <- function(job, levels) {
  own <- job$model$outcome$quantiles
  held <- held_levels(levels, job$model$outcome)
  levels[!is.na(held)] <- own[held[!is.na(held)]]
  shares <- matrix_columns(matrix(job$model$points$level, length(own)))
  job$model$points$level <- unlist(lapply(shares, function(shares) {
    stats::approx(c(0, own, 1), c(0, shares, 1), levels)$y
  }))
  job$model$outcome$quantiles <- levels
  job_values(job, "response")
}

boosted_quantiles <- function(job, levels) {
  outcome <- job$model$outcome
  held <- held_levels(levels, outcome)
  if (anyNA(held)) {
    abort("The model holds ", listed(outcome$quantiles, most = 10), " as its quantiles, and not ",
          levels[is.na(held)][1], ". Train it with those `quantiles`, or use `gbt_calibrate()`.")
  }
  job_values(job, "response")[, outer(held, which(is_first_output(outcome)) - 1, `+`), drop = FALSE]
}

# Rows by rising `levels` of each target in turn, with no regard to gbt_calibrate().
own_quantiles <- function(job, levels) {
  outcome <- job$model$outcome
  switch(outcome$loss,
    distribution = {
      targets <- family_parameters(outcome, job_values(job, "link"))
      do.call(cbind, lapply(targets, function(parameters) {
        by_level(levels, function(p) do.call(family_of(outcome)$quantile, c(list(p), parameters)))
      }))
    },
    aft = {
      noise <- aft_noises[[outcome$parameters$distribution]]$quantile(levels)
      exact_exp(outer(c(job_values(job, "link")), outcome$parameters$scale * noise, `+`))
    },
    quantile = if (is_forest(job$model)) forest_quantiles(job, levels) else
      boosted_quantiles(job, levels),
    abort("This model predicts no quantiles or intervals. ", if (outcome$kind == "survival") {
      "Use `type = \"survival\"`, or train with `loss = \"aft\"`."
    } else if (has_classes(outcome)) {
      "For classes, use `type = \"set\"` after `gbt_calibrate()`."
    } else {
      "Use `gbt_calibrate()`, or train with `quantiles` or `loss = gbt_loss(\"distribution\")`."
    })
  )
}

has_conformal_scores <- function(model) !is.null(model$conformal) && !has_classes(model$outcome)

predict_quantiles <- function(job, levels) {
  outcome <- job$model$outcome
  levels <- check_quantiles(levels %||% outcome$quantiles %||% c(0.1, 0.5, 0.9))
  values <- if (has_conformal_scores(job$model)) conformal_quantiles(job, levels) else
    own_quantiles(job, levels)
  shape_by_target(outcome, values, numbered_names("q", levels))
}

predict_interval <- function(job, level) {
  values <- if (has_conformal_scores(job$model)) conformal_interval(job, level) else
    own_quantiles(job, c(1 - level, 1 + level) / 2)
  shape_by_target(job$model$outcome, values, c("lower", "upper"))
}
