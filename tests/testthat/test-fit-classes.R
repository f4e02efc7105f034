data <- mixed_data(600, wide_levels = 10)

test_on_devices("class weights multiply the weights, in validation too", function(device) {
  by_row <- data$weights * c(1, 5, 1, 0.5)[data$classes]
  parts <- function(fit) fit[c("ensemble", "history")]
  for (train in list(gbt_train, gbt_forest)) {
    fit <- function(...) train(data$x, data$classes, ..., trees = 20, seed = 1, device = device)
    expect_identical(parts(fit(weights = data$weights, class_weights = c(`4` = 0.5, `2` = 5))),
                     parts(fit(weights = by_row)))
  }
  fit <- plain_fit(data$x, data$classes, weights = data$weights, class_weights = "balanced",
                   validation = list(x = data$x, y = data$classes, weights = data$weights))
  expect_equal(c(tapply(data$weights, data$classes, sum)) * fit$settings$class_weights,
               stats::setNames(rep(sum(data$weights) / 4, 4), 1:4))
  expect_equal(fit$history$value[1], fit$history$value[2])
  more <- gbt_train(data$x, data$classes, weights = data$weights, init = fit, trees = 1)
  expect_identical(more$ensemble, plain_fit(data$x, data$classes, weights = data$weights,
                                            class_weights = "balanced", trees = 2)$ensemble)
})

test_that("bad class weights are refused", {
  fit <- function(y, weights) plain_fit(data$x, y, class_weights = weights)
  expect_refusal(fit(data$binary, c(1, 2)), "named by class")
  expect_refusal(fit(data$binary, c(`TRUE` = -1)), "0 or more")
  expect_refusal(fit(data$binary, c(yes = 2)), "names \"yes\"")
  expect_refusal(fit(data$binary, c(`TRUE` = 0, `FALSE` = 0)), "all zero")
  expect_refusal(fit(data$number, "balanced"), "one column of classes")
})

test_on_devices("the first class as the event turns the raw score round", function(device) {
  fit <- function(sign, ...) {
    gbt_train(data$x, data$binary, ..., offset = sign * data$weights, monotone = c(count = sign),
              trees = 4, validation = 0.3, metric = c("log_loss", "auc"), seed = 1, device = device)
  }
  second <- fit(1)
  first <- fit(-1, event = "FALSE")
  expect_identical(first$history, second$history)
  at <- function(fit, sign, ...) predict(fit, data$x, ..., offset = sign * data$weights)
  expect_identical(at(first, -1), at(second, 1))
  expect_identical(at(first, -1, type = "link"), -at(second, 1, type = "link"))
  shap <- gbt_shap(first, data$x, device = device)
  expect_equal(c(shap), -c(gbt_shap(second, data$x)))
  expect_output(print(shap), "SHAP values of FALSE")
  partial <- function(fit) gbt_partial(fit, data$x, "count", offset = numeric(600))$prediction
  expect_equal(partial(first), 1 - partial(second))
})

test_on_devices("a fit whose event is the first class can go on", function(device) {
  fit <- function(...) plain_fit(data$x, data$binary, ..., device = device)
  whole <- fit(event = "FALSE", trees = 2)
  expect_identical(fit(init = fit(event = "FALSE", trees = 1), trees = 1), whole)
})

lorenz_gini <- function(y, ranking, weights) {
  share <- function(values) c(0, cumsum(rev(tapply(values, rank(ranking), sum)))) / sum(values)
  found <- share(weights * y)
  2 * sum(diff(share(weights)) * (found[-1] + found[-length(found)]) / 2) - 1
}

test_on_devices("Brier's score and Gini's coefficient are the textbook's", function(device) {
  fit <- function(y, ...) {
    plain_fit(data$x, y, ..., weights = data$weights, learn_rate = 0.3, tree_depth = 3,
              device = device)
  }
  for (y in data[c("binary", "classes")]) {
    model <- fit(y, metric = "brier")
    misses <- rowSums((predict(model, data$x) - diag(nlevels(y))[y, ])^2) / (1 + (nlevels(y) == 2))
    expect_equal(model$history$value, weighted.mean(misses, data$weights))
  }
  claims <- pmax(data$number - 2.5, 0) * 1e7
  model <- fit(claims, loss = "tweedie", metric = "gini")
  expect_equal(model$history$value, lorenz_gini(claims, predict(model, data$x), data$weights) /
                 lorenz_gini(claims, claims, data$weights))
  expect_refusal(fit(-claims, metric = "gini"), "0 or more")
  expect_refusal(fit(rep(2, 600), metric = "gini"), "has no value")
})

test_on_devices("default fits of counts and costs predict the outcome's total", function(device) {
  costs <- exp(2 * data$number)
  outcomes <- list(poisson = floor(costs / 500), gamma = costs, tweedie = costs * data$x$flag)
  for (loss in names(outcomes)) {
    y <- outcomes[[loss]]
    train <- function(...) {
      gbt_train(data$x, y, ..., loss = loss, weights = data$weights, offset = data$x$smooth,
                tree_depth = 3, seed = 1, device = device)
    }
    expect_equal(sum(data$weights * predict(train(), data$x, offset = data$x$smooth)),
                 sum(data$weights * y))
    expect_identical(train(init = train(trees = 2), trees = 2), train(trees = 4))
  }
  expect_refusal(gbt_train(data$x, y, control = gbt_control(match_total = TRUE)),
                 "is for the losses")
})

test_on_devices("each of several validation sets has its own history", function(device) {
  frame <- cbind(data$x, y = data$classes)
  sets <- split(frame[401:600, ], rep(c("june", "july"), each = 100))[2:1]
  train <- function(validation, trees = 4, ...) {
    gbt_train(y ~ ., frame[1:400, ], validation = validation, trees = trees, ..., stop_iter = 9,
              metric = list("loss", "auc", function(y, prediction, weights) prediction[1]),
              seed = 1, verbose = 0, device = device)
  }
  fit <- train(sets)
  for (name in names(sets)) {
    alone <- train(sets[[name]])$history
    expect_identical(fit$history$value[fit$history$set == name], alone$value[alone$set != "train"])
  }
  expect_identical(train(sets, 2, init = train(sets, 2)), fit)
  expect_refusal(train(unname(sets)), "needs a name")
})
