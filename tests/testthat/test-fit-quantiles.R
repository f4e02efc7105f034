# Boosted quantiles against the true ones of drawn data.
withr::local_seed(1)
draw <- function(rows) matrix(runif(2 * rows), rows)
x <- draw(2000)
new <- draw(5000)
levels <- c(0.1, 0.5, 0.9)

quantile_fit <- function(y, ..., quantiles = levels) {
  gbt_train(x, y, ..., quantiles = quantiles, tree_depth = 3, seed = 1, verbose = FALSE)
}

stoppings <- list(list(), list(trees = 300), list(validation = 0.3, stop_iter = 50))

skewed <- rlnorm(2000, 4 * x[, 1], 1.5)

test_on_devices("quantiles of a skewed outcome are right at every scale", function(device) {
  for (stopping in stoppings) {
    for (side in c(1, -1)) {
      fit <- do.call(quantile_fit, c(list(50 + side * skewed, device = device), stopping))
      predicted <- side * (predict(fit, new) - 50)
      expect_lt(mean(predicted < 0), 0.005)
      below <- plnorm(predicted, 4 * new[, 1], 1.5)[, order(side * levels)]
      by_third <- rowsum(below, ceiling(3 * new[, 1])) / tabulate(ceiling(3 * new[, 1]))
      expect_lt(max(abs(sweep(by_third, 2, levels))), 0.06)
    }
  }
})

test_on_devices("quantiles stay on their side of a mass of zeros", function(device) {
  y <- withr::with_seed(2, rexp(2000) * (runif(2000) < x[, 1]))
  fit <- quantile_fit(y, trees = 100, device = device)
  predicted <- predict(fit, x, device = device)
  expect_identical(min(predicted), 0)
  expect_lt(mean(predicted[x[, 1] < 0.8, 1]), 0.01)
  expect_equal(utils::tail(fit$history$value, 1),
               mean(pinball(y, predicted, levels[col(predicted)])))
  more <- gbt_train(x, y - 1, init = fit, trees = 50, verbose = FALSE)
  expect_lt(min(predict(more, x)), -0.5)
})

test_that("intervals cover their share with early stopping, or the model says that they may not", {
  withr::local_seed(3)
  noisy <- function(x) sin(9 * x[, 1]) * x[, 2] + rnorm(nrow(x), sd = 0.02)
  y <- noisy(x)
  fit <- function(...) quantile_fit(y, ..., quantiles = c(0.05, 0.95))
  stopped <- fit(validation = 0.4, stop_iter = 20, learn_rate = 0.3)
  inside <- predict(stopped, new) - noisy(new)
  expect_equal(mean(inside[, 1] < 0 & inside[, 2] > 0), 0.9, tolerance = 0.025)
  expect_output(print(stopped), "Calibration: +on held-out rows")
  expect_output(print(fit(trees = 5)), "not calibrated")
  expect_output(print(fit(trees = 5, validation = 1:10, stop_iter = 5)), "not calibrated")
})

test_that("calibration is in the leaves, so explanations add up", {
  for (leaves in c("vector", "scalar")) {
    fit <- quantile_fit(skewed, validation = 0.3, stop_iter = 5, trees = 20, leaves = leaves)
    expect_true(any(fit$calibration$scale != 1))
    link <- predict(fit, new[1:9, ], type = "link")
    raw <- predict(uncalibrated(fit), new[1:9, ], type = "link")
    expect_equal(t(link), fit$settings$calibration + fit$calibration$scale * t(raw))
    shap <- gbt_shap(fit, new[1:9, ])
    expect_equal(t(apply(shap, c(1, 3), sum)) + attr(shap, "baseline"), t(link))
  }
})
