# What gbt shares with the rest of its process and its host.

build_probes <- function(envir = parent.frame()) {
  testthat::skip_on_os(c("windows", "mac"))
  source <- normalizePath(testthat::test_path("scripts", "probes.c"))
  withr::local_dir(withr::local_tempdir(.local_envir = envir))
  withr::local_envvar(R_TESTS = "", PKG_LIBS = "-ldl")
  file.copy(source, ".")
  system2(file.path(R.home("bin"), "R"), "CMD SHLIB probes.c", stdout = FALSE)
  normalizePath("probes.so", mustWork = TRUE)
}

test_that("only a GPU that runs a job gets a context", {
  need_cuda()
  probes <- build_probes()
  withr::local_envvar(R_TESTS = "", R_LIBS = paste(.libPaths(), collapse = .Platform$path.sep))
  contexts <- system2(file.path(R.home("bin"), "Rscript"), stdout = TRUE, timeout = 120,
                      shQuote(c(test_path("scripts", "contexts.R"), probes)))
  expect_equal(contexts, "0 0 0 1 1")
})

test_that("a rank starts its own GPU alone, and only if that card would gain time", {
  started <- function(host_rank, code, card = h100) {
    host <- new.env(parent = asNamespace("gbt"))
    host$process <- list2env(as.list(process))
    host$process$cluster <- if (!is.null(host_rank)) list(host_rank = host_rank)
    devices <- numeric()
    host$native <- function(entry, request) {
      if (request$starts) devices <<- union(devices, request$device)
      c(list(count = 4L, usable = TRUE, name = "", memory = 0, reason = ""), card)
    }
    for (name in c("inspect_gpu", "own_gpu", "check_runtime", "settle_device", "gbt_info")) {
      host[[name]] <- `environment<-`(get(name), host)
    }
    eval(substitute(code), host)
    devices
  }
  expect_equal(started(6, gbt_info()), numeric())
  expect_equal(started(6, check_runtime("cuda", 1)), 2)
  expect_equal(started(6, check_runtime("cuda:3", 1)), 3)
  expect_equal(started(5, settle_device(check_runtime("auto", 1), 100, gpu_cost(1))), 1)
  expect_equal(started(5, settle_device(check_runtime("auto", 1), 0.001, gpu_cost(1))), numeric())
  slow <- list(bytes_a_second = 3e11, doubles_a_second = 1e11)
  expect_equal(started(5, settle_device(check_runtime("auto", 1), 9, gpu_cost(doubles = 1e13))), 1)
  expect_equal(started(5, settle_device(check_runtime("auto", 1), 9, gpu_cost(doubles = 1e13)),
                       slow), numeric())
  expect_equal(started(NULL, check_runtime("cuda", 1)), 0)
})

test_on_devices("another library's rounding changes no fit, and is kept", function(device) {
  data <- mixed_data(5000)
  request <- fit_request(data$x, data$binary, device, trees = 3)
  expected <- train_request_alone(request)
  probes <- dyn.load(build_probes())
  withr::defer(dyn.unload(probes[["path"]]))
  rounded_upward <- function(code) {
    .C(probes$round_upward, 1L)
    on.exit(.C(probes$round_upward, 0L))
    code
  }
  found <- rounded_upward(list(train_request_alone(request), data$weights[1] + 1e-30))
  expect_identical(found[[1]], expected)
  expect_gt(found[[2]], data$weights[1])
})
