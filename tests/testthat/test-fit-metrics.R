data <- mixed_data(400, wide_levels = 10)
held <- 201:400
weights <- data$weights[held]

# The validation scores of a small model, which has tied predictions, and those predictions.
scored <- function(y, metric, device, ..., case_weights = data$weights) {
  fit <- plain_fit(data$x, y, ..., metric = metric, trees = 2, tree_depth = 2, learn_rate = 0.7,
                   l2 = 1,
                   weights = case_weights, validation = held, device = device)
  last <- fit$history[fit$history$iter == 2 & fit$history$set == "validation", ]
  list(values = last$value, names = last$metric, predicted = predict(fit, data$x[held, ]))
}

test_on_devices("each numeric loss has its own value, RMSE and MAE", function(device) {
  check <- function(y, values, ...) {
    result <- scored(y, c("loss", "rmse", "mae"), device, ...)
    mean_of <- function(cells) weighted.mean(rowMeans(as.matrix(cells)), weights)
    residual <- result$predicted - y[held]
    expect_equal(result$values,
                 c(mean_of(values(y[held], result$predicted)), sqrt(mean_of(residual^2)),
                                  mean_of(abs(residual))))
  }
  counts <- floor(data$number^2 / 4)
  check(data$number, function(y, p) abs(y - p), loss = "absolute")
  check(data$number, function(y, p) 4 * (sqrt(1 + (y - p)^2 / 4) - 1),
        loss = gbt_loss("huber", slope = 2))
  check(data$number, function(y, p) abs(0.3 - (y < p)) * (y - p)^2,
        loss = gbt_loss("expectile", level = 0.3))
  check(data$number, function(y, p) pinball(y, p, c(0.45, 0.5, 0.55)[col(p)]),
        quantiles = c(0.45, 0.5, 0.55))
  check(counts, function(y, p) poisson()$dev.resids(y, p, 1) / 2, loss = "poisson")
  check(counts + 1, function(y, p) Gamma()$dev.resids(y, p, 1) / 2, loss = "gamma")
  check(counts, function(y, p) 2 * (sqrt(y) - sqrt(p))^2 / sqrt(p), loss = "tweedie")
})

test_on_devices("metrics of classes agree with their definitions", function(device) {
  for (y in data[c("binary", "classes")]) {
    result <- scored(y, c("log_loss", "error", "auc", "pr_auc"), device,
                     event = if (nlevels(y) == 2) TRUE)
    y <- y[held]
    p <- result$predicted
    curves <- if (nlevels(y) == 2) 2 else seq_len(nlevels(y))
    mean_area <- function(area) {
      mean(sapply(curves, function(k) area(as.integer(y) == k, p[, k], weights)))
    }
    expect_equal(result$values, c(
      weighted.mean(-log(p[cbind(seq_along(y), y)]), weights),
      weighted.mean(max.col(p, "first") != as.integer(y), weights),
      mean_area(pairwise_auc), mean_area(average_precision)
    ))
  }
})

test_on_devices("metrics leave out masked cells", function(device) {
  targets <- replace(data$targets, seq(1, 800, by = 3), NA)
  result <- scored(targets, NULL, device)
  cell_weights <- rep(weights, 3)
  expect_equal(result$values, sqrt(weighted.mean((result$predicted - targets[held, ])^2,
                                                 cell_weights, na.rm = TRUE)))
  result <- scored(targets > 1, c("error", "auc"), device)
  labels <- targets[held, ] > 1
  areas <- sapply(1:3, function(k) {
    is_known <- !is.na(labels[, k])
    pairwise_auc(labels[is_known, k], result$predicted[is_known, k], weights[is_known])
  })
  expect_equal(result$values, c(weighted.mean((result$predicted > 0.5) != labels, cell_weights,
                                              na.rm = TRUE), mean(areas)))
})

test_on_devices("NDCG is the weighted mean over groups", function(device) {
  groups <- rep(1:50, each = 8)
  y <- pmax(0, floor(data$number - 2))
  result <- scored(y, c("ndcg", "loss"), device, loss = "rank", groups = groups,
                   case_weights = groups)
  each <- mapply(group_ndcg, split(y[held], groups[held]), split(result$predicted, groups[held]))
  expect_equal(result$values, c(0, 1) + c(1, -1) * weighted.mean(each, 26:50))
})

test_on_devices("concordance agrees with the survival package", function(device) {
  skip_if_not_installed("survival")
  y <- survival::Surv(ceiling(3 * abs(data$number)), !data$x$flag)
  for (loss in c("aft", "cox")) {
    result <- scored(y, c("concordance", "loss"), device, loss = loss)
    expected <- survival::concordance(y[held] ~ result$predicted, weights = weights,
                                      reverse = loss == "cox", timefix = FALSE)
    expect_equal(result$values[1], expected$concordance)
  }
  expect_equal(result$values[2], cox_total(log(result$predicted), y[held, 1], y[held, 2],
                                           weights) / sum(weights * y[held, 2]))
})

test_on_devices("a metric may be an R function", function(device) {
  mistakes <- function(y, prediction, weights) {
    weighted.mean(colnames(prediction)[max.col(prediction, "first")] != y, weights)
  }
  result <- scored(data$classes, list("error", mine = mistakes, mistakes), device)
  expect_equal(result$names, c("error", "mine", "custom"))
  expect_equal(result$values[2:3], result$values[c(1, 1)])
  expect_refusal(scored(data$number, function(...) 1:2, device), "must return one number")
})

test_on_devices("`event` is the class whose precision is scored", function(device) {
  for (y in data[c("binary", "classes")]) {
    for (event in levels(y)) {
      result <- scored(y, "pr_auc", device, event = event)
      expect_equal(result$values,
                   average_precision(y[held] == event, result$predicted[, event], weights))
    }
  }
  expect_refusal(scored(data$classes, "pr_auc", device, event = "5"), "`event` must be \"1\"")
  expect_refusal(scored(data$classes, "pr_auc", device, event = 1:2), "one class")
  expect_refusal(scored(data$targets > 1, "pr_auc", device, event = TRUE), "one column of classes")
})

test_that("the precision of the common class is not scored unasked", {
  y <- ifelse(data$x$count == 1, "fraud", "ok")
  expect_warning(scored(y, "pr_auc", "cpu"), "`event = \"fraud\"`", class = "gbt_warning")
  expect_warning(gbt_cv(data$x, y, metric = "pr_auc", trees = 1, verbose = FALSE), "fraud")
  expect_silent(scored(y, "pr_auc", "cpu", event = "ok"))
  expect_silent(scored(y == "fraud", "pr_auc", "cpu"))
})

test_that("early stopping follows the first metric, in its own direction", {
  for (metric in list(c("auc", "log_loss"), c("error", "auc"), "pr_auc")) {
    fit <- gbt_train(data$x, data$binary, preset = "xgboost", metric = metric, validation = held,
                     stop_iter = 4, event = TRUE, verbose = FALSE)
    watched <- fit$history$value[fit$history$set == "validation" & fit$history$metric == metric[1]]
    expect_identical(fit$best_iter,
                     if (metric[1] == "error") which.min(watched) else which.max(watched))
    expect_length(watched, fit$best_iter + 4)
  }
})

test_that("a metric that does not fit the outcome is refused", {
  expect_refusal(scored(data$number, "log_loss", "cpu"), "needs classes")
  expect_refusal(scored(data$number, "auc", "cpu"), "between 0 and 1")
  expect_refusal(scored(data$classes, "rmse", "cpu"), "needs a numeric or two-class outcome")
  expect_refusal(scored(data$binary, "ndcg", "cpu"), "needs `groups`")
  expect_refusal(scored(data$number, "concordance", "cpu"), "`Surv`")
  expect_refusal(scored(data$number, "rsme", "cpu"), "Did you mean \"rmse\"?")
  expect_refusal(scored(1:400 < 50, "auc", "cpu"), "no value on the validation rows")
})

test_on_devices("areas under curves of many tied and weighted rows are exact", function(device) {
  data <- mixed_data(40000, wide_levels = 10)
  fit <- function(...) {
    plain_fit(data$x, data$binary, weights = data$weights, trees = 3, metric = c("auc", "pr_auc"),
              event = TRUE, ...)
  }
  model <- fit(device = device, threads = 2)
  expect_identical(model, fit(device = "cpu", threads = 1))
  is_second <- as.integer(data$binary) == 2
  masses <- rowsum(cbind(is_second, !is_second) * data$weights,
                   rank(-predict(model, data$x, type = "link"), ties.method = "min"))
  found <- cumsum(masses[, 1])
  expect_equal(utils::tail(model$history$value, 2) * max(found), tolerance = 1e-12, c(
    sum(masses[, 2] * (found - masses[, 1] / 2)) / sum(masses[, 2]),
    sum(masses[, 1] * found / cumsum(rowSums(masses)))
  ))
})
