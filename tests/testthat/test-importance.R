test_that("gain importance adds up the nodes' gains, and lists unused variables", {
  data <- mixed_data(500)
  x <- cbind(data$x, constant = 1)
  for (fit in list(plain_fit(x, data$classes, trees = 3), small_forest(x, data$targets))) {
    nodes <- as.data.frame(fit)
    totals <- tapply(nodes$gain, factor(nodes$variable, names(x)), sum, default = 0)
    totals <- sort(c(totals) / if (is_forest(fit)) 3 else 1, decreasing = TRUE)
    expect_equal(gbt_importance(fit), data.frame(variable = names(totals), importance = unname(totals)))
  }
  expect_refusal(gbt_importance(fit, "permutation"), "importance = TRUE")
  expect_refusal(gbt_importance(iris), "must be a model")
})

test_on_devices("permutation importance is the rise in out-of-bag error", function(device) {
  data <- mixed_data(4000, wide_levels = 10)
  withr::local_seed(1)
  for (y in data[c("number", "classes")]) {
    fit <- small_forest(data$x, y, trees = 4, weights = data$weights, importance = TRUE, device = device)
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
    shuffle <- native(C_probe_shuffle, list(size = size, seed = size))
    expect_setequal(shuffle$there, seq_len(size) - 1)
    expect_equal(shuffle$back, seq_len(size) - 1)
  }
  for (size in c(3, 7, 20)) {
    pairs <- vapply(1:8000, function(seed) {
      sum(native(C_probe_shuffle, list(size = size, seed = seed))$there[1:2] * c(1, size))
    }, 0)
    expect_length(unique(pairs), size * (size - 1))
    expect_gt(chisq.test(table(pairs))$p.value, 1e-3)
  }
})
