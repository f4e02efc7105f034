# Paging changes only the time.
data <- mixed_data(1500)
folder <- withr::local_tempdir()
size <- abs(data$number) + 0.1
groups <- rep_len(1:75, 1500)
timed <- structure(cbind(time = size, status = !data$x$flag), type = "right", class = "Surv")
masked <- replace(data$targets, seq(1, 3000, by = 7), NA)

# What belongs to the data, and then what belongs to the fit.
cases <- list(
  squared = list(list(y = size, weights = groups %% 3), list(max_leaves = 9)),
  gaps = list(list(y = replace(size, 1:40, NA), max_bins = 700), list(mtry = 1, tree_depth = 9)),
  absolute = list(list(y = size, offset = data$weights),
                  list(loss = "absolute", monotone = c(smooth = 1))),
  huber = list(list(y = size), list(loss = "huber", max_cached_nodes = 1)),
  expectile = list(list(y = size),
                   list(loss = "expectile", interactions = list(c("smooth", "many")))),
  poisson = list(list(y = floor(size), offset = log(data$weights)), list(loss = "poisson")),
  gamma = list(list(y = size), list(loss = "gamma", sampling = "gradient")),
  tweedie = list(list(y = abs(masked)), list(loss = "tweedie", leaves = "vector", sketch = 2)),
  logistic = list(list(y = data$binary), list(parallel_trees = 2)),
  multinomial = list(list(y = data$classes), list(leaves = "scalar")),
  factors = list(list(y = data.frame(data[c("classes", "binary")])), list(leaves = "vector")),
  quantile = list(list(y = masked), list(quantiles = c(0.3, 0.6), leaves = "vector")),
  cox = list(list(y = timed), list()), aft = list(list(y = timed), list(loss = "aft")),
  rank = list(list(y = floor(size), groups = groups), list(loss = "rank")),
  custom = list(list(y = size), list(loss = gbt_loss(gradient = function(score, y) {
    list(gradient = score - y, hessian = 2)
  }))),
  forest = list(list(y = size, weights = groups %% 3), list(importance = TRUE, quantiles = 0.4),
                small_forest),
  forest_classes = list(list(y = data$classes), list(replace = FALSE, mtry = 1), small_forest)
)

fit_case <- function(case, x, ...) {
  arguments <- c(case[[2]], list(trees = 2, sample_size = 0.4, ...), if (!is_binned(x)) case[[1]])
  is_control <- names(arguments) %in% names(formals(gbt_control))
  withr::local_options(gbt.subtree_rows = 60)
  suppressWarnings(classes = "gbt_warning", do.call(if (length(case) == 3) case[[3]] else plain_fit,
                                                    c(
    list(x, arguments[["y"]]), arguments[!is_control & names(arguments) != "y"],
    list(control = do.call(gbt_control, arguments[is_control]))
  )))
}

in_memory <- lapply(cases, fit_case, data$x, device = "cpu")

test_on_devices("every kind of model is the same from any pages", function(device) {
  layouts <- list(
    list(list(), list()),
    list(list(page_rows = 333), list(device_memory = 0)),
    list(list(page_rows = 97, cache_dir = folder),
         list(device_memory = 15000, concat_pages = TRUE)),
    list(list(page_rows = 50, cache_dir = folder), list(device_memory = 15000))
  )
  for (layout in layouts) {
    is_same <- mapply(function(case, expected) {
      binned <- do.call(gbt_data, c(list(data$x), case[[1]], layout[[1]]))
      identical(do.call(fit_case, c(list(case, binned, device = device), layout[[2]])), expected)
    }, cases, in_memory)
    expect_identical(names(cases)[!is_same], character())
  }
})

test_on_devices("pages may have from one row to all", function(device) {
  for (name in c("logistic", "forest_classes")) {
    for (page_rows in c(1, 2, 1499, 1500, Inf)) {
      binned <- gbt_data(data$x, cases[[name]][[1]]$y, page_rows = page_rows, cache_dir = folder)
      for (concat_pages in c(FALSE, TRUE)) {
        fit <- fit_case(cases[[name]], binned, device = device, device_memory = 15000,
                        concat_pages = concat_pages)
        expect_identical(fit, in_memory[[name]])
      }
    }
  }
})

test_on_devices("large pages are shared among threads, and wide cells are aligned",
                function(device) {
  large <- mixed_data(150000, wide_levels = 2e5)
  large$x$wide <- mixed_data(150000, seed = 2)$x$many
  fit <- function(x, y = NULL, ...) {
    plain_fit(x, y, trees = 2, sample_size = 0.3, device = device, control = gbt_control(...))
  }
  expected <- fit(large$x, large$number)
  binned <- gbt_data(large$x, large$number, cache_dir = folder, page_rows = 70000)
  expect_identical(fit(binned, device_memory = 2e6), expected)
  expect_identical(fit(binned, device_memory = 2e6, concat_pages = TRUE), expected)
  # Six cells of one byte, one of two and one of four.
  expect_equal(file.size(binned$store$file$path), 150000 * 12 + 128)
})

test_on_devices("validation, init and checkpoints work from pages", function(device) {
  other <- mixed_data(500, seed = 2, wide_levels = 20)
  fit <- function(x, y = NULL, ..., trees = 4, checkpoint = NULL, callback = NULL,
                  concat_pages = FALSE) {
    plain_fit(x, y, ..., trees = trees, learn_rate = 0.5, sample_size = 0.3, device = device,
              control = gbt_control(device_memory = 15000, concat_pages = concat_pages,
                                    checkpoint = checkpoint, callback = callback))
  }
  binned <- gbt_data(data$x, data$number, cache_dir = folder, page_rows = 400)
  raw <- list(x = other$x, y = other$number, weights = other$x$count %% 2)
  expected <- fit(data$x, data$number, validation = raw, stop_iter = 1)
  paged <- do.call(gbt_data, c(raw, list(reference = binned, page_rows = 77)))
  for (concat_pages in c(FALSE, TRUE)) {
    expect_identical(fit(binned, validation = raw, stop_iter = 1, concat_pages = concat_pages),
                     expected)
    expect_identical(fit(binned, validation = paged, stop_iter = 1, concat_pages = concat_pages),
                     expected)
    expect_identical(fit(binned, validation = 0.3, concat_pages = concat_pages),
                     plain_fit(gbt_data(data$x, data$number), NULL, trees = 4, learn_rate = 0.5,
                               sample_size = 0.3, validation = 0.3, device = "cpu"))
  }
  whole <- fit(binned)
  expect_identical(fit(binned, trees = 2, init = fit(binned, trees = 2)), whole)
  path <- withr::local_tempfile()
  expect_error(fit(binned, checkpoint = path, callback = function(...) stop("cut off")), "cut off")
  expect_identical(fit(binned, checkpoint = path), whole)
})

test_on_devices("binned rows are predicted as the raw ones are", function(device) {
  other <- mixed_data(500, seed = 2, wide_levels = 20)$x
  binned <- gbt_data(data$x, data$classes, weights = groups %% 3, cache_dir = folder,
                     page_rows = 400)
  for (fit in list(plain_fit(binned, NULL, trees = 3), small_forest(binned, NULL))) {
    for (type in c("prob", "leaf")) {
      expect_identical(predict(fit, gbt_data(other, reference = binned), type, device = device),
                       predict(fit, other, type))
    }
    expect_identical(predict(fit, binned, device = device), suppressWarnings(predict(fit, data$x)))
    expect_refusal(predict(fit, gbt_data(other)), "`reference`")
    expect_refusal(predict(fit, gbt_data(data$x, weights = groups %% 3, max_bins = 9)),
                   "other cuts")
  }
})

test_on_devices("a tree takes one pass for each level, and one more", function(device) {
  binned <- gbt_data(data$x, data$number, page_rows = 100)
  fit <- function(...) {
    traffic()
    plain_fit(binned, NULL, trees = 3, tree_depth = 5, sample_size = 0.2, device = device,
              control = gbt_control(...))
    traffic()
  }
  streamed <- fit(device_memory = 0)
  expect_identical(streamed$passes, 3 * 6)
  expect_identical(fit(device_memory = 9000, concat_pages = TRUE)$passes, 3 * 2)
  if (device == "cpu") return()
  # Rows have 8 bytes, and 16 on the device, where four pages are in transit.
  expect_identical(streamed$streamed_bytes, 18 * 1500 * 8)
  expect_identical(fit(device_memory = 9 * 1600)$streamed_bytes, (500 + 18 * 1000) * 8)
  expect_identical(fit()$streamed_bytes, 1500 * 8)
  expect_refusal(fit(device_memory = 1000, concat_pages = TRUE), "`concat_pages` needs a page of")
})

test_that("raw data that does not fit on the GPU is paged by itself", {
  need_cuda()
  skip_if_not_installed("Matrix")
  rare <- withr::with_seed(1, matrix(rbinom(1500 * 20, 2, 0.02), 1500))
  sparse <- methods::as(cbind(data.matrix(data$x), rare * size %/% 2), "CsparseMatrix")
  colnames(sparse) <- NULL
  for (x in list(data$x, sparse)) {
    for (case in cases[c("squared", "multinomial", "forest")]) {
      for (concat_pages in c(FALSE, TRUE)) {
        traffic()
        fit <- fit_case(case, x, device = "cuda", device_memory = 13000,
                        concat_pages = concat_pages)
        expect_gt(traffic()$streamed_bytes, 0)
        expect_identical(fit, fit_case(case, x, device = "cpu"))
      }
    }
  }
})
