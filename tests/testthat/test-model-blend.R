data <- mixed_data(240, wide_levels = 8)
x <- data$x
y <- data$number
size <- abs(y) + 0.1
blend <- tuned_blend(x, y)
members <- members_of(blend, x, y)

test_on_devices("a blend averages its trials' raw scores, for every outcome", function(device) {
  skip_if_not_installed("survival")
  times <- survival::Surv(size, !x$flag)
  squared <- gbt_loss(gradient = function(score, y) list(gradient = score - y, hessian = 1))
  cases <- list(
    list(y, weights = data$weights), list(data$binary), list(data$classes),
    list(data$classes, leaves = "scalar", control = gbt_control(parallel_trees = 2)),
    list(replace(data$targets, 1:30, NA)), list(data$targets > 1.5),
    list(data.frame(data[c("classes", "binary")])), list(times),
    list(times, loss = gbt_loss("aft", scale = 0.8)),
    list(floor(size), loss = "rank", groups = rep(1:24, 10)), list(y, loss = "huber"),
    list(size, loss = "gamma", offset = data$weights, control = gbt_control(match_total = FALSE)),
    list(y, loss = squared, metric = "mae")
  )
  for (case in cases) {
    fit <- do.call(tuned_blend, c(list(x), case, device = device))
    link <- function(fit) unlist(predict(fit, x, "link", offset = case$offset))
    expect_gt(sum(fit$tuning$share > 0), 1)
    expect_equal(link(fit), averaged(lapply(do.call(members_of, c(list(fit, x), case)), link), fit))
  }
})

test_that("a blend's score is that of its trials' averaged out-of-fold predictions", {
  weights <- data$weights
  cubed <- function(y, prediction, weights) weighted.mean(abs(y - prediction)^3, weights)
  fold <- rep(1:3, c(50, 70, 120))
  held_out <- matrix(0, 240, 3)
  for (k in 1:3) {
    fits <- each_trial(gbt_train, x[fold != k, ], y[fold != k], weights = weights[fold != k])
    held_out[fold == k, ] <- vapply(fits, predict, y[fold == k], x[fold == k, ])
  }
  for (metric in list("mae", cubed)) {
    fit <- tuned_blend(x, y, weights = weights, metric = metric, folds = fold)
    errors <- abs(y - held_out %*% fit$tuning$share)^(if (is.function(metric)) 3 else 1)
    expect_equal(fit$search$value, weighted.mean(errors, weights))
    expect_lt(fit$search$value, min(fit$tuning$value))
  }
  ranked <- tuned_blend(x, data$classes, metric = "pr_auc", event = "2")
  expect_gt(ranked$search$value, max(ranked$tuning$value))
  expect_lt(ranked$search$value, max(ranked$tuning$value) + 0.1)
})

test_that("`blend` limits the trials, and one that would not help is left out", {
  used <- function(most) {
    sum(quick_tune(x, y, trials = 20, trees = 12, blend = most, learn_rate = 0.6)$tuning$share > 0)
  }
  expect_gt(used(NULL), 2)
  expect_equal(used(2), 2)
  alone <- quick_tune(x, y, grid = data.frame(trees = c(1, 10)), learn_rate = 0.1)
  expect_equal(alone$tuning$share, c(0, 1))
  expect_length(predict(alone, x, trees = 3), 240)
})

test_that("a blend is the largest that keeps half of the best gain", {
  expect_equal(blend_size(c(10, 8, 8.5, 9.5, 11)), 3)
  expect_equal(blend_size(-c(0.8, 0.79, 0.9, 0.81)), 3)
  expect_equal(blend_size(c(10, 9.9999, 11)), 1)
  expect_equal(blend_size(c(0, 0)), 1)
  expect_equal(blend_size(c(10, NaN, 9, Inf)), 3)
  expect_equal(blend_size(c(NaN, 1)), 1)
})

test_that("trials whose trees are laid out differently are not blended", {
  grid <- cbind(unlike_trials, leaves = c("vector", "scalar", "vector"),
                parallel_trees = c(1, 1, 2))
  fit <- quick_tune(x, data$targets, grid = grid, trees = 12, learn_rate = 0.6)
  expect_equal(fit$tuning$share, as.double(fit$tuning$value == min(fit$tuning$value)))
})

test_on_devices("a blend's explanations are its trials', averaged", function(device) {
  explanations <- list(
    function(fit) c(gbt_shap(fit, x, device = device)),
    function(fit) attr(gbt_shap(fit, x[1, ], device = device), "baseline"),
    function(fit) c(gbt_shap(fit, x[1:5, ], interactions = TRUE, device = device)),
    function(fit) gbt_partial(fit, x, "smooth", device = device)$prediction,
    function(fit) with(gbt_importance(fit), importance[order(variable)])
  )
  for (explain in explanations) {
    expect_equal(explain(blend), averaged(lapply(members, explain), blend))
  }
  expect_setequal(gbt_importance(blend, "permutation", x, y)$variable, names(x))
  expect_equal(dim(predict(blend, x, "leaf", strict_shape = TRUE)), c(240, 36, 1, 1, 1))
  expect_output(print(summary(blend)), "a blend of trials.*Share of the gain")
})

test_that("a blend is saved and exported like any model", {
  path <- withr::local_tempfile(fileext = ".json")
  saveRDS(blend, path)
  expect_identical(readRDS(path), blend)
  numbers <- data.matrix(x[c("count", "some", "few", "flag")])
  for (leaves in c("vector", "scalar")) {
    fit <- tuned_blend(numbers, data$classes, leaves = leaves)
    expect_gt(sum(fit$tuning$share > 0), 1)
    gbt_to_xgboost(fit, path, sparse = FALSE)
    expect_equal(c(predict(gbt_from_xgboost(path), numbers)), c(predict(fit, numbers)),
                 tolerance = 1e-5)
  }
})

test_that("a blend refuses what needs an order of rounds", {
  expect_refusal(predict(blend, x, trees = 5), "A blend takes no `trees`: it averages 3 models")
  expect_refusal(gbt_shap(blend, x, trees = 5), "A blend takes no `trees`")
  expect_refusal(gbt_train(x, y, init = blend), "`init` cannot be a blend")
  expect_refusal(plot(blend, metric = "rmse"), "A blend has no learning curve")
  expect_refusal(predict(replace(blend, "best_iter", 12L), x), "its `blend` is not valid")
  expect_refusal(print(replace(blend, "tuning", "text")), "its `tuning` is not valid")
})

test_that("constraints hold in a blend", {
  groups <- list(c("smooth", "few"), c("some", "count"))
  fit <- tuned_blend(x, y, monotone = c(smooth = -1), interactions = groups)
  expect_gt(sum(fit$tuning$share > 0), 1)
  expect_true(is_monotone(fit, x, "smooth", -1))
  is_allowed <- function(path) length(path) < 2 || any(vapply(groups, setequal, NA, path))
  expect_true(all(vapply(tree_paths(fit), is_allowed, NA)))
})

test_on_devices("tuned quantiles cover new rows, blended or not", function(device) {
  seen <- mixed_data(600, wide_levels = 8)
  new <- mixed_data(4000, seed = 2, wide_levels = 8)
  for (most in c(1, 3)) {
    fit <- quick_tune(seen$x, seen$number, quantiles = c(0.1, 0.9), grid = unlike_trials,
                      trees = 60, learn_rate = 0.5, blend = most, folds = 5, device = device)
    coverage <- function(fit) {
      bounds <- predict(fit, new$x)
      mean(bounds[, 1] <= new$number & new$number <= bounds[, 2])
    }
    expect_equal(sum(fit$tuning$share > 0) > 1, most > 1)
    expect_output(print(fit), "Calibration: +on held-out rows")
    expect_lt(abs(coverage(fit) - 0.8), 0.05)
    expect_lt(coverage(uncalibrated(fit)), 0.75)
  }
})
