# Tests the installed package, and ends with a count of the tests. An argument picks test files.
Sys.setenv(NOT_CRAN = "true")
pattern <- commandArgs(trailingOnly = TRUE)
results <- as.data.frame(testthat::test_dir(
  "tests/testthat", filter = if (length(pattern) > 0) pattern, package = "gbt",
  load_package = "installed", stop_on_failure = FALSE,
  reporter = testthat::SummaryReporter$new(show_praise = FALSE, max_reports = 50)
))
failed <- results$failed > 0 | results$error | results$warning > 0
skipped <- results$skipped & !failed
cat(sprintf("%d passed, %d failed, %d skipped\n", sum(!failed & !skipped), sum(failed),
            sum(skipped)))
quit(status = as.integer(any(failed)))
