# Each learner trains from data in R's memory, and gives a function that predicts. All have rate
# 0.1, an L2 penalty of 1, about 255 bins and no sampling. NULL means that it lacks the task.
# `params` are those of a set-up (setups.R).

learn_rate <- 0.1

numeric_label <- function(y) if (is.factor(y)) as.integer(y) - 1 else y

train_gbt <- function(work, data, threads, device = "cpu") {
  fit <- gbt::gbt_train(data$x, data$y, preset = "xgboost", trees = work$rounds,
                        learn_rate = learn_rate, tree_depth = work$depth, leaves = work$leaves,
                        seed = 1, device = device, threads = threads, verbose = FALSE,
                        control = gbt::gbt_control(sketch = work$sketch))
  function(x) predict(fit, x, device = device, threads = threads)
}

train_xgboost <- function(work, data, threads, params) {
  params <- c(params, list(
    objective = c(number = "reg:squarederror", binary = "binary:logistic",
                  classes = "multi:softprob")[[work$task]],
    eta = learn_rate, max_depth = work$depth, nthread = threads, tree_method = "hist"
  ))
  if (work$task == "classes") params$num_class <- work$outputs
  if (work$leaves == "vector") params$multi_strategy <- "multi_output_tree"
  matrix <- xgboost::xgb.QuantileDMatrix(data$x, label = numeric_label(data$y), nthread = threads)
  fit <- xgboost::xgb.train(params, matrix, work$rounds, verbose = 0)
  function(x) predict(fit, x)
}

train_lightgbm <- function(work, data, threads, params) {
  if (is.matrix(data$y)) return(NULL)
  params <- c(params, list(
    objective = c(number = "regression", binary = "binary", classes = "multiclass")[[work$task]],
    num_class = work$outputs, learning_rate = learn_rate, max_depth = work$depth,
    num_leaves = 2^work$depth, min_data_in_leaf = 1, min_sum_hessian_in_leaf = 1, lambda_l2 = 1,
    num_threads = threads, verbosity = -1
  ))
  set <- lightgbm::lgb.Dataset(data$x, label = numeric_label(data$y), params = params)
  fit <- lightgbm::lgb.train(params, set, work$rounds, verbose = -1)
  function(x) predict(fit, x, params = list(num_threads = threads))
}

train_catboost <- function(work, data, threads, params) {
  loss <- c(number = "RMSE", binary = "Logloss", classes = "MultiClass")[[work$task]]
  params <- c(params, list(
    loss_function = if (is.matrix(data$y)) "MultiRMSE" else loss, iterations = work$rounds,
    learning_rate = learn_rate, depth = work$depth, l2_leaf_reg = 1, border_count = 254,
    bootstrap_type = "No", boosting_type = "Plain", leaf_estimation_iterations = 1,
    metric_period = work$rounds, thread_count = threads, logging_level = "Silent",
    allow_writing_files = FALSE
  ))
  pool <- catboost::catboost.load_pool(data$x, label = numeric_label(data$y),
                                       thread_count = threads)
  fit <- catboost::catboost.train(pool, params = params)
  type <- if (work$task == "number") "RawFormulaVal" else "Probability"
  function(x) {
    catboost::catboost.predict(fit, catboost::catboost.load_pool(x, thread_count = threads),
                               prediction_type = type, thread_count = threads)
  }
}

peers <- list(xgboost = train_xgboost, lightgbm = train_lightgbm, catboost = train_catboost)
