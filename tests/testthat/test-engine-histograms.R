# With an intercept of 0, the squared loss has the gradient -weight * y and the hessian weight.
probe_histograms <- function(x, y, device, weights = NULL, position = 1, side = 0, ...) {
  request <- fit_request(x, y, device, weights, intercept = 0, leaves = "vector", ...)
  probe <- native("probe_histograms", c(request, position = position, side = side))
  weights <- weights %||% rep(1, nrow(x))
  scaled <- sweep(cbind(-weights * y, weights), 2, probe$scales, "*")
  probe$coarse <- unname(trunc(scaled + sign(scaled) / 2))
  probe$coarse[, ncol(scaled)] <- pmax(1, probe$coarse[, ncol(scaled)])
  cuts <- native("probe_bins", request)$cuts
  probe$bins <- unname(Map(function(values, cuts) {
    bins <- if (is.factor(values)) as.integer(values) else findInterval(values, cuts) + 1
    factor(replace(bins, is.na(bins), 0), 0:max(bins, na.rm = TRUE))
  }, x, cuts))
  probe
}

running_sums <- function(probe, rows) {
  lapply(probe$bins, function(bins) {
    sums <- matrix(0, nlevels(bins), ncol(probe$coarse))
    sums[sort(unique(as.integer(bins[rows]))), ] <-
      rowsum(probe$coarse[rows, , drop = FALSE], as.integer(bins[rows]))
    apply(sums, 2, cumsum)
  })
}

expect_exact_histograms <- function(x, y, device, weights = NULL, position = 80, side = 0, ...) {
  probe <- probe_histograms(x, y, device, weights, position, side, ...)
  is_built <- probe$bins[[1]] %in% seq_len(position) == (side == 0)
  testthat::expect_identical(probe$root, running_sums(probe, TRUE))
  testthat::expect_identical(probe$built, running_sums(probe, is_built))
  testthat::expect_identical(probe$sibling, running_sums(probe, !is_built))
  testthat::expect_equal(probe$built_rows, sum(is_built))
}

test_on_devices("the quantiser's scale is the largest power of two that fits", function(device) {
  withr::local_seed(1)
  for (rows in c(100, 5000, 70000)) {
    probe <- probe_histograms(data.frame(x = runif(rows)), rnorm(rows) * 1e-9, device)
    expect_equal(log2(probe$scales), round(log2(probe$scales)))
    expect_lte(min(rows, 65535) * probe$ordinary_limit, 2^31)
    kth <- sort(abs(probe$coarse[, 1]), decreasing = TRUE)[max(16, rows %/% 1000)]
    expect_lte(kth, probe$ordinary_limit)
    expect_gte(kth, probe$ordinary_limit / 2)
  }
})

test_on_devices("an outlier keeps its size and leaves bits for the other rows", function(device) {
  withr::local_seed(1)
  for (rows in c(100, 70000)) {
    probe <- probe_histograms(data.frame(x = runif(rows)), c(1e6, rnorm(rows - 1)), device)
    expect_lt(max(abs(probe$coarse)), 2^31)
    expect_gte(probe$scales[1], 1024)
  }
})

test_on_devices("one huge label or weight does not spoil the other rows", function(device) {
  for (rows in c(100, 20000)) {
    x <- column(c(0, rep(1:4, length.out = rows - 1)))
    y <- c(0, 1, 5, 2, 7)[x + 1]
    outlier <- c(1e6, rep(1, rows - 1))
    expect_equal(predict(plain_fit(x, y + outlier, device = device), x)[-1], y[-1] + 1)
    expect_equal(predict(plain_fit(x, y, weights = outlier, device = device), x), y)
  }
})

test_on_devices("a positive hessian never rounds to zero", function(device) {
  probe <- probe_histograms(data.frame(x = 1:40), rep(1, 40), device, c(1e-30, rep(1, 39)))
  expect_equal(probe$root[[1]][1:2, 2], 0:1)
})

test_on_devices("built and subtracted histograms are exact sums", function(device) {
  data <- mixed_data(3000)
  for (side in 0:1) {
    expect_exact_histograms(data$x, data$number, device, side = side)
    expect_exact_histograms(data$x, data$targets, device, data$weights, side = side)
  }
  expect_exact_histograms(data$x, data$targets[, rep(1:3, 6)], device, max_bins = 5000)
})

test_on_devices("histograms are exact for any number of columns", function(device) {
  withr::local_seed(1)
  for (columns in c(1, 5, 16, 17, 33, 70)) {
    x <- as.data.frame(matrix(runif(2500 * columns), ncol = columns))
    expect_exact_histograms(x, rt(2500, 1), device)
  }
})

test_on_devices("accumulators are flushed before they overflow", function(device) {
  withr::local_seed(1)
  rows <- 300000
  x <- data.frame(constant = rep(1, rows), pair = rep(1:2, rows / 2))
  weights <- replace(rep(1.99999, rows), sample(rows, 200), 5000)
  expect_exact_histograms(x, rep(1, rows), device, weights, position = 1)
  expect_exact_histograms(x, cbind(rep(1, rows), -1), device, weights, position = 1)
})
