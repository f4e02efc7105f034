data <- mixed_data(400, wide_levels = 20)

# Each row's values and baseline, as the link is shaped.
shap_totals <- function(shap) {
  baseline <- attr(shap, "baseline")
  totals <- apply(array(shap, c(nrow(shap), length(shap) / nrow(shap) / length(baseline),
                                length(baseline))), c(1, 3), sum)
  c(sweep(totals, 2, baseline, `+`))
}

test_on_devices("values and interactions are Shapley's", function(device) {
  x <- data$x[1:5]
  fits <- list(plain_fit(x, data$number, trees = 2, weights = data$weights),
               plain_fit(x, data$classes, leaves = "vector", tree_depth = 4, l2 = 1),
               small_forest(x, data$targets, trees = 2, min_n = 30))
  rows <- c(1, which(is.na(x$skewed))[1], which(is.na(x$some))[1])
  for (fit in fits) {
    values <- gbt_shap(fit, x[rows, ], device = device)
    pairs <- gbt_shap(fit, x[rows, ], interactions = TRUE, device = device)
    for (i in seq_along(rows)) {
      expected <- shapley_interactions(fit, x[rows[i], ])
      expect_equal(matrix(pairs, 3)[i, ], c(expected), tolerance = 1e-11)
      expect_equal(matrix(values, 3)[i, ], c(apply(expected, c(1, 3), sum)), tolerance = 1e-11)
    }
  }
})

test_on_devices("a path of more variables than four points serve is exact", function(device) {
  # Each variable splits one row off, so the tree is a chain through all ten.
  x <- as.data.frame(rbind(diag(10), 0))
  fit <- plain_fit(x, c(3^(10:1), 0) / 3^10, tree_depth = Inf)
  expect_length(tree_paths(fit)[[21]], 10)
  x[11, 9:10] <- 1
  expect_equal(c(gbt_shap(fit, x[11, ], interactions = TRUE, device = device)),
               c(shapley_interactions(fit, x[11, ])), tolerance = 1e-12)
})

test_on_devices("values add up to the link, with the same bits everywhere", function(device) {
  wide <- withr::with_seed(1, matrix(runif(400 * 40), 400))
  chain <- rbind(diag(150), 0)
  cases <- c(lapply(tasks, function(task) list(busy_fit(data, task), data$x)), list(
    list(plain_fit(data$x, data$targets, quantiles = c(0.4, 0.6)), data$x),
    list(plain_fit(data$x, data$number, weights = data$x$count %% 2, tree_depth = Inf), data$x),
    list(plain_fit(chain, 1.3^(0:-150), tree_depth = Inf), chain),
    list(small_forest(wide, data$binary, min_n = 1, mtry = 1), wide),
    list(small_forest(data$x, data$number, quantiles = 0.5), data$x),
    list(plain_fit(column(rep(1, 9)), 1:9), column(1:3))
  ))
  for (case in cases) {
    shap <- gbt_shap(case[[1]], case[[2]], device = device, threads = 2)
    expect_lt(max(abs(shap_totals(shap) - unlist(predict(case[[1]], case[[2]], "link")))), 1e-11)
    withr::with_options(list(gbt.instruction_set = "portable"), {
      expect_identical(gbt_shap(case[[1]], case[[2]], device = "cpu", threads = 1), shap)
    })
  }
  fit <- cases$classes_vector[[1]]
  pairs <- gbt_shap(fit, data$x, interactions = TRUE, device = device)
  expect_identical(pairs, gbt_shap(fit, data$x, interactions = TRUE, device = "cpu", threads = 1))
  expect_identical(c(pairs), c(aperm(pairs, c(1, 3, 2, 4))))
})

test_on_devices("a model too large for one plan is explained in parts", function(device) {
  large <- mixed_data(20000, wide_levels = 5)
  fit <- small_forest(large$x, large$number, trees = 14, min_n = 1)
  expect_gt(length(fit$ensemble$threshold), 2^17)
  expect_equal(shap_totals(gbt_shap(fit, large$x[1:70, ], device = device)),
               predict(fit, large$x[1:70, ]), tolerance = 1e-12)
})

test_that("the shape follows the model, and any form of data serves", {
  fit <- plain_fit(data$x, data$classes)
  for (rows in 0:1) {
    shap <- gbt_shap(fit, data$x[seq_len(rows), 7:1], interactions = TRUE)
    expect_identical(dim(shap), c(rows, 7L, 7L, 4L))
    expect_identical(dimnames(shap), list(NULL, names(data$x), names(data$x), levels(data$classes)))
  }
  expect_identical(c(gbt_shap(fit, gbt_data(data$x, reference = fit))), c(gbt_shap(fit, data$x)))
  fit <- plain_fit(data$x, data$number, offset = data$weights, trees = 3)
  expect_equal(shap_totals(gbt_shap(fit, data$x, trees = 2)),
               predict(fit, data$x, offset = numeric(400), trees = 2))
  expect_output(print(gbt_shap(fit, data$x[1, ])), "Baseline")
  expect_refusal(gbt_shap(fit), "`newdata` is needed")
  fit$ensemble$cover[1] <- -1
  expect_refusal(gbt_shap(fit, data$x), "`cover`")
})

test_that("values and interactions are XGBoost's, where both grow the same trees", {
  skip_if_not_installed("xgboost", "3.0")
  x <- withr::with_seed(1, matrix(sample(6, 4 * 3000, TRUE), ncol = 4)) + 0
  y <- sin(x[, 1] * x[, 2]) + x[, 3] * sqrt(x[, 4])
  fit <- gbt_train(x, y, preset = "xgboost", trees = 5, tree_depth = 4, verbose = FALSE)
  peer <- xgboost::xgb.train(list(max_depth = 4, nthread = 1),
                             xgboost::xgb.DMatrix(x, label = y, nthread = 1), 5)
  shap <- gbt_shap(fit, x)
  expect_equal(c(shap, rep(attr(shap, "baseline"), 3000)), c(predict(peer, x, predcontrib = TRUE)),
               tolerance = 1e-5)
  expect_equal(c(gbt_shap(fit, x, interactions = TRUE)),
               c(predict(peer, x, predinteraction = TRUE)[, 1:4, 1:4]), tolerance = 1e-5)
})
