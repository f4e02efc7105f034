data <- mixed_data(300, wide_levels = 40)
rolling <- list(list(train = 1:100, test = 101:180), list(train = 41:160, test = 161:240))

quick_cv <- function(x, y, ..., trees = 3) {
  gbt_cv(x, y, ..., trees = trees, seed = 1, verbose = FALSE)
}

quick_fit <- function(x, y, ..., trees = 3) {
  gbt_train(x, y, ..., trees = trees, seed = 1, verbose = FALSE)
}

# A fold's training rows may lack levels that its test rows have.
predicted <- function(fit, ...) suppressWarnings(predict(fit, ...), classes = "gbt_warning")

last_score <- function(result) {
  utils::tail(result$history$value[result$history$set == "validation"], 1)
}

test_on_devices("a listed fold is a fit on its own rows; the last one predicts", function(device) {
  offset <- data$x$smooth
  cv <- quick_cv(data$x, data$number, folds = rolling, weights = data$weights, offset = offset,
                 device = device)
  expected <- rep(NA_real_, 300)
  errors <- totals <- numeric()
  for (fold in rolling) {
    fit <- quick_fit(data$x[fold$train, ], data$number[fold$train], offset = offset[fold$train],
                     weights = data$weights[fold$train])
    test <- fold$test
    expected[test] <- predicted(fit, data$x[test, ], offset = offset[test])
    errors <- c(errors, sqrt(weighted.mean((expected - data$number)[test]^2, data$weights[test])))
    totals <- c(totals, sum(data$weights[test]))
  }
  expect_identical(cv$predictions, expected)
  expect_equal(last_score(cv), weighted.mean(errors, totals))
  expect_identical(cv$folds, rolling)
  expect_output(print(cv), "300 rows in 2 folds")
})

test_on_devices("every kind of data and outcome can have listed folds", function(device) {
  skip_if_not_installed("Matrix")
  skip_if_not_installed("survival")
  sparse <- Matrix::Matrix(cbind(a = data$x$smooth, b = data$x$flag, c = data$x$count == 1),
                           sparse = TRUE)
  times <- survival::Surv(exp(data$number / 3), !data$x$flag)
  cases <- list(
    list(y = data$binary), list(y = data$classes), list(y = data$targets),
    list(y = data.frame(a = data$binary, b = data$classes)), list(y = times),
    list(y = times, loss = "aft"), list(y = data$x$count, loss = "poisson"),
    list(y = data$number, quantiles = c(0.2, 0.8)), list(y = data$number, loss = "huber"),
    list(y = data$x$count %/% 3, loss = "rank", groups = rep(1:15, each = 20)),
    list(y = data$number, x = sparse)
  )
  fold <- rolling[[2]]
  rows_of <- function(values, rows) {
    if (is.list(values) && !is.data.frame(values)) lapply(values, take_rows, rows) else
      take_rows(values, rows)
  }
  for (case in cases) {
    case$x <- case$x %||% data$x
    cv <- do.call(quick_cv, c(case, list(folds = list(fold), device = device)))
    by_row <- intersect(names(case), c("x", "y", "groups"))
    fit <- do.call(quick_fit, replace(case, by_row, lapply(case[by_row], take_rows, fold$train)))
    expect_identical(rows_of(cv$predictions, fold$test),
                     predicted(fit, case$x[fold$test, ], trees = cv$best_iter))
    expect_true(all(is.na(unlist(rows_of(cv$predictions, -fold$test)))))
    expect_output(print(cv), "300 rows in 1 fold")
  }
  binned <- gbt_data(data$x, data$number)
  cv <- quick_cv(binned, folds = list(fold), device = device)
  fit <- quick_fit(binned, weights = as.double(1:300 %in% fold$train))
  expect_identical(cv$predictions[fold$test], predict(fit, binned)[fold$test])
})

test_that("the forms of the same folds give one result", {
  kept <- data$x$count > 2
  run <- function(folds) quick_cv(data$x, data$classes, folds = folds, weights = kept)
  drawn <- run(3)
  listed <- run(lapply(1:3, function(k) {
    list(test = as.double(rev(which(drawn$folds == k))), train = rev(which(drawn$folds != k)))
  }))
  expect_identical(run(drawn$folds), drawn)
  expect_identical(listed[names(listed) != "folds"], drawn[names(drawn) != "folds"])
  expect_identical(run(listed$folds), listed)
})

test_on_devices("a row's weight grows with the times that it is listed", function(device) {
  fold <- list(train = c(1:200, 150:51, 1:60), test = c(201:300, 201:210))
  cv <- quick_cv(data$x, data$number, folds = list(fold), weights = data$weights, device = device)
  weights <- data$weights * tabulate(unlist(fold))
  fit <- quick_fit(data$x, data$number, weights = weights, validation = 201:300)
  expect_identical(cv$history[names(fit$history)], fit$history)
  expect_identical(unique(cv$history$sd), NA_real_)
  expect_no_match(capture.output(print(cv)), "sd")
})

test_that("bad folds are refused by name", {
  refused <- function(second, text, ...) {
    expect_refusal(quick_cv(data$x, data$number, folds = list(rolling[[1]], second), ...), text)
  }
  refused(list(train = 1:9, test = integer()), "`test` in fold 2 of `folds` is empty")
  refused(list(train = NULL, test = 1:9), "`train` in fold 2 of `folds` is empty")
  for (row in list(0, -1, 301, 2.5, NA_real_, Inf)) {
    refused(list(train = c(1, row), test = 9), paste("in fold 2 of `folds` lists row", row))
  }
  refused(list(train = 1:300 < 9, test = 9), "`which()`")
  refused(list(train = factor(1:3), test = 9), "must be row numbers")
  refused(list(train = 1:9, test = 9:12), "Row 9 is on both sides of fold 2")
  refused(1:9, "but fold 2 of `folds` is not")
  refused(list(1:9, 10:12), "but fold 2 of `folds` is not")
  refused(list(train = 1:30, test = 31:50), "fold 2 of `folds` tests on row 31",
          groups = rep(1:15, each = 20))
  light <- as.double(1:300 <= 250)
  refused(list(train = 1:9, test = 251:300), "weight to test on in fold 2", weights = light)
  refused(list(train = 251:300, test = 1:9), "weight to train on in fold 2", weights = light)
  cv <- function(folds, y = data$number, ...) quick_cv(data$x, y, folds = folds, ...)
  expect_refusal(cv(list(may = list(train = 1, test = 1))), "of fold \"may\" of `folds`")
  expect_refusal(cv(rep(c("a", "b"), c(250, 50)), weights = light), "fold \"a\" of `folds`")
  expect_refusal(cv(list()), "`folds` is empty")
  expect_refusal(cv(rolling[[1]]), "Put a single fold in a `list()`")
  expect_refusal(cv(data$x), "not a data frame")
  expect_refusal(cv(rolling, replace(data$targets, 41:160, NA)),
                 "In fold 2 of `folds`: Target `a` is missing")
})
