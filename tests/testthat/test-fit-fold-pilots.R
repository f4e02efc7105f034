data <- mixed_data(300, wide_levels = 8)
x <- data$x[c("smooth", "some", "count")]
y <- data$number
rolling <- list(list(train = 1:100, test = 101:200), list(train = 1:200, test = 201:250))

# At this rate the pilots have the fit's own, so they are quick and can be repeated by hand.
piloted <- function(x, y, ..., seed = 1) {
  gbt_train(x, y, ..., learn_rate = 0.4, tree_depth = 2, seed = seed, verbose = FALSE)
}

test_on_devices("the rounds are the folds' best, grown for the rows they lack", function(device) {
  binned <- gbt_data(x, y)
  # Pilots share the bins of all the rows, and the settings that those rows choose.
  best_round <- function(folds) {
    gbt_cv(binned, folds = folds, learn_rate = 0.4, tree_depth = 2, stop_iter = 10, min_n = 10,
           metric = "loss", control = gbt_control(leaf_smooth = 30), seed = 1,
           verbose = FALSE)$best_iter
  }
  fit <- piloted(binned, folds = rolling, device = device)
  growth <- 300 / weighted.mean(c(100, 200), c(100, 50))
  expect_equal(fit$settings$trees, ceiling(best_round(rolling) * sqrt(growth * 4 / 3)))
  expect_identical(fit, piloted(binned, trees = fit$settings$trees))
  expect_equal(piloted(binned, folds = 7, device = device)$settings$trees,
               ceiling(best_round(7) * 7 / 6), tolerance = 0.05)
})

test_that("folds in the order of time keep a model from fitting a drift", {
  withr::local_seed(1)
  series <- data.frame(apply(matrix(rnorm(1600), 400), 2, cumsum))
  drift <- cumsum(rnorm(400))
  forward <- lapply(c(200, 250, 300, 350), function(end) list(train = 1:end, test = end + 1:50))
  expect_lt(piloted(series, drift, folds = forward)$best_iter,
            piloted(series, drift)$best_iter / 4)
})

test_that("the forms of the same folds give one model", {
  ids <- gbt_cv(x, data$classes, folds = 3, trees = 1, seed = 1, verbose = FALSE)$folds
  listed <- lapply(1:3, function(k) list(train = which(ids != k), test = which(ids == k)))
  fit <- piloted(x, data$classes, folds = 3)
  expect_identical(piloted(x, data$classes, folds = ids), fit)
  expect_identical(piloted(x, data$classes, folds = listed), fit)
})

test_that("row numbers count the rows that are left out, which change nothing", {
  kept <- setdiff(1:300, c(1:30, 120:140, 190:210))
  renumbered <- lapply(rolling, lapply, function(rows) which(kept %in% rows))
  expected <- piloted(x[kept, ], y[kept], quantiles = 0.8, folds = renumbered)
  expect_warning(
    fit <- piloted(x, replace(y, 1:30, NA), quantiles = 0.8, folds = rolling,
                   weights = as.double(!1:300 %in% 120:140), validation = 190:210),
    "Left out 30 rows"
  )
  expect_identical(predict(fit, x), predict(expected, x))
  expect_refusal(piloted(x, y, folds = rolling, validation = 201:300),
                 "no row outside `validation` to test on in fold 2")
})

test_that("quantiles are calibrated on the test rows of the folds, as often as they are listed", {
  late <- y + 50 * (1:300 > 280)
  shift <- function(...) {
    folds <- list(list(train = 1:150, test = 151:200), list(train = 1:200, test = c(...)))
    piloted(x, late, quantiles = 0.7, folds = folds)$settings$calibration
  }
  expect_lt(abs(shift(201:300)), 5)
  expect_gt(shift(201:300, rep(281:300, 4)), 40)
})

test_that("a count of folds holds copies out together, and listed rows are obeyed", {
  rows <- rep(1:150, 2)
  call <- list(given = list(seed = 1), preset = "auto", runtime = check_runtime("cpu", 2))
  input <- read_input(list(x = x[rows, ], y = y[rows]), list())
  plan <- plan_fit(input, call)
  held <- function(folds) {
    sets <- pilot_sets(plan, find_copies(plan, plan_cuts(plan, call), call$runtime)$keys,
                       given_pilot_folds(input, plan, c(call, list(folds = folds))))
    lapply(sets, function(sets) sets$validation$table$selected)
  }
  expect_identical(lapply(held(3), function(held) c(table(table(rows[held])))),
                   rep(list(c(`2` = 50L)), 3))
  expect_identical(held(rolling), list(101:200, 201:250))
})

test_that("folds are checked even where no pilot uses them, and then warn", {
  squared <- gbt_loss(gradient = function(score, y) list(gradient = score - y, hessian = y^0))
  cases <- list(
    "when `trees` is given" = list(trees = 2),
    "when `stop_iter` is given" = list(stop_iter = 1, validation = 0.2),
    "when `init` is given" = list(init = piloted(x, y, trees = 1), trees = 1),
    "under `preset = \"xgboost\"`" = list(preset = "xgboost"),
    "with a custom loss" = list(loss = squared),
    "under 20 rows" = list(weights = as.double(1:300 %% 20 == 0))
  )
  for (reason in names(cases)) {
    fit <- function(...) do.call(piloted, c(list(x, y, ...), cases[[reason]]))
    expect_warning(with_folds <- fit(folds = rolling), reason, fixed = TRUE, class = "gbt_warning")
    expect_identical(with_folds, fit())
    expect_refusal(fit(folds = list(list(train = 1:9, test = 301))), "lists row 301")
  }
})

test_that("a fold that a pilot cannot score is refused", {
  expect_refusal(piloted(x, replace(data$targets, 201:250, NA), folds = rolling),
                 "every target on both sides of each fold, which fold 2 of `folds` lacks")
  expect_refusal(piloted(x, y, folds = 300, validation = 1:10), "only 290 rows")
  expect_refusal(piloted(x, y, folds = rolling, groups = rep(1:10, each = 30)), "whole")
})

test_that("a checkpoint resumes only with the same folds", {
  path <- withr::local_tempfile()
  fit <- function(folds, callback = NULL) {
    piloted(x, y, folds = folds, control = gbt_control(checkpoint = path, callback = callback))
  }
  expect_error(fit(rolling, function(iter, history) if (iter == 3) stop("cut off")), "cut off")
  for (other in list(NULL, 3, rolling[1], rev(rolling))) {
    expect_refusal(fit(other), "differs in its folds")
  }
  expect_identical(fit(rolling), piloted(x, y, folds = rolling))
})
