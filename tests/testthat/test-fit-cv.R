data <- mixed_data(300, wide_levels = 8)

plain_cv <- function(x, y, ..., trees = 4, seed = 1) {
  gbt_cv(x, y, ..., preset = "xgboost", trees = trees, seed = seed, verbose = FALSE)
}

test_on_devices("each fold is predicted by a fit on the others", function(device) {
  ids <- rep(c("b", "c", "a"), 100)
  cv <- plain_cv(data$x, data$number, folds = ids, weights = data$weights, offset = data$x$smooth,
                 sample_size = 0.7, device = device)
  errors <- vapply(c("a", "b", "c"), function(id) {
    out <- ids == id
    fit <- gbt_train(data$x[!out, ], data$number[!out], weights = data$weights[!out], trees = 4,
                     offset = data$x$smooth[!out], sample_size = 0.7, preset = "xgboost", seed = 1,
                     verbose = FALSE)
    predicted <- predict(fit, data$x[out, ], offset = data$x$smooth[out])
    expect_identical(cv$predictions[out], predicted)
    sqrt(stats::weighted.mean((predicted - data$number[out])^2, data$weights[out]))
  }, 0)
  last <- cv$history[cv$history$iter == 4 & cv$history$set == "validation", ]
  moments <- stats::cov.wt(cbind(errors), c(tapply(data$weights, ids, sum)))
  expect_equal(c(last$value, last$sd), unname(c(moments$center, sqrt(moments$cov))))
})

test_that("a few light rows do not choose the round", {
  fold <- rep(1:3, c(15, 15, 270))
  weights <- ifelse(fold == 3, 5, 0.01)
  y <- ifelse(fold == 3, data$number, 3 + 40 * (data$weights - 1.2))
  cv <- plain_cv(data$x, y, folds = fold, weights = weights, metric = "mae", trees = 20)
  watched <- cv$history$value[cv$history$set == "validation"]
  expect_identical(cv$best_iter, which.min(watched))
  expect_equal(min(watched), weighted.mean(abs(cv$predictions - y), weights))
})

test_that("a fold's outcome has no effect on its predictions", {
  fold <- rep(1:3, 100)
  changed <- replace(data$number, fold == 2, 99)
  predictions <- lapply(list(data$number, changed), function(y) {
    gbt_cv(data$x, y, folds = fold, trees = 1, seed = 1, verbose = FALSE)$predictions[fold == 2]
  })
  expect_identical(predictions[[1]], predictions[[2]])
})

test_that("early stopping watches the mean", {
  for (metric in c("log_loss", "auc")) {
    whole <- plain_cv(data$x, data$binary, trees = 60, metric = metric)
    watched <- whole$history$value[whole$history$set == "validation"]
    if (metric == "auc") watched <- -watched
    best_so_far <- vapply(1:60, function(round) which.min(watched[1:round]), 0L)
    last <- which(1:60 - best_so_far >= 3)[1]
    cv <- plain_cv(data$x, data$binary, trees = 60, metric = metric, stop_iter = 3)
    expect_identical(c(whole$best_iter, cv$best_iter), best_so_far[c(60, last)])
    expect_equal(cv$history, whole$history[whole$history$iter <= last, ])
  }
  stop_at_two <- gbt_control(callback = function(iter, history) if (iter == 2) "stop")
  expect_identical(max(plain_cv(data$x, data$number, control = stop_at_two)$history$iter), 2L)
})

test_that("classes are shared evenly, and groups stay whole", {
  cv <- plain_cv(data$x, data$classes)
  expect_lte(max(apply(table(data$classes, cv$folds), 1, function(n) diff(range(n)))), 1)
  expect_identical(colnames(cv$predictions), levels(data$classes))
  expect_false(identical(cv$folds, plain_cv(data$x, data$classes, seed = 2)$folds))
  frame <- cbind(data$x, y = data$number, site = rep(1:24, 1:24))
  cv <- gbt_cv(y ~ ., frame, groups = site, folds = 4, trees = 2, verbose = FALSE)
  expect_true(all(rowSums(table(frame$site, cv$folds) > 0) == 1))
  expect_identical(tabulate(cv$folds), rep(75L, 4))
  expect_output(print(cv), "300 rows in 4 folds")
})

test_that("rows with no weight change nothing, and are still predicted", {
  kept <- data$x$count > 2
  all <- plain_cv(data$x, data$targets, weights = kept)
  expect_identical(all$predictions[kept, ],
                   plain_cv(data$x[kept, ], data$targets[kept, ])$predictions)
  expect_false(anyNA(all$predictions))
})

test_that("every form of input serves, and misuse is refused", {
  expected <- plain_cv(mpg ~ ., mtcars)$predictions
  expect_identical(plain_cv(data = mtcars, formula = mpg ~ .)$predictions, expected)
  expect_identical(plain_cv(mtcars, "mpg")$predictions, expected)
  expect_length(plain_cv(gbt_data(mtcars, "mpg"))$predictions, 32)
  expect_refusal(plain_cv(mpg ~ ., mtcars, folds = 33), "only 32 rows")
  expect_refusal(plain_cv(mpg ~ ., mtcars, folds = 1:3), "`folds` has 3 values")
  expect_refusal(plain_cv(mpg ~ ., mtcars, folds = rep(1, 32)), "at least two")
  expect_refusal(plain_cv(mpg ~ ., mtcars, folds = rep(1:2, 16), groups = cyl), "whole")
  expect_refusal(plain_cv(mpg ~ ., mtcars, validation = 0.2), "takes no `validation`")
  expect_refusal(plain_cv(mpg ~ ., mtcars, fold = 3), "Did you mean `folds`?")
})
