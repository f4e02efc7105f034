# Survival curves. Each of these gives rows by rising times.

aft_survival <- function(job, times) {
  own <- job$model$outcome$parameters
  log_times <- ifelse(times > 0, exact_log(times), -Inf)
  z <- outer(-c(job_values(job, "link")), log_times, `+`) / own$scale
  `dim<-`(aft_noises[[own$distribution]]$above(z), dim(z))
}

check_baseline <- function(model, rounds) {
  baseline <- model$baseline
  if (is.null(baseline)) {
    abort("This Cox model has no baseline hazard, as it came from gbt 0.1.0 or from XGBoost. ",
          "Train it again to predict survival curves.")
  }
  refuse_damaged("The model", baseline = all(
    is.double(baseline$time), is.double(baseline$hazard), is_number(baseline$centre),
    lengths(baseline[c("stratum", "hazard")]) == length(baseline$time), is_number(baseline$rounds)
  ))
  if (rounds != baseline$rounds) {
    abort("The baseline hazard is that of ", counted(baseline$rounds, "round"), ", so survival ",
          "curves take no other `trees`.")
  }
  baseline
}

stratum_codes <- function(strata, baseline, rows) {
  if (is.null(strata)) return(rep(1L, rows))
  codes <- match(strata, baseline$strata)
  if (anyNA(codes)) {
    abort("`newdata` has the stratum ", quoted(strata[is.na(codes)][1]), ", which has no baseline ",
          "hazard, as no training row had it.")
  }
  codes
}

cox_survival <- function(job, times, strata) {
  baseline <- check_baseline(job$model, job$rounds)
  risks <- exact_exp(c(job_values(job, "link")) - baseline$centre)
  codes <- stratum_codes(strata, baseline, length(risks))
  steps <- split(seq_along(baseline$time), factor(baseline$stratum, unique(codes)))
  hazards <- vapply(steps, function(own) {
    c(0, baseline$hazard[own])[findInterval(times, baseline$time[own]) + 1]
  }, times)
  exp(-risks * t(matrix(hazards, length(times)))[match(codes, unique(codes)), , drop = FALSE])
}

predict_survival <- function(job, times, strata) {
  model <- job$model
  if (!model$outcome$loss %in% c("cox", "aft")) {
    abort("`type = \"survival\"` needs a Cox or AFT model, or a forest, of a `Surv` outcome.")
  }
  if (!is_plain_numeric(times) || length(times) == 0) {
    abort("`times` must be the times at which to predict survival, not ", described(times), ".")
  }
  if (anyNA(times)) abort("`times` must not have missing values.")
  rising <- sort(unique(as.double(times)))
  curves <- switch(if (is_forest(model)) "forest" else model$outcome$loss,
                   forest = job_values(job, "response", times = rising),
                   aft = aft_survival(job, rising), cox = cox_survival(job, rising, strata))
  with_axes(curves[, match(times, rising), drop = FALSE], list(numbered_names("t", times)))
}
