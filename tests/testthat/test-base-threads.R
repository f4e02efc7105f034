test_that("a container's quota limits the threads", {
  expect_equal(container_cores(withr::local_tempfile(lines = "250000 100000")), 3)
  expect_equal(container_cores(withr::local_tempfile(lines = "max 100000")), Inf)
})

test_that("so do OpenMP's variables, where they make sense", {
  limit <- function(number, most) {
    withr::local_envvar(OMP_NUM_THREADS = number, OMP_THREAD_LIMIT = most)
    environment_cores()
  }
  expect_equal(c(limit("4,2", NA), limit(8, 3), limit("many", 5)), c(4, 3, 5))
  expect_equal(c(limit(NA, NA), limit(0, -1)), c(Inf, Inf))
})

test_that("threads may sleep, and change in number, in the middle of a fit", {
  data <- mixed_data(90000)
  expected <- plain_fit(data$x, data$number, trees = 4, device = "cpu", threads = 1)
  predicted <- predict(expected, data$x, threads = 1)
  interfere <- function(iter, history) {
    if (iter %% 2 == 1) return(Sys.sleep(0.1))
    expect_identical(predict(expected, data$x, device = "cpu", threads = iter * 10 - 18), predicted)
    NULL
  }
  expect_identical(plain_fit(data$x, data$number, trees = 4, device = "cpu", threads = 5,
                             control = gbt_control(callback = interfere)), expected)
})

test_that("unloading the library ends its threads", {
  skip_if_not(dir.exists("/proc/self/task"), "threads cannot be counted")
  withr::local_envvar(R_TESTS = "", R_LIBS = paste(.libPaths(), collapse = .Platform$path.sep))
  added <- system2(file.path(R.home("bin"), "Rscript"), test_path("scripts", "unload.R"),
                   stdout = TRUE, timeout = 120)
  expect_equal(added, "3 0")
})

test_that("`device = \"auto\"` weighs the threads against the GPU's start", {
  takes_gpu <- function(threads, started, ..., is_auto = TRUE, usable = TRUE) {
    settle <- settle_device
    environment(settle) <- list2env(list(process = list(has_started_cuda = started),
                                         own_gpu = function() 0,
                                         inspect_gpu = function(...) c(h100, usable = usable)),
                                    parent = environment(settle_device))
    !is.null(settle(list(threads = threads, is_auto = is_auto), ...)$gpu)
  }
  expect_true(takes_gpu(1, TRUE, 0.2, cost = gpu_cost(0.04)))
  expect_false(takes_gpu(1, FALSE, 0.2, cost = gpu_cost(0.04)))
  expect_false(takes_gpu(16, TRUE, 0.2, cost = gpu_cost(0.04)))
  expect_true(takes_gpu(16, TRUE, 0.2, cost = gpu_cost(0.04), least_cpu_seconds = 0.1))
  expect_false(takes_gpu(1, TRUE, 0.01, cost = gpu_cost(0.04), least_cpu_seconds = 0.1))
  expect_false(takes_gpu(1, TRUE, 100, cost = gpu_cost(1), is_auto = FALSE))
  expect_false(takes_gpu(1, TRUE, 100, cost = gpu_cost(1), usable = FALSE))
})
