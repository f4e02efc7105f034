# Gains and predictions from XGBoost 3.4.2.

expect_stump <- function(x, y, device, gain, fitted, ..., l2 = 1,
                         control = gbt_control(intercept = 0)) {
  fit <- plain_fit(x, y, ..., l2 = l2, tree_depth = 1, device = device, control = control)
  testthat::expect_equal(as.data.frame(fit)$gain[1], gain, tolerance = 1e-5)
  predicted <- unname(predict(fit, x, device = device))
  if (is.factor(y)) predicted <- predicted[, 2]
  if (!is.null(fitted)) testthat::expect_equal(predicted, fitted, tolerance = 1e-4)
  invisible(fit)
}

test_on_devices("numeric stumps match the reference values", function(device) {
  x <- column(1:4)
  y <- c(1, 2, 5, 8)
  expect_stump(x, y, device, 8.13333, c(1, 1, 13 / 3, 13 / 3))
  expect_stump(x, y, device, 16.66667, c(7, 7, 17, 17) / 3, control = gbt_control())
  expect_stump(x, y, device, 4.33333, c(2 / 3, 2 / 3, 4, 4), l1 = 1)
  expect_stump(x, y, device, 0.5, c(0.5, 2, 2, 2),
               control = gbt_control(intercept = 0, max_step = 2))
  expect_stump(rbind(x, NA), c(y, 8), device, 17.25, c(1, 1, 5.25, 5.25, 5.25))
  expect_stump(rbind(x, NA), c(y, 1), device, 12.16667, c(1, 1, 13 / 3, 13 / 3, 1))
  expect_stump(x, cbind(y, c(4, 4, 0, 0)), device, 16.66667,
               cbind(c(1, 1, 13 / 3, 13 / 3), c(8 / 3, 8 / 3, 0, 0)), leaves = "vector")
  expect_stump(x, factor(c(0, 0, 0, 1)), device, 0.83368, c(rep(0.17099, 3), 0.38532),
               control = gbt_control())
})

test_on_devices("factor stumps match the reference values", function(device) {
  x <- data.frame(x = factor(rep(letters[1:4], 2)))
  y <- outer(rep(c(0, 10), 4), 1:2)
  stump <- function(gain, fitted, ...) {
    expect_stump(x, y, device, gain, fitted, l2 = 0, leaves = "vector", control = gbt_control(...))
  }
  one_hot <- stump(333.333, NULL, intercept = 0, max_onehot = 4)
  expect_length(as.data.frame(one_hot)$levels[[1]], 1)
  stump(1000, y, intercept = 0, max_onehot = 0)
  stump(1000, y, max_onehot = 0)
})

test_on_devices("a factor may have more levels than max_bins", function(device) {
  x <- data.frame(x = factor(rep(1:32, 2)))
  for (level in c(1, 17, 32)) {
    y <- outer(x$x == level, c(10, -5))
    for (max_onehot in c(64, 0)) {
      control <- gbt_control(intercept = 0, max_bins = 16, max_onehot = max_onehot)
      expect_stump(x, y, device, 242.1875, y, l2 = 0, leaves = "vector", control = control)
      expect_stump(x, y[, 1], device, 193.75, y[, 1], l2 = 0, control = control)
    }
  }
})

test_on_devices("vector leaves use partitions when max_onehot = 1 asks for them", function(device) {
  x <- data.frame(x = factor(rep(letters[1:6], 3)))
  y <- outer(x$x %in% c("a", "c", "f"), c(3, -1, 2))
  fit <- expect_stump(x, y, device, 63, y, l2 = 0, leaves = "vector",
                      control = gbt_control(max_onehot = 1))
  expect_length(as.data.frame(fit)$levels[[1]], 3)
})

test_on_devices("one level against the rest tries missing on both sides", function(device) {
  x <- data.frame(x = factor(rep(c("a", "b", "c", NA), 5)))
  for (y in list(rep(c(0, 1, 0, 1), 5), rep(c(0, 1, 0, 0), 5), rep(c(0, 0, 0, 1), 5))) {
    expect_equal(predict(plain_fit(x, y, tree_depth = 1, device = device), x), y)
    targets <- cbind(a = y, b = -y)
    fit <- plain_fit(x, targets, tree_depth = 1, leaves = "vector", device = device)
    expect_equal(predict(fit, x), targets)
  }
})
