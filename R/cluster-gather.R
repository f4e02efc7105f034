# Rows that every rank needs in full: for a forest, or for a metric that is a function.

# The rows of a set, or of a part, without their predictors.
joined_labels <- function(set) {
  own <- set[intersect(c("labels", "weights", "groups", "surv"), names(set))]
  lapply(own, join_rows, cluster = set$cluster)
}

# Numbers of a rank's `rows` rows, or NULL for all, among those of all ranks.
joined_numbers <- function(cluster, numbers, rows) {
  if (!anywhere(cluster, !is.null(numbers))) return(NULL)
  join_rows(cluster, (numbers %||% seq_len(rows)) + as.integer(count_before(cluster, rows)))
}

cells_sent_at_once <- 2^22

# A forest is far larger than its binned rows, so each rank takes them all, and grows its own trees.
gather_set <- function(set, data, call) {
  cluster <- call$cluster
  table <- set$table
  counts <- unlist(from_ranks(cluster, table$rows))
  data$rows <- sum(counts)
  at_once <- ceiling(cells_sent_at_once / length(table$places))
  path <- table$store$path
  store_call <- list(runtime = call$runtime, cache_dir = if (!is.null(path)) dirname(path))
  data$store <- make_store(data, store_call, is_from_batches = TRUE, function(add) {
    for (rank in seq_along(counts)) for (nth in seq_len(ceiling(counts[rank] / at_once))) {
      table$selected <- as.integer(((nth - 1) * at_once + 1):min(nth * at_once, counts[rank]))
      add(matrix_table(from_rank(cluster, rank - 1, table_values(table, call$runtime))))
    }
  })
  selected <- joined_numbers(cluster, set$table$selected, table$rows)
  # The table names the cache file, but `owner` keeps it.
  c(joined_labels(set), set[c("has_masks", "joined_rows")],
    list(table = binned_table(data, selected), owner = data$store$file))
}
