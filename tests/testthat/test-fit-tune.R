data <- mixed_data(240, wide_levels = 8)
x <- data$x
y <- data$number

cv_score <- function(cv, round = cv$best_iter) {
  row <- cv$history[cv$history$set == "validation" & cv$history$iter == round, ][1, ]
  c(trees = round, value = row$value, sd = row$sd)
}

local_train_batch <- function(stand_in, frame = parent.frame()) {
  original <- train_batch
  utils::assignInNamespace("train_batch", stand_in, "gbt")
  withr::defer(utils::assignInNamespace("train_batch", original, "gbt"), frame)
}

scores_of <- function(fit, row) unlist(fit$tuning[row, c("trees", "value", "sd")])

test_on_devices("each row of a grid scores as gbt_cv() scores it", function(device) {
  grid <- expand.grid(tree_depth = c(1, 3), max_bins = c(4, 255), mtry_by = "tree")
  fit <- gbt_tune(x, y, grid = grid, learn_rate = 0.3, mtry = 5, weights = data$weights, seed = 2,
                  device = device)
  expect_named(fit$tuning, c(names(grid), "trees", "value", "sd", "share"))
  for (row in 1:4) {
    cv <- gbt_cv(x, y, tree_depth = grid$tree_depth[row], learn_rate = 0.3, mtry = 5, seed = 2,
                 weights = data$weights,
                 control = gbt_control(max_bins = grid$max_bins[row], mtry_by = "tree"))
    expect_identical(scores_of(fit, row), cv_score(cv))
  }
  expect_equal(sum(fit$tuning$share), 1)
  expect_equal(fit$tuning$share[1:2], c(0, 0))
})

test_on_devices("`blend = 1` is gbt_train() at the best row's settings", function(device) {
  grid <- data.frame(trees = c(3, 40, 10), mtry_prop = c(1, 0.5, 0.3))
  fit <- quick_tune(x, y, grid = grid, learn_rate = 0.2, blend = 1, device = device)
  expect_equal(fit$tuning$trees, grid$trees)
  expect_equal(fit$tuning$share, c(0, 1, 0))
  cv <- gbt_cv(x, y, trees = 40, mtry_prop = 0.5, learn_rate = 0.2, folds = 3, seed = 1)
  expect_identical(scores_of(fit, 2), cv_score(cv, 40))
  plain <- gbt_train(x, y, trees = 40, mtry_prop = 0.5, learn_rate = 0.2, seed = 1)
  expect_identical(fit[names(plain)], unclass(plain))
  expect_identical(gbt_train(x, y, init = fit, trees = 2), gbt_train(x, y, init = plain, trees = 2))
})

test_that("the final fit's rounds grow with its rows, up to the given `trees`", {
  tuned <- function(...) {
    quick_tune(x, y, grid = data.frame(learn_rate = 0.3), folds = 4, stop_iter = 5, ...)
  }
  fit <- tuned()
  expect_equal(fit$settings$trees, ceiling(fit$tuning$trees * 4 / 3))
  expect_null(fit$settings$stop_iter)
  expect_equal(nobs(fit), 240)
  expect_equal(tuned(trees = 4)$settings$trees, 4)
})

test_on_devices("the search starts at the defaults, and reports true scores", function(device) {
  fit <- quick_tune(x, y, trials = 12, device = device)
  tuning <- fit$tuning
  settings <- setdiff(names(tuning), c("trees", "value", "sd", "share"))
  expect_equal(nrow(unique(tuning[settings])), 12)
  expect_identical(as.list(tuning[1, settings]), gbt_train(x, y, trees = 1)$settings[settings])
  expect_equal(tuning$learn_rate, c(0.03, rep(0.12, 10), 0.03))
  best_quick <- 1 + which.min(tuning$value[2:11])
  expect_equal(tuning[12, settings[-1]], tuning[best_quick, settings[-1]], ignore_attr = TRUE)
  for (row in c(5, 12)) {
    is_control <- settings %in% names(formals(gbt_control))
    control <- do.call(gbt_control, tuning[row, settings[is_control]])
    cv <- do.call(gbt_cv, c(list(x, y, trees = tuning$trees[row], folds = 3, seed = 1),
                            tuning[row, settings[!is_control]], list(control = control)))
    expect_identical(scores_of(fit, row), cv_score(cv, tuning$trees[row]))
  }
  expect_identical(quick_tune(x, y, trials = 12, device = "cpu", threads = 1), fit)
})

# One draw of so few rows is too noisy to tell: the default wins about one in three.
test_that("the search finds shallow trees for an additive outcome, and beats the default", {
  found <- vapply(1:10, function(seed) {
    withr::local_seed(seed)
    signs <- matrix(runif(1200 * 5) - 0.5, 1200)
    noisy <- signs[, 1] + signs[, 2] + runif(1200)
    train <- 1:300
    error <- function(fit) sqrt(mean((predict(fit, signs[-train, ]) - noisy[-train])^2))
    fit <- quick_tune(signs[train, ], noisy[train], trials = 16, min_child_weight = 1)
    usual <- gbt_train(signs[train, ], noisy[train], seed = 1)
    c(depth = fit$tuning$tree_depth[which.min(fit$tuning$value)], ratio = error(fit) / error(usual))
  }, numeric(2))
  expect_lt(mean(found["depth", ]), 6)
  expect_lt(mean(found["ratio", ]), 1)
})

test_that("given settings are held fixed, and a small space ends the search", {
  fit <- quick_tune(x, y, trials = 6, learn_rate = 0.4, tree_depth = 2, mtry_prop = 0.5,
                    control = gbt_control(split_noise = 0, sampling = "gradient"))
  expect_equal(fit$tuning$learn_rate, rep(0.4, 6))
  expect_false(any(c("tree_depth", "mtry", "split_noise") %in% names(fit$tuning)))
  expect_equal(fit$settings[c("tree_depth", "mtry", "split_noise")],
               list(tree_depth = 2, mtry = 3, split_noise = 0))
  few <- function(...) {
    quick_tune(x, y, ..., preset = "xgboost", trees = 2, learn_rate = 1, tree_depth = 1, min_n = 2,
               min_child_weight = 1, l2 = 1, mtry = 7)$tuning
  }
  expect_setequal(few()$sample_size, c(0.5, 0.7, 0.9, 1))
  expect_equal(nrow(few(sample_size = 1)), 1)
  for (count in 1:5) expect_equal(nrow(quick_tune(x, y, trials = count, trees = 2)$tuning), count)
})

test_that("it draws one seed from R's generator, and nothing else", {
  after <- function(fit) withr::with_seed(4, list(fit(x, y, trees = 2)$settings$seed, runif(1)))
  expect_identical(after(function(...) gbt_tune(..., trials = 8)), after(gbt_train))
})

test_that("the order in which trials end does not matter", {
  expected <- quick_tune(x, y, trials = 14, trees = 4)
  in_order <- train_batch
  local_train_batch(function(candidates, call, on_end = function(index, run) run, ...) {
    runs <- in_order(candidates, call, ...)
    rev(Map(on_end, rev(seq_along(runs)), rev(runs)))
  })
  expect_identical(quick_tune(x, y, trials = 14, trees = 4), expected)
})

test_that("a metric for which higher is better ranks that way", {
  fit <- quick_tune(x, data$binary, grid = data.frame(trees = c(1, 30), tree_depth = c(1, 3)),
                    learn_rate = 0.2, metric = c("auc", "error"), blend = 1)
  expect_gt(fit$tuning$value[2], fit$tuning$value[1])
  expect_equal(fit$tuning$share, c(0, 1))
})

test_that("copies of a row, and groups, are never on both sides", {
  noise <- withr::with_seed(5, runif(240))
  rows <- rep(1:240, 3)
  memorising <- function(x, ...) {
    quick_tune(x, noise[rows], ..., grid = data.frame(tree_depth = 10), preset = "xgboost",
               trees = 10)$tuning$value
  }
  expect_lt(memorising(x[rows, ], folds = rep(1:3, each = 240)), sd(noise) / 2)
  expect_gt(memorising(x[rows, ], folds = NULL), sd(noise))
  expect_gt(memorising(x[rows, ], folds = 4), sd(noise))
  expect_gt(memorising(cbind(x[rows, ], nth = 1:720), groups = rows, folds = NULL), sd(noise))
  tripled <- quick_tune(x[rows, ], noise[rows], trials = 1)
  expect_equal(c(tripled$tuning$min_n, tripled$settings$min_n), c(30, 30))
})

test_that("larger data has fewer folds, and given folds are obeyed", {
  tuned <- function(rows, folds = NULL) {
    values <- withr::with_seed(1, runif(rows))
    quick_tune(column(values), values, trials = 1, trees = 1, folds = folds)
  }
  expect_equal(vapply(c(3, 1000, 1001), function(rows) tuned(rows)$search$folds, 0), c(3, 5, 3))
  expect_output(print(large <- tuned(30001)), "1 trial on 1 fold")
  expect_equal(c(nobs(large), large$tuning$sd), c(30001, NA))
  rolling <- list(list(train = 1:100, test = 101:150), list(train = 1:150, test = 151:240))
  expect_identical(scores_of(tuned_blend(x, y, folds = rolling), 2),
                   cv_score(each_trial(gbt_cv, x, y, folds = rolling)[[2]], 12))
})

test_that("rows with no outcome or weight change nothing, and warn once", {
  expected <- tuned_blend(x[-(1:20), ], y[-(1:20)], weights = rep(1, 220), folds = NULL)
  warnings <- capture_warnings(fit <- tuned_blend(x, replace(y, 1:10, NA), folds = NULL,
                                                  weights = replace(rep(1, 240), 11:20, 0)))
  expect_equal(warnings, "Left out 10 rows with a missing outcome.")
  expect_identical(fit, expected)
})

test_that("a dials grid, a formula, a gbt_data and a sparse matrix are taken", {
  skip_if_not_installed("Matrix")
  numbers <- data.matrix(x[c("smooth", "count", "flag", "many")])
  dense <- tuned_blend(numbers, y)
  sparse <- tuned_blend(Matrix::Matrix(numbers, sparse = TRUE), y)
  expect_identical(sparse$ensemble, dense$ensemble)
  expect_identical(tuned_blend(data.frame(numbers, y), y ~ .)$ensemble, dense$ensemble)
  binned <- gbt_data(x, y)
  fit <- tuned_blend(binned, NULL)
  expect_equal(predict(fit, binned),
               averaged(lapply(members_of(fit, x, y), predict, x), fit))
  expect_refusal(quick_tune(binned, NULL, grid = data.frame(max_bins = 9)), "In row 1 of `grid`")
  skip_if_not_installed("dials")
  grid <- dials::grid_regular(dials::tree_depth(c(1, 3)), dials::sample_prop(c(0.5, 1)), levels = 2)
  expect_equal(quick_tune(x, y, grid = grid, trees = 2)$tuning[1:2], as.data.frame(grid))
})

test_that("a bad grid or argument is an error before any training", {
  local_train_batch(function(...) stop("trained"))
  refused <- function(text, ...) expect_refusal(quick_tune(x, y, ...), text)
  refused("Did you mean `tree_depth`?", grid = data.frame(tree_dpeth = 2))
  refused("Did you mean `learn_rate`?", grid = data.frame(eta = 0.1))
  refused("`loss`, but that cannot vary", grid = data.frame(loss = "huber"))
  refused("`seed`, but that cannot vary", grid = data.frame(seed = 1:2))
  refused("In row 2 of `grid`: `sample_size` must be", grid = data.frame(sample_size = 1:2))
  refused("In row 2 of `grid`: `l2` must be a number", grid = data.frame(l2 = c(1, NA)))
  refused("In row 3 of `grid`: `mtry` is 8", grid = data.frame(mtry = 6:8))
  refused("`grid` has no rows", grid = data.frame(l2 = numeric()))
  refused("`grid` has no columns", grid = data.frame(row.names = 1))
  refused("`expand.grid()`", grid = list(l2 = 1:2))
  refused("give `trials`", grid = 10)
  refused("must be a vector", grid = data.frame(l2 = I(list(1, 2))))
  refused("two columns called `l2`", grid = data.frame(l2 = 1, l2 = 2, check.names = FALSE))
  refused("`mtry` is given", grid = data.frame(mtry_prop = 1), mtry = 2)
  refused("`max_bins` is given", grid = data.frame(max_bins = 9),
          control = gbt_control(max_bins = 8))
  refused("`trials` is 5, but `grid` has 1 row", grid = data.frame(l2 = 1), trials = 5)
  refused("`trials` must be", trials = 0)
  refused("`blend` must be", blend = TRUE)
  refused("Did you mean `trials`?", trails = 5)
  refused("Use `folds`", validation = 0.2)
  refused("takes no `init`", init = plain_fit(x, y))
  refused("takes no `checkpoint`", control = gbt_control(checkpoint = "never-written"))
  refused("Row 9 is on both sides of fold 1", folds = list(list(train = 1:9, test = 9:20)))
  refused("needs two `groups`", groups = rep(1, 240), folds = NULL)
  refused("needs a `metric`", loss = gbt_loss(gradient = function(score, y) NULL))
})

# Presses Ctrl-C as the given batches start, or as the given trials end.
local_interrupts <- function(batches = NULL, trials = NULL, frame = parent.frame()) {
  press <- function() {
    tools::pskill(Sys.getpid(), tools::SIGINT)
    Sys.sleep(5)
  }
  batch <- 0
  unbroken <- train_batch
  local_train_batch(frame = frame, function(candidates, call, ...) {
    batch <<- batch + 1
    if (batch %in% batches) press()
    on_end <- list(...)$on_end %||% function(index, run) run
    Map(function(index, run) {
      if (batch == 1 && index %in% (trials + 1)) press()
      on_end(index, run)
    }, seq_along(candidates), unbroken(candidates, call))
  })
}

test_that("Ctrl-C keeps the best trial so far", {
  skip_on_os("windows")
  expected <- quick_tune(x, y, grid = unlike_trials[1:2, ], trees = 12, learn_rate = 0.6, blend = 1)
  local_interrupts(trials = 2)
  expect_warning(fit <- tuned_blend(x, y), "interrupted after 2 of 3 trials", class = "gbt_warning")
  expect_equal(fit, expected)
})

test_that("Ctrl-C before any trial has ended is an ordinary interrupt", {
  skip_on_os("windows")
  local_interrupts(batches = 1)
  expect_s3_class(tryCatch(tuned_blend(x, y), interrupt = identity), "interrupt")
})

test_that("a second Ctrl-C is an ordinary interrupt", {
  skip_on_os("windows")
  local_interrupts(trials = 1, batches = 2)
  expect_s3_class(tryCatch(tuned_blend(x, y), interrupt = identity), "interrupt")
})

test_that("progress shows the trials and the time left, and print() that the score flatters", {
  withr::local_options(cli.progress_show_after = 0, cli.progress_handlers_only = "cli")
  tuned <- function(verbose) gbt_tune(x, y, trials = 3, trees = 2, seed = 1, verbose = verbose)
  expect_match(capture_messages(tuned(TRUE)), "Trial 2/3, best rmse .* ETA", all = FALSE)
  expect_output(print(expect_silent(tuned(FALSE))), "3 trials on 5 folds.*score is optimistic")
})
