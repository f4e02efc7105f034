# Training many models in one call. A candidate is one choice of settings: a fit for each fold,
# which stop together on their mean, or a single fit.

# `patience` is 0 if the last round is the best. `...` are the functions that src/r/train.c calls,
# and `stride` is the most rounds that may pass between two calls.
native_candidate <- function(requests, patience, least_gain = 0, stride = Inf, ...) {
  list(requests = requests, count = length(requests), trees = requests[[1]]$settings$trees,
       patience = patience, least_gain = least_gain, stride = stride, ...)
}

# Those that could stay on a GPU are weighed, and trained, apart from those that could not.
train_candidates <- function(candidates) {
  resides <- vapply(candidates, function(one) all(vapply(one$requests, may_reside, NA)), NA)
  for (could_reside in unique(resides)) {
    alike <- candidates[resides == could_reside]
    requests <- lapply(alike, `[[`, "requests")
    # A fit that stops early is taken to last ten times its patience.
    rounds <- vapply(alike, function(one) min(one$trees, 10 * one$patience[one$patience > 0]), 0)
    schedule <- schedule_fits(do.call(c, requests), rep(rounds, lengths(requests)), could_reside)
    native("train", c(schedule, list(candidates = alike)))
  }
}

train_request_alone <- function(request, ...) {
  fit <- NULL
  keep <- function(fits) fit <<- fits[[1]]
  patience <- request$settings$stop_iter %||% 0
  train_candidates(list(native_candidate(list(request), patience, on_end = keep, ...)))
  fit
}

candidate_run <- function(plans, fits) {
  best_iter <- fits[[1]]$best_iter
  if (is.null(plans[[1]]$settings$stop_iter)) {
    fits <- lapply(fits, function(fit) replace(fit, "best_iter", fit$rounds))
  }
  by_fit <- function(part) do.call(cbind, lapply(fits, `[[`, part))
  scores <- list(values = by_fit("history"), weights = by_fit("weights"))
  run <- list2env(list(
    best_iter = best_iter, folds = length(plans),
    history = if (!is.null(plans[[1]]$sets$validation)) mean_history(plans[[1]], scores)
  ))
  # A search drops most runs, so their models are made only if they are read.
  delayedAssign("models", Map(new_model, plans, fits), assign.env = run)
  run
}

# Each of the `candidates` is a list of plans, one for each fold. As each ends, in any order,
# `on_end(index, run)` gets its `models` and, if they have validation rows, their `best_iter` and
# mean `history`. The result lists what `on_end` gave for each.
train_batch <- function(candidates, call, on_end = function(index, run) run, least_gain = 0) {
  callback <- call$given[["callback"]]
  verbose <- call$verbose && length(candidates) == 1
  results <- vector("list", length(candidates))
  frame <- environment()
  train_candidates(Map(function(plans, index) {
    plan <- plans[[1]]
    has_folds <- !is.null(plan$sets$validation)
    reporter <- if (has_folds) fold_reporter else round_reporter
    patience <- if (has_folds) plan$settings$stop_iter %||% Inf else 0
    native_candidate(
      unname(lapply(plans, `[[`, "request")), patience, least_gain,
      report_stride(plan, call, verbose),
      after_rounds = reporter(plan, verbose, callback, frame),
      on_end = function(fits) results[index] <<- list(on_end(index, candidate_run(plans, fits)))
    )
  }, unname(candidates), seq_along(candidates)))
  results
}
