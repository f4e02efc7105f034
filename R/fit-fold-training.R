# Training a fit for each fold, and stopping them all on their mean.

# `scores` has each fit's history in a column of `values`, and in one of `weights` those of its
# training and validation rows. Gives the share of each value in the mean over the fits.
fold_shares <- function(scores, metrics) {
  shares <- scores$weights / rowSums(scores$weights)
  shares[rep_len(rep(1:2, each = metrics), nrow(scores$values)), , drop = FALSE]
}

# Columns are added in turn, as rowSums() rounds differently on some processors.
fold_means <- function(scores, metrics) {
  Reduce(`+`, matrix_columns(scores$values * fold_shares(scores, metrics)))
}

mean_history <- function(plan, scores) {
  metrics <- length(plan$settings$metric)
  history <- history_of(plan, fold_means(scores, metrics), nrow(scores$values) %/% (2L * metrics))
  shares <- fold_shares(scores, metrics)
  history$sd <- sqrt(rowSums(shares * (scores$values - history$value)^2) / (1 - rowSums(shares^2)))
  history
}

# Takes the state of early stopping after the earlier rounds, or NULL, through those of `scores`.
update_stopping <- function(stopping, scores, settings, least_gain) {
  metrics <- length(settings$metric)
  watched <- fold_means(scores, metrics)[seq.int(metrics + 1, nrow(scores$values), 2 * metrics)]
  native("early_stopping", c(stopping, list(
    values = if (is_higher_better(settings$metric[1])) -watched else watched,
    stop_iter = settings$stop_iter %||% Inf, least_gain = least_gain
  )))
}

# Small fits do better with a thread each than with all the threads in turn. They cannot be
# interrupted until each has had its rounds, so those must be short.
most_cells_side_by_side <- 2e6
most_seconds_side_by_side <- 0.1

fits_side_by_side <- function(requests) {
  request <- requests[[1]]
  is_apart <- is.null(c(request$runtime$gpu, request$custom_gradients, request$custom_metric,
                        request$cluster))
  is_small <- table_cells(request$training$table) <= most_cells_side_by_side &&
    request$round_seconds <= most_seconds_side_by_side
  if (is_apart && is_small) min(request$runtime$threads, length(requests)) else 1
}

train_together <- function(plans, stride, after_rounds) {
  requests <- lapply(plans, `[[`, "request")
  side_by_side <- fits_side_by_side(requests)
  if (side_by_side > 1) {
    for (i in seq_along(requests)) requests[[i]]$runtime$threads <- 1
    stride <- min(stride, floor(most_seconds_side_by_side / requests[[1]]$round_seconds))
  }
  native("train_folds", list(fits = requests, trees = plans[[1]]$settings$trees, stride = stride,
                               side_by_side = side_by_side, after_rounds = after_rounds,
                               cluster = requests[[1]]$cluster))
}

# Gives the function that native code calls after every few rounds, which says whether to stop.
fold_watcher <- function(plan, call, least_gain, frame) {
  callback <- call$given[["callback"]]
  report <- if (call$verbose) tree_reporter(plan$settings$trees, frame, "Validating round")
  stopping <- NULL
  seen <- list()
  function(scores) {
    stopping <<- update_stopping(stopping, scores, plan$settings, least_gain)
    if (call$verbose) report(stopping$last)
    if (is.null(callback)) return(stopping$has_stopped)
    seen[[length(seen) + 1]] <<- scores$values
    history <- function() mean_history(plan, replace(scores, "values", list(do.call(rbind, seen))))
    identical(callback(stopping$last, history()), "stop") || stopping$has_stopped
  }
}

# The fits advance together if their mean is watched, and end as if it were checked every round.
train_folds <- function(plans, call, least_gain = 0) {
  settings <- plans[[1]]$settings
  has_callback <- anywhere(call$cluster, !is.null(call$given[["callback"]]))
  is_watched <- has_callback || !is.null(settings$stop_iter)
  groups <- if (is_watched) list(plans) else split(plans, (seq_along(plans) - 1) %/% 8)
  fits <- do.call(c, lapply(unname(groups), function(group) {
    watcher <- fold_watcher(plans[[1]], call, least_gain, environment())
    train_together(group, if (has_callback) 1 else 8, watcher)
  }))
  by_fit <- function(part) do.call(cbind, unname(lapply(fits, `[[`, part)))
  scores <- list(values = by_fit("history"), weights = by_fit("weights"))
  stopping <- update_stopping(NULL, scores, settings, least_gain)
  history <- mean_history(plans[[1]], scores)
  list(models = Map(new_model, plans, fits), best_iter = stopping$best,
       history = history[history$iter <= stopping$last, ])
}
