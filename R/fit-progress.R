# What a user sees of each round: the history, a progress bar and a callback.

set_names <- function(plan) c("train", plan$validation_name %||% "validation")[seq_along(plan$sets)]

# `values` are this fit's, by round, set and metric. They follow those of any earlier model.
history_of <- function(plan, values, rounds) {
  metrics <- as.character(names(plan$settings$metric))
  before <- if (is.null(plan$base)) 0L else round_count(plan$base)
  history <- list(
    iter = rep(before + seq_len(rounds - before), each = length(plan$sets) * length(metrics)),
    set = rep_len(rep(set_names(plan), each = length(metrics)), length(values)),
    metric = rep_len(metrics, length(values)), value = values
  )
  list2DF(if (is.null(plan$base)) history else Map(c, plan$base$history, history))
}

# The bar ends with `frame`.
progress_reporter <- function(plan, first_round, frame) {
  metrics <- names(plan$settings$metric)
  watched <- paste(set_names(plan)[length(plan$sets)], metrics[1])
  bar <- cli::cli_progress_bar(
    total = plan$settings$trees - first_round + 1, .envir = frame,
    format = paste("Round {cli::pb_current}/{cli::pb_total} {cli::pb_bar} {cli::pb_status}",
                   "| ETA {cli::pb_eta}")
  )
  is_first <- TRUE
  function(round, values) {
    value <- utils::tail(values, length(metrics))[1]
    status <- if (length(metrics) > 0) sprintf("%s %.5g", watched, value)
    cli::cli_progress_update(set = round - first_round + 1, status = status, id = bar,
                             force = is_first, .envir = frame)
    is_first <<- FALSE
  }
}

# The most rounds between two reports. All ranks must agree on it.
report_stride <- function(plan, call, verbose, is_saved = FALSE) {
  if (is_saved || anywhere(call$cluster, !is.null(call$given[["callback"]]))) return(1)
  if (anywhere(call$cluster, verbose)) ceiling(plan$settings$trees / 50) else Inf
}

# Gives the function that native code calls after every few rounds, which says whether to stop.
round_reporter <- function(plan, verbose, callback, frame) {
  if (!verbose && is.null(callback)) return(NULL)
  before <- if (is.null(plan$base)) 0L else round_count(plan$base)
  progress <- if (verbose) progress_reporter(plan, before + 1, frame)
  seen <- numeric()
  function(scores) {
    if (verbose) progress(scores$round, c(scores$values))
    if (is.null(callback)) return(FALSE)
    seen <<- c(seen, scores$values)
    identical(callback(scores$round, history_of(plan, seen, scores$round)), "stop")
  }
}

# Gives the function that native code calls with the number of trees that a forest has so far.
tree_reporter <- function(trees, frame, unit = "Tree") {
  bar <- cli::cli_progress_bar(
    total = trees, .envir = frame,
    format = paste(unit, "{cli::pb_current}/{cli::pb_total} {cli::pb_bar} | ETA {cli::pb_eta}")
  )
  function(grown) cli::cli_progress_update(set = grown, id = bar, force = TRUE, .envir = frame)
}
