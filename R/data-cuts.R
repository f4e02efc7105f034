# Cuts of data that is seen in parts: batches, or the shards of ranks. A sampler is an environment
# that collects, part by part, the rows from which the cuts are taken.

learn_cuts <- function(table, schema, call, first_values = NULL) {
  native("learn_cuts", list(table = table, levels = level_counts(schema), runtime = call$runtime,
                            settings = call["max_bins"], first_values = first_values))
}

update_first_values <- function(values, table, call) {
  # As many as src/data/cuts.c takes, or as there have been rows.
  wanted <- min(16 * call$max_bins + 1 - NROW(values), table$rows)
  if (wanted > 0) values <- rbind(values, matrix(NA_real_, wanted, length(table$places)))
  native("first_values", list(table = table, runtime = call$runtime, values = values))$values
}

is_among_smallest <- function(keys, size) {
  size <- min(size, length(keys))
  keys <= sort(keys, partial = size)[size]
}

# Keeps the rows whose numbers have the smallest hashes, and each column's first distinct values.
# The sampler's `first` row has the number that it would have if the ranks were joined.
sample_rows <- function(sampler, table, call) {
  count <- length(table$selected %||% seq_len(table$rows))
  if (count == 0) return(invisible())
  sampler$first_values <- update_first_values(sampler$first_values, table, call)
  drawn <- native("sample_keys", list(first = sampler$first + sampler$usable, count = count,
                                      max_bins = call$max_bins))
  sampler$usable <- sampler$usable + count
  sampler$size <- drawn$size
  taken <- which(drawn$keys <= sampler$highest & is_among_smallest(drawn$keys, drawn$size))
  if (length(taken) == 0) return(invisible())
  table$selected <- if (is.null(table$selected)) taken else table$selected[taken]
  sampler$pending[[length(sampler$pending) + 1]] <-
    list(keys = drawn$keys[taken], values = table_values(table, call$runtime))
  sampler$pending_rows <- sampler$pending_rows + length(taken)
  if (sampler$pending_rows > length(sampler$keys) / 4) merge_pending(sampler)
}

# This takes a pass over the sample, so it is put off until many rows are pending.
merge_pending <- function(sampler) {
  if (sampler$pending_rows == 0) return(invisible())
  keys <- unlist(lapply(sampler$pending, `[[`, "keys"))
  values <- do.call(rbind, lapply(sampler$pending, `[[`, "values"))
  list2env(list(pending = list(), pending_rows = 0), sampler)
  old <- seq_along(sampler$keys)
  is_kept <- is_among_smallest(c(sampler$keys, keys), sampler$size)
  added <- sum(is_kept) - length(old)
  taken <- which(utils::tail(is_kept, length(keys)))
  slots <- c(which(!is_kept[old]), length(old) + seq_len(added))
  if (added > 0) sampler$sample <- rbind(sampler$sample, matrix(NA_real_, added, ncol(values)))
  sampler$sample[slots, ] <- if (length(taken) == length(keys)) values else values[taken, ]
  sampler$keys[slots] <- keys[taken]
  if (length(sampler$keys) >= sampler$size) sampler$highest <- max(sampler$keys)
}

# `places` are those of the schema's columns in this rank's sampler.
join_samplers <- function(sampler, places, call) {
  cluster <- call$cluster
  size <- max(unlist(from_ranks(cluster, sampler$size)))
  is_kept <- own_rows(cluster, is_among_smallest(unlist(from_ranks(cluster, sampler$keys)), size),
                      length(sampler$keys))
  join <- function(values) do.call(rbind, from_ranks(cluster, values))
  firsts <- join(sampler$first_values[, places, drop = FALSE])
  list(usable = joined_count(cluster, sampler$usable),
       sample = join(sampler$sample[is_kept, places, drop = FALSE]),
       first_values = update_first_values(NULL, matrix_table(firsts), call))
}

sampled_cuts <- function(sampler, schema, call, places = seq_along(schema$names)) {
  merge_pending(sampler)
  if (!is.null(call$cluster)) sampler <- join_samplers(sampler, places, call)
  is_whole <- sampler$usable == nrow(sampler$sample)
  learn_cuts(matrix_table(sampler$sample), schema, call,
             if (!is_whole) matrix_table(sampler$first_values))
}

new_sampler <- function(first, ...) {
  list2env(list(first = first, usable = 0, keys = numeric(), highest = Inf, pending = list(),
                pending_rows = 0, ...))
}

# `call` has `max_bins`, a `runtime` and perhaps a `cluster`.
table_cuts <- function(table, schema, call) {
  if (is.null(call$cluster)) return(learn_cuts(table, schema, call))
  sampler <- new_sampler(count_before(call$cluster, table_rows(table)))
  sample_rows(sampler, table, call)
  sampled_cuts(sampler, schema, call)
}

plan_cuts <- function(plan, call) {
  table_cuts(plan$sets$train$table, plan$schema,
             c(plan$settings["max_bins"], list(runtime = call$runtime, cluster = call$cluster)))
}
