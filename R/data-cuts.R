# Cuts of data that is seen in parts: batches, or the shards of ranks. A survey is an environment.

learn_cuts <- function(table, schema, call, first_values = NULL) {
  native("learn_cuts", list(table = table, levels = level_counts(schema), runtime = call$runtime,
                            settings = call["max_bins"], first_values = first_values))
}

note_first_values <- function(noted, table, call) {
  # As many as data/cuts.c takes, or as there have been rows.
  wanted <- min(16 * call$max_bins + 1 - NROW(noted), table$rows)
  values <- if (wanted > 0) rbind(noted, matrix(NA_real_, wanted, length(table$places))) else noted
  native("first_values", list(table = table, runtime = call$runtime, values = values))$values
}

is_among_smallest <- function(keys, size) {
  size <- min(size, length(keys))
  keys <= sort(keys, partial = size)[size]
}

# Keeps the rows whose numbers have the smallest hashes, and each column's first distinct values.
# The survey's `first` row has the number that it would have if the ranks were joined.
meet_values <- function(survey, table, call) {
  count <- length(table$selected %||% seq_len(table$rows))
  if (count == 0) return(invisible())
  survey$first_values <- note_first_values(survey$first_values, table, call)
  drawn <- native("sample_keys", list(first = survey$first + survey$usable, count = count,
                                      max_bins = call$max_bins))
  survey$usable <- survey$usable + count
  survey$size <- drawn$size
  taken <- which(drawn$keys <= survey$highest & is_among_smallest(drawn$keys, drawn$size))
  if (length(taken) == 0) return(invisible())
  table$selected <- if (is.null(table$selected)) taken else table$selected[taken]
  survey$waiting[[length(survey$waiting) + 1]] <-
    list(keys = drawn$keys[taken], values = table_values(table, call$runtime))
  survey$waiting_rows <- survey$waiting_rows + length(taken)
  if (survey$waiting_rows > length(survey$keys) / 4) merge_waiting(survey)
}

# This takes a pass over the sample, so rows wait until there are enough to pay for it.
merge_waiting <- function(survey) {
  if (survey$waiting_rows == 0) return(invisible())
  keys <- unlist(lapply(survey$waiting, `[[`, "keys"))
  values <- do.call(rbind, lapply(survey$waiting, `[[`, "values"))
  list2env(list(waiting = list(), waiting_rows = 0), survey)
  old <- seq_along(survey$keys)
  is_kept <- is_among_smallest(c(survey$keys, keys), survey$size)
  added <- sum(is_kept) - length(old)
  taken <- which(utils::tail(is_kept, length(keys)))
  slots <- c(which(!is_kept[old]), length(old) + seq_len(added))
  if (added > 0) survey$sample <- rbind(survey$sample, matrix(NA_real_, added, ncol(values)))
  survey$sample[slots, ] <- if (length(taken) == length(keys)) values else values[taken, ]
  survey$keys[slots] <- keys[taken]
  if (length(survey$keys) >= survey$size) survey$highest <- max(survey$keys)
}

# `places` are those of the schema's columns in this rank's survey.
join_surveys <- function(survey, places, call) {
  cluster <- call$cluster
  size <- max(unlist(from_ranks(cluster, survey$size)))
  is_kept <- own_rows(cluster, is_among_smallest(unlist(from_ranks(cluster, survey$keys)), size),
                      length(survey$keys))
  join <- function(values) do.call(rbind, from_ranks(cluster, values))
  firsts <- join(survey$first_values[, places, drop = FALSE])
  list(usable = joined_count(cluster, survey$usable),
       sample = join(survey$sample[is_kept, places, drop = FALSE]),
       first_values = note_first_values(NULL, matrix_table(firsts), call))
}

surveyed_cuts <- function(survey, schema, call, places = seq_along(schema$names)) {
  merge_waiting(survey)
  if (!is.null(call$cluster)) survey <- join_surveys(survey, places, call)
  is_whole <- survey$usable == nrow(survey$sample)
  learn_cuts(matrix_table(survey$sample), schema, call,
             if (!is_whole) matrix_table(survey$first_values))
}

new_survey <- function(first, ...) {
  list2env(list(first = first, usable = 0, keys = numeric(), highest = Inf, waiting = list(),
                waiting_rows = 0, ...))
}

# `call` has `max_bins`, a `runtime` and perhaps a `cluster`.
table_cuts <- function(table, schema, call) {
  if (is.null(call$cluster)) return(learn_cuts(table, schema, call))
  survey <- new_survey(count_before(call$cluster, length(table$selected %||% seq_len(table$rows))))
  meet_values(survey, table, call)
  surveyed_cuts(survey, schema, call)
}

plan_cuts <- function(plan, call) {
  table_cuts(plan$sets$train$table, plan$schema,
             c(plan$settings["max_bins"], list(runtime = call$runtime, cluster = call$cluster)))
}
