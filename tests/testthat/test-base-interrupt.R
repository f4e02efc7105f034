data <- mixed_data(5000)

expect_nothing_held <- function() {
  testthat::expect_equal(native("probe_memory")[c("host", "gpu")], list(host = 0, gpu = 0))
}

test_on_devices("Ctrl-C stops a fit and frees everything", function(device) {
  skip_on_os("windows")
  expected <- busy_fit(data, tasks$squared, device = device)
  expect_nothing_held()
  request <- fit_request(data$x, data$number, device, trees = 1e6)
  ending <- tryCatch({
    system(sprintf("(sleep 0.5; kill -INT %d)", Sys.getpid()), wait = FALSE)
    train_request_alone(request)
  }, interrupt = function(signal) "stopped")
  expect_identical(ending, "stopped")
  expect_nothing_held()
  expect_identical(busy_fit(data, tasks$squared, device = device), expected)
})

test_on_devices("an R error during a fit frees everything", function(device) {
  request <- fit_request(data$x, data$number, device)
  expect_error(train_request_alone(request, after_rounds = function(scores) stop("from R")),
               "from R")
  expect_nothing_held()
})

test_that("the progress bar shows the round, the loss and the time remaining", {
  withr::local_options(cli.progress_show_after = 0, cli.progress_handlers_only = "cli")
  fit <- function(verbose) {
    gbt_train(mpg ~ ., mtcars, trees = 3, validation = 0.2, verbose = verbose)
  }
  expect_match(capture_messages(fit(TRUE)), "Round ./3 .* validation rmse .* ETA", all = FALSE)
  expect_silent(fit(FALSE))
})

test_on_devices("Ctrl-C stops a forest and frees everything", function(device) {
  skip_on_os("windows")
  ending <- tryCatch({
    system(sprintf("(sleep 0.5; kill -INT %d)", Sys.getpid()), wait = FALSE)
    gbt_forest(data$x, data$number, trees = 1e6, tree_depth = 3, device = device)
  }, interrupt = function(signal) "stopped")
  expect_identical(ending, "stopped")
  expect_nothing_held()
})

# The signal is first seen while the link is inverted for the second metric.
test_on_devices("Ctrl-C between two custom metrics reaches its handler", function(device) {
  skip_on_os("windows")
  request <- fit_request(data$x, data$binary, device, trees = 3)
  request$metrics <- c("custom", "custom")
  calls <- 0
  request$custom_metric <- function(...) {
    calls <<- calls + 1
    suspendInterrupts(tools::pskill(Sys.getpid(), tools::SIGINT))
  }
  expect_s3_class(tryCatch(train_request_alone(request), interrupt = identity), "interrupt")
  expect_equal(calls, 1)
  expect_nothing_held()
})
