for (package in c("dials", "future", "parsnip", "recipes", "rsample", "tune", "workflows")) {
  skip_if_not_installed(package)
}
data <- mixed_data(300, wide_levels = 5)
frame <- cbind(data$x, weights = data$weights)

engine <- function(spec, mode, ...) {
  parsnip::set_mode(parsnip::set_engine(spec, "gbt", seed = 1), mode, ...)
}

test_that("each model and mode gives gbt's own predictions", {
  weights <- rep(1:3, 100)
  specs <- list(gbt_train = parsnip::boost_tree(trees = 30, mtry = 3),
                gbt_forest = parsnip::rand_forest(trees = 30, mtry = 3))
  for (learner in names(specs)) {
    own <- function(y, ...) {
      do.call(learner, list(frame, y, trees = 30, mtry = 3, seed = 1, verbose = FALSE, ...))
    }
    fit <- function(y, ..., weights = NULL) {
      parsnip::fit(engine(specs[[learner]], ...), y ~ ., cbind(frame, y = y),
                   case_weights = weights)
    }
    expect_identical(predict(fit(data$number, "regression",
                                 weights = hardhat::importance_weights(weights)), frame)$.pred,
                     predict(own(data$number, weights = weights), frame))
    classes <- fit(data$classes, "classification")
    expect_identical(predict(classes, frame)$.pred_class,
                     predict(own(data$classes), frame, "class"))
    expect_identical(predict(classes, frame[1, ], "prob")$.pred_2,
                     predict(own(data$classes), frame)[[1, 2]])
    fewer <- parsnip::multi_predict(classes, frame, "prob", trees = c(9, 2))$.pred[[5]]
    expect_identical(fewer$trees, c(2, 9))
    expect_identical(fewer$.pred_2[1], predict(own(data$classes), frame, trees = 2)[[5, 2]])
    bands <- fit(data$number, "quantile regression", quantile_levels = c(0.2, 0.8))
    expect_equal(as.matrix(predict(bands, frame)$.pred_quantile),
                 predict(own(data$number, quantiles = c(0.2, 0.8)), frame),
                 ignore_attr = TRUE)
  }
})

test_that("a workflow with a recipe is tuned alike here and on workers", {
  rows <- cbind(frame, y = data$binary)
  spec <- parsnip::boost_tree(trees = tune::tune(), sample_size = tune::tune()) |>
    parsnip::set_engine("gbt", seed = 1, l2 = tune::tune(), split_noise = 0) |>
    parsnip::set_mode("classification")
  flow <- workflows::workflow(recipes::step_log(recipes::recipe(y ~ ., rows), "skewed"), spec)
  expect_equal(unlist(hardhat::extract_parameter_dials(flow, "sample_size")$range),
               c(lower = 0.5, upper = 1))
  folds <- withr::with_seed(1, rsample::vfold_cv(rows, 2))
  grid <- expand.grid(trees = c(1, 60), sample_size = 0.8, l2 = 1:2)
  here <- tune::tune_grid(flow, folds, grid = grid)
  expect_identical(tune::select_best(here, metric = "brier_class")$trees, 60)
  expect_length(unique(tune::show_best(here, metric = "brier_class")$mean), 4)
  withr::defer(future::plan("sequential"))
  future::plan("multisession", workers = 2)
  expect_identical(tune::collect_metrics(tune::tune_grid(flow, folds, grid = grid)),
                   tune::collect_metrics(here))
})

test_that("the engine and the learners are there whichever package loads first", {
  skip_if_not_installed("mlr3")
  for (order in list(c("gbt", "parsnip", "mlr3"), c("mlr3", "parsnip", "gbt"))) {
    code <- paste(c(sprintf("invisible(loadNamespace('%s'))", order),
                    "has <- 'gbt' %in% parsnip::show_engines('boost_tree')$engine",
                    "cat(has, mlr3::lrn('regr.gbt')$id)"), collapse = ";")
    expect_identical(system2(file.path(R.home("bin"), "Rscript"), c("-e", shQuote(code)),
                             stdout = TRUE), "TRUE regr.gbt")
  }
})
