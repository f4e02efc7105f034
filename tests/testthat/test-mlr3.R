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
