# Where and how a batch of boosted fits trains, from rough estimates of its time. None of it changes
# a model. docs/benchmarks.md has the measurements.

# Before the cuts are made, a number is taken to fill all its bins.
column_bins <- function(request) {
  cut_counts <- request$cuts$counts %||% (request$settings$max_bins - 1)
  ifelse(request$levels > 0, request$levels, cut_counts + 1)
}

# Whether a GPU could take the fit through whole rounds without the host: src/backend/resident.h.
may_reside <- function(request) {
  settings <- request$settings
  tables <- list(request$training$table, request$validation$table)
  is_in_memory <- function(table) is.null(table$slots) && is.null(table$store$path)
  in_c <- process$tables
  is_plain <- c(
    is.null(c(request$cluster, request$directions, request$interactions, settings$max_cached_nodes,
              settings$device_memory)),
    !isTRUE(settings$concat_pages), !settings$linear_leaves,
    settings$sampling == "uniform", settings$sketch == 0,
    !request$objective$loss %in% in_c$other_losses,
    request$metrics %in% in_c$metrics[in_c$is_summed],
    !is.finite(settings$max_leaves %||% Inf), vapply(tables, is_in_memory, NA)
  )
  leaf_values <- 2^settings$tree_depth * sum(request$objective$widths) * settings$parallel_trees
  all(is_plain, column_bins(request) < 256, settings$tree_depth <= 12, leaf_values <= 2^15,
      2^settings$tree_depth * settings$mtry <= 2^20, table_rows(tables[[1]]) <= 2^25)
}

# The seconds that a round takes: on one `cpu` thread; on an H100 that the host steps, in `waits`
# and `passes`; and if it is resident, its share of the GPU's `work`, and the `latency` during which
# other fits can use it. Also its `doubles` and `bytes` there.
round_costs <- function(request) {
  settings <- request$settings
  table <- request$training$table
  rows <- table_rows(table)
  outputs <- sum(request$objective$widths)
  sums <- outputs * settings$parallel_trees
  trees <- settings$parallel_trees * if (settings$leaves == "scalar") outputs else 1
  own_cells <- table_cells(table)
  cells <- (own_cells + 10 * rows) * sums
  bins <- min(own_cells, sum(column_bins(request))) * sums
  searched <- bins * min(2^settings$tree_depth, settings$max_leaves, rows / 8)
  # Ranking weighs many pairs for each row.
  if (request$objective$loss == "rank") cells <- cells + 30 * rows
  is_screened <- trees == sums && is.null(request$directions)
  doubles <- rows * sums * (if (request$objective$loss == "squared") 30 else 200) +
    searched * settings$mtry / length(request$levels) * if (is_screened) 20 else 120
  levels <- min(settings$tree_depth, 12) + 2 + 3 * settings$linear_leaves
  c(cpu = (cells + searched) * 3e-9, waits = levels * 3.7e-5, passes = cells * 1.3e-11,
    work = cells * 2e-11 + searched * 1e-11, latency = trees * levels * 2.5e-5,
    doubles = doubles, bytes = rows * (40 + 48 * outputs) + 64e6)
}

# Small fits do better with a thread each than with all the threads in turn. They cannot be
# interrupted within a round, so those must be short.
most_cells_side_by_side <- 2e6
slice_seconds <- 0.1

fits_side_by_side <- function(requests, round_seconds) {
  request <- requests[[1]]
  is_apart <- is.null(c(request$custom_gradients, request$custom_metric, request$cluster))
  is_small <- table_cells(request$training$table) <= most_cells_side_by_side &&
    max(round_seconds) <= slice_seconds
  if (is_apart && is_small) min(request$runtime$threads, length(requests)) else 1
}

# Tests and benchmarks choose the way with an option.
prefers_residence <- function(resident_seconds, stepped_seconds) {
  getOption("gbt.resident", resident_seconds < stepped_seconds)
}

# The request for src/r/train.c, but for its candidates. `rounds` are those expected of each fit.
schedule_fits <- function(requests, rounds, could_reside) {
  costs <- vapply(requests, round_costs, numeric(7))
  total <- function(way) sum(costs[way, ] * rounds)
  workers <- fits_side_by_side(requests, costs["cpu", ])
  resident <- gpu_cost(max(costs["latency", ] * rounds), total("work"), total("doubles"))
  stepped <- gpu_cost(total("waits"), total("passes"), total("doubles"))
  resides <- could_reside && prefers_residence(gpu_seconds(resident), gpu_seconds(stepped))
  # Threads gain more from a fit each than from a share of one.
  runtime <- settle_device(requests[[1]]$runtime, total("cpu") / workers^0.25,
                           if (resides) resident else stepped, sum(rounds) * 1e-3 / workers^2)
  # A rank with no rows only searches the others' sums.
  has_rows <- vapply(requests, function(request) table_rows(request$training$table) > 0, NA)
  gpu <- runtime$gpu
  gpu_info <- if (resides && !is.null(gpu)) inspect_gpu(gpu)
  schedule <- list(threads = runtime$threads, seconds = slice_seconds,
                   cluster = requests[[1]]$cluster)
  if (isTRUE(gpu_info$keeps_fits)) {
    width <- max(1, min(256, floor(gpu_info$memory / 3 / max(costs["bytes", ]))))
    schedule[c("workers", "width", "most_open", "resident_gpu")] <-
      list(min(runtime$threads, length(requests)), width, width, gpu)
    gpu <- NULL
  } else {
    if (!is.null(gpu)) workers <- 1
    width <- if (workers == 1) 1 else max(10, 4 * workers)
    schedule[c("workers", "width", "most_open")] <- list(workers, width, max(10, 2 * width))
  }
  schedule$fits <- Map(function(request, has_rows) {
    request$runtime$gpu <- if (has_rows) gpu
    request
  }, share_bins(requests), has_rows)
  schedule
}
