skip_if_not_installed("mlr3", "1.0.0")
quietly <- function(code) {
  utils::capture.output(code)
  code
}

test_that("the learners resample and beat a featureless one", {
  withr::local_seed(1)
  for (kind in c("classif", "regr")) {
    task <- mlr3::tsk(if (kind == "classif") "penguins" else "mtcars")
    learners <- list(mlr3::lrn(paste0(kind, ".gbt"), trees = 80),
                     mlr3::lrn(paste0(kind, ".featureless")))
    folds <- mlr3::rsmp("cv", folds = 2)$instantiate(task)
    errors <- quietly(mlr3::benchmark(mlr3::benchmark_grid(task, learners, folds)))$aggregate()
    errors <- errors[[ncol(errors)]]
    expect_lt(errors[1], errors[2] / 2)
    expect_lt(quietly(mlr3::resample(task, learners[[1]], folds))$aggregate(), errors[2] / 2)
  }
})

test_that("weights, probabilities, quantiles and importance are gbt's own", {
  task <- mlr3::as_task_classif(cbind(iris, w = rep(1:3, 50)), "Species")
  task$set_col_roles("w", "weights_learner")
  learner <- mlr3::lrn("classif.gbt", trees = 5, max_bins = 9, seed = 1,
                       predict_type = "prob")$train(task)
  own <- gbt_train(iris[task$feature_names], iris$Species, weights = rep(1:3, 50), trees = 5,
                   seed = 1,
                   verbose = FALSE, control = gbt_control(max_bins = 9))
  expect_identical(learner$predict(task)$prob, predict(own, iris))
  expect_identical(names(learner$importance()), gbt_importance(own)$variable)
  bands <- mlr3::lrn("regr.gbt", trees = 5, predict_type = "quantiles", quantiles = c(0.1, 0.5),
                     quantile_response = 0.5)
  predicted <- bands$train(mlr3::tsk("mtcars"))$predict(mlr3::tsk("mtcars"))
  expect_identical(predicted$response, predict(bands$model, mtcars)[, 2])
})

test_that("internal validation stops the fit", {
  withr::local_seed(1)
  learner <- mlr3::lrn("classif.gbt", trees = 500, stop_iter = 3, learn_rate = 0.5)
  expect_error(learner$train(mlr3::tsk("sonar")), "`validate`")
  learner$validate <- 0.3
  learner$train(mlr3::tsk("sonar"))
  history <- learner$model$history
  watched <- history$value[history$set == "validation"]
  expect_identical(learner$internal_tuned_values, list(trees = which.min(watched)))
  expect_identical(learner$internal_valid_scores, list(log_loss = min(watched)))
})

test_that("validation rows keep their weights, offsets and groups", {
  rows <- withr::with_seed(1, data.frame(a = runif(120), y = rpois(120, 2), o = runif(120),
                                         g = rep(1:12, each = 10), w = rep(1:12, each = 10)^2))
  task <- mlr3::as_task_regr(rows, "y")
  task$col_roles[c("feature", "weights_learner", "offset", "group")] <- list("a", "w", "o", "g")
  task$internal_valid_task <- 81:120
  learner <- mlr3::lrn("regr.gbt", trees = 5, seed = 1, validate = "predefined",
                       metric = c("mae", "ndcg"))$train(task)
  own <- gbt_train(y ~ a, rows[1:80, ], weights = w, offset = o, groups = g, trees = 5, seed = 1,
                   validation = rows[81:120, ], metric = c("mae", "ndcg"), verbose = FALSE)
  expect_identical(learner$model$history, own$history)
  predicted <- learner$predict_newdata(rows[81:120, ])$response
  expect_identical(predicted, predict(own, rows[81:120, ]))
  expect_equal(learner$internal_valid_scores$mae,
               weighted.mean(abs(predicted - rows$y[81:120]), rows$w[81:120]))
})

test_that("an offset raises the class that mlr3 gives it to", {
  shifts <- data.frame(a = 0, offset_z = c(-3, 3), offset_x = 0, offset_y = 0)[rep(1:2, 6), ]
  for (classes in list(c("x", "z"), c("z", "x"), c("x", "y", "z"))) {
    task <- mlr3::as_task_classif(cbind(shifts, y = factor(rep_len(classes, 12), classes)), "y")
    if (length(classes) == 2) task$positive <- "z"
    task$col_roles[c("feature", "offset")] <-
      list("a", if (length(classes) == 2) "offset_z" else names(shifts)[-1])
    learner <- mlr3::lrn("classif.gbt", trees = 1, predict_type = "prob")$train(task)
    shares <- learner$predict(task)$prob
    expect_equal(diff(log(shares[1:2, "z"] / shares[1:2, "x"])), 6)
  }
})

test_that("`pr_auc` scores the task's positive class", {
  rows <- droplevels(iris[51:150, c("Sepal.Width", "Species")])
  held <- c(1:30, 91:100)
  for (positive in levels(rows$Species)) {
    task <- mlr3::as_task_classif(rows, "Species", positive = positive)
    task$internal_valid_task <- held
    learner <- mlr3::lrn("classif.gbt", trees = 3, preset = "xgboost", metric = "pr_auc",
                         validate = "predefined")$train(task)
    own <- gbt_train(Species ~ ., rows, trees = 3, preset = "xgboost", metric = "pr_auc",
                     validation = held, event = positive, verbose = FALSE)
    expect_equal(learner$model$history, own$history)
  }
})

test_that("a distribution gives mlr3 its standard errors and quantiles", {
  task <- mlr3::as_task_regr(quakes, target = "mag")
  learner <- mlr3::lrn("regr.gbt", predict_type = "se", trees = 20, seed = 1)$train(task)
  expect_identical(learner$predict(task)$se, predict(learner$model, quakes, "parameters")[, "sd"])
  learner$predict_type <- "quantiles"
  learner$quantiles <- c(0.1, 0.5)
  learner$quantile_response <- 0.5
  expect_equal(learner$predict(task)$response, predict(learner$model, quakes))
})
