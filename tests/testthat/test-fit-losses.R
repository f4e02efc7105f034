data <- mixed_data(600, wide_levels = 10)
constant <- column(rep(1, 600))
counts <- floor(data$number^2 / 4)
exposure <- data$weights

test_on_devices("the intercept is the best constant, also given an offset", function(device) {
  weights <- rev(data$weights)
  for (offset in list(NULL, log(exposure))) {
    intercept <- function(y, ...) {
      plain_fit(constant, y, ..., weights = weights, offset = offset,
                device = device)$settings$intercept
    }
    shift <- offset %||% numeric(600)
    by_glm <- function(y, family) {
      unname(coef(glm(y ~ 1, family, weights = weights, offset = shift, epsilon = 1e-14)))
    }
    best <- function(loss) {
      optimize(function(m) sum(weights * loss(m + shift - data$number)), c(-9, 9),
               tol = 1e-10)$minimum
    }
    expect_equal(intercept(data$number), by_glm(data$number, gaussian))
    expect_equal(intercept(data$binary), by_glm(data$binary, quasibinomial))
    expect_equal(intercept(counts, loss = "poisson"), by_glm(counts, quasipoisson))
    expect_equal(intercept(counts + 1, loss = "gamma"), by_glm(counts + 1, Gamma("log")),
                 tolerance = 1e-7)
    expect_equal(intercept(data$number, loss = "huber"), best(function(r) sqrt(1 + r^2)),
                 tolerance = 1e-6)
    expect_equal(intercept(data$number, loss = gbt_loss("expectile", level = 0.9)),
                 best(function(r) abs(0.9 - (r > 0)) * r^2), tolerance = 1e-6)
    expect_equal(intercept(data$number, loss = "absolute"), best(abs), tolerance = 1e-6)
    expect_equal(intercept(data$number, quantiles = c(0.9, 0.2)),
                 c(best(function(r) pinball(0, r, 0.2)), best(function(r) pinball(0, r, 0.9))),
                 tolerance = 1e-6)
  }
  fit <- plain_fit(constant, data$classes, offset = cbind(data$targets, 0) / 3, device = device)
  expect_equal(colMeans(predict(fit, constant, offset = cbind(data$targets, 0) / 3, trees = 0)),
               c(table(data$classes)) / 600, tolerance = 1e-6)
})

test_on_devices("survival models agree with the survival package", function(device) {
  skip_if_not_installed("survival")
  lung <- transform(survival::lung, y = survival::Surv(time, status))
  fit <- function(...) plain_fit(y ~ sex, lung, ..., trees = 60, device = device)
  cox <- survival::coxph(y ~ sex, lung, ties = "breslow")
  risks <- predict(fit(learn_rate = 0.5), data.frame(sex = 1:2))
  expect_equal(log(risks[2] / risks[1]), unname(coef(cox)), tolerance = 1e-6)
  theirs <- c(normal = "lognormal", logistic = "loglogistic", extreme = "weibull")
  for (distribution in names(theirs)) {
    expected <- survival::survreg(y ~ sex, lung, dist = theirs[[distribution]], scale = 0.8)
    aft <- fit(loss = gbt_loss("aft", distribution = distribution, scale = 0.8))
    expect_equal(predict(aft, lung), unname(predict(expected)), tolerance = 1e-6)
    expect_equal(aft$history$value[60], -expected$loglik[2] / nrow(lung))
  }
  lung$y <- survival::Surv(lung$time, lung$status, type = "left")
  expected <- survival::survreg(y ~ sex, lung, dist = "lognormal", scale = 1)
  expect_equal(predict(fit(), lung), unname(predict(expected)), tolerance = 1e-6)
  expect_refusal(fit(loss = "cox"), "type \"left\"")
  expect_refusal(plain_fit(column(1:3), survival::Surv(0:2, c(1, 1, 1)), loss = "aft"),
                 "row 1 is 0")
  expect_refusal(plain_fit(column(1:3), survival::Surv(1:3, c(0, 0, 0))), "no event")
})

test_on_devices("quantiles cover their share of the rows, and never cross", function(device) {
  withr::local_seed(1)
  draw <- function(rows) {
    x <- column(runif(rows))
    list(x = x, y = cbind(a = 1e4 * x[, 1] * rexp(rows), b = x[, 1] + rnorm(rows) / 100))
  }
  train <- draw(4000)
  test <- draw(10000)
  levels <- c(0.1, 0.48, 0.5, 0.52, 0.9)
  fit <- gbt_train(train$x, train$y, quantiles = levels, leaves = "scalar", tree_depth = 3,
                   seed = 1,
                   device = device, verbose = FALSE)
  predicted <- predict(fit, test$x, device = device)
  expect_equal(dimnames(predicted),
               list(NULL, c("q0.1", "q0.48", "q0.5", "q0.52", "q0.9"), c("a", "b")))
  expect_true(all(predicted[, -1, ] >= predicted[, -5, ]))
  link <- predict(fit, test$x, type = "link")
  expect_true(any(link[, -1, ] < link[, -5, ]))
  for (target in 1:2) {
    expect_lt(max(abs(colMeans(test$y[, target] <= predicted[, , target]) - levels)), 0.03)
  }
})

test_on_devices("robust losses ignore outliers, whatever the scale", function(device) {
  x <- column(rep(1:2, 100))
  for (scale in c(1, 1e6)) {
    y <- scale * replace(10 * x[, 1] + rep(c(-1, -1, 1, 1, 0, 0, 0, 0), 25), 1:2, 1e4)
    for (loss in c("absolute", "huber")) {
      fit <- gbt_train(x, y, loss = loss, preset = "xgboost", device = device, verbose = FALSE)
      expect_equal(predict(fit, column(1:2)) / scale, c(10, 20), tolerance = 0.005)
    }
  }
})

test_on_devices("a custom loss gives the trees of the built-in one", function(device) {
  same <- function(y, gradient, ..., loss = NULL) {
    fit <- function(loss) {
      plain_fit(data$x, y, loss = loss, weights = data$weights, trees = 3, l2 = 1, tree_depth = 3,
                sample_size = 0.8, device = device, ...)
    }
    expect_equal(predict(fit(gbt_loss(gradient = gradient)), data$x), predict(fit(loss), data$x),
                 tolerance = 1e-7)
  }
  squared <- function(score, y) list(gradient = score - y, hessian = 1)
  same(1e5 * data$number, squared)
  same(replace(data$targets, 1:50, NA), squared, leaves = "vector")
  same(data$binary, function(score, y) list(gradient = plogis(score) - y, hessian = dlogis(score)))
  same(data$classes, function(score, y) {
    p <- exp(score) / rowSums(exp(score))
    list(gradient = p - y, hessian = 2 * p * (1 - p))
  }, control = gbt_control(intercept = 0))
})

test_on_devices("a custom loss that fails leaves nothing behind", function(device) {
  fit <- function(gradient, ...) {
    plain_fit(column(1:4), 1:4, loss = gbt_loss(gradient = gradient), device = device, ...)
  }
  for (attempt in 1:20) expect_error(fit(function(score, y) stop("mine")), "mine")
  expect_equal(native("probe_memory")[c("host", "gpu")], list(host = 0, gpu = 0))
  expect_refusal(fit(function(score, y) score - y), "must return `list(gradient =, hessian =)`")
  expect_refusal(fit(function(score, y) list(gradient = y[-1], hessian = 1)), "length 3")
  expect_refusal(fit(function(score, y) list(gradient = 1 / (y - 2), hessian = 1)), "row 2 is Inf")
  expect_refusal(fit(function(score, y) list(gradient = y, hessian = 2 - y)), "row 3 is -1")
  expect_refusal(fit(stop, validation = 1:2, stop_iter = 1), "needs a `metric`")
})

test_that("an offset is used in training and in prediction", {
  frame <- data.frame(group = rep(1:2, 300), exposure, claims = exposure * rep(c(2, 5), 300))
  fit <- function(...) plain_fit(..., loss = "poisson", trees = 10)
  in_formula <- fit(claims ~ . + offset(log(exposure)), frame)
  expect_equal(in_formula$schema$names, "group")
  expect_equal(predict(in_formula, frame), frame$claims)
  expect_equal(predict(fit(claims ~ ., frame, offset = log(exposure)), frame), frame$claims)
  by_vector <- fit(as.matrix(frame[1]), frame$claims, offset = log(exposure))
  expect_equal(predict(by_vector, frame, offset = log(2 * exposure)), 2 * frame$claims)
  watched <- fit(claims ~ group + offset(log(exposure)), frame, validation = frame[1:9, ],
                 metric = "mae")
  expect_lt(max(utils::tail(watched$history$value, 2)), 1e-8)
  expect_refusal(predict(by_vector, frame), "trained with an offset")
  expect_refusal(predict(in_formula, frame[1]), "no column `exposure`")
  expect_refusal(predict(in_formula, frame, offset = exposure), "Leave `offset` out")
  expect_refusal(fit(claims ~ ., frame, offset = log(group - 1)), "row 1 is -Inf")
  expect_refusal(plain_fit(constant, data$classes, offset = exposure), "has 1 column")
})

test_on_devices("ranking learns the order in groups, wherever their rows lie", function(device) {
  groups <- rep(1:60, 10)
  relevance <- floor(4 * data$x$smooth)
  fit <- plain_fit(data$x, relevance, loss = "rank", groups = sprintf("g%d", groups),
                   validation = 0.25,
                   trees = 10, l2 = 1, device = device)
  expect_equal(nobs(fit), 450)
  expect_gt(min(utils::tail(fit$history$value, 2)), 0.99)
  expect_refusal(plain_fit(data$x, relevance, loss = "rank"), "needs `groups`")
  expect_refusal(plain_fit(data$x, relevance, loss = "rank", groups = groups, weights = exposure),
                 "same within each")
  expect_refusal(plain_fit(data$x, relevance, loss = "rank", groups = replace(groups, 9, NA)),
                 "row 9")
})

test_that("losses refuse what they cannot fit", {
  expect_refusal(plain_fit(column(1:3), c(1, -1, 0), loss = "poisson"), "row 2 is -1")
  expect_refusal(plain_fit(column(1:3), c(1, 1, 0), loss = "gamma"), "row 3 is 0")
  expect_refusal(plain_fit(column(1:3), 1:3, loss = "cox"), "needs survival times")
  expect_refusal(plain_fit(column(1:3), 1:3, loss = "squared", quantiles = 0.5),
                 "`quantiles` cannot")
  expect_refusal(plain_fit(column(1:3), 1:3, quantiles = c(0.5, 1)), "between 0 and 1")
  expect_refusal(gbt_loss("tweedie", power = 2), "between 1 and 2")
  expect_refusal(gbt_loss("huber", delta = 2), "takes `slope`, not `delta`")
  expect_refusal(gbt_loss("aft", distribution = "weibull"), "\"extreme\"")
  expect_refusal(gbt_loss(gradient = 1), "must be a `function(score, y)`")
})
