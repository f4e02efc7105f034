data <- mixed_data(600, wide_levels = 40)

# The place of every part of a list, at any depth.
part_paths <- function(parts) {
  do.call(c, lapply(seq_along(parts), function(i) {
    c(list(i), if (is.list(parts[[i]])) lapply(part_paths(unclass(parts[[i]])),
                                               function(path) c(i, path)))
  }))
}

altered <- function(part) {
  pick <- function(choices) choices[[sample(length(choices), 1)]]
  if (!is.atomic(part) || length(part) == 0 || runif(1) < 0.3) {
    return(pick(list(NULL, NA, "text", 1.5, -1L, list(1), if (is.vector(part)) part[-1],
                     if (is.vector(part)) c(part, part))))
  }
  values <- switch(typeof(part),
    integer = c(NA, -2L, -1L, 0L, 1L, 2L, 6L, 41L, 70000L, .Machine$integer.max),
    double = c(NA, -Inf, Inf, -1, 0, 2, 1e10),
    character = c(NA, "", "factor", "number", "softmax", "multinomial", "vector", "scalar", "cox"),
    raw = as.raw(c(0, 1, 255)), c(NA, TRUE, FALSE)
  )
  replace(part, sample(length(part), 1), pick(values))
}

# Uses each altered copy in every way. A crash ends the tests; this counts the other endings.
fuzz <- function(object, uses, copies) {
  paths <- part_paths(unclass(object))
  is_in_trees <- vapply(paths, function(path) {
    names(object)[path[1]] %in% c("ensemble", "points", "store", "cuts")
  }, NA)
  table(factor(levels = c("works", "refused"), replicate(copies, {
    path <- paths[[sample(length(paths), 1, prob = 1 + 8 * is_in_trees)]]
    copy <- unclass(object)
    try(copy[[path]] <- altered(copy[[path]]), silent = TRUE)
    class(copy) <- class(object)
    vapply(uses, function(use) {
      ending <- try(suppressWarnings(use(copy)), silent = TRUE)
      if (inherits(ending, "try-error")) "refused" else "works"
    }, "")
  })))
}

copies <- as.integer(Sys.getenv("GBT_FUZZ_COPIES", 150))

test_on_devices("an altered model works or is an error", function(device) {
  withr::local_seed(1)
  # The checks are the host's, and a call to the GPU is slow.
  if (device == "cuda") copies <- copies / 5
  fits <- list(
    list(plain_fit(data$x, data$classes, trees = 2, tree_depth = 3), data$classes),
    list(plain_fit(data$x[c(1, 2, 6)], data$targets, trees = 2, leaves = "vector",
                   monotone = c(count = 1)), data$targets),
    list(plain_fit(data$x, data$targets, trees = 2, tree_depth = 3, leaves = "vector",
                   control = gbt_control(linear_leaves = TRUE)), data$targets),
    list(small_forest(data$x, data$number, min_n = 80, quantiles = c(0.2, 0.8)), data$number)
  )
  for (case in fits) {
    endings <- fuzz(case[[1]], copies = copies, list(
      function(fit) predict(fit, data$x, device = device),
      function(fit) predict(fit, data$x[1:3, ]),
      function(fit) gbt_shap(fit, data$x[1:3, ], interactions = TRUE, device = device),
      as.data.frame,
      function(fit) {
        gbt_train(data$x, case[[2]], init = fit, trees = 1, verbose = FALSE, device = "cpu")
      }
    ))
    expect_gt(min(endings), copies / 2)
  }
})

test_that("so does one that gives curves, intervals, terms or a file", {
  skip_if_not_installed("survival")
  withr::local_seed(1)
  times <- survival::Surv(data$weights, data$number > median(data$number))
  curves <- function(fit) predict(fit, data$x[1:9, ], type = "survival", times = 1)
  intervals <- function(fit) predict(fit, data$x[1:9, ], type = "interval")
  shallow <- function(y, ...) plain_fit(data$x, y, ..., trees = 2, tree_depth = 2)
  cases <- list(
    list(shallow(times), curves), list(small_forest(data$x, times, min_n = 200), curves),
    list(gbt_calibrate(shallow(data$number, loss = "distribution"), data$x, data$number), intervals)
  )
  for (case in cases) {
    endings <- fuzz(case[[1]], copies = copies / 3, list(case[[2]], gbt_terms, gbt_export))
    expect_gt(min(endings), copies / 15)
  }
})

test_that("altered binned data works or is an error", {
  withr::local_seed(1)
  binned <- gbt_data(data$x, data$number, weights = data$weights, page_rows = 200)
  fit <- plain_fit(binned, NULL)
  endings <- fuzz(binned, copies = 2 * copies,
                  list(function(x) plain_fit(x, NULL), function(x) predict(fit, x)))
  expect_gt(min(endings), copies / 4)
})

test_that("a cache file with any byte altered is an error", {
  withr::local_seed(1)
  binned <- gbt_data(data$x[1:20, ], data$number[1:20], cache_dir = withr::local_tempdir())
  bytes <- readBin(binned$store$file$path, "raw", 1e4)
  is_refused <- vapply(seq_along(bytes), function(at) {
    writeBin(replace(bytes, at, xor(bytes[at], as.raw(sample(255, 1)))), binned$store$file$path)
    inherits(tryCatch(plain_fit(binned, NULL), gbt_error = identity), "gbt_error")
  }, NA)
  expect_true(all(is_refused))
})
