# The mean of the folds' scores. `scores` has each fit's history in a column of `values`, and in one
# of `weights` those of its training and validation rows.

# Columns are added in turn, as rowSums() rounds differently on some processors.
added_columns <- function(values) Reduce(`+`, matrix_columns(values))

mean_history <- function(plan, scores) {
  metrics <- length(plan$settings$metric)
  sets <- rep_len(rep(1:2, each = metrics), nrow(scores$values))
  shares <- (scores$weights / added_columns(scores$weights))[sets, , drop = FALSE]
  history <- history_of(plan, added_columns(scores$values * shares),
                        nrow(scores$values) %/% (2L * metrics))
  history$sd <- sqrt(rowSums(shares * (scores$values - history$value)^2) / (1 - rowSums(shares^2)))
  history
}

# Gives the function that native code calls after every few rounds, which says whether to stop.
fold_reporter <- function(plan, verbose, callback, frame) {
  if (!verbose && is.null(callback)) return(NULL)
  progress <- if (verbose) tree_reporter(plan$settings$trees, frame, "Validating round")
  seen <- list()
  function(scores) {
    if (verbose) progress(scores$round)
    if (is.null(callback)) return(FALSE)
    seen[[length(seen) + 1]] <<- scores$values
    history <- function() mean_history(plan, replace(scores, "values", list(do.call(rbind, seen))))
    identical(callback(scores$round, history()), "stop")
  }
}
