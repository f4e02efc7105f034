# CRAN allows little time, so the slowest files are left out there.
slow <- if (!identical(Sys.getenv("NOT_CRAN"), "true")) {
  "pairs|faults|fuzz|interrupt|process|memory|cluster|forest-bits|properties|tune|robust|extremes"
}
if (requireNamespace("testthat", quietly = TRUE)) {
  library(testthat)
  library(gbt)
  test_check("gbt", filter = slow, invert = !is.null(slow))
}
