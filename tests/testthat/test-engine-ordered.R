# The losses and metrics that put rows in order, on enough rows to need every level of their passes.

request_at <- function(scores, y, device, weights, ...) {
  request <- fit_request(column(seq_along(scores)), y, device, weights, intercept = 0, ...)
  request$training$offset <- scores
  request
}

# LambdaMART, pair by pair.
ranking_planes <- function(scores, y) {
  place <- rank(-scores, ties.method = "first")
  ideal <- sum((2^sort(y, decreasing = TRUE) - 1) / log2(1 + seq_along(y)))
  lead <- outer(scores, scores, "-")
  change <- pmax(outer(2^y, 2^y, "-"), 0) * (outer(place, place, pmin) <= 32) *
    abs(outer(1 / log2(1 + place), 1 / log2(1 + place), "-")) / max(ideal, 1e-9) /
    if (any(lead != 0)) abs(lead) + 0.01 else 1
  pull <- change * plogis(-lead)
  bend <- 2 * change * pmax(dlogis(lead), 1e-16)
  total <- 2 * sum(pull)
  cbind(colSums(pull) - rowSums(pull), colSums(bend) + rowSums(bend)) *
    if (total > 1e-8) log2(1 + total) / total else 1 / log(2)
}

test_on_devices("groups of any size and spread are ranked pair by pair", function(device) {
  withr::local_seed(1)
  sizes <- c(1, 2, 32, 33, 128, 129, 700, 40, 50, 9)
  groups <- sample(rep(seq_along(sizes), sizes))
  y <- rpois(length(groups), 1) * (groups != 10)
  # One group's scores are all equal, and another's too far apart for their exponentials.
  scores <- round(rnorm(length(y)), 1) * c(rep(1, 7), 0, 900, 1)[groups]
  request <- request_at(scores, y, device, groups, loss = "rank", groups = groups)
  planes <- native("probe_round", request)$planes[[1]]
  for (group in seq_along(sizes)) {
    own <- groups == group
    expect_equal(planes[own, , drop = FALSE], group * ranking_planes(scores[own], y[own]))
  }
  each <- mapply(group_ndcg, split(y, groups), split(scores, groups))
  expect_equal(native("score", request)$values, weighted.mean(each, seq_along(sizes)))
})

test_on_devices("Cox's loss and concordance are survival's, with ties or none", function(device) {
  skip_if_not_installed("survival")
  withr::local_seed(2)
  for (digits in c(1, 9)) {
    scores <- round(rnorm(40000), digits)
    weights <- rexp(40000)
    y <- survival::Surv(round(rexp(40000, exp(scores)), digits) + 1, runif(40000) < 0.7)
    request <- request_at(scores, y, device, weights, loss = "cox")
    request$metrics <- c("loss", "concordance")
    model <- survival::coxph(y ~ offset(scores), weights = weights, ties = "breslow",
                             timefix = FALSE)
    expect_equal(native("probe_round", request)$planes[[1]][, 1],
                 -weights * unname(residuals(model)))
    ordered <- survival::concordance(y ~ scores, weights = weights, reverse = TRUE, timefix = FALSE)
    expect_equal(native("score", request)$values,
                 c(-model$loglik / sum(weights * y[, 2]), ordered$concordance))
  }
})

test_that("neither threads nor the device change a bit of an ordered loss or metric", {
  skip_if_not_installed("survival")
  data <- mixed_data(20000, wide_levels = 10)
  groups <- floor(sqrt(seq_len(20000)))
  fits <- function(...) {
    list(plain_fit(data$x, survival::Surv(abs(data$number), data$binary == data$binary[1]), ...,
                   loss = "cox", metric = c("loss", "concordance"), trees = 3, validation = 0.3),
         plain_fit(data$x, as.integer(data$classes), ..., loss = "rank", groups = groups, trees = 3,
                   validation = 0.3))
  }
  alone <- fits(device = "cpu", threads = 1)
  expect_identical(fits(device = "cpu", threads = 2), alone)
  need_cuda()
  expect_identical(fits(device = "cuda"), alone)
})
