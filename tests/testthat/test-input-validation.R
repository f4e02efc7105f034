data <- mixed_data(1000, wide_levels = 10)
held <- seq(3, 1000, by = 4)

true_metric <- function(fit, x, y, weights) {
  predicted <- predict(fit, x)
  if (is.factor(y)) return(weighted.mean(-log(predicted[cbind(seq_along(y), y)]), weights))
  sqrt(weighted.mean(rowMeans(as.matrix(predicted - y)^2), weights))
}

test_on_devices("early stopping keeps the best round, and predict() uses it", function(device) {
  for (task in tasks) {
    y <- data[[task$outcome]]
    fit <- gbt_train(data$x, y, preset = "xgboost", learn_rate = 0.6, leaves = task$leaves,
                     weights = data$weights, validation = held, stop_iter = 3, sample_size = 0.8,
                     seed = 1, device = device, verbose = FALSE)
    curves <- split(fit$history$value, fit$history$set)
    expect_identical(fit$best_iter, which.min(curves$validation))
    expect_length(curves$validation, fit$best_iter + 3)
    for (set in c("train", "validation")) {
      rows <- if (set == "train") -held else held
      labels <- if (is.matrix(y)) y[rows, ] else y[rows]
      expect_equal(true_metric(fit, data$x[rows, ], labels, data$weights[rows]),
                   curves[[set]][fit$best_iter], tolerance = 1e-10)
    }
  }
})

test_on_devices("every form of `validation` gives the same model", function(device) {
  frame <- cbind(data$x, y = data$classes, w = data$weights)
  fit <- function(rows, validation) {
    plain_fit(y ~ ., frame[rows, ], weights = "w", validation = validation, trees = 3, l2 = 1,
              sample_size = 0.8, device = device)
  }
  expected <- fit(TRUE, held)
  expect_identical(fit(TRUE, 1:1000 %in% held), expected)
  expected$settings$validation <- NULL
  expect_identical(fit(-held, frame[held, ]), expected)
  parts <- list(x = rev(data$x[held, ]), y = as.character(data$classes[held]),
                weights = data$weights[held])
  expect_identical(fit(-held, parts), expected)
  expect_identical(fit(-held, NULL)$ensemble, expected$ensemble)
})

test_that("a share holds out that many rows", {
  fit <- plain_fit(data$x, data$number, validation = 0.25, trees = 2)
  expect_equal(nobs(fit), 750)
  expect_equal(fit$history[1:3], data.frame(
    iter = c(1, 1, 2, 2), set = c("train", "validation"), metric = "rmse"
  ))
  expect_identical(fit$best_iter, 2L)
})

test_that("a share holds out its part of each class, of the events and of each label", {
  held_out <- function(y, seed, ...) {
    seen <- NULL
    spy <- function(y, prediction, weights) {
      seen <<- y
      0
    }
    gbt_train(data$x, y, ..., validation = 0.2, metric = spy, trees = 1, seed = seed,
              verbose = FALSE)
    seen
  }
  classes <- factor(rep(1:4, c(1, 2, 97, 900)))
  timed <- structure(cbind(time = data$weights, status = 1:1000 <= 5), type = "right",
                     class = "Surv")
  for (seed in 1:5) {
    expect_identical(tabulate(held_out(classes, seed), 4), c(0L, 1L, 19L, 180L))
    expect_equal(sum(unclass(held_out(timed, seed))[, "status"]), 1)
    expect_equal(colSums(held_out(cbind(a = 1:1000 <= 5, b = 1:1000 > 990), seed)), c(a = 1, b = 2))
    expect_equal(sum(held_out(1:1000 <= 50, seed, groups = rep(1:100, each = 10)) == "TRUE"), 10)
  }
  unstratified <- vapply(1:5, function(seed) {
    sum(held_out(classes, seed, control = gbt_control(stratify = FALSE)) == "3")
  }, 0)
  expect_gt(length(unique(unstratified)), 1)
})

test_that("bad validation is refused", {
  fit <- function(validation, ...) plain_fit(data$x, data$binary, validation = validation, ...)
  expect_refusal(fit(NULL, stop_iter = 5), "`stop_iter` needs rows to watch")
  expect_refusal(fit(20), "must lie between 0 and 1")
  expect_refusal(fit(c(1, 1001)), "lists row 1001")
  expect_refusal(fit(1:1000), "leaves no rows")
  expect_refusal(fit(integer()), "holds out no row")
  expect_refusal(fit(letters), "must be a share, row numbers")
  expect_refusal(fit(data$x), "needs its outcome")
  expect_refusal(fit(list(data$x, data$binary)), "by name")
  expect_refusal(fit(list(x = data$x, y = data$classes)), "the class \"1\"")
  expect_refusal(fit(list(x = data$x, y = data$number)), "must hold classes")
  expect_refusal(fit(list(x = data$x[-1], y = data$binary)), "has no column `smooth`")
  expect_refusal(plain_fit(mpg ~ ., mtcars, validation = mtcars[-1]), "has no column `mpg`")
})
