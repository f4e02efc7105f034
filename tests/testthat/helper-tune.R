quick_tune <- function(x, y, ..., folds = 3) {
  gbt_tune(x, y, ..., folds = folds, seed = 1, verbose = FALSE)
}

# Trees that each see few columns and rows err in different ways, so a blend of them wins.
unlike_trials <- data.frame(tree_depth = c(3, 4, 3), mtry = c(3, 2, 2),
                            sample_size = c(0.6, 0.6, 0.5))

tuned_blend <- function(x, y, ...) {
  quick_tune(x, y, ..., grid = unlike_trials, trees = 12, learn_rate = 0.6)
}

# What `fit` gives for each of `unlike_trials`, under the settings of tuned_blend().
each_trial <- function(fit, x, y, ..., seeds = c(1, 1, 1)) {
  lapply(seq_len(nrow(unlike_trials)), function(row) {
    shared <- list(x, y, ..., trees = 12, learn_rate = 0.6, seed = seeds[row], verbose = FALSE)
    do.call(fit, c(shared, unlike_trials[row, ]))
  })
}

members_of <- function(blend, x, y, ...) {
  values <- metric_sign(blend$settings) * blend$tuning$value
  each_trial(gbt_train, x, y, ..., seeds = rank(values, ties.method = "first"))
}

averaged <- function(values, blend) Reduce(`+`, Map(`*`, values, blend$tuning$share))
