test_on_devices("each tree gets its own share of the rows", function(device) {
  data <- mixed_data(4000)
  fit <- plain_fit(data$x, data$targets, trees = 10, tree_depth = 1, sample_size = 0.3,
                   device = device)
  covers <- subset(as.data.frame(fit), node == 1)$cover
  expect_lt(max(abs(covers - 1200)), 4 * sqrt(4000 * 0.3 * 0.7))
  expect_gt(length(unique(covers)), 20)
})

test_on_devices("a tree that samples no row adds nothing", function(device) {
  fit <- plain_fit(column(1:5), 1:5, trees = 3, sample_size = 1e-9, device = device)
  expect_equal(predict(fit, column(1:5)), rep(3, 5))
})

test_on_devices("each node sees mtry columns, drawn evenly", function(device) {
  # Among equal columns a node takes the first that it sees.
  x <- matrix(1:2, 2, 5)
  for (mtry in 1:3) {
    fit <- gbt_train(x, 0:1, preset = "xgboost", trees = 600, learn_rate = 1e-3, mtry = mtry,
                     seed = 1, device = device, verbose = FALSE)
    chosen <- table(factor(as.data.frame(fit)$variable, paste0("V", 1:5)))
    expected <- choose(5 - 1:5, mtry - 1) / choose(5, mtry)
    expect_equal(sum(chosen[expected > 0]), 600)
    expect_gt(chisq.test(chosen[expected > 0], p = expected[expected > 0])$p.value, 1e-3)
  }
})

test_that("mtry_prop is a share of the columns", {
  x <- matrix(1:200, 2)
  mtry <- function(...) plain_fit(x, 1:2, ...)$settings$mtry
  expect_equal(c(mtry(mtry_prop = 0.29), mtry(mtry_prop = 1e-4), mtry(mtry = Inf)), c(29, 1, 100))
})

test_that("the seed decides the samples, and comes from set.seed() by default", {
  fit <- function(...) gbt_train(mpg ~ ., mtcars, trees = 5, verbose = FALSE, ...)
  drawn <- withr::with_seed(3, fit())
  expect_identical(withr::with_seed(3, fit()), drawn)
  expect_identical(fit(seed = drawn$settings$seed), drawn)
  expect_false(identical(withr::with_seed(4, fit())$ensemble, drawn$ensemble))
})

test_on_devices("a weight counts as copies of its row, and zero as none", function(device) {
  data <- mixed_data(200, wide_levels = 10)
  copies <- rep(0:3, 50)
  rows <- rep(1:200, copies)
  weighted <- plain_fit(data$x, data$number, weights = copies, tree_depth = 3, device = device)
  repeated <- plain_fit(data$x[rows, ], data$number[rows], tree_depth = 3, device = device)
  expect_equal(predict(weighted, data$x[rows, ]), predict(repeated, data$x[rows, ]))
  data$weights <- copies
  kept <- lapply(data, function(part) subset(part, copies > 0))
  expect_identical(busy_fit(data, tasks$logistic, device = device),
                   busy_fit(kept, tasks$logistic, device = device))
})
