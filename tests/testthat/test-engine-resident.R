# Fits that stay on the GPU, against those of the CPU.

expect_resident_fit <- function(arguments) {
  fit <- function(f, ...) suppressWarnings(do.call(f, c(arguments, ...)), classes = "gbt_warning")
  withr::local_options(gbt.resident = TRUE)
  request <- fit(plan_of, device = "cuda")$request
  testthat::expect_false(is.null(schedule_fits(list(request), 1, may_reside(request))$resident_gpu))
  testthat::expect_identical(fit(gbt_train, device = "cuda", verbose = FALSE),
                             fit(gbt_train, device = "cpu", verbose = FALSE))
}

test_that("a resident fit is the CPU's, for every loss and at any settings", {
  need_cuda()
  withr::local_seed(2)
  # Nodes of the larger data have histograms, and its rows are shared by several blocks.
  for (rows in c(60, 500, 6000)) {
    data <- mixed_data(rows, wide_levels = pick(20, 200))
    for (loss in device_losses(data)) {
      expect_resident_fit(c(list(data$x, weights = pick(NULL, data$weights),
                                 validation = pick(NULL, 0.3)), loss, draw_settings(7)))
    }
  }
})

test_that("a resident fit is the CPU's on data of awkward shapes", {
  need_cuda()
  withr::local_seed(3)
  uniform <- function(rows, columns) matrix(runif(rows * columns), rows)
  fit <- function(x, y, ..., trees = 2) {
    expect_resident_fit(list(x, y, ..., trees = trees, seed = 1))
  }
  wide <- uniform(2500, 70)
  fit(wide, rowSums(wide[, c(1, 40, 70)]), tree_depth = 3)
  fit(wide[, 1:3], rowSums(wide), tree_depth = 12, preset = "xgboost")
  fit(wide[, 1:3], factor(ceiling(20 * wide[, 1])), tree_depth = 3)
  # More rows than a 32-bit accumulator takes at once, nearly all in one bin.
  tall <- (uniform(140000, 2) > 0.99) + 0
  fit(tall, tall[, 1] + (runif(140000) > 0.5), tree_depth = 2, trees = 1)
  fit(uniform(1, 1), 1)
  fit(uniform(30, 2), rep(1, 30))
  fit(uniform(30, 2), runif(30), sample_size = 0.01, trees = 4)
  fit(uniform(200, 2), runif(200) * 1e-150)
  fit(uniform(40, 2), runif(40), tree_depth = 2, trees = 3000)
})

test_that("only fits that the kernel can take stay on the GPU", {
  data <- mixed_data(600, wide_levels = 20)
  resides <- function(..., x = data$x) may_reside(plan_of(x, data$binary, ...)$request)
  expect_true(resides())
  expect_true(resides(x = gbt_data(data$x), metric = "error", tree_depth = 12))
  expect_false(resides(tree_depth = 13))
  expect_false(resides(max_leaves = 8, tree_depth = 4))
  expect_false(resides(monotone = c(smooth = 1)))
  expect_false(resides(interactions = list(c("smooth", "few"))))
  expect_false(resides(metric = c("log_loss", "auc")))
  expect_false(resides(control = gbt_control(max_bins = 256)))
  expect_false(resides(control = gbt_control(sampling = "gradient")))
  expect_false(resides(x = data.frame(id = factor(1:600 %% 256))))
  skip_if_not_installed("Matrix")
  expect_false(resides(x = Matrix::Matrix(column(data$x$smooth), sparse = TRUE)))
})
