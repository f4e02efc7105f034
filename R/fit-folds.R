# Assigning rows to folds.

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
  if (has_classes(outcome) || outcome$link == "logit") unname(matrix_columns(round(labels)))
}

# Each row's fold, from 1. Rows, or whole groups, are shuffled and then dealt out stratum by
# stratum, or largest first. Rows with no outcome or weight come last, so they change nothing.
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
  shuffled <- native("shuffle", list(rows = length(units), draw = 0, seed = seed))$order
  sorted <- unique(c(units[do.call(order, c(unname(strata), list(shuffled)))], ids))
  rep_len(c(seq_len(count), if (!is.null(part$groups)) count:1), length(sorted))[match(ids, sorted)]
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
