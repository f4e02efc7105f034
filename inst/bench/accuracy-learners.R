# Each library as `learn(x, y)`, which returns a function of new rows. Factors are declared to all.

gbt_learner <- function(..., train = gbt::gbt_train) {
  function(x, y) {
    fit <- train(x, y, ...)
    function(x) suppressWarnings(predict(fit, x), classes = "gbt_warning")
  }
}

# One of three values: for numbers, two classes, or more.
by_outcome <- function(y, values) values[min(3, max(1, nlevels(y)))]

peer_labels <- function(y) if (is.factor(y)) as.integer(y) - 1L else y

as_numbers <- function(x) {
  matrix(vapply(x, as.double, numeric(nrow(x))), nrow(x))
}

# A peer's fit takes `rounds`, or NULL for its default, and further `params`. With `held` rows it
# stops early on them. It gives `predict(x)`, with the best `rounds`.
fit_catboost <- function(x, y, threads, rounds = NULL, params = list(), held = NULL) {
  # It takes no missing level.
  pool <- function(x, y = NULL) {
    x[] <- lapply(x, function(column) {
      if (is.factor(column)) factor(paste(column)) else as.double(column)
    })
    catboost::catboost.load_pool(x, label = if (!is.null(y)) peer_labels(y))
  }
  params <- c(params, loss_function = by_outcome(y, c("RMSE", "Logloss", "MultiClass")),
              thread_count = threads, logging_level = "Silent", allow_writing_files = FALSE,
              iterations = rounds, early_stopping_rounds = if (!is.null(held)) 50)
  fit <- catboost::catboost.train(pool(x, y), if (!is.null(held)) pool(held$x, held$y), params)
  type <- if (is.factor(y)) "Probability" else "RawFormulaVal"
  list(predict = function(x) catboost::catboost.predict(fit, pool(x), prediction_type = type),
       rounds = fit$tree_count)
}

fit_lightgbm <- function(x, y, threads, rounds = NULL, params = list(), held = NULL) {
  data <- lightgbm::lgb.Dataset(as_numbers(x), label = peer_labels(y),
                                categorical_feature = unname(which(vapply(x, is.factor, NA))),
                                params = list(feature_pre_filter = FALSE, verbose = -1))
  watched <- if (!is.null(held)) {
    list(held = lightgbm::lgb.Dataset.create.valid(data, as_numbers(held$x), peer_labels(held$y)))
  }
  params <- c(params, objective = by_outcome(y, c("regression", "binary", "multiclass")),
              num_class = if (nlevels(y) > 2) nlevels(y), num_threads = threads)
  fit <- lightgbm::lgb.train(params, data, rounds %||% 100, valids = as.list(watched), verbose = -1,
                             early_stopping_rounds = if (!is.null(held)) 50)
  list(predict = function(x) predict(fit, as_numbers(x)), rounds = fit$best_iter)
}

fit_xgboost <- function(x, y, threads, rounds = NULL, params = list(), held = NULL) {
  data <- function(x, y = NULL) {
    x[] <- lapply(x, function(column) if (is.factor(column)) column else as.double(column))
    xgboost::xgb.DMatrix(x, label = if (!is.null(y)) peer_labels(y), nthread = threads)
  }
  objective <- by_outcome(y, c("reg:squarederror", "binary:logistic", "multi:softprob"))
  params <- c(params, objective = objective, num_class = if (nlevels(y) > 2) nlevels(y),
              nthread = threads)
  watched <- if (!is.null(held)) list(held = data(held$x, held$y))
  fit <- xgboost::xgb.train(params, data(x, y), rounds %||% 100, evals = as.list(watched),
                            early_stopping_rounds = if (!is.null(held)) 50, verbose = 0)
  list(predict = function(x) predict(fit, data(x)), rounds = attr(fit, "early_stop")$best_iteration)
}

peer_fits <- list(catboost = fit_catboost, lightgbm = fit_lightgbm, xgboost = fit_xgboost)

# A peer knows only the classes that it has seen, and of two it predicts the second.
all_classes <- function(predicted, seen, y) {
  if (!is.factor(y)) return(predicted)
  if (nlevels(seen) == 2) predicted <- cbind(1 - predicted, predicted)
  cbind(predicted, 0)[, match(levels(y), levels(seen), nlevels(seen) + 1)]
}

peer_learner <- function(library, threads, ...) {
  function(x, y) {
    seen <- if (is.factor(y)) droplevels(y) else y
    fit <- peer_fits[[library]](x, seen, threads, ...)
    function(x) all_classes(fit$predict(x), seen, y)
  }
}

# A random search for each peer.
log_uniform <- function(low, high) exp(stats::runif(1, log(low), log(high)))

peer_draws <- list(
  catboost = function() {
    list(learning_rate = log_uniform(0.03, 0.2), depth = sample(3:8, 1),
         l2_leaf_reg = log_uniform(1, 30), random_strength = log_uniform(0.1, 10),
         rsm = stats::runif(1, 0.3, 1), one_hot_max_size = sample(c(2, 10), 1))
  },
  lightgbm = function() {
    list(learning_rate = log_uniform(0.02, 0.2), num_leaves = round(log_uniform(3, 128)),
         min_data_in_leaf = round(log_uniform(2, 50)), lambda_l2 = log_uniform(0.01, 10),
         feature_fraction = stats::runif(1, 0.3, 1), bagging_fraction = stats::runif(1, 0.5, 1),
         bagging_freq = 1, extra_trees = stats::runif(1) < 0.5)
  },
  xgboost = function() {
    list(learning_rate = log_uniform(0.02, 0.2), max_depth = sample(2:9, 1),
         min_child_weight = log_uniform(0.1, 20), reg_lambda = log_uniform(0.01, 10),
         colsample_bynode = stats::runif(1, 0.3, 1), subsample = stats::runif(1, 0.5, 1))
  }
)

# The first trial is the peer's defaults. Each stops early on three folds, and the best is fitted
# on all the rows for a third more rounds.
tuned_peer_learner <- function(library, threads, loss, trials = 50) {
  fit <- peer_fits[[library]]
  function(x, y) {
    seen <- if (is.factor(y)) droplevels(y) else y
    fold <- rank(unclass(seen), ties.method = "random") %% 3
    draws <- c(list(list()), replicate(trials - 1, peer_draws[[library]](), simplify = FALSE))
    scores <- vapply(draws, function(params) {
      rowMeans(vapply(0:2, function(k) {
        held <- list(x = x[fold == k, ], y = seen[fold == k])
        model <- fit(x[fold != k, ], seen[fold != k], threads, 2000, params, held)
        c(loss(all_classes(model$predict(held$x), seen, seen), held$y), model$rounds)
      }, numeric(2)))
    }, numeric(2))
    best <- which.min(scores[1, ])
    peer_learner(library, threads, ceiling(scores[2, best] * 4 / 3), draws[[best]])(x, y)
  }
}
