# Assigning rows to folds.

# What each fold should get its share of: classes, or events.
fold_strata <- function(part, outcome) {
  labels <- as.matrix(part$labels)
  if (outcome$kind == "survival") return(list(is.finite(labels[, 2])))
  if (has_classes(outcome) || outcome$link == "logit") unname(matrix_columns(round(labels)))
}

# Each row's fold, from 1. Rows, or whole groups, are shuffled and then dealt out stratum by
# stratum, or largest first. Rows with no outcome or weight come last, so they change nothing.
assign_folds <- function(count, part, outcome, seed) {
  count <- as.integer(count)
  kept <- part$kept %||% seq_len(part$rows)
  ids <- part$groups %||% seq_len(part$rows)
  units <- unique(ids[kept])
  if (count > length(units)) {
    abort("`folds` is ", count, ", but there are only ",
          counted(length(units), if (is.null(part$groups)) "row" else "group"), " to train on.")
  }
  strata <- if (is.null(part$groups)) {
    lapply(fold_strata(part, outcome), `[`, kept)
  } else {
    list(-tabulate(match(ids[kept], units)))
  }
  shuffled <- native("shuffle", list(rows = length(units), draw = 0, seed = seed))$order
  sorted <- unique(c(units[do.call(order, c(unname(strata), list(shuffled)))], ids))
  rep_len(c(seq_len(count), if (!is.null(part$groups)) count:1), length(sorted))[match(ids, sorted)]
}
