# Each family's density, distribution function and draws, from R's own.
oracles <- list(
  normal = list(d = dnorm, p = pnorm, draw = function(n, m, s) rnorm(n, m, s)),
  lognormal = list(d = dlnorm, p = plnorm, draw = function(n, m, s) rlnorm(n, m, s)),
  student = list(d = function(x, location, scale, df) dt((x - location) / scale, df) / scale,
                 p = function(q, location, scale, df) pt((q - location) / scale, df),
                 draw = function(n, m, s) m + s * rt(n, 3)),
  gamma = list(d = dgamma, p = pgamma, draw = function(n, m, s) rgamma(n, s^-2, s^-2 / exp(m))),
  negative_binomial = list(d = dnbinom, p = pnbinom,
                           draw = function(n, m, s) rnbinom(n, s^-2, mu = exp(1 + m)))
)

drawn <- function(family, rows, seed = 1) {
  withr::local_seed(seed)
  x <- matrix(runif(3 * rows), rows, dimnames = list(NULL, c("a", "b", "c")))
  list(x = x, y = oracles[[family]]$draw(rows, 2 * x[, 1], 0.2 + 0.8 * x[, 2]))
}

family_fit <- function(family, x, y, ...) {
  train_with(list(x, y, loss = gbt_loss("distribution", family = family), seed = 1), ...)
}

at_rows <- function(f, value, parameters) do.call(f, c(list(value), as.data.frame(parameters)))

crps_of <- function(family, y, parameters) {
  below <- function(t) at_rows(oracles[[family]]$p, t, t(parameters))
  if (family == "negative_binomial") return(sum((below(0:5000) - (0:5000 >= y))^2))
  integrate(function(t) below(t)^2, if (family %in% c("gamma", "lognormal")) 0 else -Inf, y,
            rel.tol = 1e-9)$value +
    integrate(function(t) (1 - below(t))^2, y, Inf, rel.tol = 1e-9)$value
}

test_on_devices("each family's metrics are those of R's own functions", function(device) {
  for (family in names(oracles)) {
    data <- drawn(family, 60)
    weights <- data$x[, 3] + 0.5
    arguments <- list(family, data$x, data$y, trees = 5, learn_rate = 0.5, weights = weights,
                      metric = c("loss", "crps", "rmse"))
    fit <- do.call(family_fit, c(arguments, device = device))
    expect_identical(fit, do.call(family_fit, c(arguments, device = "cpu", threads = 1)))
    parameters <- predict(fit, data$x, type = "parameters", device = device)
    crps <- vapply(1:60, function(i) crps_of(family, data$y[i], parameters[i, ]), 0)
    expect_equal(fit$history$value[13:15], tolerance = 1e-7, c(
      weighted.mean(-log(at_rows(oracles[[family]]$d, data$y, parameters)), weights),
      weighted.mean(crps, weights), sqrt(weighted.mean((predict(fit, data$x) - data$y)^2, weights))
    ))
    if (family == "negative_binomial") next
    bounds <- predict(fit, data$x, type = "interval", level = 0.8)
    expect_equal(at_rows(oracles[[family]]$p, c(bounds), parameters), rep(c(0.1, 0.9), each = 60))
  }
})

test_that("the intercept has the greatest likelihood", {
  for (family in names(oracles)) {
    data <- drawn(family, 400)
    fit <- family_fit(family, data$x, data$y, trees = 1)
    cost <- function(scores) {
      parameters <- family_parameters(fit$outcome, t(scores))[[1]]
      -mean(log(at_rows(oracles[[family]]$d, data$y, parameters)))
    }
    expect_lt(cost(fit$intercept), optim(fit$intercept, cost)$value + 1e-5)
  }
})

test_that("default fits cover new rows, and widen with the noise", {
  for (family in names(oracles)) {
    data <- drawn(family, 1000)
    new <- drawn(family, 4000, 2)
    fit <- family_fit(family, data$x, data$y, tree_depth = 3)
    bounds <- predict(fit, new$x, type = "interval")
    covered <- mean(bounds[, "lower"] <= new$y & new$y <= bounds[, "upper"])
    expect_gt(covered, 0.87)
    expect_lt(covered, if (family == "negative_binomial") 0.97 else 0.93)
    width <- predict(fit, cbind(a = 0.8, b = c(0.1, 0.9), c = 0.5), type = "interval") %*% c(-1, 1)
    expect_gt(width[2], 1.3 * width[1])
    expect_output(print(fit), "on held-out rows")
  }
})

test_that("fits are alike in any units, and outlast wild values and masses", {
  for (family in c("normal", "student", "gamma", "lognormal")) {
    data <- drawn(family, 400)
    median_of <- function(y) {
      predict(family_fit(family, data$x, y, trees = 60, split_noise = 0), data$x, type = "quantile",
              quantiles = 0.5)
    }
    for (unit in c(2^-300, 2^200)) {
      expect_equal(median_of(data$y * unit) / unit, median_of(data$y), tolerance = 0.02)
    }
  }
  data <- drawn("normal", 400)
  far <- family_fit("normal", data$x, data$y + 1e9, trees = 100)
  expect_lt(mean(abs(predict(far, data$x) - 1e9 - 2 * data$x[, 1])), 0.25)
  wild <- family_fit("student", data$x, replace(data$y, 1:2, c(1e12, -999)), tree_depth = 3)
  expect_lt(mean(abs(predict(wild, data$x) - 2 * data$x[, 1])), 0.25)
  for (y in list(rep(3, 400), 3 + pmax(data$y - 1, 0) * (data$x[, 1] > 0.5))) {
    for (family in names(oracles)) {
      fit <- family_fit(family, data$x, y, trees = 300, learn_rate = 0.3)
      expect_true(all(is.finite(predict(fit, data$x, type = "interval"))))
      expect_lt(median(abs(predict(fit, data$x) - y)), 0.2)
    }
  }
})

test_that("an offset moves the location alone, and SHAP adds up in the outcome's units", {
  data <- drawn("normal", 200)
  fit <- family_fit("normal", data$x, 1000 * data$y, offset = 500 * data$x[, 3], trees = 5)
  at <- function(offset) predict(fit, data$x, type = "parameters", offset = rep(offset, 200))
  expect_equal(at(7), at(0) + rep(c(7, 0), each = 200))
  shap <- gbt_shap(fit, data$x)
  expect_equal(rowSums(shap[, , "mean"]) + attr(shap, "baseline")[["mean"]], at(0)[, "mean"])
})

test_that("several targets, cross-validation and tuning keep their shapes", {
  data <- drawn("normal", 120)
  y <- cbind(u = data$y, v = replace(1e6 * data$y, 1:9, NA))
  fit <- family_fit("student", data$x, y, tree_depth = 2)
  for (rows in list(0, 1, 1:2)) {
    x <- data$x[rows, , drop = FALSE]
    expect_identical(dim(predict(fit, x)), c(nrow(x), 2L))
    expect_identical(dim(predict(fit, x, type = "parameters")), c(nrow(x), 3L, 2L))
    expect_identical(dim(predict(fit, x, type = "interval")), c(nrow(x), 2L, 2L))
  }
  cv <- gbt_cv(data$x, data$y, loss = "distribution", metric = "crps", trees = 20, seed = 1)
  expect_gt(cor(cv$predictions, data$y), 0.3)
  tuned <- gbt_tune(data$x, data$y, loss = "distribution", trials = 4, seed = 1)
  expect_identical(colnames(predict(tuned, data$x, type = "quantile")), c("q0.1", "q0.5", "q0.9"))
  expect_identical(nrow(gbt_partial(tuned, data$x, "a", 4)), 4L)
})

test_that("what a distribution cannot do is refused", {
  data <- drawn("normal", 50)
  expect_refusal(family_fit("gamma", data$x, data$y - 9), "above 0 for the gamma loss")
  expect_refusal(gbt_loss("distribution", family = "beta"), "`family` must be")
  expect_refusal(family_fit("normal", data$x, data$y, quantiles = 0.5), "Give them to `predict()`")
  expect_refusal(gbt_train(data$x, data$y, metric = "crps"), "the distribution loss")
  plain <- plain_fit(data$x, data$y)
  expect_refusal(predict(plain, data$x, type = "parameters"), "gbt_loss(\"distribution\")")
  expect_refusal(predict(plain, data$x, type = "interval"), "gbt_calibrate()")
  expect_refusal(predict(plain, data$x, level = 0.5), "`level` is for")
})
