data <- mixed_data(400, wide_levels = 10)

# Nodes of more than this many rows go through histograms, and the others do not.
for (subtree_rows in c(0, 40, 1e6)) {
  test_on_devices(paste("trees are the naive grower's, at", subtree_rows, "rows"),
                  function(device) {
    withr::local_options(gbt.subtree_rows = subtree_rows)
    rows <- 1:150
    numbers <- data$x[rows, c("smooth", "skewed", "few", "count", "flag")]
    cases <- list(
      list(x = data$x[rows, ], y = data$number[rows], min_n = 12, tree_depth = Inf),
      list(x = numbers, y = data$number[rows], min_n = 2, tree_depth = Inf),
      list(x = numbers, y = data$targets[rows, ], min_n = 7, tree_depth = 5),
      list(x = numbers, y = data$classes[rows], min_n = 20, tree_depth = Inf)
    )
    for (case in cases) {
      fit <- small_forest(case$x, case$y, trees = 1, mtry = Inf, weights = data$weights[rows],
                          min_n = case$min_n, tree_depth = case$tree_depth, device = device,
                          control = gbt_control(cat_smooth = 0))
      drawn <- rep(rows, naive_draws(fit))
      y <- unname(if (is.factor(case$y)) diag(4)[case$y, ] else as.matrix(case$y))[drawn, ,
                                                                                   drop = FALSE]
      h <- data$weights[drawn] + 0 * y
      rule <- c(case[c("min_n", "tree_depth")], fit$settings[c("max_onehot", "max_cat_group")],
                l1 = 0, l2 = 0, max_step = Inf, min_child_weight = 0, loss_reduction = 0,
                cat_smooth = 0, level_cost = 0, split_noise = 0, leaf_smooth = 0)
      naive <- naive_tree(list(x = case$x[drawn, ], g = -h * y, h = h), rule)
      expect_equal(unname(as.matrix(predict(fit, case$x[drawn, ], device = device))), naive$values)
      expect_equal(sort(as.data.frame(fit)$gain), sort(naive$gains))
    }
  })
}

test_on_devices("out-of-bag rows and predictions match an independent count", function(device) {
  for (sampling in list(list(), list(sample_size = 0.4), list(replace = FALSE))) {
    fit <- do.call(small_forest, c(list(data$x, data$targets, trees = 5, device = device),
                                   sampling))
    draws <- naive_draws(fit)
    leaves <- predict(fit, data$x, type = "leaf", device = device)
    nodes <- as.data.frame(fit)
    for (tree in 1:5) {
      own <- nodes[nodes$tree == tree & is.na(nodes$variable), ]
      expect_identical(own$cover, as.vector(rowsum(draws[, tree], leaves[, tree])))
    }
    sums <- Reduce(`+`, Map(`*`, tree_values(fit, data$x), asplit(draws == 0, 2) |> lapply(c)))
    expected <- sums / replace(rowSums(draws == 0), rowSums(draws == 0) == 0, NA)
    expect_equal(unname(predict(fit)), expected)
    expect_equal(fit$oob_error, sqrt(mean((expected - data$targets)^2, na.rm = TRUE)))
  }
})

test_on_devices("rows that no tree left out are NA, and counted", function(device) {
  fit <- small_forest(data$x, data$classes, trees = 2, device = device)
  always <- rowSums(naive_draws(fit) == 0) == 0
  expect_warning(gbt_forest(data$x, data$classes, trees = 2, seed = 1, device = device),
                 paste("No tree left out", sum(always), "rows"), class = "gbt_warning")
  expect_identical(is.na(predict(fit, type = "class")), always)
  expect_identical(unique(c(predict(fit)[always, ])), NA_real_)
  whole <- expect_silent(gbt_forest(data$x, data$number, trees = 2, replace = FALSE,
                                    sample_size = 1))
  expect_identical(whole$oob_error, NA_real_)
})

test_on_devices("out-of-bag error agrees with held-out error", function(device) {
  all <- mixed_data(12000)
  train <- 1:4000
  fit <- small_forest(all$x[train, ], all$number[train], trees = 100, device = device)
  expect_equal(fit$oob_error, sqrt(mean((predict(fit, all$x[-train, ]) - all$number[-train])^2)),
               tolerance = 0.05)
  fit <- small_forest(all$x[train, ], all$classes[train], trees = 300, device = device)
  log_loss <- function(shares, y) -mean(log(pmax(shares[cbind(seq_along(y), y)], 1e-6)))
  expect_equal(fit$oob_error, log_loss(predict(fit), all$classes[train]))
  expect_equal(fit$oob_error, log_loss(predict(fit, all$x[-train, ]), all$classes[-train]),
               tolerance = 0.05)
})

test_on_devices("a prediction is the mean of the first trees' leaves", function(device) {
  fit <- small_forest(data$x, data$classes, trees = 6, device = device)
  shares <- predict(fit, data$x, trees = 4, device = device)
  expect_equal(unname(shares), Reduce(`+`, tree_values(fit, data$x)[1:4]) / 4)
  expect_equal(rowSums(shares), rep(1, 400))
  expect_identical(shares, predict(small_forest(data$x, data$classes, trees = 4), data$x))
  nodes <- as.data.frame(fit)
  leaves <- vapply(1:40, function(row) naive_leaf(nodes[nodes$tree == 1, ], data$x[row, ]), 0)
  expect_equal(predict(fit, data$x[1:40, ], type = "leaf", device = device)[, 1], leaves)
})

test_that("every outcome has the shapes that boosting gives it", {
  outcomes <- c(data[c("number", "targets", "binary", "classes")],
                list(data$targets > 1, data.frame(data[c("classes", "binary")])))
  shape <- function(value) if (is.list(value)) lapply(value, shape) else attributes(value)
  for (y in outcomes) {
    forest <- small_forest(data$x, y)
    boosted <- plain_fit(data$x, y, leaves = "vector")
    for (type in c("response", "link", if (has_classes(forest$outcome)) c("class", "prob"))) {
      for (rows in list(integer(), 1, 1:400)) {
        expected <- shape(predict(boosted, data$x[rows, ], type = type))
        expect_identical(shape(predict(forest, data$x[rows, ], type = type)), expected)
      }
      expect_identical(shape(predict(forest, type = type)), expected)
    }
    expect_identical(dim(predict(forest, data$x, "leaf", strict_shape = TRUE)),
                     c(400L, 3L, 1L, 1L, 1L))
  }
})

test_on_devices("a pure node is a leaf, whatever the weights", function(device) {
  x <- data$x[c("smooth", "count")]
  for (y in list(factor(x$count > 2), cut(x$count, c(0, 2, 8, 9)))) {
    fit <- small_forest(x, y, mtry = 2, min_n = 2, weights = data$weights, device = device)
    expect_identical(unique(fit$ensemble$tree_size), 2L * length(unique(y)) - 1L)
  }
  fit <- small_forest(x, ifelse(x$count > 2, 0.1, 0), mtry = 2, weights = data$weights,
                      device = device)
  expect_identical(sum(fit$ensemble$value == 0.1), 3L)
})

test_on_devices("a cut lies in the middle of a node's gap", function(device) {
  x <- cbind(side = rep(0:1, c(2, 9)), at = c(0, 10, 1:9))
  for (subtree_rows in c(0, 100)) {
    withr::local_options(gbt.subtree_rows = subtree_rows)
    fit <- small_forest(x, c(100, 101, rep(0, 9)), trees = 1, mtry = 2, min_n = 2, replace = FALSE,
                        sample_size = 1, device = device)
    expect_identical(as.data.frame(fit)$threshold[1:2], c(0.5, 4.5))
  }
})

test_on_devices("masked labels, and rows with no weight, change nothing else", function(device) {
  y <- data$targets[, 1:2]
  y[data$x$smooth > 0.5, 2] <- NA
  fit <- small_forest(data$x, y, trees = 20, device = device)
  predicted <- predict(fit, data$x, device = device)
  expect_true(all(predicted[, 2] >= min(y[, 2], na.rm = TRUE) &
                    predicted[, 2] <= max(y[, 2], na.rm = TRUE)))
  expect_gt(cor(predicted[, 2], y[, 2], use = "complete"), 0.9)

  kept <- data$x$count > 1
  weighted <- small_forest(data$x, data$number, weights = kept * data$weights, device = device)
  without <- small_forest(data$x[kept, ], data$number[kept], weights = data$weights[kept])
  expect_identical(weighted$ensemble, without$ensemble)
  expect_identical(predict(weighted)[kept], predict(without))
  expect_identical(predict(weighted)[!kept], predict(without, data$x[!kept, ]))
  scaled <- small_forest(data$x, data$number * 2^300, weights = kept * data$weights * 2^-200,
                         device = device)
  expect_identical(predict(scaled), predict(weighted) * 2^300)
  expect_identical(scaled$oob_error, weighted$oob_error * 2^300)
})

test_on_devices("outliers and skew leave the small labels resolved", function(device) {
  x <- column(seq(0, 1, length.out = 70000))
  y <- exp(16 * x[, 1])
  fit <- small_forest(x, y, device = device)
  middle <- x > 0.4 & x < 0.6
  expect_lt(max(abs(predict(fit, x, device = device)[middle] / y[middle] - 1)), 0.05)
  y <- c(rep(0:1, each = 50), 1e6)
  fit <- small_forest(column(1:101), y, trees = 1, min_n = 2, replace = FALSE, sample_size = 1,
                      device = device)
  expect_equal(predict(fit, column(1:101)), y)
})

test_on_devices("wide factors are split by level, and rare levels are not ranked",
                function(device) {
  for (levels in c(256, 70000)) {
    x <- data.frame(code = factor(rep(seq_len(levels), 2)))
    y <- as.integer(x$code) %% 2
    fit <- small_forest(x, y, trees = 1, replace = FALSE, sample_size = 1, device = device)
    expect_equal(predict(fit, x, device = device), y)
    expect_identical(fit$ensemble$tree_size, 3L)
  }
  all <- mixed_data(3000)
  all$x$id <- factor(withr::with_seed(1, sample(1500, 3000, TRUE)))
  error <- function(x, ...) small_forest(x, all$number, trees = 60, device = device, ...)$oob_error
  expect_lt(error(all$x), 0.8 * error(all$x, control = gbt_control(cat_smooth = 0)))
  expect_lt(error(all$x), 1.1 * error(all$x[-8]))
})

test_that("a factor's smoothing is twice its noise over the variance of its levels", {
  data <- mixed_data(3000, wide_levels = 100)
  x <- data$x[c("smooth", "many")]
  counts <- table(x$many)
  squares <- anova(lm(data$number ~ x$many))[["Mean Sq"]]
  signal <- (squares[1] - squares[2]) / ((3000 - sum(counts^2) / 3000) / 99)
  expect_identical(small_forest(x, data$number)$settings$cat_smooth,
                   c(many = floor(2 * squares[2] / signal)))
})

test_on_devices("memory does not grow with depth", function(device) {
  # With alternating labels, each split takes one row off the end.
  x <- column(1:1500)
  native("probe_memory")
  fit <- small_forest(x, x[, 1] %% 2, trees = 1, min_n = 2, replace = FALSE, sample_size = 1,
                      device = device, control = gbt_control(max_bins = 1500))
  expect_lt(max(unlist(native("probe_memory"))), 5e7)
  nodes <- as.data.frame(fit)
  depth <- numeric(nrow(nodes))
  for (at in which(!is.na(nodes$left))) depth[nodes$left[at] + 0:1] <- depth[at] + 1
  expect_gt(max(depth), 1000)
  expect_equal(predict(fit, x, device = device), x[, 1] %% 2)
})

test_on_devices("one row, and columns that cannot be split, give the mean", function(device) {
  fit <- small_forest(column(1), 7, trees = 30, device = device)
  expect_identical(predict(fit, column(0:1), device = device), c(7, 7))
  x <- data.frame(a = rep(1, 4), b = NA)
  fit <- small_forest(x, 1:4, replace = FALSE, sample_size = 1, device = device)
  expect_identical(predict(fit, x, device = device), rep(2.5, 4))
  expect_identical(gbt_importance(fit)$importance, c(0, 0))
})

test_that("formulas, pipes, weights by name and set.seed() work", {
  grow <- function(...) withr::with_seed(1, gbt_forest(..., trees = 40))
  fit <- grow(mpg ~ ., mtcars, weights = "wt")
  expect_identical(predict(withr::with_seed(1, mtcars |> gbt_forest(mpg ~ ., weights = wt,
                                                                    trees = 40))), predict(fit))
  expect_identical(predict(grow(mtcars[-c(1, 6)], mtcars$mpg, weights = mtcars$wt)), predict(fit))
  expect_identical(grow(mpg ~ ., mtcars, mtry_prop = 0.5)$settings$mtry, 5)
  expect_identical(nobs(fit), 32L)
  expect_output(print(fit), paste("Random forest.*32 rows.*rmse", signif(fit$oob_error, 5)))
  withr::local_options(cli.progress_show_after = 0, cli.progress_handlers_only = "cli")
  expect_match(capture_messages(gbt_forest(mpg ~ ., mtcars, device = "cpu", verbose = TRUE)),
               "Tree [0-9]+/500", all = FALSE)
})

test_that("what a forest cannot do is refused", {
  grow <- function(...) gbt_forest(mpg ~ ., mtcars, ...)
  expect_refusal(grow(num.trees = 5), "Did you mean `trees`?")
  expect_refusal(grow(learn_rate = 0.1), "Give `learn_rate` to `gbt_train()`")
  expect_refusal(grow(control = gbt_control(sketch = 2)), "`sketch` is for boosting")
  expect_refusal(grow(mtry = 11), "only 10 predictors")
  expect_refusal(grow(replace = NA), "`replace` must be TRUE or FALSE")
  expect_refusal(grow(sample_size = 1e-9), "less than one of the 32 rows")
  expect_refusal(grow(replace = FALSE, sample_size = 1, importance = TRUE), "needs rows out of bag")
  expect_refusal(gbt_forest(mpg ~ wt + offset(hp), mtcars), "takes no `offset()`")
  expect_refusal(gbt_forest(Species ~ ., iris, quantiles = 0.5), "needs a numeric outcome")
  timed <- structure(cbind(time = 1:32, status = 1), type = "left", class = "Surv")
  expect_refusal(gbt_forest(mtcars, timed), "only right-censored")
  expect_refusal(gbt_forest(column(1:3), c(-1e308, -1e308, 1e308)), "overflows")
  fit <- grow(trees = 50, seed = 1)
  expect_refusal(gbt_train(mpg ~ ., mtcars, init = fit), "must be a model from `gbt_train()`")
  expect_refusal(predict(fit, trees = 3), "fewer `trees`")
  expect_refusal(predict(fit, type = "leaf"), "`newdata` is needed")
  expect_refusal(predict(fit, mtcars, trees = 0), "`trees` must be")
  expect_refusal(predict(fit, mtcars, offset = 1:32), "offset")
})
