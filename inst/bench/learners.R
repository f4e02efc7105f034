# Each learner trains from data in R's memory, and gives a function that predicts from the first
# `rounds`, or from all. NULL means that it lacks the task. `params` are those of a set-up
# (setups.R). All have rate 0.1, an L2 penalty of 1, about 255 bins and no sampling; but for a
# workload whose rounds are 0, each has its own defaults.

learn_rate <- 0.1

numeric_label <- function(y) if (is.factor(y)) as.integer(y) - 1 else y

group_sizes <- function(data) if (!is.null(data$groups)) tabulate(data$groups + 1)

unless_default <- function(work, ...) if (work$rounds > 0) list(...)

train_gbt <- function(work, data, threads, device = "cpu") {
  y <- if (work$task == "cox") survival::Surv(abs(c(data$y)), data$y > 0) else data$y
  train <- function(...) {
    gbt::gbt_train(data$x, y, ..., loss = attr(data$y, "task"), seed = 1, device = device,
                   groups = data$groups, threads = threads,
                   verbose = FALSE)
  }
  fit <- do.call(train, as.list(unless_default(
    work, preset = "xgboost", trees = work$rounds, learn_rate = learn_rate, tree_depth = work$depth,
    leaves = work$leaves, control = gbt::gbt_control(sketch = work$sketch)
  )))
  function(x, rounds = NULL) predict(fit, x, trees = rounds, device = device, threads = threads)
}

train_xgboost <- function(work, data, threads, params) {
  objective <- c(number = "reg:squarederror", binary = "binary:logistic", rank = "rank:ndcg",
                 classes = "multi:softprob", cox = "survival:cox")[[work$task]]
  params <- c(params, list(objective = objective, nthread = threads),
              unless_default(work, eta = learn_rate, max_depth = work$depth))
  if (work$task == "classes") params$num_class <- work$outputs
  if (work$leaves == "vector" && work$rounds > 0) params$multi_strategy <- "multi_output_tree"
  read <- if (work$entries > 0) xgboost::xgb.DMatrix else xgboost::xgb.QuantileDMatrix
  matrix <- read(data$x, label = numeric_label(data$y), group = group_sizes(data),
                 nthread = threads)
  fit <- xgboost::xgb.train(params, matrix, if (work$rounds > 0) work$rounds else 100, verbose = 0)
  function(x, rounds = NULL) predict(fit, x, iterationrange = if (!is.null(rounds)) c(1, rounds))
}

train_lightgbm <- function(work, data, threads, params) {
  if (work$leaves == "vector" || is.matrix(data$y) || work$task == "cox") return(NULL)
  objective <- c(number = "regression", binary = "binary", classes = "multiclass",
                 rank = "lambdarank")[[work$task]]
  params <- c(
    params,
    list(objective = objective, num_class = work$outputs, num_threads = threads, verbosity = -1),
    unless_default(work, learning_rate = learn_rate, max_depth = work$depth, lambda_l2 = 1,
                   num_leaves = 2^work$depth, min_data_in_leaf = 1, min_sum_hessian_in_leaf = 1)
  )
  coded <- function(x) if (is.data.frame(x)) data.matrix(x) else x
  set <- lightgbm::lgb.Dataset(
    coded(data$x), label = numeric_label(data$y), params = params,
    group = group_sizes(data),
    categorical_feature = if (length(work$levels) > 0) work$columns + seq_along(work$levels)
  )
  fit <- lightgbm::lgb.train(params, set, if (work$rounds > 0) work$rounds else 100, verbose = -1)
  function(x, rounds = NULL) {
    predict(fit, coded(x), num_iteration = rounds, params = list(num_threads = threads))
  }
}

train_catboost <- function(work, data, threads, params) {
  if (work$entries > 0) return(NULL)
  loss <- c(number = "RMSE", binary = "Logloss", classes = "MultiClass", rank = "YetiRank",
            cox = "Cox")[[work$task]]
  params <- c(
    params,
    list(loss_function = if (is.matrix(data$y)) "MultiRMSE" else loss, thread_count = threads,
         logging_level = "Silent", allow_writing_files = FALSE),
    unless_default(work, iterations = work$rounds, learning_rate = learn_rate, depth = work$depth,
                   l2_leaf_reg = 1, border_count = 254, bootstrap_type = "No",
                   boosting_type = "Plain", leaf_estimation_iterations = 1,
                   metric_period = work$rounds)
  )
  pool <- catboost::catboost.load_pool(data$x, label = numeric_label(data$y),
                                       group_id = data$groups,
                                       thread_count = threads)
  fit <- catboost::catboost.train(pool, params = params)
  type <- if (is.factor(data$y)) "Probability" else "RawFormulaVal"
  function(x, rounds = 0) {
    predicted <- catboost::catboost.predict(
      fit, catboost::catboost.load_pool(x, thread_count = threads), prediction_type = type,
      ntree_end = rounds, thread_count = threads
    )
    if (work$task == "cox") exp(predicted) else predicted
  }
}

peers <- list(xgboost = train_xgboost, lightgbm = train_lightgbm, catboost = train_catboost)
