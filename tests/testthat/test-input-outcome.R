x <- column(1:6)

test_on_devices("predictions keep their shape for any number of rows", function(device) {
  shapes <- function(y, type) {
    fit <- plain_fit(x, y, trees = 2, l2 = 1)
    lapply(c(0, 1, 6), function(rows) {
      predict(fit, x[seq_len(rows), , drop = FALSE], type = type, device = device)
    })
  }
  expect_vectors <- function(results) {
    expect_equal(lengths(results), c(0, 1, 6))
    for (result in results) expect_null(dim(result))
  }
  expect_columns <- function(results, names, count = length(names)) {
    expect_equal(lapply(results, dim), lapply(c(0, 1, 6), c, count))
    for (result in results) expect_equal(colnames(result), names)
  }
  three <- factor(rep(c("z", "x", "y"), each = 2), c("z", "x", "y"))
  expect_vectors(shapes(1:6, "response"))
  expect_vectors(shapes(1:6 > 3, "link"))
  expect_vectors(shapes(three, "class"))
  expect_columns(shapes(1:6 > 3, "response"), c("FALSE", "TRUE"))
  expect_columns(shapes(three, "prob"), levels(three))
  expect_columns(shapes(three, "link"), levels(three))
  expect_columns(shapes(three, "leaf"), NULL, 6)
  expect_columns(shapes(data.frame(a = 1:6, b = 6:1 / 2), "response"), c("a", "b"))
  expect_columns(shapes(matrix(1:6), "response"), "y1")
})

test_that("classes come back with the training levels", {
  labels <- rep(c("b", "a", "c"), each = 2)
  for (y in list(factor(labels, c("c", "unused", "b", "a")), ordered(labels), gl(2, 3))) {
    fit <- plain_fit(x, y)
    expect_identical(predict(fit, x, type = "class"), y)
    expect_equal(rowSums(predict(fit, x)), rep(1, 6))
  }
  expect_identical(predict(plain_fit(x, labels), x, type = "class"), factor(labels))
})

test_that("the logistic loss takes shares, and the multinomial two classes", {
  shares <- rep(c(0.2, 0.7), each = 3)
  expect_equal(predict(plain_fit(x, shares, loss = "logistic", trees = 8), x), shares)
  fit <- plain_fit(column(rep(1, 4)), c("a", "b", "b", "b"), loss = "multinomial")
  expect_equal(predict(fit, column(1)), cbind(a = 0.25, b = 0.75))
})

test_that("rows with no outcome are left out, with one warning", {
  y <- c(1, NA, 3, NaN, 5, 6)
  expect_warning(fit <- plain_fit(x, y), "Left out 2 rows", class = "gbt_warning")
  expect_identical(fit, plain_fit(x[!is.na(y), , drop = FALSE], y[!is.na(y)]))
})

test_that("bad outcomes and weights are refused", {
  expect_refusal(plain_fit(x, 1:5), "`y` has 5 values, but the predictors have 6 rows")
  expect_refusal(plain_fit(x, c(1, 2, Inf, 4, -Inf, 6)), "row 3 is Inf")
  expect_refusal(plain_fit(x, 1:6 * 1e-300), "`y` is within 1e-280 of 0")
  expect_refusal(small_forest(x, 1:6, weights = rep(1e-300, 6)), "`weights` is within 1e-280 of 0")
  expect_refusal(plain_fit(x, 1:6 * 1e-200, weights = rep(1e-200, 6)), "`y` times `weights`")
  expect_refusal(plain_fit(x, rep(NA_real_, 6)), "missing in every row")
  expect_refusal(plain_fit(x, rep("a", 6)), "at least two classes")
  expect_refusal(plain_fit(x, as.list(1:6)), "must be numbers")
  expect_refusal(plain_fit(x, NULL), "not NULL")
  expect_refusal(plain_fit(x, cbind(a = 1:6, b = NA)), "Target `b` is missing")
  expect_refusal(plain_fit(x, 1:6, loss = "logistic"), "row 2 is 2")
  expect_refusal(plain_fit(x, 1:6, loss = "multinomial"), "`factor()`")
  expect_refusal(plain_fit(x, gl(3, 2), loss = "logistic"), "needs two classes")
  expect_refusal(plain_fit(x, gl(3, 2), loss = "squared"), "needs a numeric vector")
  for (bad in c(NA, Inf, -1)) {
    expect_refusal(plain_fit(x, 1:6, weights = c(1, 1, 1, bad, 1, 1)), paste("row 4 is", bad))
  }
  expect_refusal(plain_fit(x, 1:6, weights = numeric(6)), "all zero")
  expect_refusal(plain_fit(x, 1:6, weights = 1:2), "`weights` has 2 values")
})

test_on_devices("a fit that diverges is an error", function(device) {
  expect_refusal(gbt_train(x, 1:6, preset = "xgboost", learn_rate = 1e100, device = device),
                 "overflowed")
})
