# Cross-validating trials in batches. A trial is a named list of settings. A `tuner` is an
# environment that holds the job and what is known so far, which therefore outlasts an interrupt.

# Only the `blend` best trials keep their folds' models.
new_tuner <- function(input, call, plan, splits, part, blend) {
  list2env(list(input = input, call = call, plan = plan, splits = splits, part = part,
                blend = blend, plans_by_bins = list(), trials = list(),
                ended = list(scores = list(), best = list()), advance = function(cost) NULL))
}

metric_sign <- function(settings) if (is_higher_better(settings$metric[1])) -1 else 1

with_given <- function(call, settings) {
  call$given[names(settings)] <- settings
  call
}

# The plans of the `folds`, and of the `whole` data. Only `max_bins` changes more than settings.
base_plans <- function(tuner, trial) {
  key <- paste("bins", trial[["max_bins"]])
  if (is.null(tuner$plans_by_bins[[key]])) {
    call <- with_given(tuner$call, trial[names(trial) == "max_bins"])
    tuner$plans_by_bins[[key]] <- list(
      whole = if (is.null(trial[["max_bins"]])) tuner$plan else
        suppressWarnings(plan_whole(tuner$input, call), classes = "gbt_warning"),
      folds = plan_folds(tuner$input, call, tuner$splits, part = tuner$part)
    )
  }
  tuner$plans_by_bins[[key]]
}

plan_whole <- function(input, call) {
  call$given$stop_iter <- NULL
  plan <- with_estimated_scale(plan_fit(input, call), call)
  with_request(plan, call, plan$request$cuts %||% plan_cuts(plan, call))
}

# The plan for the same rows and bins, under the settings that `call` gives.
replanned <- function(plan, call) {
  settings <- resolve_settings(call, plan$outcome, plan)
  unchanged <- intersect(c("max_bins", "monotone", "interactions", "metric"), names(plan$settings))
  settings[unchanged] <- plan$settings[unchanged]
  plan$settings <- ordered_settings(settings)
  with_request(plan, call, plan$request$cuts)
}

# Rounds are found as gbt_cv() finds them, unless `limits` has other `trees` and `stop_iter`.
plan_trial <- function(tuner, trial, limits = NULL) {
  call <- with_given(tuner$call, trial)
  if (finds_own_rounds(call)) {
    limits <- limits %||% list(stop_iter = 50)
    call <- with_given(call, limits[!names(limits) %in% names(call$given)])
  }
  lapply(base_plans(tuner, trial)$folds, replanned, call)
}

finds_own_rounds <- function(call) call$preset == "auto" && is.null(call$given[["trees"]])

# Given `trees` are obeyed, unless `stop_iter` is given too.
has_fixed_rounds <- function(given) !is.null(given[["trees"]]) && is.null(given[["stop_iter"]])

# The trials that have ended, from the best. Of equals, the earlier comes first.
ranked_trials <- function(scores, settings) {
  ended <- which(lengths(scores) > 0)
  ended[order(metric_sign(settings) * vapply(scores[ended], `[[`, 0, "value"))]
}

# What is kept does not depend on the order in which trials end.
record_run <- function(tuner, index, run) {
  is_fixed <- has_fixed_rounds(c(tuner$trials[[index]], tuner$call$given))
  trees <- as.integer(if (is_fixed) max(run$history$iter) else run$best_iter)
  row <- which(run$history$iter == trees & run$history$set == "validation")[1]
  score <- list(trees = trees, value = run$history$value[row],
                sd = if (run$folds > 1) run$history$sd[row] else NA_real_)
  runs <- c(tuner$ended$best, list(c(score, index = index)))
  ranked <- order(metric_sign(tuner$plan$settings) * vapply(runs, `[[`, 0, "value"),
                  vapply(runs, `[[`, 0, "index"))
  kept <- ranked[seq_along(ranked) <= tuner$blend]
  if (length(runs) %in% kept) runs[[length(runs)]]$models <- run$models
  tuner$ended <- list(scores = replace(tuner$ended$scores, index, list(score)), best = runs[kept])
}

# `costs` are the trials' shares of the progress bar.
run_trials <- function(tuner, trials, candidates, costs, least_gain = 0) {
  force(candidates)
  before <- length(tuner$trials)
  tuner$trials <- c(tuner$trials, trials)
  train_batch(candidates, tuner$call, least_gain = least_gain, on_end = function(index, run) {
    record_run(tuner, before + index, run)
    tuner$advance(costs[index])
    NULL
  })
}

# Every row is planned first, so that none fails after training has begun.
search_grid <- function(tuner, trials) {
  candidates <- Map(function(trial, row) in_grid_row(row, plan_trial(tuner, trial)),
                    trials, seq_along(trials))
  run_trials(tuner, trials, candidates, rep(1 / length(trials), length(trials)))
}

# Gives the function that moves the bar by a share of the search, or to the final fits with NA. The
# bar ends with `frame`.
tuning_reporter <- function(tuner, count, frame) {
  bar <- cli::cli_progress_bar(
    total = 1000, .envir = frame, format = "{cli::pb_status} {cli::pb_bar} | ETA {cli::pb_eta}"
  )
  metric <- names(tuner$plan$settings$metric)[1]
  done <- 0
  show <- function(status) {
    # The last tenth is for the final fits.
    cli::cli_progress_update(set = round(900 * done), status = status, id = bar, force = TRUE,
                             .envir = frame)
  }
  show(sprintf("Trial 0/%d", count))
  function(cost) {
    done <<- if (is.na(cost)) 1 else min(1, done + cost)
    stage <- if (is.na(cost)) "Fitting all rows" else
      sprintf("Trial %d/%d", sum(lengths(tuner$ended$scores) > 0), count)
    show(sprintf("%s, best %s %.5g", stage, metric, tuner$ended$best[[1]]$value))
  }
}
