need_cuda <- function() {
  info <- gbt_info()
  if (info$cuda) return(invisible())
  if (isTRUE(as.logical(Sys.getenv("GBT_REQUIRE_CUDA")))) stop("No GPU: ", info$reason)
  testthat::skip("no GPU")
}

# Runs `code`, a function of the device, as one test on the CPU and one on the GPU.
test_on_devices <- function(description, code) {
  for (device in c("cpu", "cuda")) {
    testthat::test_that(paste0(description, " [", device, "]"), {
      if (device == "cuda") need_cuda()
      code(device)
    })
  }
}

expect_refusal <- function(code, text) {
  testthat::expect_error(code, text, fixed = TRUE, class = "gbt_error")
}
