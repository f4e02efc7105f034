data <- mixed_data(300, wide_levels = 10)
levels <- c(0.1234, 0.4567, 0.9876)

# Meinshausen's weights: each tree shares one vote among the draws in the row's leaf.
naive_quantiles <- function(fit, x, y, target = 1, weights = 1, is_out_of_bag = FALSE) {
  draws <- naive_draws(fit)
  leaves <- predict(fit, x, type = "leaf", device = "cpu")
  levels <- matrix(fit$points$level, length(fit$outcome$quantiles))[, target]
  observed <- order(y, na.last = NA)
  t(vapply(seq_along(y), function(row) {
    mass <- (draws * weights * (leaves == rep(leaves[row, ], each = length(y))))[observed, ]
    mass <- mass[, colSums(mass) > 0 & (!is_out_of_bag | draws[row, ] == 0), drop = FALSE]
    passed <- cumsum(mass %*% (1 / colSums(mass))) / ncol(mass)
    y[observed][vapply(levels, function(level) which(passed >= level)[1], 0L)]
  }, levels))
}

test_on_devices("quantiles are Meinshausen's, in and out of bag", function(device) {
  y <- replace(data$targets, seq(1, 300, by = 9), NA)
  fit <- small_forest(data$x, y, trees = 12, quantiles = levels, min_n = 30, device = device)
  for (target in 1:3) {
    expect_identical(unname(predict(fit, data$x, device = device)[, , target]),
                     naive_quantiles(fit, data$x, y[, target], target))
  }
  expected <- naive_quantiles(fit, data$x, y[, 2], 2, is_out_of_bag = TRUE)
  expect_identical(unname(predict(fit)[, , 2]), expected)
  misses <- c(y[, rep(1:3, each = 3)]) - c(predict(fit))
  expect_equal(fit$oob_error, mean(misses * (rep(levels, each = 300) - (misses < 0)), na.rm = TRUE))
  means <- small_forest(data$x, y, trees = 12, min_n = 30, mtry = fit$settings$mtry)
  expect_identical(predict(fit, data$x, type = "link", device = device), predict(means, data$x))
})

test_on_devices("weights, and leaves too large to keep whole, keep their quantiles",
                function(device) {
  all <- mixed_data(1200)
  weights <- rank(all$number)^2
  fit <- small_forest(all$x, all$number, trees = 10, quantiles = levels, tree_depth = 1,
                      weights = weights, device = device)
  expect_lte(length(fit$points$rank), 21 * 255)
  expect_equal(unname(predict(fit, all$x, device = device)),
               naive_quantiles(fit, all$x, all$number, 1, weights), tolerance = 0.01)
})

test_on_devices("80% intervals cover about 80%, and never cross", function(device) {
  withr::local_seed(1)
  x <- matrix(runif(8000 * 4), ncol = 4)
  y <- cbind(a = 3 * x[, 1] + rnorm(8000) * (0.2 + x[, 2]), b = x[, 3] + rexp(8000))
  train <- 1:3000
  fit <- small_forest(x[train, ], y[train, ], trees = 100, quantiles = c(0.1, 0.49, 0.5, 0.9),
                      device = device)
  predicted <- predict(fit, x[-train, ], device = device)
  expect_true(all(predicted[, -1, ] >= predicted[, -4, ]))
  covers <- function(bounds, y) colMeans(bounds[, "q0.1", ] <= y & y <= bounds[, "q0.9", ])
  expect_lt(max(abs(c(covers(predicted, y[-train, ]), covers(predict(fit), y[train, ])) - 0.8)),
            0.03)
  expect_identical(dim(predict(fit, x[0, ], device = device)), c(0L, 4L, 2L))
})

test_on_devices("where no leaf has a label, the quantiles are those of all rows", function(device) {
  y <- cbind(a = rep(0:1, each = 50), b = c(1:50, rep(NA, 50)))
  fit <- small_forest(column(y[, 1]), y, quantiles = 0.21, replace = FALSE, sample_size = 1,
                      device = device)
  expect_identical(predict(fit, column(1), device = device)[1, 1, ], c(a = 1, b = 11))
})

test_that("damaged points are an error", {
  fit <- small_forest(data$x, data$targets, quantiles = levels)
  for (part in names(fit$points)) {
    values <- fit$points[[part]]
    for (damage in list(NULL, values[-1], if (is.integer(values)) values * 0L + 1000000L)) {
      damaged <- fit
      damaged$points[[part]] <- damage
      expect_refusal(predict(damaged, data$x), "The model is damaged")
    }
  }
})
