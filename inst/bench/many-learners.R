# How the peers cross-validate each row of a `grid` of gbt's settings. Each bins or copies the data
# once for all the rows, and gives each one's held-out RMSE after the last round, as a mean over the
# folds. `params` are those of a set-up (setups.R).

fold_count <- 5

# catboost.cv() takes no folds, but makes these when it does not shuffle.
fold_ids <- function(rows) sort(rep_len(seq_len(fold_count), rows))

test_rows <- function(data) unname(split(seq_along(data$y), fold_ids(length(data$y))))

each_setting <- function(grid, score) {
  vapply(seq_len(nrow(grid)), function(row) score(grid[row, ]), 0)
}

xgboost_settings <- function(setting) {
  list(eta = setting$learn_rate, max_depth = setting$tree_depth, lambda = setting$l2,
       alpha = setting$l1, subsample = setting$sample_size, colsample_bynode = setting$mtry_prop)
}

cv_xgboost <- function(grid, rounds, data, threads, params) {
  matrix <- xgboost::xgb.DMatrix(data$x, label = data$y, nthread = threads)
  each_setting(grid, function(setting) {
    cv <- xgboost::xgb.cv(c(xgboost_settings(setting), nthread = threads), matrix, rounds,
                          folds = test_rows(data), showsd = FALSE, verbose = FALSE)
    cv$evaluation_log$test_rmse_mean[rounds]
  })
}

# xgb.cv() bins each fold anew for each setting, and scores every round. This loop does neither.
cv_xgboost_by_hand <- function(grid, rounds, data, threads, params) {
  rowMeans(do.call(cbind, lapply(test_rows(data), function(test) {
    matrix <- xgboost::xgb.QuantileDMatrix(data$x[-test, ], label = data$y[-test],
                                           nthread = threads)
    held_out <- data$x[test, ]
    each_setting(grid, function(setting) {
      fit <- xgboost::xgb.train(c(xgboost_settings(setting), nthread = threads), matrix, rounds,
                                verbose = 0)
      sqrt(mean((predict(fit, held_out) - data$y[test])^2))
    })
  })))
}

cv_lightgbm <- function(grid, rounds, data, threads, params) {
  params <- c(params, list(objective = "regression", metric = "rmse", min_data_in_leaf = 1,
                           min_sum_hessian_in_leaf = 1, num_threads = threads, verbosity = -1))
  set <- lightgbm::lgb.Dataset(data$x, label = data$y, params = params)
  each_setting(grid, function(setting) {
    own <- list(learning_rate = setting$learn_rate, max_depth = setting$tree_depth,
                num_leaves = 2^setting$tree_depth, lambda_l2 = setting$l2, lambda_l1 = setting$l1,
                bagging_fraction = setting$sample_size, bagging_freq = 1,
                feature_fraction_bynode = setting$mtry_prop)
    cv <- lightgbm::lgb.cv(c(params, own), set, rounds, folds = test_rows(data), verbose = -1,
                           eval_freq = rounds, showsd = FALSE, serializable = FALSE)
    utils::tail(unlist(cv$record_evals$valid$rmse$eval), 1)
  })
}

# CatBoost has no `l1`.
cv_catboost <- function(grid, rounds, data, threads, params) {
  pool <- catboost::catboost.load_pool(data$x, label = data$y, thread_count = threads)
  each_setting(grid, function(setting) {
    sampling <- if (setting$sample_size == 1) list(bootstrap_type = "No") else
      list(bootstrap_type = "Bernoulli", subsample = setting$sample_size)
    cv <- catboost::catboost.cv(pool, fold_count = fold_count, shuffle = FALSE, c(sampling, list(
      loss_function = "RMSE", iterations = rounds, learning_rate = setting$learn_rate,
      depth = setting$tree_depth, l2_leaf_reg = setting$l2, rsm = setting$mtry_prop,
      border_count = 254, boosting_type = "Plain", leaf_estimation_iterations = 1,
      metric_period = rounds, thread_count = threads, logging_level = "Silent",
      allow_writing_files = FALSE
    )))
    utils::tail(cv$test.RMSE.mean, 1)
  })
}

cv_peers <- list(xgboost = cv_xgboost, xgboost_by_hand = cv_xgboost_by_hand,
                 lightgbm = cv_lightgbm, catboost = cv_catboost)
