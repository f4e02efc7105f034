data <- mixed_data(300, wide_levels = 8)
frame <- cbind(data$x, day = .Date(floor(300 * data$weights)), y = data$number)

mean_at <- function(fit, x, point) {
  for (name in names(point)) x[, name] <- point[[name]]
  colMeans(as.matrix(predict(fit, x)))
}

expect_partial <- function(fit, x, vars, ..., raw = x) {
  found <- gbt_partial(fit, x, vars, ...)
  points <- unique(found[vars])
  expected <- lapply(seq_len(nrow(points)),
                     function(i) mean_at(fit, raw, points[i, , drop = FALSE]))
  testthat::expect_equal(found$prediction, c(do.call(rbind, expected)))
  found
}

test_on_devices("it is the mean prediction with the variables set", function(device) {
  fit <- plain_fit(y ~ . - skewed + log(skewed), frame, trees = 3)
  found <- expect_partial(fit, frame, c("skewed", "few"), grid = 4, device = device)
  expect_named(found, c("skewed", "few", "prediction"))
  expect_identical(range(found$skewed), range(frame$skewed, na.rm = TRUE))
  expect_identical(nrow(found), 12L)
  expect_s3_class(expect_partial(fit, frame, "day", device = device)$day, "Date")
  found <- expect_partial(small_forest(data$x, data$classes), data$x, "count", device = device)
  expect_identical(found$output, rep(levels(data$classes), each = 9))
})

test_that("matrices, binned data and a given grid serve", {
  x <- data.matrix(data$x)
  fit <- plain_fit(x, data$targets, trees = 2)
  expect_partial(fit, gbt_data(x, reference = fit), c("smooth", "count"), grid = 3, raw = x)
  expect_identical(expect_partial(fit, x, "smooth", grid = list(smooth = 0.5))$smooth, rep(0.5, 3))
  fit <- plain_fit(data$x, data$binary)
  expect_equal(gbt_partial(fit, data$x, "few", list(few = "L002"))$prediction,
               mean_at(fit, data$x, list(few = "L002"))[[2]])
  expect_refusal(gbt_partial(fit, data$x, "smoth"), "Did you mean `smooth`?")
  expect_refusal(gbt_partial(fit, data$x, names(data$x)), "one or two")
})
