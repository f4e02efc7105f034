need_cuda <- function() {
  info <- gbt_info()
  if (info$cuda) return(invisible())
  if (isTRUE(as.logical(Sys.getenv("GBT_REQUIRE_CUDA")))) stop("No GPU: ", info$reason)
  testthat::skip("no GPU")
}

# Runs `code`, a function of the device, as one test on the CPU and two on the GPU: one in which the
# host steps every fit, and one in which all fits stay there that can.
test_on_devices <- function(description, code) {
  testthat::test_that(paste(description, "[cpu]"), {
    code("cpu")
  })
  for (is_resident in c(FALSE, TRUE)) {
    testthat::test_that(paste(description, if (is_resident) "[cuda, resident]" else "[cuda]"), {
      need_cuda()
      withr::local_options(gbt.resident = is_resident)
      code("cuda")
    })
  }
}

expect_refusal <- function(code, text) {
  testthat::expect_error(code, text, fixed = TRUE, class = "gbt_error")
}
