# Dealing rows into folds, and training a fit for each.

check_fold_ids <- function(ids, part) {
  if (!is.atomic(ids) || !is.null(dim(ids))) {
    abort("`folds` must be a count, or a vector with each row's fold, not ", described(ids), ".")
  }
  check_rows(ids, part$rows, "`folds`")
  refuse_row(is.na(ids), ids, "`folds`", "known")
  fold <- match(ids, sort(unique(ids), method = "radix"))
  if (max(fold) < 2) abort("`folds` must name at least two folds.")
  if (length(unique(take_rows(fold, part$kept))) < max(fold)) {
    abort("One of `folds` has no row with an outcome and some weight.")
  }
  parted <- which(fold != fold[match(part$groups, part$groups)])
  if (!is.null(part$groups) && length(parted) > 0) {
    abort("`folds` must keep `groups` whole, but row ", parted[1], " is apart from its group.")
  }
  fold
}

# What each fold should get its share of: classes, or events.
strata_of <- function(part, outcome) {
  labels <- as.matrix(part$labels)
  if (outcome$kind == "survival") return(list(is.finite(labels[, 2])))
  if (has_classes(outcome) || outcome$link == "logit") asplit(round(labels), 2)
}

# Each row's fold, from 1. Rows, or whole groups, are shuffled and then dealt out stratum by
# stratum, or largest first. Those that take no part come last, so that they change nothing.
assign_folds <- function(folds, part, outcome, seed) {
  if (length(folds) != 1) return(check_fold_ids(folds, part))
  count <- as.integer(check_number(folds, "folds", count_rule(2)))
  kept <- part$kept %||% seq_len(part$rows)
  ids <- part$groups %||% seq_len(part$rows)
  units <- unique(ids[kept])
  if (count > length(units)) {
    abort("`folds` is ", count, ", but there are only ",
          counted(length(units), if (is.null(part$groups)) "row" else "group"), " to train on.")
  }
  strata <- if (is.null(part$groups)) {
    lapply(strata_of(part, outcome), `[`, kept)
  } else {
    list(-tabulate(match(ids[kept], units)))
  }
  luck <- native("shuffle", list(rows = length(units), draw = 0, seed = seed))$order
  dealt <- unique(c(units[do.call(order, c(unname(strata), list(luck)))], ids))
  rep_len(c(seq_len(count), if (!is.null(part$groups)) count:1), length(dealt))[match(ids, dealt)]
}

# The folds of all ranks' rows.
joined_folds <- function(folds, part, outcome, seed) {
  cluster <- part$cluster
  if (is.null(cluster)) return(assign_folds(folds, part, outcome, seed))
  if (anywhere(cluster, length(folds) != 1)) {
    check_rows(folds, part$rows, "`folds`")
    folds <- join_rows(cluster, folds)
  }
  check_agreement(from_ranks(cluster, list("`folds`" = if (length(folds) == 1) folds + 0)))
  joined <- c(joined_labels(part), list(rows = joined_count(cluster, part$rows),
                                        kept = joined_numbers(cluster, part$kept, part$rows)))
  assign_folds(folds, joined, outcome, seed)
}

# `values` has each fit's history in a column.
mean_history <- function(plan, values) {
  rounds <- nrow(values) %/% (2L * length(plan$settings$metric))
  history <- history_of(plan, rowMeans(values), rounds)
  history$sd <- sqrt(rowSums((values - history$value)^2) / (ncol(values) - 1))
  history
}

# The best round and the last, if the fits ended after `stop_iter` rounds with no better mean. To be
# better, a value must be below the best by the share `least_gain` of it.
judge_rounds <- function(values, settings, least_gain) {
  metrics <- length(settings$metric)
  watched <- rowMeans(values[seq.int(metrics + 1, nrow(values), by = 2 * metrics), , drop = FALSE])
  if (is_reward(settings$metric[1])) watched <- -watched
  best <- 1L
  for (last in seq_along(watched)) {
    if (watched[last] < watched[best] - least_gain * abs(watched[best])) best <- last
    has_stopped <- last - best >= (settings$stop_iter %||% Inf)
    if (has_stopped) break
  }
  list(best = best, last = last, has_stopped = has_stopped)
}

# Small fits do better with a thread each than with all the threads in turn.
most_cells_side_by_side <- 2e6

fits_side_by_side <- function(requests) {
  request <- requests[[1]]
  is_apart <- is.null(c(request$runtime$gpu, request$custom_gradients, request$custom_metric,
                        request$cluster))
  threads <- min(request$runtime$threads, length(requests))
  if (is_apart && table_cells(request$training$table) <= most_cells_side_by_side) threads else 1
}

run_in_step <- function(plans, stride, after_stretch) {
  requests <- lapply(plans, `[[`, "request")
  side_by_side <- fits_side_by_side(requests)
  if (side_by_side > 1) for (i in seq_along(requests)) requests[[i]]$runtime$threads <- 1
  native("train_in_step", list(fits = requests, trees = plans[[1]]$settings$trees, stride = stride,
                               side_by_side = side_by_side, after_stretch = after_stretch,
                               cluster = requests[[1]]$cluster))
}

# The fits go on in step if their mean is watched. They end as if it were judged after every round.
train_folds <- function(plans, call, least_gain = 0) {
  settings <- plans[[1]]$settings
  callback <- call$given[["callback"]]
  report <- if (call$verbose) tree_reporter(settings$trees, environment(), "Validating round")
  after_stretch <- function(values) {
    verdict <- judge_rounds(values, settings, least_gain)
    if (call$verbose) report(verdict$last)
    is_told <- !is.null(callback) &&
      identical(callback(verdict$last, mean_history(plans[[1]], values)), "stop")
    is_told || verdict$has_stopped
  }
  has_callback <- anywhere(call$cluster, !is.null(callback))
  is_watched <- has_callback || !is.null(settings$stop_iter)
  teams <- if (is_watched) list(plans) else split(plans, (seq_along(plans) - 1) %/% 8)
  fits <- do.call(c, lapply(unname(teams), run_in_step, if (has_callback) 1 else 8, after_stretch))
  values <- do.call(cbind, unname(lapply(fits, `[[`, "history")))
  verdict <- judge_rounds(values, settings, least_gain)
  history <- mean_history(plans[[1]], values)
  list(models = Map(new_model, plans, fits), best_iter = verdict$best,
       history = history[history$iter <= verdict$last, ])
}
