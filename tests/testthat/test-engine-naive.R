no_refinements <- list(cat_smooth = 0, level_cost = 0, split_noise = 0, leaf_smooth = 0)

random_rule <- function(task) {
  pick <- function(...) c(...)[sample.int(...length(), 1)]
  rule <- list(trees = 2, learn_rate = pick(0.3, 1), tree_depth = pick(2, 3, 4),
               min_n = pick(2, 25), min_child_weight = pick(0.5, 3), loss_reduction = pick(0, 0.4),
               l1 = pick(0, 0.3), l2 = pick(0.1, 2), leaves = task$leaves,
               max_step = pick(Inf, Inf, 0.9), max_onehot = pick(0, 3, 20),
               max_cat_group = pick(3, 64))
  c(rule, replace(no_refinements, "cat_smooth", pick(0, 0, 4)))
}

# The `arguments` of a fit, with what the naive grower gives under `rule`.
new_oracle <- function(data, task, rule, settings = c(rule, preset = "xgboost")) {
  y <- data[[task$outcome]]
  rule$loss <- if (!is.factor(y)) "squared" else if (nlevels(y) == 2) "logistic" else "multinomial"
  arguments <- c(list(x = data$x, y = y, weights = data$weights, verbose = FALSE), settings)
  c(list(arguments = arguments), naive_boost(data$x, y, data$weights, rule))
}

raw_scores <- function(fit, oracle, device) {
  unname(as.matrix(predict(fit, oracle$arguments$x, type = "link", device = device)))
}

expect_naive_fit <- function(oracle, device) {
  fit <- train_with(oracle$arguments, device = device)
  testthat::expect_equal(raw_scores(fit, oracle, device), oracle$scores, tolerance = 1e-9)
  testthat::expect_equal(sort(as.data.frame(fit)$gain), sort(oracle$gains), tolerance = 1e-8)
}

# Agreement would say nothing of a refinement that changed no tree.
expect_matters <- function(oracle, name, device) {
  fit <- train_with(replace(oracle$arguments, name, 0), device = device)
  testthat::expect_gt(max(abs(raw_scores(fit, oracle, device) - oracle$scores)), 1e-4, label = name)
}

oracles <- lapply(seq_len(3 * length(tasks)), function(seed) {
  withr::local_seed(seed)
  task <- tasks[[seed %% length(tasks) + 1]]
  new_oracle(mixed_data(90, seed, wide_levels = 8), task, random_rule(task))
})

test_on_devices("trees agree with a naive grower", function(device) {
  for (oracle in oracles) expect_naive_fit(oracle, device)
})

# Enough rows for levels to outweigh `cat_smooth`, and few values, as the oracle tries each.
rounded_data <- function(seed) {
  data <- mixed_data(400, seed, wide_levels = 16)
  data$x$smooth <- round(data$x$smooth, 1)
  data$x$skewed <- round(log(data$x$skewed))
  data
}

refinements <- c(cat_smooth = 6, level_cost = 2, split_noise = 1.5, leaf_smooth = 25)

for (name in names(refinements)) {
  alone <- lapply(seq_along(tasks), function(seed) {
    withr::local_seed(seed)
    rule <- utils::modifyList(random_rule(tasks[[seed]]),
                              c(no_refinements, tree_depth = 3, max_onehot = 3))
    new_oracle(rounded_data(seed), tasks[[seed]], replace(rule, name, refinements[[name]]))
  })

  test_on_devices(paste(name, "agrees with a naive grower"), function(device) {
    for (oracle in alone) {
      expect_naive_fit(oracle, device)
      expect_matters(oracle, name, device)
    }
  })
}

# The oracle samples no rows or columns. All its other settings are those that the preset chose.
by_default <- lapply(seq_along(tasks), function(seed) {
  task <- tasks[[seed]]
  data <- rounded_data(seed)
  given <- list(preset = "auto", trees = 2, sample_size = 1, mtry = Inf, leaves = task$leaves)
  fit <- train_with(given, x = data$x, y = data[[task$outcome]], weights = data$weights,
                    verbose = FALSE)
  new_oracle(data, task, fit$settings, given)
})

test_on_devices("the default preset agrees with a naive grower", function(device) {
  for (oracle in by_default) {
    expect_naive_fit(oracle, device)
    for (name in names(refinements)) expect_matters(oracle, name, device)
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
  expect_lt(max(abs(exact_exp(x) / exp(x) - 1)), 5e-16)
  x <- c(exp(runif(2000, -700, 700)), runif(2000, 0.5, 2))
  expect_lt(max(abs(exact_log(x) / log(x) - 1)), 7e-16)
})
