data <- mixed_data(1500, wide_levels = 10)

test_on_devices("monotone constraints hold for every loss and kind of leaf", function(device) {
  cases <- list(
    list(y = data$number), list(y = data$binary), list(y = data$targets, leaves = "vector"),
    list(y = data$targets, control = gbt_control(sketch = 2)),
                list(y = data$number, loss = "absolute"),
    list(y = data$number, quantiles = c(0.2, 0.5), leaves = "vector"),
                list(y = abs(data$number), loss = "gamma"),
    list(y = data$number, l1 = 2, max_leaves = 12, control = gbt_control(max_step = 0.3))
  )
  for (case in cases) {
    fit <- function(monotone) {
      do.call(plain_fit,
              c(case, list(x = data$x, trees = 5, l2 = 1, monotone = monotone, device = device)))
    }
    constrained <- fit(c(smooth = 1, skewed = -1, count = 1))
    expect_true(is_monotone(constrained, data$x, "smooth", 1))
    expect_true(is_monotone(constrained, data$x, "skewed", -1))
    expect_true(is_monotone(constrained, data$x, "count", 1))
    expect_false(is_monotone(fit(NULL), data$x, "smooth", 1))
  }
})

test_on_devices("a constraint costs nothing where the data obeys it", function(device) {
  x <- column(rep(c(1:8, NA), 3))
  y <- replace(x[, 1]^2, is.na(x), 20.5)
  expect_equal(predict(plain_fit(x, y, monotone = c(x = 1), tree_depth = 8, device = device), x), y)
  expect_equal(predict(plain_fit(x, -y, monotone = c(x = 1), device = device), column(1:8)),
               rep(-25.5, 8))
  opposed <- cbind(up = c(0, 2), down = c(9, 1))
  fit <- plain_fit(column(1:2), opposed, monotone = c(x = 1), leaves = "vector", device = device)
  expect_equal(predict(fit, column(1:2)), cbind(up = c(0, 2), down = c(5, 5)))
})

test_on_devices("no path mixes variables of different groups", function(device) {
  groups <- list(c("smooth", "some"), c("some", "count", "skewed"))
  for (task in tasks[c("squared", "classes_vector")]) {
    paths <- function(...) tree_paths(busy_fit(data, task, trees = 8, device = device, ...))
    is_allowed <- function(path) {
      length(path) < 2 || any(vapply(groups, function(group) all(path %in% group), NA))
    }
    constrained <- paths(interactions = groups)
    expect_true(all(vapply(constrained, is_allowed, NA)))
    expect_equal(max(lengths(constrained)), 3)
    expect_false(all(vapply(paths(), is_allowed, NA)))
  }
})

test_on_devices("max_leaves keeps the splits that best-first order picks", function(device) {
  for (task in tasks[c("squared", "targets_vector")]) {
    fit <- function(...) {
      as.data.frame(busy_fit(data, task, trees = 1, tree_depth = Inf, device = device, ...))
    }
    full <- fit()
    for (leaves in c(2, 3, 10, 57)) {
      frontier <- 1
      picked <- NULL
      while (length(picked) < leaves - 1) {
        best <- frontier[which.max(full$gain[frontier])]
        picked <- c(picked, best)
        frontier <- c(setdiff(frontier, best), full$left[best], full$right[best])
      }
      expected <- full[sort(c(picked, frontier)), ]
      for (nodes in c(1, 100)) {
        grown <- fit(max_leaves = leaves, control = gbt_control(max_cached_nodes = nodes))
        expect_equal(grown$cover, expected$cover, tolerance = 1e-14)
        expect_identical(grown$variable,
                         replace(expected$variable, expected$node %in% frontier, NA))
      }
    }
  }
})

test_on_devices("mtry_by draws columns for each node, level or tree", function(device) {
  most_variables <- function(by) {
    nodes <- as.data.frame(plain_fit(data$x[1:2], data$number, trees = 12, tree_depth = 2, mtry = 1,
                                     learn_rate = 0.1,
                                     device = device, control = gbt_control(mtry_by = by)))
    nodes <- nodes[!is.na(nodes$variable), ]
    count <- function(...) {
      max(tapply(nodes$variable, list(...), function(names) length(unique(names))), na.rm = TRUE)
    }
    expect_length(unique(nodes$variable), 2)
    c(count(nodes$tree), count(nodes$tree, nodes$node == 1))
  }
  expect_equal(lapply(c("node", "level", "tree"), most_variables), list(c(2, 2), c(2, 1), c(1, 1)))
})

test_on_devices("parallel trees share a step, and all sample as many rows", function(device) {
  fit <- function(...) {
    plain_fit(data$x, data$targets, trees = 2, tree_depth = 3, device = device, ...)
  }
  expect_equal(predict(fit(control = gbt_control(parallel_trees = 4)), data$x),
               predict(fit(), data$x))
  for (sampling in c("uniform", "gradient")) {
    forest <- plain_fit(data$x, data$number, tree_depth = Inf, sample_size = 0.2, device = device,
                        control = gbt_control(parallel_trees = 40, sampling = sampling,
                                              max_bins = 2000))
    # Such a tree has a leaf for each of its rows.
    sampled <- (forest$ensemble$tree_size + 1) / 2
    expect_lt(max(abs(sampled - 300)), 4 * sqrt(1500 * 0.2 * 0.8))
    expect_gt(length(unique(sampled)), 15)
  }
})

test_that("bad constraints are refused", {
  fit <- function(...) plain_fit(data$x, data$number, ...)
  expect_refusal(fit(monotone = c(smoth = 1)), "Did you mean `smooth`?")
  expect_refusal(fit(monotone = c(smooth = 2)), "1, -1 or 0")
  expect_refusal(fit(monotone = 1), "must name")
  expect_refusal(fit(monotone = c(some = 1)), "unordered factor")
  expect_refusal(fit(interactions = c("smooth", "some")), "list of groups")
  expect_refusal(fit(interactions = list("absent")), "no column `absent`")
  expect_refusal(fit(control = gbt_control(sampling = "gradient")), "`sample_size` below 1")
})
