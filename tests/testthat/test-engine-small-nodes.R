# The CPU searches small nodes from their rows, except in pages of more than 8,192 rows in all.
rows <- 8300
x <- withr::with_seed(1, {
  numbers <- replicate(18, runif(rows))
  numbers[, 2:5][runif(4 * rows) < 0.15] <- NA
  data.frame(numbers, counts = replicate(3, rbinom(rows, 3, 0.3)), copy = numbers[, 1],
             few = gl(3, 1, rows), many = factor(sample(30, rows, TRUE)))
})
noise <- withr::with_seed(2, rnorm(rows))
z <- sin(6 * x$X1) + is.na(x$X2) + x$X6 * as.integer(x$few) + noise / 2
wild <- replace(z, 1:12 * 600, c(-1, 1) * 1e7)

cases <- list(
  plain = list(y = z, preset = "xgboost"),
  ties = list(y = round(z), preset = "xgboost", l2 = 0),
  defaults = list(y = z),
  few_columns = list(y = z, mtry = 3, mtry_by = "level", sample_size = 0.5),
  penalties = list(y = z, l1 = 0.7, l2 = 5, min_child_weight = 4, max_step = 0.5),
  wild_rows = list(y = wild, preset = "xgboost", weights = exp(5 * rev(noise))),
  wide_bins = list(y = z, max_bins = 300),
  monotone = list(y = z, monotone = c(X1 = 1, X2 = -1, X6 = 1)),
  interactions = list(y = z, interactions = list(names(x)[1:6], names(x)[5:24])),
  leaves = list(y = factor(z > 3), max_leaves = 300),
  classes = list(y = cut(rank(z), 3)),
  scalar_classes = list(y = cut(rank(z), 3), preset = "xgboost", leaves = "scalar"),
  targets = list(y = cbind(a = wild, b = replace(noise, z > 1, NA)), leaves = "vector", l2 = 0,
                 preset = "xgboost")
)

deep_fit <- function(case, page_rows, threads) {
  is_data <- names(case) %in% c("y", "weights", "max_bins")
  is_control <- names(case) %in% names(formals(gbt_control))
  binned <- do.call(gbt_data, c(list(x, page_rows = page_rows), case[is_data]))
  do.call(gbt_train, c(list(binned, trees = 2, tree_depth = 11, seed = 1, device = "cpu",
                            threads = threads, control = do.call(gbt_control, case[is_control])),
                       case[!is_data & !is_control]))
}

test_that("small nodes get the splits that histograms give", {
  for (name in names(cases)) {
    expected <- deep_fit(cases[[name]], page_rows = 5000, threads = 1)
    expect_gt(nrow(as.data.frame(expected)), 100)
    expect_identical(deep_fit(cases[[name]], page_rows = Inf, threads = 2), expected, label = name)
  }
})

wide <- withr::with_seed(3, matrix(runif(100 * 3000), 100))

test_that("a wide fit is the same in pages, and on any threads and instructions", {
  fit <- function(x, ...) gbt_train(x, ..., trees = 3, seed = 1, device = "cpu")
  expected <- fit(wide, wide[, 2999], threads = 1)
  expect_identical(fit(gbt_data(wide, wide[, 2999], page_rows = 30), threads = 3), expected)
  withr::local_options(gbt.instruction_set = "portable")
  expect_identical(fit(wide, wide[, 2999], threads = 2), expected)
})

test_that("a wide forest is the one that subtrees grow", {
  gappy <- replace(wide[, 1:300], wide[, 301:600] < 0.1, NA)
  for (y in list(wide[, 1], pmax(0, wide[, 1] - 0.7), round(3 * wide[, 1]))) {
    grow <- function() gbt_forest(gappy, y, trees = 25, seed = 1, device = "cpu", threads = 2)
    expect_identical(grow(), withr::with_options(list(gbt.subtree_rows = 1e6), grow()))
  }
})

test_that("a wide fit holds its cuts and bins, and no histogram", {
  for (train in list(gbt_train, gbt_forest)) {
    native("probe_memory")
    train(wide, cut(wide[, 1], 3), trees = 30, device = "cpu", threads = 2)
    expect_lt(native("probe_memory")$host_peak, 20 * length(wide))
  }
})
