test_that("gain importance adds up the nodes' gains, and lists unused variables", {
  data <- mixed_data(500)
  x <- cbind(data$x, constant = 1)
  for (fit in list(plain_fit(x, data$classes, trees = 3), small_forest(x, data$targets))) {
    nodes <- as.data.frame(fit)
    totals <- tapply(nodes$gain, factor(nodes$variable, names(x)), sum, default = 0)
    totals <- sort(c(totals) / if (is_forest(fit)) 3 else 1, decreasing = TRUE)
    expect_equal(c(gbt_importance(fit)),
                 list(variable = names(totals), importance = unname(totals)))
  }
  expect_refusal(gbt_importance(fit, "permutation"), "importance = TRUE")
  expect_refusal(gbt_importance(iris), "must be a model")
})

test_on_devices("permutation importance is the rise in out-of-bag error", function(device) {
  data <- mixed_data(4000, wide_levels = 10)
  withr::local_seed(1)
  for (y in data[c("number", "classes")]) {
    fit <- small_forest(data$x, y, trees = 4, weights = data$weights, importance = TRUE,
                        device = device)
    out <- naive_draws(fit) == 0
    labels <- if (is.factor(y)) diag(4)[y, ] else cbind(y)
    error <- function(x) {
      mean(mapply(function(values, rows) {
        stats::weighted.mean(rowSums((values - labels)^2)[rows], data$weights[rows])
      }, tree_values(fit, x), asplit(out, 2)))
    }
    found <- gbt_importance(fit, "permutation")
    expected <- vapply(found$variable, function(name) {
      mean(replicate(3, error(replace(data$x, name, list(sample(data$x[[name]]))))))
    }, 0) - error(data$x)
    expect_equal(found$importance, unname(expected), tolerance = 0.06)
    expect_identical(found$variable[7], "flag")
  }
})

test_that("a shuffle is a permutation, and draws every pair of columns alike", {
  for (size in c(1, 2, 17, 50, 1000)) {
    shuffle <- native("probe_shuffle", list(size = size, seed = size))
    expect_setequal(shuffle$there, seq_len(size) - 1)
    expect_equal(shuffle$back, seq_len(size) - 1)
  }
  for (size in c(3, 7, 20)) {
    pairs <- vapply(1:8000, function(seed) {
      sum(native("probe_shuffle", list(size = size, seed = seed))$there[1:2] * c(1, size))
    }, 0)
    expect_length(unique(pairs), size * (size - 1))
    expect_gt(chisq.test(table(pairs))$p.value, 1e-3)
  }
})

test_on_devices("permutation importance on new data is the rise in the model's metric",
                function(device) {
  data <- mixed_data(3000, wide_levels = 10)
  frame <- cbind(data$x, constant = 1, y = data$number, w = data$weights)
  fit <- plain_fit(y ~ ., frame, weights = "w", trees = 5, learn_rate = 0.5)
  rmse <- function(x) sqrt(stats::weighted.mean((predict(fit, x) - x$y)^2, x$w))
  found <- gbt_importance(fit, "permutation", frame, weights = "w", device = device)
  withr::local_seed(1)
  expected <- vapply(found$variable, function(name) {
    mean(replicate(3, rmse(replace(frame, name, list(sample(frame[[name]]))))))
  }, 0) - rmse(frame)
  expect_equal(found$importance, unname(expected), tolerance = 0.05)
  expect_identical(found$importance[found$variable == "constant"], 0)
  expect_identical(gbt_importance(fit, "permutation", frame, "y", weights = "w"), found)
  expect_refusal(gbt_importance(fit, "permutation", frame[1:8]), "`y` is needed")
})

test_that("every kind of model ranks a signal above noise", {
  data <- mixed_data(600)
  x <- data.frame(noise = data$x$smooth, signal = data$weights)
  size <- 3 * x$signal
  timed <- structure(cbind(time = size, status = 1), type = "right", class = "Surv")
  groups <- rep(1:60, 10)
  check <- function(fit, y, ...) {
    for (type in c("permutation", "shap")) {
      found <- gbt_importance(fit, type, x, y, ...)
      expect_identical(found$variable[1], "signal")
      expect_gt(found$importance[1], 0)
    }
  }
  check(plain_fit(x, timed), timed)
  check(plain_fit(x, floor(size), loss = "rank", groups = groups), floor(size), groups = groups)
  check(plain_fit(x, size > 3, metric = "auc"), size > 3)
  check(plain_fit(x, size, loss = "poisson", offset = x$noise), size, offset = x$noise)
  for (y in list(size, cut(size, 3), size > 3)) check(small_forest(x, y, mtry = 2), y)
  check(small_forest(x, size, quantiles = c(0.2, 0.8), mtry = 2), size)
})

test_that("SHAP importance is the mean absolute value, by output", {
  data <- mixed_data(300)
  fit <- plain_fit(data$x, data$classes, trees = 2)
  found <- gbt_importance(fit, "shap", data$x)
  means <- colMeans(abs(gbt_shap(fit, data$x)))
  expect_equal(found$importance, means[cbind(found$variable, found$output)])
  expect_identical(nrow(found), length(means))
  expect_false(is.unsorted(-found$importance))
})

test_that("permutation importance by `pr_auc` is that of the model's `event`", {
  data <- mixed_data(300)
  importance <- function(y, event) {
    fit <- plain_fit(data$x, y, metric = "pr_auc", event = event, tree_depth = 2)
    gbt_importance(fit, "permutation", data$x, y)
  }
  reversed <- factor(data$binary, rev(levels(data$binary)))
  expect_equal(importance(data$binary, "FALSE"), importance(reversed, "FALSE"))
})
