rows <- 40
data <- withr::with_seed(1, list(
  m = rnorm(rows), real = 2 * rnorm(rows), counts = rpois(rows, 1.5), positive = rexp(rows),
  share = runif(rows), weights = runif(rows, 0.5, 2), scores = matrix(rnorm(3 * rows), rows)
))

# The planes of the first round at the scores `m`.
planes_at <- function(m, y, loss, device, weights = data$weights, ...) {
  request <- fit_request(column(seq_len(rows)), y, device, weights, loss = loss, intercept = 0, ...)
  request$training$offset <- m
  native("probe_round", request)$planes[[1]]
}

# Of a function that gives the total loss, by central differences.
numerical_derivatives <- function(total, m, step = 1e-3) {
  at <- function(steps) {
    vapply(seq_along(m), function(i) total(replace(m, i, m[i] + steps * step)), 0)
  }
  near <- list(at(-1), at(1))
  far <- list(at(-2), at(2))
  list(g = (8 * (near[[2]] - near[[1]]) - (far[[2]] - far[[1]])) / (12 * step),
       h = (16 * (near[[1]] + near[[2]]) - (far[[1]] + far[[2]]) - 30 * total(m)) / (12 * step^2))
}

expect_derivatives <- function(planes, values, m = data$m, hessian_factor = 1) {
  expected <- numerical_derivatives(function(m) sum(data$weights * values(m)), m)
  testthat::expect_equal(c(planes)[seq_along(m)], expected$g, tolerance = 1e-7)
  if (is.na(hessian_factor)) return(invisible())
  testthat::expect_equal(c(planes)[-seq_along(m)], hessian_factor * expected$h, tolerance = 1e-5)
}

test_on_devices("gradients and hessians are the derivatives of each loss", function(device) {
  check <- function(loss, y, values) {
    expect_derivatives(planes_at(data$m, y, loss, device), function(m) values(m, y))
  }
  check("squared", data$real, function(m, y) (m - y)^2 / 2)
  check(gbt_loss("expectile", level = 0.8), data$real,
        function(m, y) abs(0.8 - (y < m)) * (m - y)^2)
  check("logistic", data$share, function(m, y) -y * log(plogis(m)) - (1 - y) * log(plogis(-m)))
  check("poisson", data$counts, function(m, y) -dpois(y, exp(m), log = TRUE))
  check("gamma", data$positive, function(m, y) -dexp(y, exp(-m), log = TRUE))
  check(gbt_loss("tweedie", power = 1.3), data$counts,
        function(m, y) y * exp(-0.3 * m) / 0.3 + exp(0.7 * m) / 0.7)
  classes <- gl(3, 1, rows)
  expect_derivatives(planes_at(data$scores, classes, "multinomial", device),
                     function(m) log(rowSums(exp(m))) - m[cbind(seq_len(rows), classes)],
                     data$scores, 2)
})

test_on_devices("smoothed losses have true gradients and safe hessians", function(device) {
  residual <- data$m - data$real
  spread <- weighted.mean(sqrt(abs(residual)), data$weights)^2
  rounded <- function(r, width) width * sqrt(1 + (r / width)^2)
  check <- function(values, ...) {
    planes <- planes_at(data$m, data$real, device = device, ...)
    expect_derivatives(planes, function(m) values(m - data$real), hessian_factor = NA)
    curvature <- numerical_derivatives(function(m) sum(data$weights * values(m - data$real)),
                                       data$m)$h
    expect_true(all(planes[, 2] > curvature - 1e-5))
  }
  check(function(r) 5 * rounded(r, 5), loss = gbt_loss("huber", slope = 5))
  check(function(r) spread * rounded(r, 0.3), loss = gbt_loss("huber", slope = 0.3))
  corner <- function(r, width) ifelse(abs(r) < width, r^2 / 2, width * (abs(r) - width / 2))
  check(function(r) corner(r, spread), loss = "absolute")
  width <- spread * 8 * sqrt(0.02 * 0.98) / rows^(1 / 4)
  check(function(r) corner(r, width) - 0.96 * width * r, loss = NULL, quantiles = 0.98)
})

test_on_devices("a quantile's corner stops short of a skewed outcome's edge", function(device) {
  y <- data$positive^3
  m <- min(y) + data$share
  cap <- 4 * sort(abs(y - sort(y)[20]))[1 + 36]
  spread <- weighted.mean(sqrt(pmin(abs(m - y), cap)), data$weights)^2
  width <- pmax(pmin(spread, data$share / 2), spread / 64)
  expect_gt(mean(width < spread), 0.2)
  expect_equal(planes_at(m, y, "absolute", device)[, 1],
               data$weights * spread * pmax(-1, pmin((m - y) / width, 1)))
})

test_on_devices("the aft loss is right for any distribution and censoring", function(device) {
  skip_if_not_installed("survival")
  lower <- data$positive * c(1, 1, 0, 1)
  upper <- data$positive * c(1, Inf, 1, 1.7)
  y <- survival::Surv(replace(lower, lower == 0, NA), replace(upper, upper == Inf, NA),
                      type = "interval2")
  for (distribution in c("normal", "logistic", "extreme")) {
    for (scale in c(1.3, 0.7)) {
      loss <- gbt_loss("aft", distribution = distribution, scale = scale)
      values <- function(m) aft_values(m, lower, upper, distribution, scale)
      expect_derivatives(planes_at(data$m, y, loss, device), values)
    }
    far <- planes_at(rep(c(-900, 900), each = rows / 2), y, loss, device)
    expect_true(all(is.finite(far)) && all(far[, 2] > 0))
    expect_true(all(far[1:20, 1] < 1e-9) && all(far[21:40, 1] > -1e-9))
  }
})

test_on_devices("the Cox loss is Breslow's, with ties and weights", function(device) {
  skip_if_not_installed("survival")
  status <- data$share > 0.3
  planes <- planes_at(data$m, survival::Surv(data$counts, status), "cox", device)
  expected <- numerical_derivatives(function(m) cox_total(m, data$counts, status, data$weights),
                                    data$m)
  expect_equal(planes, cbind(expected$g, expected$h), tolerance = 1e-5)
})

test_on_devices("ranking weighs each pair by its change in NDCG", function(device) {
  groups <- rep(1:4, 10)
  planes <- planes_at(data$m, data$counts, "rank", device, weights = groups, groups = groups)
  for (group in 1:4) {
    m <- data$m[groups == group]
    y <- data$counts[groups == group]
    pairs <- which(outer(y, y, ">"), arr.ind = TRUE)
    lead <- function(m) m[pairs[, 1]] - m[pairs[, 2]]
    swapped <- apply(pairs, 1, function(pair) group_ndcg(y, replace(m, pair, m[rev(pair)])))
    change <- abs(swapped - group_ndcg(y, m))
    change <- change / (abs(lead(m)) + 0.01)
    total <- 2 * sum(change * plogis(-lead(m)))
    expected <- numerical_derivatives(function(m) sum(change * log1p(exp(-lead(m)))), m)
    expect_equal(planes[groups == group, ],
                 group * log2(1 + total) / total * cbind(expected$g, 2 * expected$h),
                 tolerance = 1e-5)
  }
})

test_on_devices("a masked cell has no gradient and no hessian", function(device) {
  y <- cbind(data$real, replace(data$share, 1:7, NA))
  planes <- planes_at(data$scores[, 1:2], y, "squared", device)
  expect_equal(planes,
               data$weights * cbind(replace(data$scores[, 1:2] - y, is.na(y), 0), !is.na(y)))
})

test_on_devices("a sketch holds signed sums, and the mean hessian", function(device) {
  planes <- planes_at(data$scores, gl(3, 1, rows), "multinomial", device, sketch = 2)
  expect_equal(planes[, 9], rowMeans(planes[, 4:6]))
  targets <- planes_at(data$scores, matrix(0, rows, 3), "squared", device, sketch = 2)
  expect_equal(abs(qr.solve(targets[, 1:3], targets[, 5:6])), matrix(sqrt(1 / 2), 3, 2))
})

test_on_devices("gradient sampling divides by chances that add up to the sample", function(device) {
  y <- data$real^5
  plain <- planes_at(data$m, y, "squared", device)
  sampled <- planes_at(data$m, y, "squared", device, sampling = "gradient", sample_size = 0.4)
  size <- sqrt(plain[, 1]^2 + 0.1 * plain[, 2]^2)
  cap <- uniroot(function(cap) sum(pmin(1, size / cap)) - 0.4 * rows, range(size), tol = 1e-12)$root
  expect_gt(sum(size > cap), 3)
  expect_equal(sampled, plain / pmin(1, size / cap))
})

test_on_devices("no tree alters the gradients of its round", function(device) {
  mixed <- mixed_data(2000)
  for (sampling in c("uniform", "gradient")) {
    request <- fit_request(mixed$x, mixed$targets, device, parallel_trees = 3, sample_size = 0.5,
                           sampling = sampling)
    planes <- native("probe_round", request)$planes
    expect_length(planes, 10)
    for (after in planes[-1]) expect_identical(after, planes[[1]])
  }
})
