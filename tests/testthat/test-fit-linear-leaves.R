data <- mixed_data(500, wide_levels = 10)

linear_fit <- function(x, y, ...) {
  train_with(list(x, y, preset = "xgboost", trees = 3, tree_depth = 3, linear_leaves = TRUE,
                  seed = 1, verbose = FALSE), ...)
}

test_on_devices("each leaf is a weighted least-squares fit of its own rows", function(device) {
  fit <- linear_fit(data$x, data$number, weights = data$weights, trees = 1, learn_rate = 1, l2 = 0,
                    slope_smooth = 0, min_child_weight = 30, device = device)
  nodes <- as.data.frame(fit)
  leaf <- predict(fit, data$x, type = "leaf")[, 1]
  middles <- t(vapply(1:500, function(i) bin_middles(fit, data$x[i, ]), numeric(7)))
  expected <- numeric(500)
  for (node in unique(leaf)) {
    rows <- leaf == node
    terms <- nodes$terms[[node]]
    x <- vapply(rownames(terms), function(name) {
      x <- pmin(pmax(middles[rows, name], terms[name, "lowest"]), terms[name, "highest"])
      replace(x, is.na(x), terms[name, "missing"])
    }, numeric(sum(rows)))
    line <- lm.wfit(cbind(rep(1, sum(rows)), x), data$number[rows], data$weights[rows])
    expect_equal(unname(terms[, "slope"]), unname(line$coefficients[-1]), tolerance = 1e-6)
    expected[rows] <- line$fitted.values
  }
  expect_gt(length(fit$ensemble$slope), 4)
  expect_equal(predict(fit, data$x, device = device), expected, tolerance = 1e-6)
})

test_on_devices("training, and every way of predicting, give the same scores", function(device) {
  for (task in tasks) {
    fit <- linear_fit(data$x, data[[task$outcome]], leaves = task$leaves, device = device)
    scores <- as.matrix(predict(fit, data$x, type = "link", device = device))
    expect_identical(as.matrix(predict(fit, data$x[1:3, ], type = "link")),
                     scores[1:3, , drop = FALSE])
    many <- predict(fit, data$x[rep(1:500, 20), ], type = "link", device = device)
    expect_identical(as.matrix(many)[1:500, , drop = FALSE], scores)
    binned <- gbt_data(data$x, reference = fit)
    expect_identical(as.matrix(predict(fit, binned, type = "link", device = device)), scores)
  }
  fit <- linear_fit(data$x, data$number, device = device)
  expect_equal(fit$history$value[3], sqrt(mean((predict(fit, data$x) - data$number)^2)))
  expect_refusal(predict(fit, gbt_data(data$x, max_bins = 300)), "other cuts")
})

test_on_devices("pages give the model of one table", function(device) {
  fit <- function(x, y, ...) {
    linear_fit(x, y, sample_size = 0.5, validation = 0.2, ...)[c("ensemble", "history")]
  }
  whole <- fit(gbt_data(data$x, data$classes), NULL, device = "cpu")
  paged <- gbt_data(data$x, data$classes, page_rows = 120, cache_dir = withr::local_tempdir())
  expect_identical(fit(paged, NULL, device = device, device_memory = 0), whole)
  expect_identical(fit(paged, NULL, device = device, concat_pages = TRUE), whole)
})

test_on_devices("SHAP values of linear leaves are Shapley's", function(device) {
  x <- data$x[c("smooth", "skewed", "some", "count")]
  fit <- linear_fit(x, data$targets, leaves = "vector", tree_depth = 5, trees = 2)
  rows <- x[c(1, which(is.na(x$skewed))[1]), ]
  pairs <- gbt_shap(fit, rows, interactions = TRUE, device = device)
  for (i in 1:2) expect_equal(unname(pairs[i, , , ]), shapley_interactions(fit, rows[i, ]))
  for (task in tasks) {
    fit <- linear_fit(data$x, data[[task$outcome]], leaves = task$leaves, tree_depth = 9)
    values <- gbt_shap(fit, data$x, device = device)
    expect_identical(values, gbt_shap(fit, data$x, device = "cpu", threads = 1))
    totals <- apply(array(values, c(500, 7, length(fit$intercept))), c(1, 3), sum)
    expect_equal(c(totals) + rep(unname(attr(values, "baseline")), each = 500),
                 c(predict(fit, data$x, type = "link")))
  }
})

test_that("lines fit a smooth outcome better, in any units, and are flat beyond the data", {
  withr::local_seed(1)
  x <- matrix(runif(1800), 600, dimnames = list(NULL, c("a", "b", "c")))
  y <- x[, 1] * x[, 2] + sin(3 * x[, 3])
  error <- function(x, ...) {
    fit <- linear_fit(x[1:200, ], y[1:200], preset = "auto", trees = NULL, tree_depth = 2, ...)
    sqrt(mean((predict(fit, x[-(1:200), ]) - y[-(1:200)])^2))
  }
  expect_lt(error(x), 0.85 * error(x, linear_leaves = FALSE))
  expect_identical(error(x * 2^-200), error(x))
  x[1:2, 1] <- c(1e300, -Inf)
  expect_lt(error(x), error(x, linear_leaves = FALSE))
  fit <- linear_fit(x, y, trees = 20)
  far <- function(value) predict(fit, cbind(a = 0.5, b = value, c = -value))
  expect_identical(c(far(1e9), far(Inf)), rep(far(2), 2))
})

test_that("no line moves a score by more than `max_step`", {
  fit <- linear_fit(data$x[1:2], 10 * data$number, trees = 1, learn_rate = 1, max_step = 8)
  expect_gt(sum(fit$ensemble$slope != 0), 0)
  expect_lte(max(abs(predict(fit, data$x) - fit$intercept)), 8 + 1e-9)
})

test_that("a blend of linear and constant leaves is their mean", {
  fits <- lapply(c(FALSE, TRUE, FALSE, TRUE), function(is_linear) {
    linear_fit(data$x, data$classes, linear_leaves = is_linear, tree_depth = 3 + is_linear)
  })
  scores <- lapply(fits, predict, data$x, type = "link")
  expect_equal(predict(blended(fits, 1:4 / 10), data$x, type = "link"),
               weighted_sum(scores, 1:4 / 10))
})

test_that("calibration scales the slopes, and is undone to go on", {
  for (leaves in c("scalar", "vector")) {
    fit <- linear_fit(data$x, data$number, quantiles = c(0.2, 0.8), leaves = leaves)
    scaled <- calibrated(fit, list(shift = c(1, 2), scale = c(0.5, 3), rounds = 3))
    expect_equal(predict(scaled, data$x, type = "link"),
                 t(t(predict(fit, data$x, type = "link")) * c(0.5, 3) + c(1, 2)))
    expect_identical(uncalibrated(scaled), fit)
  }
})

test_that("what cannot hold linear leaves says so", {
  fit <- linear_fit(data$x, data$number)
  path <- withr::local_tempfile()
  expect_refusal(gbt_to_xgboost(fit, path), "no linear leaves")
  expect_false(file.exists(path))
  expect_refusal(gbt_forest(data$x, data$number, control = gbt_control(linear_leaves = TRUE)),
                 "`linear_leaves` is for boosting")
  expect_refusal(linear_fit(data$x, data$number, init = fit, linear_leaves = FALSE),
                 "cannot change")
  expect_output(print(fit), "with linear leaves")
})
