# Training many models in one call.

# Each of the `candidates` is a list of plans, one for each fold, which stop together on their mean.
# As each candidate ends, in any order, `on_end(index, run)` gets its `models`, `best_iter` and mean
# `history`. The result lists what `on_end` gave for each.
train_batch <- function(candidates, call, on_end = function(index, run) run, least_gain = 0) {
  lapply(seq_along(candidates), function(index) {
    on_end(index, train_folds(candidates[[index]], call, least_gain))
  })
}
