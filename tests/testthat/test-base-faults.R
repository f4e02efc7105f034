data <- mixed_data(200, wide_levels = 10)

# Fails the first thing that can fail in `run`, then the second, until it gets through. Each failure
# must be an error that leaves nothing behind. Gives their messages.
fail_each <- function(run, folder = withr::local_tempdir()) {
  withr::defer(native("probe_fault"))
  expected <- run()
  gc()
  open_files <- length(dir("/proc/self/fd"))
  messages <- character()
  leaks <- 0
  repeat {
    native("probe_fault", list(nth = length(messages) + 1))
    result <- tryCatch(run(), gbt_error = identity)
    if (native("probe_fault")$was_waiting) break
    messages <- c(messages, conditionMessage(result))
    leaks <- leaks + sum(unlist(native("probe_memory")[c("host", "gpu")]))
  }
  gc()
  testthat::expect_identical(result, expected)
  testthat::expect_identical(c(leaks, length(dir(folder))), c(0, 0))
  testthat::expect_lte(length(dir("/proc/self/fd")), open_files)
  testthat::expect_gt(length(messages), 10)
  messages
}

test_on_devices("training survives each fault", function(device) {
  messages <- fail_each(function() {
    busy_fit(data, tasks$classes_scalar, trees = 1, tree_depth = 2, device = device)
  })
  expect_match(messages, all = FALSE,
               paste0("Out of ", if (device == "cuda") "GPU ", "memory: .* MB more.*To need less"))
  fail_each(function() {
    small_forest(data$x, data$number, quantiles = 0.5, importance = TRUE, device = device)
  })
  fail_each(function() {
    plain_fit(data$x, floor(abs(data$number)), loss = "rank", groups = rep(1:20, 10),
              max_leaves = 3, device = device)
  })
  fail_each(function() {
    gbt_cv(data$x[1:2], data$number, folds = 2, trees = 1, tree_depth = 1, seed = 1,
           device = device, verbose = FALSE)
  })
})

test_on_devices("prediction and explanation survive each fault", function(device) {
  fit <- plain_fit(data$x[1:2], data$number, trees = 2)
  many <- data$x[rep(1:200, 3), ]
  fail_each(function() predict(fit, many, device = device))
  fail_each(function() gbt_shap(fit, data$x, interactions = TRUE, device = device))
})

test_on_devices("paging survives each fault", function(device) {
  folder <- withr::local_tempdir()
  frame <- cbind(data$x, y = data$number)
  messages <- fail_each(folder = folder, function() {
    binned <- gbt_data(batches_of(frame, c(120, 80)), "y", cache_dir = folder, page_rows = 90)
    plain_fit(binned, NULL, tree_depth = 2, sample_size = 0.5, device = device,
              control = gbt_control(device_memory = 3000, concat_pages = TRUE))
  })
  for (text in c("could not be written", "cannot be read")) expect_match(messages, text,
                                                                         all = FALSE)
})

test_on_devices("200 errors in a custom loss, or 100 kept fits, hold no memory", function(device) {
  failing <- gbt_loss(gradient = function(score, y) stop("from the loss"))
  errors <- replicate(200, tryCatch(plain_fit(column(1:4), 1:4, loss = failing, device = device),
                                    error = conditionMessage))
  expect_identical(unique(errors), "from the loss")
  expect_error(gbt_cv(column(1:4), 1:4, folds = 2, loss = failing, metric = "mae", device = device),
               "from the loss")
  fits <- replicate(100, plain_fit(column(1:4), 1:4, device = device), simplify = FALSE)
  expect_equal(native("probe_memory")[c("host", "gpu")], list(host = 0, gpu = 0))
  expect_equal(predict(fits[[100]], column(1:4)), 1:4)
})

test_that("sizes past the limits are refused", {
  expect_refusal(gbt_train(column(1:30001), factor(1:30001)), "30,001 outputs; the limit is 30,000")
  expect_refusal(gbt_train(matrix(0L, 0, 1e7 + 1), 1), "10,000,001 predictors")
  wide <- structure(1:2, levels = as.character(seq_len(1e7 + 1)), class = "factor")
  expect_refusal(gbt_train(list2DF(list(id = wide)), 1:2), "`id` has 10,000,001 levels")
  # The scores alone would take 2.4 TB.
  tall <- structure(rep_len(1:30000, 1e7), levels = as.character(1:30000), class = "factor")
  expect_error(plain_fit(column(logical(1e7)), tall, device = "cpu"), class = "gbt_error",
               "Out of memory.*10,000,000 rows x 30,000 classes")
})
