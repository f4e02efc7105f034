quick_tune <- function(x, y, ..., folds = 3) {
  gbt_tune(x, y, ..., folds = folds, seed = 1, verbose = FALSE)
}

# Trees that each see few columns and rows err in different ways, so a blend of them wins.
unlike_trials <- data.frame(tree_depth = c(2, 4, 3), mtry = c(3, 2, 4),
                            sample_size = c(0.6, 0.8, 0.5))

tuned_blend <- function(x, y, ...) {
  quick_tune(x, y, ..., grid = unlike_trials, trees = 12, learn_rate = 0.6)
}

# What `fit` gives for each of `unlike_trials`, under the settings of tuned_blend().
each_trial <- function(fit, x, y, ...) {
  lapply(seq_len(nrow(unlike_trials)), function(row) {
    do.call(fit, c(list(x, y, ..., trees = 12, learn_rate = 0.6, seed = 1, verbose = FALSE),
                   unlike_trials[row, ]))
  })
}

averaged <- function(values, blend) Reduce(`+`, Map(`*`, values, blend$tuning$share))
