bins_of <- function(x, ...) native("probe_bins", fit_request(x, numeric(nrow(x)), ...))

test_that("each distinct value gets a bin, cut at the midpoint", {
  expect_equal(bins_of(column(c(5, 1, NA, 2, 5)))$cuts[[1]], c(1.5, 3.5))
  expect_equal(bins_of(column(c(-Inf, 0, Inf)))$cuts[[1]], c(0, Inf))
  expect_equal(bins_of(column(255:1))$cuts[[1]], 1:254 + 0.5)
  expect_length(bins_of(column(c(0, -0, NA)))$cuts[[1]], 0)
})

test_that("a value too rare for the sample still gets its bin", {
  x <- rep(c(0, 100), 1e5)
  x[seq(1000, by = 9000, length.out = 20)] <- 1:20
  expect_equal(bins_of(column(x))$cuts[[1]], c(0:19 + 0.5, 60))
})

test_that("many values fill the middle bins evenly, and a frequent one takes only its own", {
  withr::local_seed(1)
  x <- rexp(20000)
  counts <- tabulate(findInterval(x, bins_of(column(x), max_bins = 50)$cuts[[1]]) + 1)
  expect_length(counts, 50)
  expect_equal(counts[5:46], rep(counts[25], 42), tolerance = 0.01)
  x[1:15000] <- 1
  counts <- tabulate(findInterval(x, bins_of(column(x), max_bins = 50)$cuts[[1]]) + 1)
  expect_length(counts, 50)
  expect_equal(max(counts), 15000)
  expect_lt(sort(counts)[49], 150)
})

rows_in_bins <- function(x, cuts) tabulate(findInterval(x, cuts) + 1, length(cuts) + 1)

test_that("bins shrink toward both ends, whatever the units", {
  withr::local_seed(6)
  x <- rt(30000, 2)
  counts <- rows_in_bins(x, bins_of(column(x))$cuts[[1]])
  expect_length(counts, 255)
  for (inward in list(counts, rev(counts))) {
    expect_true(inward[1] %in% 3:6)
    expect_false(is.unsorted(inward[1:8]))
    expect_lt(max(inward[2:9] / inward[1:8]), 2)
  }
  expect_lt(max(counts), 1.1 * 30000 / 255)
  expect_identical(rows_in_bins(asinh(x), bins_of(column(asinh(x)))$cuts[[1]]), counts)
})

test_that("values that are rare beside a mass share its bins, in any order of rows", {
  withr::local_seed(2)
  rare <- sort(runif(1000, -1, 1))
  for (masses in list(0, -2, c(-0.5, 0, 0.7), NA)) {
    x <- c(rare, rep_len(masses, 3e5))
    cuts <- bins_of(column(x), max_bins = 100)$cuts[[1]]
    expect_gte(length(cuts), 97)
    expect_lt(max(rows_in_bins(rare, cuts)), 13)
    expect_identical(bins_of(column(8 * x), max_bins = 100)$cuts[[1]], 8 * cuts)
  }
})

test_that("masses with rare values between them leave bins for the rest of the range", {
  withr::local_seed(3)
  x <- c(rep(1:150, 130), runif(600, 0, 150), runif(5000, 200, 300))
  cuts <- bins_of(column(x))$cuts[[1]]
  expect_lte(length(cuts), 254)
  expect_false(anyDuplicated(findInterval(1:150, cuts)) > 0)
  expect_lt(max(rows_in_bins(x[x > 200], cuts)), 70)
})

test_that("values with about a bin's share each leave no bin unused", {
  withr::local_seed(5)
  expect_length(bins_of(column(sample(300, 2500, TRUE)))$cuts[[1]], 254)
})

test_that("a mass gives the same cuts from a table, a sparse matrix and batches", {
  skip_if_not_installed("Matrix")
  withr::local_seed(4)
  rows <- 60000
  x <- sapply(c(a = 0.002, b = 0.006, c = 0.1), function(p) rbinom(rows, 1, p) * rnorm(rows))
  y <- sin(9 * rowSums(x))
  cuts <- plain_fit(x, y)$cuts
  expect_identical(plain_fit(Matrix::Matrix(x, sparse = TRUE), y)$cuts, cuts)
  source <- batches_of(data.frame(x, y), c(100, 40000, 900, 19000))
  expect_identical(gbt_data(source, "y")$cuts, cuts)
})

test_that("a wide column widens only itself", {
  rows <- 70000
  x <- data.frame(number = seq_len(rows), a = gl(255, 1, rows), b = gl(256, 1, rows),
                  c = gl(rows, 1))
  expect_equal(bins_of(x)[c("bins", "widths")],
               list(bins = c(256, 256, 257, rows + 1), widths = c(1, 1, 2, 4)))
  expect_equal(bins_of(x, max_bins = 1000)$widths, c(2, 1, 2, 4))
  expect_equal(unique(bins_of(matrix(seq_len(300 * 400), 300))$widths), 1)
})

test_on_devices("values keep their precision and range", function(device) {
  recovers <- function(x, y) {
    fit <- plain_fit(column(rep(x, 50)), rep(y, 50), device = device)
    expect_equal((predict(fit, column(x), device = device) - y[1]) / diff(range(y)),
                 (y - y[1]) / diff(range(y)))
  }
  recovers(1.7e9 + 0:1, 0:1)
  recovers(c(1, 1 + 2^-52), 0:1)
  recovers(c(-Inf, 1, Inf), 0:2)
  recovers(c(-Inf, NA), 0:1)
  recovers(c(1e39, 2e39), 0:1)
  recovers(c(1L, 2L, NA), c(0, 1, 5))
  for (y in list(c(0, 1e-6), c(0, 1e25), c(0, 1e-200), c(1e9, 1e9 + 1))) recovers(1:2, y)
})

test_on_devices("no two levels are merged, however many there are", function(device) {
  for (levels in c(255, 256, 257, 1000, 70000)) {
    x <- data.frame(x = gl(levels, 1))
    y <- seq_len(levels) %% 2
    fit <- plain_fit(x, y, device = device, control = gbt_control(max_cat_group = Inf))
    expect_equal(predict(fit, x, device = device), y)
  }
})
