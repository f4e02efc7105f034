test_that("real failures name the size that caused them", {
  skip_on_os(c("windows", "mac", "solaris"))
  # The address sanitizer reserves terabytes of addresses.
  skip_if(nzchar(Sys.getenv("ASAN_OPTIONS")))
  path <- withr::local_tempfile()
  system(paste("ulimit -v 700000 && OPENBLAS_NUM_THREADS=1",
               shQuote(file.path(R.home("bin"), "Rscript")),
               shQuote(test_path("scripts", "out-of-memory.R")), shQuote(path)))
  messages <- readRDS(path)
  causes <- c(
    classes = "scores and gradients, for 50,000 rows x 2,000 classes.*fewer classes",
    folds = "scores and gradients.*each of 4 fits",
    levels = "histograms, for 20,000 levels.*x 200 outputs.*levels of `id`.*`sketch`",
    bins = "histograms, for 100 columns x 20,000 bins.*lower `max_bins`",
    nodes = "histograms, for .* 5,000 cached nodes.*lower `max_cached_nodes`",
    trees = "the trees, for 100,000 trees.*lower `trees`",
    leaves = "the result, for 1,000,000 rows x 300 trees.*fewer rows",
    interactions = "SHAP interactions, for 200 rows x 1,000 variables x 1,000 variables"
  )
  for (name in names(causes)) {
    expect_match(messages[[name]], paste0("^Out of memory.*", causes[[name]]), label = name)
  }
  expect_no_match(messages$classes, "max_bins|max_cached_nodes")
  expect_no_match(messages$levels, "max_bins")
  expect_identical(messages$afterwards, predict(plain_fit(mtcars[-1], mtcars$mpg), mtcars))
})

test_that("a failure on the GPU gets the GPU's mends, and other failures are left alone", {
  request <- fit_request(column(1:9), 1:9)
  request$training$table[c("rows", "places")] <- list(1e8, 1:500)
  failure <- "Out of GPU memory: 50000 MB more were needed beside the 900 MB in use."
  expect_match(explained_failure(failure, "train", list(fits = list(request))),
               "100,000,000 rows x 500 columns.*`device_memory`.*`device = \"cpu\"`")
  expect_identical(explained_failure("The file was cut.", "train", request), "The file was cut.")
})

test_that("R's own failure to allocate is known in any language", {
  for (language in c("en", "fr", "ja")) {
    withr::local_language(language)
    expect_true(is_allocation_error(tryCatch(numeric(2^50), error = identity)))
    expect_false(is_allocation_error(tryCatch(numeric(-1), error = identity)))
  }
})
