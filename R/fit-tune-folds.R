# How gbt_tune() holds rows out.

# The more rows, the less one score is left to chance, and the more a fold costs.
most_rows_for_five_folds <- 1000
most_held_out_rows <- 1e5

# `plan` is that of all the rows, and `keys` tell their copies.
tuning_splits <- function(folds, plan, part, keys) {
  cluster <- part$cluster
  is_given <- anywhere(cluster, !is.null(folds))
  if (is_given) {
    splits <- resolve_folds(folds, part, plan$outcome, plan$settings$seed)
    if (is.null(keys) || !is_fold_count(folds, cluster)) return(splits)
  }
  rows <- plan$sets$train$joined_rows
  is_small <- rows <= most_rows_for_five_folds
  has_hold_out <- !is_given && !is_small && rows * output_count(plan$outcome) > most_folded_scores
  count <- if (has_hold_out) max(4, ceiling(rows / most_held_out_rows)) else
    folds %||% if (is_small) 5 else 3
  fold <- pilot_folds(plan$sets$train, plan$outcome, plan$settings$seed, keys, count)
  if (is.null(fold)) {
    abort("`gbt_tune()` needs two ", if (is.null(part$groups)) "rows" else "`groups`",
          " or more that differ, to hold one out.")
  }
  kept <- joined_numbers(cluster, part$kept, part$rows) %||% seq_len(rows)
  lapply(if (has_hold_out) 1 else seq_len(max(fold)), function(k) {
    list(train = kept[fold != k], test = kept[fold == k])
  })
}
