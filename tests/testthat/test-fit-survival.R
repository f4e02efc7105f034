skip_if_not_installed("survival")
Surv <- survival::Surv # nolint: object_name_linter.
strata <- survival::strata

patients <- withr::with_seed(1, {
  rows <- 1500
  frame <- data.frame(a = runif(rows), b = rbinom(rows, 1, 0.5), w = runif(rows, 0.5, 2),
                      site = sample(c("x", "y, z", "z"), rows, TRUE, c(8, 1, 1)),
                      pair = sample(400, rows, TRUE), start = sample(0:9, rows, TRUE))
  frame$stop <- frame$start + ceiling(rexp(rows, exp(frame$a + frame$b) / 30))
  transform(frame, event = rbinom(rows, 1, 0.7))
})

forms <- c(Surv(stop, event) ~ 1, Surv(start, stop, event) ~ 1, Surv(stop, event) ~ strata(site),
           Surv(start, stop, event) ~ strata(pair), Surv(start, stop, event) ~ strata(site, b))

with_terms <- function(form, terms) update(form, paste("~ . +", terms))

test_on_devices("strata and entries give coxph()'s likelihood and concordance", function(device) {
  for (form in forms) {
    train <- function(...) {
      gbt_train(with_terms(form, "a + b"), patients, weights = w, trees = 3, learn_rate = 0.5,
                metric = c("loss", "concordance"), seed = 1, ...)
    }
    fit <- train(device = device)
    expect_identical(fit, train(device = "cpu", threads = 1))
    scored <- cbind(patients, score = predict(fit, patients, type = "link"))
    cox <- survival::coxph(with_terms(form, "score"), scored, weights = w, ties = "breslow",
                           init = 1, iter.max = 0, robust = FALSE)
    expect_equal(fit$history$value[5:6], c(-cox$loglik[1] / sum(scored$w * scored$event),
                                           cox$concordance[["concordance"]]))
  }
})

test_that("stumps on one indicator reach coxph()'s coefficient", {
  for (form in lapply(forms[1:4], with_terms, "b")) {
    fit <- plain_fit(form, patients, trees = 60, learn_rate = 0.5)
    expect_equal(diff(predict(fit, data.frame(b = 0:1), type = "link")),
                 coef(survival::coxph(form, patients, ties = "breslow"))[["b"]], tolerance = 1e-6)
  }
})

test_that("a stratum's own level of risk, however far off, changes nothing", {
  fit <- function(size) {
    plain_fit(Surv(stop, event) ~ a + strata(site), patients,
              offset = size * (patients$site == "z"),
              trees = 2, tree_depth = 2)$ensemble$value
  }
  expect_equal(fit(60), fit(0))
})

test_that("Cox's curves are survfit()'s", {
  times <- c(12, 0.5, 3, 3.5, 40, 1e4)
  for (form in forms[-4]) {
    fit <- gbt_train(with_terms(form, "a"), patients, weights = w, trees = 5, seed = 1)
    scored <- cbind(patients, score = predict(fit, patients, type = "link"))
    cox <- survival::coxph(with_terms(form, "score"), scored, weights = w, ties = "breslow",
                           init = 1, iter.max = 0, robust = FALSE, model = TRUE)
    curves <- predict(fit, patients[1:12, ], type = "survival", times = times)
    for (i in c(1, 4, 12)) {
      expected <- summary(survival::survfit(cox, scored[i, ]), sort(times), extend = TRUE)$surv
      expect_equal(unname(curves[i, ]), expected[rank(times)])
    }
    for (rows in 0:1) {
      expect_identical(dim(predict(fit, patients[rows, ], type = "survival", times = 3)),
                       c(rows, 1L))
    }
  }
})

test_that("strata reach validation data, binned data, folds and tuning", {
  form <- Surv(start, stop, event) ~ . - w - pair + strata(site)
  train <- function(...) gbt_train(..., trees = 3, seed = 1)
  fit <- train(form, patients, validation = 1001:1500)
  expect_identical(fit$schema$names, c("a", "b"))
  apart <- train(form, patients[1:1000, ], validation = patients[1001:1500, ])
  expect_identical(apart$history, fit$history)
  binned <- gbt_data(form, patients[1:1000, ])
  held <- gbt_data(patients[1001:1500, ], reference = binned)
  expect_identical(train(binned, validation = held)$history, fit$history)
  expect_identical(predict(apart, held, type = "survival", times = 9),
                   predict(apart, patients[1001:1500, ], type = "survival", times = 9))
  cv <- gbt_cv(form, patients, folds = list(list(train = 1:1000, test = 1001:1500)), trees = 3,
               seed = 1)
  expect_equal(cv$history$value, fit$history$value)
  tuned <- gbt_tune(form, patients, trials = 3, trees = 5, seed = 1)
  expect_identical(tuned$baseline$strata, c("x", "y, z", "z"))
  expect_identical(gbt_importance(fit, "permutation", patients)$variable, c("b", "a"))
  expect_refusal(train(Surv(start, stop, event) ~ a + b, patients, init = fit), "other strata")
  expect_refusal(predict(fit, transform(patients, site = "new"), type = "survival", times = 1),
                 "the stratum \"new\"")
})

test_that("the AFT scale is near survreg()'s, and its curves and quantiles are exact", {
  withr::local_seed(1)
  x <- data.frame(a = sample(0:3, 1500, TRUE), b = runif(1500))
  laws <- c(normal = "lognormal", logistic = "loglogistic", extreme = "weibull")
  for (noise in names(laws)) {
    time <- survival::rsurvreg(1500, x$a, c(normal = 0.3, logistic = 0.1, extreme = 2)[[noise]],
                               laws[[noise]])
    end <- rexp(1500, 1 / 15)
    y <- Surv(pmin(time, end), time < end)
    fit <- gbt_train(x, y, loss = gbt_loss("aft", distribution = noise), tree_depth = 2, seed = 1)
    scale <- fit$outcome$parameters$scale
    expect_equal(scale, survival::survreg(y ~ a, x, dist = laws[[noise]])$scale, tolerance = 0.05)
    score <- predict(fit, x[1:5, ], type = "link")
    expect_equal(c(predict(fit, x[1:5, ], type = "survival", times = c(0, 4, Inf))),
                 c(rep(1, 5), 1 - survival::psurvreg(4, score, scale, laws[[noise]]), rep(0, 5)))
    expect_equal(c(predict(fit, x[1:5, ], type = "quantile", quantiles = 0.2)),
                 survival::qsurvreg(0.2, score, scale, laws[[noise]]))
  }
  scale_of <- function(...) gbt_train(x, y, ..., trees = 2, seed = 1)$outcome$parameters$scale
  expect_identical(scale_of(loss = "aft", preset = "xgboost"), 1)
  expect_identical(scale_of(loss = gbt_loss("aft", scale = 0.7)), 0.7)
  expect_gt(scale_of(loss = gbt_loss("aft", scale = NULL), preset = "xgboost"), 2)
})

test_on_devices("a forest's curve is Kaplan and Meier's of the rows in its leaf", function(device) {
  some <- patients[1:200, ]
  form <- Surv(stop, event) ~ b
  fit <- gbt_forest(form, some, trees = 2, replace = FALSE, sample_size = 1, seed = 1,
                    device = device)
  times <- c(0, 3, 9.5, 20, 1e3)
  expected <- summary(survival::survfit(form, some), times, extend = TRUE)$surv
  expect_equal(c(t(predict(fit, data.frame(b = 0:1), type = "survival", times = times))), expected)
  grow <- function(...) {
    gbt_forest(Surv(stop, event) ~ a + b, patients, weights = w, trees = 40, seed = 1, ...)
  }
  fit <- grow(device = device)
  expect_identical(fit, grow(device = "cpu", threads = 1))
  oob <- survival::concordance(Surv(stop, event) ~ predict(fit), patients, weights = w,
                               reverse = TRUE)
  expect_equal(1 - fit$oob_error, oob$concordance)
  expect_lt(fit$oob_error, 0.45)
  curves <- predict(fit, patients, type = "survival", times = 0:60, device = device)
  expect_true(all(curves[, -1] <= curves[, -61] & curves[, -1] >= 0))
  expect_gt(gbt_importance(fit, "permutation", patients)$importance[1], 0.02)
})

test_that("survival outcomes that cannot be fitted are refused", {
  causes <- Surv(patients$stop, factor(patients$event * (1 + patients$b)))
  expect_refusal(gbt_train(patients["a"], causes), "cause-specific")
  expect_refusal(gbt_forest(patients["a"], causes), "cause-specific")
  stratified <- Surv(stop, event) ~ a + strata(site)
  expect_refusal(gbt_train(stratified, patients, loss = "aft"), "`strata()` is for the Cox loss")
  expect_refusal(gbt_forest(stratified, patients), "only right-censored")
  expect_refusal(gbt_train(Surv(stop, event) ~ a * strata(site), patients), "interaction")
  expect_refusal(gbt_train(stratified, transform(patients, site = NA)), "must be known")
  fit <- plain_fit(stratified, patients, trees = 2)
  expect_refusal(predict(fit, patients, type = "survival"), "`times` must be")
  expect_refusal(predict(fit, patients, type = "survival", times = c(1, NA)), "missing values")
  expect_refusal(predict(fit, patients, type = "survival", times = 1, trees = 1),
                 "no other `trees`")
})
