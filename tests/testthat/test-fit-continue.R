data <- mixed_data(600, wide_levels = 10)

test_on_devices("5 rounds, saved and loaded, and then 5 more are 10 rounds", function(device) {
  for (task in tasks) {
    path <- withr::local_tempfile()
    saveRDS(busy_fit(data, task, trees = 5, device = device), path)
    first <- readRDS(path)
    more <- gbt_train(data$x, data[[task$outcome]], weights = data$weights, init = first,
                      device = device, verbose = FALSE)
    expect_identical(more, busy_fit(data, task, trees = 10, device = device))
    expect_identical(first, readRDS(path))
    expect_identical(predict(more, data$x, trees = 5, device = device), predict(first, data$x))
  }
})

test_that("early stopping goes on where it was, or afresh once it has stopped", {
  fit <- function(...) gbt_train(data$x, data$number, ..., verbose = FALSE)
  start <- function(trees) {
    fit(trees = trees, learn_rate = 0.8, validation = 0.3, stop_iter = 6, seed = 1)
  }
  whole <- start(100)
  expect_identical(fit(init = start(whole$best_iter + 2), trees = 98 - whole$best_iter), whole)
  expect_gte(max(fit(init = whole)$history$iter), whole$best_iter + 12)
  other <- fit(init = whole, validation = list(x = data$x, y = data$number), trees = 3)
  expect_gte(other$best_iter, max(whole$history$iter))
})

test_that("a fit goes on with new data, the old cuts and the settings that are given", {
  first <- plain_fit(column(c(1, 3)), c(0, 2))
  more <- gbt_train(column(c(1.5, 1.9, 9)), c(4, 6, 7), init = first, learn_rate = 0.5,
                    verbose = FALSE)
  expect_equal(predict(more, column(c(1.5, 1.9, 9))), c(2.5, 2.5, 4.5))
  fit <- function(...) gbt_train(column(1:2), 1:2, init = first, ...)
  expect_refusal(fit(loss = "huber"), "`loss` differs")
  expect_refusal(fit(seed = 2), "`seed` differs")
  expect_refusal(fit(control = gbt_control(max_bins = 9)), "`max_bins` differs")
  expect_refusal(fit(offset = 1:2), "without an offset")
  expect_refusal(gbt_train(cbind(z = 1:2), 1:2, init = first), "other predictors")
  expect_refusal(gbt_train(column(1:2), gl(2, 1), init = first), "as in training")
  expect_refusal(predict(first, column(1), trees = 2), "at most 1")
})

test_that("a fit that goes on transforms new data as the first did", {
  first <- plain_fit(y ~ scale(x), data.frame(x = 1:2, y = 1:2))
  later <- data.frame(x = c(5, 6), y = c(4, 8))
  expect_equal(predict(gbt_train(y ~ scale(x), later, init = first, verbose = FALSE), later),
               c(6, 6))
})

test_that("a callback sees each round, and can stop the fit", {
  seen <- list()
  callback <- function(iter, history) {
    seen[[iter]] <<- history
    if (iter == 3) "stop"
  }
  fit <- busy_fit(data, tasks$squared, trees = 9, control = gbt_control(callback = callback))
  expect_equal(vapply(seen, nrow, 0), c(2, 4, 6))
  expect_identical(seen[[3]], fit$history)
  expect_identical(fit$ensemble, busy_fit(data, tasks$squared, trees = 3)$ensemble)
})

test_on_devices("a failed fit resumes from its checkpoint to the same model", function(device) {
  path <- file.path(withr::local_tempdir(), "fit.rds")
  rounds <- NULL
  fit <- function(fail_at = 0, y = data$classes, ...) {
    callback <- function(iter, history) {
      if (iter == fail_at) stop("cut off") else rounds <<- c(rounds, iter)
    }
    gbt_train(data$x, y, trees = 8, validation = 0.2, stop_iter = 5, device = device,
              verbose = FALSE, ...,
              control = gbt_control(checkpoint = path, callback = callback))
  }
  expect_error(fit(1), "cut off")
  expect_refusal(fit(l2 = 3), "differs in its `l2`")
  expect_refusal(fit(y = rev(data$classes)), "differs in its data")
  resumed <- fit()
  expect_identical(fit(), resumed)
  expect_equal(rounds, 2:8)
  expect_equal(list.files(dirname(path)), "fit.rds")
  writeBin(readBin(path, "raw", 500), path)
  expect_refusal(fit(), "not a whole checkpoint")
  unlink(path)
  expect_identical(fit(seed = resumed$settings$seed), resumed)
  path <- file.path(path, "inside")
  expect_refusal(fit(), "folder")
})

test_on_devices("calibrated quantiles go on as if they had never stopped", function(device) {
  fit <- function(...) {
    train_with(list(data$x, exp(data$number), quantiles = c(0.1, 0.9), learn_rate = 0.5,
                    tree_depth = 2, seed = 1, device = device, verbose = FALSE), ...)
  }
  stop_early <- function(iter, history) if (iter == 3) "stop"
  for (stop_iter in list(NULL, 4)) {
    run <- function(...) fit(validation = 0.3, stop_iter = stop_iter, ...)
    whole <- run()
    expect_true(any(whole$calibration$scale != 1))
    path <- withr::local_tempfile()
    first <- run(checkpoint = path, callback = stop_early)
    expect_identical(run(checkpoint = path, callback = stop_early), first)
    expect_identical(run(checkpoint = path), whole)
    more <- run(init = first, trees = whole$settings$trees - 3)
    expect_identical(more, whole)
    unlink(path)
    expect_error(run(checkpoint = path, callback = cut_off_at(3)), "cut off")
    expect_identical(run(checkpoint = path), whole)
  }
})

test_that("a checkpoint keeps the patience that `init` started afresh", {
  fit <- function(...) {
    train_with(list(data$x, data$weights, learn_rate = 0.8, validation = 0.3, stop_iter = 6,
                    seed = 1, trees = 50, verbose = FALSE), ...)
  }
  first <- fit()
  path <- withr::local_tempfile()
  expect_error(fit(init = first, checkpoint = path, callback = cut_off_at(round_count(first) + 2)))
  expect_identical(fit(init = first, checkpoint = path), fit(init = first))
})

test_that("a checkpoint is refused by a call that leaves a setting out", {
  path <- withr::local_tempfile()
  fit <- function(...) {
    train_with(list(data$x, data$number, checkpoint = path, verbose = FALSE), ...)
  }
  expect_error(fit(trees = 300, l2 = 3, callback = cut_off_at(1)), "cut off")
  expect_refusal(fit(trees = 300), "`l2`")
  expect_refusal(fit(l2 = 3), "`trees`")
})

test_that("a killed process resumes to the same model", {
  skip_on_os("windows")
  path <- withr::local_tempfile()
  fit <- function(...) busy_fit(data, tasks$targets_vector, trees = 9, control = gbt_control(...))
  kill <- function(iter, history) if (iter == 4) tools::pskill(Sys.getpid(), tools::SIGKILL)
  expect_warning(parallel::mccollect(parallel::mcparallel(fit(checkpoint = path, callback = kill))))
  expect_false(readRDS(path)$is_finished)
  expect_identical(fit(checkpoint = path), fit())
})
