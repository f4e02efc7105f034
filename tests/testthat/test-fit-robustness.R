# The defaults, on outcomes in odd units, with wild labels, and with repeated rows.
withr::local_seed(1)
draw <- function(rows) matrix(runif(3 * rows), rows)
signal <- function(x) 2 * x[, 1] + sin(5 * x[, 2]) / 2
x <- draw(500)
new <- draw(1000)
noisy <- signal(x) + rnorm(500, sd = 0.3)
positive <- exp(signal(x)) * rgamma(500, 6, 6)
outcomes <- list(squared = noisy, absolute = noisy, huber = noisy, quantile = noisy,
                 expectile = noisy, poisson = rpois(500, exp(signal(x))), gamma = positive,
                 tweedie = 1.25 * positive * rbinom(500, 1, 0.8), aft = positive)

default_fit <- function(x, y, ...) {
  gbt_train(x, y, ..., learn_rate = 0.1, tree_depth = 3, seed = 1, verbose = FALSE)
}

# Of the raw score, against the signal.
error_of <- function(loss, y = outcomes[[loss]], unit = 1, rows = seq_along(y), ...) {
  y <- unit * y[rows]
  if (loss == "aft") y <- structure(cbind(time = y, status = 1), type = "right", class = "Surv")
  fit <- default_fit(x[rows, ], y, loss = loss, ...)
  predicted <- c(predict(fit, new)) / unit
  sqrt(mean(((if (fit$outcome$link == "log") log(predicted) else predicted) - signal(new))^2))
}

usual <- vapply(names(outcomes), error_of, 0)

test_that("no loss minds the outcome's units", {
  for (unit in c(1e-7, 1e7)) {
    expect_lt(max(vapply(names(outcomes), error_of, 0, unit = unit) / usual), 1.15)
  }
  expect_identical(default_fit(x, noisy, loss = gbt_loss("huber", slope = 1),
                               trees = 1)$outcome$parameters$slope, 1)
})

test_that("targets in unlike units are each fitted", {
  for (loss in c("absolute", "huber", "quantile", "expectile", "poisson", "tweedie")) {
    y <- outcomes[[loss]]
    fit <- default_fit(x, cbind(1e-4 * y, 1e5 * rev(y)), loss = loss)
    predicted <- matrix(predict(fit, new), ncol = 2)[, 1] * 1e4
    if (fit$outcome$link == "log") predicted <- log(predicted)
    expect_lt(sqrt(mean((predicted - signal(new))^2)), 2 * usual[[loss]])
  }
})

test_on_devices("a robust loss ignores wild labels, however it stops", function(device) {
  for (loss in c("absolute", "huber", "quantile")) {
    for (stopping in list(list(), list(trees = 100), list(validation = 0.2, stop_iter = 20))) {
      error <- function(y) do.call(error_of, c(list(loss, y, device = device), stopping))
      clean <- error(noisy)
      expect_lt(error(replace(noisy, 1:10, c(999, -1e8))), 1.25 * clean)
      expect_warning(farthest <- error(replace(noisy, 1:10, 1e36)), "10 values far")
      expect_lt(farthest, 1.25 * clean)
    }
  }
})

test_that("a loss that fits a mean warns of wild labels, but not of a long tail", {
  for (loss in c("squared", "poisson", "gamma")) {
    expect_warning(default_fit(x, replace(positive, 7, 9999), loss = loss, trees = 1),
                   "1 value far from all the others, such as 9999", class = "gbt_warning")
  }
  expect_warning(gbt_cv(x, replace(noisy, 1:3, -999), trees = 1, verbose = FALSE), "3 values")
  expect_silent(default_fit(x, qlnorm(ppoints(500), sdlog = 2.5), trees = 1))
  expect_silent(default_fit(x, 1e6 * (1:500 < 4), trees = 1))
})

test_that("repeated rows do no harm", {
  tripled <- vapply(names(outcomes), error_of, 0, rows = rep(1:500, 3))
  expect_lt(max(tripled / usual), 1.15)
})

held_together <- function(x, y, ..., patterns = do.call(paste, as.data.frame(as.matrix(x)))) {
  call <- list(given = list(seed = 1), preset = "auto", runtime = check_runtime("cpu", 2))
  plan <- plan_fit(read_input(list(x = x, y = y), list(...)), call)
  sets <- pilot_sets(plan, find_copies(plan, plan_cuts(plan, call), call$runtime)$keys)
  sides <- lapply(sets[[1]], function(set) paste(patterns, y)[set$table$selected])
  !any(sides$train %in% sides$validation)
}

test_that("the pilots keep copies on one side, and part rows that are equal by chance", {
  rows <- sample(500, 900, replace = TRUE)
  expect_true(held_together(x[rows, ], noisy[rows] > 1))
  expect_true(held_together(round(x[rows, ]), noisy[rows]))
  expect_true(held_together(x[rep(1:500, 70), ], rep(noisy, 70)))
  expect_true(held_together(x[rep(1:500, 2), ], rep(noisy, 2),
                            groups = list(value = rep(1:100, each = 10))))
  expect_false(held_together(x[rep(1:50, 10), ], noisy > 1))
  expect_false(held_together(round(4 * x), rowSums(round(4 * x))))
})

test_that("copies are found alike in dense, sparse and binned rows", {
  skip_if_not_installed("Matrix")
  rows <- rep(1:500, 2)
  dense <- (x * (x > 0.3))[rows, ]
  expected <- default_fit(dense, noisy[rows])
  expect_identical(expected$settings$leaf_smooth, 80)
  expect_identical(default_fit(Matrix::Matrix(dense, sparse = TRUE), noisy[rows]), expected)
  expect_identical(default_fit(gbt_data(dense, noisy[rows], page_rows = 300), NULL), expected)
})
