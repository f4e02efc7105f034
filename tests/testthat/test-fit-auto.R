data <- mixed_data(300, wide_levels = 8)
auto_fit <- function(x, y, ..., learn_rate = 0.1) {
  gbt_train(x, y, ..., learn_rate = learn_rate, tree_depth = 3, seed = 1, verbose = FALSE)
}

test_that("the recorded settings give the same trees without the preset", {
  fit <- gbt_train(data$x, data$classes, seed = 1, verbose = FALSE)
  is_control <- names(fit$settings) %in% names(formals(gbt_control))
  again <- do.call(gbt_train, c(list(data$x, data$classes, preset = "xgboost", verbose = FALSE),
                                fit$settings[!is_control][-1],
                                list(control = do.call(gbt_control, fit$settings[is_control]))))
  expect_identical(again$ensemble, fit$ensemble)
  expect_equal(fit$best_iter, fit$settings$trees)
  expect_output(print(fit), "split_noise = 1")
})

test_that("the unit of the weights changes no prediction", {
  for (y in list(data$number, data$classes)) {
    predictions <- lapply(2^c(0, -40, 20), function(unit) {
      predict(auto_fit(data$x, y, weights = data$weights * unit), data$x)
    })
    expect_length(unique(predictions), 1)
  }
})

test_that("noise gets few rounds, and a signal many", {
  expect_lt(auto_fit(data$x, data$weights)$best_iter, 30)
  expect_gt(auto_fit(data$x, data$number)$best_iter, 30)
})

test_on_devices("the choice is the same on any device, threads and pages", function(device) {
  timed <- structure(cbind(time = abs(data$number), status = !data$x$flag), type = "right",
                     class = "Surv")
  cases <- list(list(data$number, weights = data$x$count %% 3, monotone = c(smooth = 1)),
                list(data$binary, offset = data$weights), list(timed),
                list(replace(data$targets, 1:99, NA), quantiles = c(0.2, 0.8)),
                list(floor(abs(data$number)), loss = "rank", groups = rep(1:30, 10)))
  for (case in cases) {
    expected <- do.call(auto_fit, c(list(data$x), case, device = "cpu", threads = 1))
    expect_identical(do.call(auto_fit, c(list(data$x), case, device = device, threads = 2)),
                     expected)
    binned <- gbt_data(data$x, weights = case$weights, page_rows = 130)
    case$weights <- NULL
    expect_identical(do.call(auto_fit, c(list(binned), case, device = device)), expected)
  }
})

test_that("intervals cover their share of new rows", {
  rows <- mixed_data(4000, wide_levels = 8)
  fit <- auto_fit(rows$x[1:600, ], rows$number[1:600], quantiles = c(0.1, 0.9))
  bounds <- predict(fit, rows$x[-(1:600), ])
  expect_equal(mean(bounds[, 1] <= rows$number[-(1:600)] & rows$number[-(1:600)] <= bounds[, 2]),
               0.8, tolerance = 0.06)
  more <- gbt_train(rows$x[1:600, ], rows$number[1:600], init = fit, trees = 1, verbose = FALSE)
  expect_identical(predict(more, rows$x, trees = fit$best_iter), predict(fit, rows$x))
})

test_that("leaves move toward their parents by their share of the rows", {
  fit <- plain_fit(column(1:4), c(0, 0, 0, 8), control = gbt_control(leaf_smooth = 1))
  expect_equal(predict(fit, column(c(1, 4))), c(2 - 2 * 3 / 4, 2 + 6 / 2))
})

test_on_devices("a factor's levels count against its gain", function(device) {
  x <- withr::with_seed(1, data.frame(weak = rep(0:1, 500), id = factor(sample(200, 1000, TRUE)),
                                      y = rnorm(1000)))
  root <- function(cost) {
    fit <- plain_fit(x[1:2], x$y + 0.4 * x$weak, tree_depth = 1, device = device,
                     control = gbt_control(level_cost = cost))
    as.data.frame(fit)$variable[1]
  }
  expect_identical(c(root(0), root(1)), c("id", "weak"))
})

test_on_devices("noise varies the splits, but not the gain that one needs", function(device) {
  fit <- function(noise) {
    as.data.frame(plain_fit(data$x, data$number, trees = 9, learn_rate = 0.1, loss_reduction = 2,
                            device = device,
                            control = gbt_control(split_noise = noise)))
  }
  noisy <- fit(3)
  expect_gte(min(noisy$gain, na.rm = TRUE), 2)
  expect_false(identical(noisy$threshold, fit(0)$threshold))
})

test_that("targets of unlike spread get their own trees, and tiny data still fits", {
  expect_identical(auto_fit(data$x, cbind(data$number, 100 * data$weights),
                            trees = 1)$settings$leaves, "scalar")
  expect_identical(auto_fit(data$x, cbind(data$number, -data$number), trees = 1)$settings$leaves,
                   "vector")
  rare <- factor(c("a", rep("b", 29)))
  expect_identical(dim(predict(auto_fit(column(1:30), rare), column(1))), 1:2)
  expect_equal(predict(auto_fit(column(1:2), c(3, 3)), column(1)), 3)
})

test_that("pilots choose among unlike settings, unless the user shapes the trees", {
  withr::local_seed(2)
  x <- matrix(runif(3000), 600)
  depth_of <- function(y, ...) gbt_train(x, y, seed = 1, ...)$settings$tree_depth
  noisy <- x[, 1] + x[, 2] + runif(600)
  expect_lt(depth_of(noisy), 6)
  expect_identical(depth_of(noisy, monotone = c(V1 = 1)), 6)
  expect_identical(depth_of(noisy, sample_size = 0.9), 6)
  fit <- gbt_train(x, noisy, seed = 1)
  again <- train_with(c(list(x, noisy), fit$settings[c("trees", "seed", candidate_settings)]))
  expect_identical(again, fit)
})
