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
  # This way to count cores runs scontrol, which fails where Slurm is installed but not set up.
  withr::local_options(parallelly.availableCores.methods.excludes = "/proc/self/status")
  withr::local_envvar(R_PARALLELLY_AVAILABLECORES_METHODS_EXCLUDES = "/proc/self/status")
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

test_that("sparse data stays sparse, and gives the model of its dense copy", {
  dense <- withr::with_seed(1, matrix(runif(1200) * (runif(1200) < 0.2), 200,
                                      dimnames = list(NULL, letters[1:6])))
  sparse <- Matrix::Matrix(dense, sparse = TRUE)
  y <- factor(dense[, 1] > dense[, 2])
  for (spec in list(parsnip::boost_tree(trees = 5, mtry = 2), parsnip::rand_forest(trees = 30))) {
    spec <- engine(spec, "classification")
    fits <- list(parsnip::fit_xy(spec, sparse, y), parsnip::fit_xy(spec, dense, y))
    expected <- predict(fits[[2]], dense, "prob")
    for (fit in fits) {
      for (rows in list(sparse, dense)) expect_identical(predict(fit, rows, "prob"), expected)
    }
    columns <- sparsevctrs::coerce_to_sparse_tibble(sparse)
    columns$y <- y
    expect_identical(predict(parsnip::fit(spec, y ~ ., columns), columns, "prob"), expected)
    expect_identical(parsnip::fit(spec, y ~ a + b, columns)$fit$schema$names, c("a", "b"))
  }
  # Filled in, this would take 8 GB.
  tall <- Matrix::sparseMatrix(1:5000, 1:5000, x = 1, dims = c(2e5, 5000),
                               dimnames = list(NULL, paste0("x", 1:5000)))
  gc(reset = TRUE)
  fit <- parsnip::fit_xy(engine(parsnip::boost_tree(trees = 1), "regression"), tall, 1:2e5)
  expect_identical(nrow(predict(fit, tall)), 200000L)
  expect_lt(gc()["Vcells", "max used"] * 8, 1e9)
})

test_that("a recipe may leave factors beside its sparse columns", {
  rows <- cbind(frame[c("smooth", "few", "many")], y = data$number)
  predicted <- lapply(c("yes", "no"), function(sparse) {
    recipe <- recipes::step_dummy(recipes::recipe(y ~ ., rows), "many", sparse = sparse)
    flow <- workflows::workflow(recipe, engine(parsnip::boost_tree(trees = 5), "regression"))
    predict(parsnip::fit(flow, rows), rows)
  })
  expect_identical(predicted[[1]], predicted[[2]])
})

test_that("the engine takes one thread unless it is told otherwise", {
  used <- NULL
  choose <- choose_threads
  local_mocked_bindings(choose_threads = function(...) (used <<- c(used, choose(...)))[[1]])
  threads_of <- function(...) {
    used <<- NULL
    spec <- parsnip::set_engine(parsnip::boost_tree("regression", trees = 1), "gbt", ...)
    predict(parsnip::fit(spec, mpg ~ ., mtcars), mtcars)
    used
  }
  withr::local_options(gbt.threads = NULL)
  expect_identical(threads_of(), c(1, 1))
  expect_identical(threads_of(threads = 3), c(3, 1))
  withr::local_options(gbt.threads = 2)
  expect_identical(threads_of(), c(2, 2))
})

test_that("`event_level` names the class that is scored", {
  rows <- cbind(frame, y = factor(data$binary, c(TRUE, FALSE)), classes = data$classes)
  fit <- function(model, formula, ...) {
    spec <- parsnip::set_engine(model("classification", trees = 30), "gbt", seed = 1, ...)
    parsnip::fit(spec, formula, rows)$fit
  }
  for (place in 1:2) {
    own <- gbt_train(y ~ smooth, rows, trees = 30, seed = 1, metric = "pr_auc", validation = 0.3,
                     event = levels(rows$y)[place], verbose = FALSE)
    expect_identical(fit(parsnip::boost_tree, y ~ smooth, metric = "pr_auc", validation = 0.3,
                         event_level = c("first", "second")[place])$history, own$history)
  }
  expect_identical(fit(parsnip::rand_forest, y ~ smooth, event_level = "first"),
                   fit(parsnip::rand_forest, y ~ smooth))
  expect_warning(fit(parsnip::boost_tree, classes ~ smooth, event_level = "second"), "ignored")
  expect_refusal(fit(parsnip::boost_tree, y ~ smooth, event_level = 1), "\"first\" or \"second\"")
})

test_that("intervals, quantiles and survival curves reach parsnip's types", {
  skip_if_not_installed("prodlim")
  spec <- parsnip::boost_tree(mode = "regression", trees = 9)
  spec <- parsnip::set_engine(spec, "gbt", loss = "distribution")
  fitted <- parsnip::fit(spec, weights ~ ., frame)
  expect_equal(as.matrix(predict(fitted, frame, "pred_int", level = 0.8)),
               predict(fitted$fit, frame, "interval", level = 0.8), ignore_attr = TRUE)
  expect_equal(as.matrix(predict(fitted, frame, "quantile", quantile_levels = 1:2 / 3)[[1]]),
               predict(fitted$fit, frame, "quantile", quantiles = 1:2 / 3), ignore_attr = TRUE)
  specs <- list(parsnip::boost_tree(trees = 30), parsnip::rand_forest(trees = 30))
  specs <- lapply(specs, engine, "censored regression")
  for (spec in c(specs, list(parsnip::set_engine(specs[[1]], "gbt", loss = "aft")))) {
    fitted <- parsnip::fit(spec, survival::Surv(smooth + count, !flag) ~ some + count, frame)
    curves <- predict(fitted, frame, "survival", eval_time = c(2, 5))$.pred
    expect_identical(curves[[3]]$.pred_survival,
                     unname(predict(fitted$fit, frame, "survival", times = c(2, 5))[3, ]))
    expect_gt(cor(predict(fitted, frame, "time")[[1]], frame$count), 0.8)
    expect_gt(cor(predict(fitted, frame, "linear_pred")[[1]], frame$count), 0.8)
  }
})
