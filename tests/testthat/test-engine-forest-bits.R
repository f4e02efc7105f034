# Each outcome with each pair of features: one forest, however the work is divided.
skip_if_not_installed("Matrix")

rows <- 2500
data <- mixed_data(rows)
rare <- withr::with_seed(1, matrix(floor(runif(rows * 14) * 300) * (runif(rows * 14) < 0.03), rows,
                                   dimnames = list(NULL, paste0("r", 1:14))))
frame <- cbind(data$x, rare * (data$number > 2))
masked <- replace(data$targets, seq(1, 2 * rows, by = 7), NA)
outcomes <- list(
  number = list(y = replace(data$number, 1:3, 1e4)), binary = list(y = data$binary),
  classes = list(y = data$classes), masked = list(y = masked), labels = list(y = masked > 1),
  many = list(y = factor(floor(data$number * 8))),
  factors = list(y = data.frame(data[c("classes", "binary")])),
  quantiles = list(y = data$targets, quantiles = c(0.2, 0.7))
)
features <- list(
  weights = list(weights = data$weights^6 * (data$x$count > 1)),
  sparse = list(x = methods::as(data.matrix(frame), "CsparseMatrix")),
  few_columns = list(mtry = 2), all_columns = list(mtry = Inf, tree_depth = 7),
  subsample = list(replace = FALSE, min_n = 2), large_nodes = list(min_n = 700),
  bins = list(control = gbt_control(max_bins = 1000, max_onehot = 20, max_cat_group = 4,
                                    cat_smooth = 0, max_cached_nodes = 2))
)
# The pairs of features take turns among the outcomes, so that each outcome meets each feature.
pairs <- utils::combn(names(features), 2, simplify = FALSE)
cases <- unlist(recursive = FALSE, lapply(seq_along(outcomes), function(i) {
  chosen <- lapply(seq_along(features), function(j) names(features)[c(j, (j + i %% 3) %% 7 + 1)])
  lapply(chosen, c, names(outcomes)[i])
}))

grow <- function(case, subtree_rows, ..., is_dense = FALSE) {
  withr::local_options(gbt.subtree_rows = subtree_rows)
  arguments <- list(x = frame, trees = 2, importance = TRUE, ...)
  for (part in c(features, outcomes)[case]) arguments[names(part)] <- part
  if (is_dense && isS4(arguments$x)) arguments$x <- Matrix::as.matrix(arguments$x)
  fit <- do.call(small_forest, arguments)
  list(fit, suppressWarnings(predict(fit, arguments$x[1:300, ], ...), "gbt_warning"))
}

baselines <- lapply(cases, grow, subtree_rows = 1e6, device = "cpu", threads = 1, is_dense = TRUE)

differing <- function(...) {
  is_same <- mapply(identical, lapply(cases, grow, ...), baselines, MoreArgs = list(num.eq = FALSE))
  vapply(cases[!is_same], paste, "", collapse = " + ")
}

test_on_devices("histograms and the fast path grow the same forests", function(device) {
  for (subtree_rows in c(10, 300, 1e6)) {
    expect_identical(differing(subtree_rows, device = device, threads = 2), character())
  }
})

test_that("threads and instruction sets change no forest", {
  for (instruction_set in instruction_sets) {
    withr::local_options(gbt.instruction_set = instruction_set)
    threads <- if (default_threads() < process$cores) 2 else 16
    expect_identical(differing(-1, device = "cpu", threads = threads), character())
  }
})

test_that("forests have their pinned hash, and every pair of features is among them", {
  parts <- lapply(baselines, function(result) {
    c(result[[1]][c("ensemble", "points", "oob_error", "importance")], result[2])
  })
  expect_identical(hash_of(parts), "2a5d32d43e2df803102aec7abb0db7d1")
  key <- function(names) paste(sort(names[1:2]), collapse = " ")
  expect_setequal(vapply(cases, key, ""), vapply(pairs, key, ""))
})

test_on_devices("large forests are the same in any batches", function(device) {
  large <- mixed_data(70000)
  fit <- function(...) small_forest(large$x, large$number, quantiles = 0.5, ...)
  expect_identical(fit(device = device), withr::with_options(list(gbt.subtree_rows = 20000),
                                                             fit(device = "cpu", threads = 1)))
  many <- function(...) small_forest(data$x[1:200, ], data$classes[1:200], trees = 700, ...)
  expect_identical(many(device = device), many(device = "cpu", threads = 1))
})
