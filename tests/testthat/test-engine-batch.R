data <- mixed_data(400, wide_levels = 40)
losses_tried <- device_losses(data)

# What training decides. A model of a batch is not yet calibrated.
learnt <- function(model) {
  uncalibrated(model)[c("ensemble", "intercept", "history", "best_iter", "cuts")]
}

test_on_devices("each model of a batch is the one that is fitted alone", function(device) {
  withr::local_seed(1)
  binned <- gbt_data(data$x)
  unlike <- list(list(max_leaves = 5), list(monotone = c(smooth = 1)), list(), list(), list())
  arguments <- lapply(unname(rep(losses_tried, 2)), function(loss) {
    held <- sample.int(400, pick(40, 200))
    settings <- replace(draw_settings(7), "trees", 12)
    c(list(pick(binned, data$x), validation = held, weights = pick(NULL, data$weights),
           stop_iter = pick(NULL, 1, 3)), loss, settings, do.call(pick, unlike))
  })
  quietly <- function(f, arguments) suppressWarnings(do.call(f, arguments), classes = "gbt_warning")
  alone <- lapply(arguments, function(own) {
    learnt(quietly(gbt_train, c(own, device = "cpu", verbose = FALSE)))
  })
  expect_gt(length(unique(vapply(alone, function(model) max(model$history$iter), 0L))), 3)
  for (threads in c(1, 3)) {
    order <- sample(seq_along(arguments))
    plans <- lapply(arguments[order], function(own) {
      list(quietly(plan_of, c(own, device = device, threads = threads)))
    })
    runs <- train_batch(plans, quiet_call, function(index, run) learnt(run$models[[1]]))
    expect_identical(runs, alone[order])
  }
})

test_that("fits of one table at the same cuts read one binned copy", {
  plan <- plan_of(data$x, data$number, validation = 1:100, trees = 2)
  other_rows <- plan
  other_rows$request$training$table$selected <- 1:300
  other_cuts <- plan_of(data$x, data$number, validation = 101:200, trees = 2)
  requests <- share_bins(lapply(list(plan, other_cuts, other_rows), `[[`, "request"))
  store_of <- function(i, set) requests[[i]][[set]]$table$store$cells
  expect_type(store_of(1, "training"), "raw")
  expect_identical(store_of(3, "validation"), store_of(1, "training"))
  expect_identical(requests[[3]]$training$table$selected, 1:300)
  expect_null(store_of(2, "training"))
})

# Folds that stop together, under a schedule of the test's choosing.
scheduled_folds <- function(plans, ...) {
  requests <- lapply(plans, `[[`, "request")
  fits <- NULL
  candidate <- native_candidate(requests, 3, on_end = function(ended) fits <<- ended)
  schedule <- schedule_fits(requests, 10, may_reside(requests[[1]]))
  native("train", c(utils::modifyList(schedule, list(...)), list(candidates = list(candidate))))
  fits
}

test_on_devices("a fit paused to make room goes on as if it had not been", function(device) {
  skip_if_not_installed("survival")
  other_losses <- list(cox = list(y = losses_tried$aft$y, loss = "cox"))
  for (loss in c(losses_tried[c("huber", "poisson", "multinomial")], other_losses)) {
    plans <- lapply(1:4, function(fold) {
      do.call(plan_of, c(list(data$x, validation = seq(fold, 400, 4), trees = 14, seed = 1,
                              learn_rate = 0.3, tree_depth = 3, device = device), loss))
    })
    fits <- scheduled_folds(plans)
    expect_gt(fits[[1]]$rounds, 3)
    expect_identical(scheduled_folds(plans, width = 1, most_open = 1), fits)
    expect_identical(scheduled_folds(plans, width = 2, most_open = 3, seconds = 0), fits)
  }
})

test_that("working memory does not grow with the number of fits", {
  large <- mixed_data(3000)
  plan <- plan_of(large$x, large$number, validation = 1:300, trees = 3, stop_iter = 1, threads = 2,
                  device = "cpu")
  peak <- function(candidates) {
    native("probe_memory")
    train_batch(candidates, quiet_call, function(index, run) NULL)
    native("probe_memory")$host_peak
  }
  few <- peak(list(rep(list(plan), 25)))
  expect_lt(peak(rep(list(rep(list(plan), 5)), 40)), 1.2 * few)
  # A fold that waits for the others keeps only its trees and its scores.
  expect_lt(peak(list(rep(list(plan), 125))), few + 100 * 60e3)
})

test_on_devices("one fit's failure ends the batch, and frees everything", function(device) {
  plans <- lapply(c(0.1, 1e200, 0.1), function(rate) {
    list(plan_of(data$x, data$number, learn_rate = rate, trees = 4, tree_depth = 2,
                 device = device, threads = 2))
  })
  expect_refusal(train_batch(plans, quiet_call), "overflowed")
  expect_equal(native("probe_memory")[c("host", "gpu")], list(host = 0, gpu = 0))
})
