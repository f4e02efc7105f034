drawn <- function(rows) {
  x <- data.frame(a = runif(rows), b = runif(rows))
  cbind(x, y = x$a + (0.1 + x$b) * rt(rows, 4), count = rpois(rows, exp(3 * x$a)),
        class = factor(rbinom(rows, 2, x$a)), rare = runif(rows) < x$a^4)
}
train <- withr::with_seed(1, drawn(600))
held <- withr::with_seed(2, drawn(1500))

quick <- function(outcome, ..., fit = gbt_train) {
  fit(reformulate(c("a", "b"), outcome), train, ..., trees = 60, tree_depth = 3, seed = 1)
}

test_that("a model of the mean gets the textbook interval and quantiles", {
  plain <- quick("y")
  fit <- gbt_calibrate(plain, held[1:49, ])
  residuals <- held$y[1:49] - predict(plain, held[1:49, ])
  expect_equal(unname(predict(fit, train, type = "interval", level = 0.9)),
               outer(predict(plain, train), c(-1, 1) * sort(abs(residuals))[45], `+`))
  expect_equal(unname(predict(fit, train, type = "quantile", quantiles = c(0.1, 0.75))),
               outer(predict(plain, train), sort(residuals)[c(5, 38)], `+`))
  expect_identical(predict(fit, train), predict(plain, train))
  expect_identical(gbt_calibrate(fit, held), gbt_calibrate(plain, held))
  expect_identical(dim(predict(fit, train[0, ], type = "interval")), c(0L, 2L))
})

test_that("coverage is the finite-sample one, for every kind of model", {
  models <- list(quick("y"), quick("y", quantiles = c(0.1, 0.9)), quick("y", loss = "distribution"),
                 quick("y", quantiles = c(0.2, 0.5, 0.8), fit = gbt_forest),
                 quick("count", loss = "poisson"), quick("class"))
  test <- withr::with_seed(3, drawn(300))
  for (model in models) {
    y <- eval(model$schema$recipe$response, test)
    covered <- vapply(split(held, rep(1:125, each = 12)), function(rows) {
      fit <- gbt_calibrate(model, rows)
      if (is.factor(y)) return(mean(predict(fit, test, "set", level = 0.8)[cbind(1:300, y)]))
      bounds <- predict(fit, test, type = "interval", level = 0.8)
      mean(bounds[, 1] <= y & y <= bounds[, 2])
    }, 0)
    expect_lt(abs(mean(covered) - 11 / 13), 0.045)
  }
})

test_that("intervals widen where the model's own do, and keep to the outcome's range", {
  ends <- data.frame(a = c(0.1, 0.9), b = c(0.1, 0.9))
  for (model in list(quick("y", loss = "distribution"), quick("y", quantiles = c(0.1, 0.9)),
                     quick("count", loss = "poisson"))) {
    bounds <- predict(gbt_calibrate(model, held), ends, type = "interval")
    expect_gt(diff(bounds[2, ]), 1.5 * diff(bounds[1, ]))
  }
  expect_gte(min(bounds), 0)
})

test_that("probabilities become those of a logistic regression on the raw score", {
  for (event in c("FALSE", "TRUE")) {
    weighted <- quick("rare", class_weights = "balanced", event = event)
    fit <- gbt_calibrate(weighted, held)
    score <- predict(weighted, held, type = "link")
    expect_equal(predict(fit, held)[, "TRUE"], unname(fitted(glm(held$rare ~ score, binomial))),
                 tolerance = 0.02)
    expect_identical(predict(fit, held, type = "link"), score)
    expect_identical(gbt_shap(fit, held[1:3, ]), gbt_shap(weighted, held[1:3, ]))
  }
  log_loss <- function(fit) -mean(log(predict(fit, held)[cbind(1:1500, held$class)] + 1e-9))
  for (model in list(quick("class", learn_rate = 1), quick("class", fit = gbt_forest))) {
    fit <- gbt_calibrate(model, held)
    expect_lt(log_loss(fit), log_loss(model))
    expect_equal(colMeans(predict(fit, held)), c(prop.table(table(held$class))), tolerance = 1e-3)
  }
  expect_equal(rowSums(predict(gbt_calibrate(gbt_forest(class ~ a, train, seed = 1), held))),
               rep(1, 600))
})

test_that("several targets are calibrated apart", {
  fit <- gbt_calibrate(quick("cbind(y, count)"), transform(held, y = replace(y, 1:9, NA)))
  expect_identical(lengths(fit$conformal$scores), c(1491L, 1500L))
  expect_identical(dim(predict(fit, held, type = "interval")), c(1500L, 2L, 2L))
  factors <- gbt_calibrate(quick("cbind(class, rare)"), held)
  expect_identical(lapply(predict(factors, held, type = "set"), ncol), list(class = 3L, rare = 2L))
})

test_that("too few rows, and models that cannot be calibrated, are refused", {
  fit <- gbt_calibrate(quick("y"), held[1:9, ])
  expect_true(all(is.finite(predict(fit, held, type = "interval", level = 0.9))))
  expect_refusal(predict(fit, held, type = "interval", level = 0.95),
                 "at least 19 calibration rows")
  expect_refusal(predict(fit, held, type = "quantile", quantiles = 0.01), "at least 99")
  expect_refusal(predict(fit, held, type = "interval", trees = 3), "no other `trees`")
  expect_refusal(predict(quick("class"), held, type = "set"), "gbt_calibrate()")
  expect_refusal(predict(gbt_calibrate(quick("class"), held[1:5, ]), held, "set"), "at least 9")
  expect_refusal(gbt_calibrate(quick("y"), held[1:2]), "`y` is needed")
  expect_refusal(gbt_calibrate(quick("class == 1", loss = "logistic"), held[0, ]), "no rows")
  expect_refusal(predict(quick("y", quantiles = c(0.1, 0.9)), held, type = "interval"), "not 0.05")
})

test_that("quantile models give the levels that they hold, and a forest any", {
  for (fit in list(quick("y", quantiles = c(0.05, 0.5, 0.95)),
                   quick("y", quantiles = c(0.05, 0.5, 0.95), fit = gbt_forest))) {
    expect_identical(unname(predict(fit, held, type = "interval")),
                     unname(predict(fit, held)[, -2]))
  }
  bounds <- predict(fit, held, type = "interval", level = 0.5)
  expect_lt(abs(mean(bounds[, 1] <= held$y & held$y <= bounds[, 2]) - 0.5), 0.05)
})
