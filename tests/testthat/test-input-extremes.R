# Values and sizes on which other libraries go wrong without a word.

test_on_devices("extreme values and labels are recovered", function(device) {
  cases <- list(list(1.7e9 + 0:1, 0:1), list(c(-Inf, 1, Inf), 0:2), list(c(1e39, 2e39), 0:1),
                list(c(-1, 1) * .Machine$double.xmax, 0:1), list(c(0, 5e-324), 0:1),
                list(1:2, c(0, 1e-6)), list(1:2, c(0, 1e25)), list(1:2, 1e9 + 0:1),
                list(c(1L, 2L, NA), c(0, 1, 5)), list(c(1, Inf, NaN), c(0, 1, 5)))
  for (case in cases) {
    fit <- plain_fit(column(rep(case[[1]], 50)), rep(case[[2]], 50), device = device)
    error <- predict(fit, column(rep(case[[1]], 300)), device = device) - case[[2]]
    expect_lt(max(abs(error)) / diff(range(case[[2]])), 1e-9)
  }
})

test_on_devices("the smallest labels and weights that are taken are resolved", function(device) {
  x <- column(rep(1:3, 50))
  fit <- plain_fit(x, (x[, 1] - 1) * 1e-140, weights = rep(1e-140, 150), device = device)
  expect_equal(predict(fit, x) * 1e140, x[, 1] - 1)
})

test_on_devices("one huge label or weight leaves the others fitted", function(device) {
  for (rows in c(100, 5000)) {
    x <- column(c(0, rep_len(1:10, rows - 1)))
    y <- sin(x[, 1])
    by_label <- plain_fit(x, replace(y, 1, 1e6), tree_depth = Inf, device = device)
    by_weight <- plain_fit(x, y, weights = c(1e6, rep(1, rows - 1)), tree_depth = Inf,
                           device = device)
    for (fit in list(by_label, by_weight)) expect_lt(max(abs(predict(fit, x) - y)[-1]), 1e-6)
  }
})

test_that("data with nothing to learn from prints, saves and explains", {
  x <- data.frame(a = 1, b = NA, c = rep("only", 40))
  for (fit in list(gbt_train(x, rep(1:2, 20), verbose = FALSE, sample_size = 1),
                   small_forest(x, rep(1.5, 40)))) {
    expect_equal(predict(unserialize(serialize(fit, NULL)), x), rep(1.5, 40))
    expect_output(print(summary(fit)), "40 rows")
    expect_identical(gbt_importance(fit, "shap", x)$importance, numeric(3))
  }
})

test_that("a package first loaded in a fork uses one thread", {
  skip_on_os("windows")
  code <- "cat(parallel::mccollect(parallel::mcparallel(gbt::gbt_info()$threads))[[1]])"
  expect_identical(system2(file.path(R.home("bin"), "Rscript"), c("-e", shQuote(code)),
                           stdout = TRUE), "1")
})
