data <- mixed_data(500, wide_levels = 10)
factors <- data.frame(size = ordered(data$classes), big = data$binary)

small_fit <- function(y, ...) plain_fit(data$x, y, ..., trees = 2, tree_depth = 3, l2 = 1)

test_on_devices("with scalar leaves, each output is the model of its own rows", function(device) {
  x <- transform(data$x, smooth = round(smooth, 1), skewed = round(skewed))
  outcomes <- list(data.frame(data$targets), data.frame(data$targets > 1), factors)
  for (y in outcomes) {
    y[1:100, 1] <- NA
    loss <- if (is.factor(y[[1]])) "multinomial"
    fit <- function(...) {
      plain_fit(..., loss = loss, trees = 2, tree_depth = 3, l2 = 1, device = device)
    }
    together <- predict(fit(x, y), x)
    for (target in names(y)) {
      rows <- !is.na(y[[target]])
      alone <- predict(fit(x[rows, ], y[rows, target]), x[rows, ])
      own <- if (is.list(together)) together[[target]][rows, ] else together[rows, target]
      expect_equal(own, if (is.logical(y[[target]])) alone[, "TRUE"] else alone)
    }
  }
})

test_on_devices("vector leaves hold the means of the cells that are there", function(device) {
  y <- cbind(a = c(1, NA, 3, 10, 10, NA), b = c(NA, 4, 6, NA, -1, -1))
  x <- column(rep(1:2, each = 3))
  expect_equal(predict(plain_fit(x, y, leaves = "vector", device = device), column(1:2)),
               cbind(a = c(2, 10), b = c(5, -1)))
})

test_that("labels and factors keep their shapes for any number of rows", {
  for (leaves in c("scalar", "vector")) {
    labelled <- small_fit(data$targets > 1, leaves = leaves)
    classed <- small_fit(factors, leaves = leaves)
    quantiles <- small_fit(data$targets, quantiles = c(0.25, 0.75), leaves = leaves)
    for (rows in list(integer(), 1, 1:500)) {
      x <- data$x[rows, ]
      expect_equal(dim(predict(labelled, x)), c(length(rows), 3))
      expect_identical(predict(labelled, x, type = "class"), predict(labelled, x) > 0.5)
      shares <- predict(classed, x)
      expect_equal(lapply(shares, colnames), lapply(factors, levels))
      expect_equal(unname(rowSums(shares$size) + rowSums(shares$big)), rep(2, length(rows)))
      expect_identical(predict(classed, x, type = "class")[0, ], factors[0, ])
      expect_equal(dim(predict(quantiles, x)), c(length(rows), 2, 3))
    }
  }
  expect_equal(dim(predict(small_fit(data$number, quantiles = 0.3), data$x)), c(500, 1))
  expect_equal(colnames(as.data.frame(classed)$value)[4:5], c("size.4", "big.FALSE"))
})

test_that("cbind() of factors in a formula keeps them factors", {
  fit <- plain_fit(cbind(size, big) ~ ., cbind(factors, data$x), trees = 2, tree_depth = 3, l2 = 1)
  expect_identical(predict(fit, data$x), predict(small_fit(factors), data$x))
})

test_on_devices("strict leaves have five axes", function(device) {
  leaves <- function(fit, ...) predict(fit, data$x[1:7, ], type = "leaf", device = device, ...)
  fit <- small_fit(factors, sample_size = 0.5, control = gbt_control(parallel_trees = 3))
  strict <- leaves(fit, strict_shape = TRUE)
  expect_equal(dim(strict), c(7, 2, 2, 4, 3))
  expect_true(all(is.na(strict[, , 2, 3:4, ])))
  expect_identical(matrix(stats::na.omit(c(aperm(strict, c(1, 5, 4, 3, 2)))), 7), leaves(fit))
  shape <- function(...) dim(leaves(small_fit(...), strict_shape = TRUE))
  expect_equal(shape(data$targets, quantiles = 1:4 / 5), c(7, 2, 3, 4, 1))
  expect_equal(shape(factors, leaves = "vector"), c(7, 2, 1, 1, 1))
  expect_equal(shape(data$binary), c(7, 2, 1, 1, 1))
  expect_equal(dim(leaves(fit, strict_shape = TRUE, trees = 0)), c(7, 0, 2, 4, 3))
})

test_on_devices("a sketch finds the splits, and leaves fit every output", function(device) {
  y <- outer(data$number, 2^(0:9))
  fit <- function(sketch) {
    plain_fit(data$x, y, tree_depth = 3, leaves = "vector", device = device,
              control = gbt_control(sketch = sketch))
  }
  expect_equal(predict(fit(2), data$x), predict(fit(0), data$x))
  y <- cbind(data$targets, data$number)
  leaf <- predict(fit(1), data$x, type = "leaf")
  expect_equal(unname(predict(fit(1), data$x)), unname(apply(y, 2, ave, leaf)))
  expect_false(identical(leaf, predict(fit(0), data$x, type = "leaf")))
  expect_identical(fit(4)$ensemble, fit(0)$ensemble)
  expect_refusal(small_fit(y, leaves = "scalar", control = gbt_control(sketch = 2)),
                 "needs `leaves = \"vector\"`")
})

test_on_devices("levels are ordered well when the parent's weight is zero", function(device) {
  withr::local_seed(1)
  for (attempt in 1:5) {
    effects <- matrix(rnorm(36), 12)
    x <- data.frame(level = gl(12, 5))
    y <- scale(effects[x$level, ], scale = FALSE)
    sides <- as.matrix(expand.grid(rep(list(0:1), 11)))[-1, ]
    sums <- sides %*% rowsum(y, x$level)[-12, ]
    best <- max(rowSums(sums^2) * 60 / (5 * rowSums(sides) * (60 - 5 * rowSums(sides))))
    gain <- as.data.frame(plain_fit(x, y, leaves = "vector", tree_depth = 1,
                                    device = device))$gain[1]
    expect_gt(gain, 0.9 * best)
  }
})
