# Finds duplicated rows. A pilot that trains on one copy and is scored on another would look better
# than it is, and choose too many rounds.

# A number from 0 to 1 for each row, the same for rows of the same bins, or with no `cuts`, values.
row_keys <- function(table, seed, runtime, schema = NULL, cuts = NULL) {
  native("row_keys", list(table = table, seed = seed, runtime = runtime, cuts = cuts,
                          levels = if (!is.null(cuts)) level_counts(schema)))$keys
}

# Equal rows also come by chance, where few patterns of predictors and few labels are possible.
# Those are no copies: holding them out together would leave only other labels for their pattern.
# `bins` is each column's number of bins.
copies_per_row <- function(patterns, labels, share, bins) {
  rows <- (patterns + labels) %% 1
  distinct <- length(unique(rows))
  if (distinct == length(rows) || distinct < fewest_pilot_rows) return(1)
  seen <- length(unique(patterns))
  labels_vary <- distinct - seen > length(unique(patterns[duplicated(patterns)])) / 10
  are_copies <- if (labels_vary) length(unique(labels)) > distinct / 2 else
    seen / share < prod(bins) / 4
  if (are_copies) length(rows) / distinct else 1
}

# NULL if there are none. Else the `count` of rows for each distinct one, and `keys`: a number for
# each row that its copies, and the rest of its group, share.
find_copies <- function(plan, cuts, runtime) {
  set <- plan$sets$train
  seed <- plan$settings$seed
  patterns <- row_keys(set$table, seed, runtime, plan$schema, cuts)
  label_keys <- function(rows) {
    row_keys(matrix_table(take_rows(set$labels, rows)), seed + 1, runtime)
  }
  # A sample by key has all the rows of its patterns.
  share <- min(1, 30000 / set$joined_rows)
  sampled <- which(patterns < share)
  count <- copies_per_row(join_rows(set$cluster, patterns[sampled]),
                          join_rows(set$cluster, label_keys(sampled)), share,
                          pmax(level_counts(plan$schema), cuts$counts + 1))
  if (count == 1) return(NULL)
  keys <- (patterns + label_keys(NULL)) %% 1
  list(count = count, keys = if (is.null(set$groups)) keys else keys[match(set$groups, set$groups)])
}

# These defaults are meant in distinct rows, so they grow with the number of copies.
settings_for_copies <- function(settings, given, count) {
  scaled <- setdiff(settings_with("per_copy"), names(given))
  replace(settings, scaled, lapply(settings[scaled], `*`, round(count)))
}
