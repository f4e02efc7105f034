random_rule <- function(task) {
  pick <- function(...) c(...)[sample.int(...length(), 1)]
  list(trees = 2, learn_rate = pick(0.3, 1), tree_depth = pick(2, 3, 4), min_n = pick(2, 25),
       min_child_weight = pick(0.5, 3), loss_reduction = pick(0, 0.4), l1 = pick(0, 0.3),
       l2 = pick(0.1, 2), leaves = task$leaves, max_step = pick(Inf, Inf, 0.9),
       # The oracle orders levels for one output only.
       max_onehot = if (task$leaves == "vector") 20 else pick(0, 3, 20),
       max_cat_group = pick(3, 64), cat_smooth = pick(0, 0, 4))
}

oracles <- lapply(seq_len(3 * length(tasks)), function(seed) {
  withr::local_seed(seed)
  task <- tasks[[seed %% length(tasks) + 1]]
  data <- mixed_data(90, seed, wide_levels = 8)
  y <- data[[task$outcome]]
  rule <- random_rule(task)
  rule$loss <- if (!is.factor(y)) "squared" else if (nlevels(y) == 2) "logistic" else "multinomial"
  c(list(x = data$x, y = y, weights = data$weights, rule = rule),
    naive_boost(data$x, y, data$weights, rule))
})

test_on_devices("trees agree with a naive grower", function(device) {
  for (oracle in oracles) {
    is_control <- names(oracle$rule) %in% names(formals(gbt_control))
    fit <- do.call(gbt_train, c(
      oracle[c("x", "y", "weights")], oracle$rule[!is_control],
      list(preset = "xgboost", device = device, verbose = FALSE,
           control = do.call(gbt_control, oracle$rule[is_control]))
    ))
    scores <- predict(fit, oracle$x, type = "link", device = device)
    expect_equal(unname(as.matrix(scores)), oracle$scores, tolerance = 1e-9)
    expect_equal(sort(as.data.frame(fit)$gain), sort(oracle$gains), tolerance = 1e-8)
  }
})

test_on_devices("predictions follow the table of nodes", function(device) {
  data <- mixed_data(600, wide_levels = 40)
  data$x$count <- ordered(data$x$count)
  for (task in tasks[c("squared", "targets_vector")]) {
    fit <- busy_fit(data, task, device = device)
    rows <- data$x[1:40, ]
    trees <- split(as.data.frame(fit), as.data.frame(fit)$tree)
    leaves <- sapply(trees, function(nodes) sapply(split(rows, 1:40), naive_leaf, nodes = nodes))
    expect_equal(predict(fit, rows, type = "leaf", device = device), unname(leaves))
    values <- lapply(seq_along(trees), function(t) as.matrix(trees[[t]]$value)[leaves[, t], ])
    expect_equal(predict(fit, rows, device = device),
                 Reduce(`+`, values) + rep(fit$intercept, each = 40))
  }
})

test_that("exp and log agree with R's to the last bits", {
  withr::local_seed(1)
  x <- c(runif(2000, -700, 700), runif(2000, -1, 1), 0)
  expect_lt(max(abs(native("probe_elementary", list(x = x))$exp / exp(x) - 1)), 5e-16)
  x <- c(exp(runif(2000, -700, 700)), runif(2000, 0.5, 2))
  expect_lt(max(abs(native("probe_elementary", list(x = x))$log / log(x) - 1)), 7e-16)
})
