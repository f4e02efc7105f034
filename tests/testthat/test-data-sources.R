data <- mixed_data(600, wide_levels = 40)
frame <- cbind(data$x, y = data$number, w = data$weights * (data$x$count > 1))

# Where a model's data came from shows only in the names that it remembers.
expect_same_fit <- function(binned, x, y, ...) {
  testthat::expect_identical(plain_fit(binned, NULL, trees = 2), plain_fit(x, y, ..., trees = 2))
}

test_that("uneven batches, with their own levels and types, give the data frame's model", {
  retype <- function(batch, i) {
    if (i %% 2 == 0) batch <- transform(batch, count = as.double(count), some = as.character(some))
    if (i == 1) batch$skewed <- batch$few <- NA
    batch[if (i == 3) rev(names(batch)) else names(batch)]
  }
  whole <- frame
  whole[1:7, c("skewed", "few")] <- NA
  source <- batches_of(frame, c(7, 0, 1, 300, 0, 292), retype)
  expect_same_fit(gbt_data(source, "y", weights = w), whole, "y", weights = "w")
  expect_same_fit(gbt_data(source, "y", offset = "w"), whole, "y", offset = "w")
  expect_same_fit(gbt_data(source, c("y", "w")), whole[1:7], whole[c("y", "w")])
})

test_that("cuts from batches are those of the whole, rare values and all", {
  rows <- 80000
  large <- withr::with_seed(1, data.frame(
    smooth = rnorm(rows), rare = replace(rbinom(rows, 3, 0.5), sample(rows, 30), 11:40),
    late = replace(numeric(rows), rows - 1:400 * 150, 400:1),
    ordered = ordered(sample(letters, rows, TRUE)),
    y = replace(rnorm(rows), sample(rows, 500), NA)
  ))
  for (sizes in list(c(100, 50000, 29900), rep(4000, 20))) {
    ends <- cumsum(sizes)
    source <- function(i) if (i <= length(sizes)) large[ends[i] - sizes[i] + seq_len(sizes[i]), ]
    batched <- gbt_data(source, "y")
    expect_identical(batched$store$cells, gbt_data(large, "y")$store$cells)
    expect_identical(batched$cuts, suppressWarnings(plain_fit(large, "y"))$cuts)
  }
})

test_that("outcomes are joined as rbind() joins them", {
  parts <- list(data.frame(x = 1:2, y = factor(c("z", "m"), c("z", "unused", "m"))),
                data.frame(x = 3:4, y = c("b", "z")), data.frame(x = 5, y = NA))
  source <- function(i) if (i <= 3) parts[[i]]
  expect_identical(gbt_data(source, "y")$y, do.call(rbind, parts)$y)
  parts[[1]]$y <- ordered(parts[[1]]$y)
  expect_refusal(gbt_data(source, "y"), "must declare the same levels")
  expect_refusal(gbt_data(source, "x"), "must declare the same levels")
  parts[[1]]$y <- 1:2
  expect_refusal(gbt_data(source, "y"), "text in some batches or ranks, and numbers in others")
  expect_refusal(gbt_data(source, "x"), "in earlier batches it held numbers")

  skip_if_not_installed("survival")
  timed <- cbind(data$x, group = 1:600 %/% 10)
  timed$y <- survival::Surv(abs(data$number), data$x$flag)
  expect_same_fit(gbt_data(batches_of(timed, c(100, 500)), "y", groups = group), timed, "y",
                  groups = "group")
})

test_that("a source that changes on its second pass is an error, and leaves no file", {
  folder <- withr::local_tempdir()
  refuses <- function(change, text) {
    calls <- 0
    source <- batches_of(frame, c(300, 300), function(batch, i) {
      if ((calls <<- calls + 1) == 4) change(batch) else batch
    })
    expect_refusal(gbt_data(source, "y", weights = "w", cache_dir = folder),
                   paste("second pass:", text))
    expect_identical(list.files(folder), character())
  }
  refuses(function(batch) batch[-300, ], "there were fewer rows")
  refuses(function(batch) batch[c(1:300, 1), ], "there were more rows")
  refuses(function(batch) transform(batch, y = rev(y)), "`y` differs in batch 2")
  refuses(function(batch) transform(batch, w = w + 1), "`weights` differs in batch 2")
  refuses(function(batch) transform(batch, smooth = smooth + 1e-15), "column `smooth` differs")
  refuses(function(batch) transform(batch, many = rev(many)), "column `many` differs")
})

test_that("a reference lends its columns, cuts, formula and outcome", {
  formula <- y ~ scale(smooth) + some + many + offset(count / 9)
  train <- frame[1:400, ]
  held <- frame[401:600, ]
  binned <- gbt_data(formula, train, weights = w)
  expected <- plain_fit(formula, train, weights = "w", validation = held, trees = 3)
  for (source in list(held, batches_of(held, c(50, 150)))) {
    validation <- gbt_data(source, reference = binned)
    expect_identical(plain_fit(binned, NULL, validation = validation, trees = 3), expected)
    expect_identical(predict(expected, validation), predict(expected, held))
    expect_identical(predict(expected, gbt_data(source, reference = expected)),
                     predict(expected, held))
  }
  held$many <- "new"
  warnings <- capture_warnings(gbt_data(batches_of(held, c(50, 150)), reference = binned))
  expect_length(warnings, 1)
  expect_match(warnings, "`many` (\"new\")", fixed = TRUE)
})

test_that("a sparse matrix stays sparse unless pages are asked for", {
  skip_if_not_installed("Matrix")
  x <- withr::with_seed(1, Matrix::rsparsematrix(600, 30, 0.03))
  expect_output(print(gbt_data(x, data$number)), "1 sparse page")
  expect_same_fit(gbt_data(x, data$number), x, data$number)
  expect_same_fit(gbt_data(x, data$number, page_rows = 100), x, data$number)
})

test_that("print() shows rows, columns, pages, bytes and their place", {
  folder <- normalizePath(withr::local_tempdir())
  binned <- gbt_data(frame, "y", weights = w, cache_dir = folder, page_rows = 250)
  expect_identical(dim(binned), c(600L, 7L))
  text <- capture_output(expect_invisible(print(binned)))
  for (part in c("600 rows, 7 predictors", "outcome and weights",
                 "3 pages of 250 rows, 4.3 kB on disk", folder)) {
    expect_match(text, part, fixed = TRUE)
  }
  expect_output(print(gbt_data(frame)), "1 page of 600 rows, .* in memory")
})

test_that("misuse is refused", {
  source <- batches_of(frame, c(300, 300))
  binned <- gbt_data(frame, "y", max_bins = 20)
  expect_identical(plain_fit(binned, NULL)$settings$max_bins, 20)
  expect_refusal(gbt_train(binned, control = gbt_control(max_bins = 30)), "was binned with 20")
  expect_refusal(gbt_forest(binned, control = gbt_control(max_bins = 30)), "was binned with 20")
  expect_refusal(gbt_data(frame, reference = binned, max_bins = 30), "was binned with 20")
  expect_refusal(gbt_train(binned, frame$y), "has its own `y`")
  expect_refusal(gbt_train(gbt_data(frame)), "has no outcome")
  expect_refusal(gbt_train(binned, validation = gbt_data(frame, "y")), "other cuts")
  expect_refusal(gbt_train(frame, "y", validation = binned), "training data is one too")
  expect_refusal(gbt_train(binned, init = plain_fit(frame, "y")), "other cuts")
  expect_refusal(gbt_train(binned, sample_size = 1, control = gbt_control(concat_pages = TRUE)),
                 "`sample_size` below 1")
  expect_refusal(gbt_train(source, "y"), "to `gbt_data()`")
  expect_refusal(gbt_data(source, frame$y), "`y` must name")
  expect_refusal(gbt_data(source, "y", weights = frame$w[1:300]), "`weights` must name a column")
  expect_refusal(gbt_data(source, "z"), "Batch 1 has no column `z`")
  expect_refusal(gbt_data(function(i) if (i < 3) frame[, -seq_len(i)], "y"),
                 "Batch 2 has no column `skewed`")
  expect_refusal(gbt_data(function(i) 1), "batch 1 is 1")
  expect_refusal(gbt_data(function(i) NULL), "gave no rows")
  expect_refusal(gbt_data(frame, cache_dir = tempfile()), "`cache_dir` must be a folder")
  expect_refusal(gbt_data(frame, page_row = 3), "Did you mean `page_rows`?")
})

test_that("Arrow datasets and queries give the data frame's model", {
  skip_if_not_installed("arrow")
  skip_if_not_installed("dplyr")
  folder <- withr::local_tempdir()
  numbered <- cbind(frame, id = 1:600)
  for (i in 1:3) {
    arrow::write_parquet(droplevels(numbered[1:200 + 200 * (i - 1), ]),
                         file.path(folder, paste0(i, ".parquet")), chunk_size = 70)
  }
  dataset <- arrow::open_dataset(folder)
  expect_same_fit(gbt_data(dataset, "y", weights = w), numbered, "y", weights = "w")
  query <- dplyr::select(dplyr::filter(dataset, .data$count > 2), "smooth", "many", "y")
  expect_same_fit(gbt_data(query, "y"), frame[frame$count > 2, c("smooth", "many", "y")], "y")
  parted <- withr::local_tempdir()
  numbered$half <- rep(1:2, each = 300)
  arrow::write_dataset(numbered, parted, partitioning = "half")
  expect_same_fit(gbt_data(arrow::open_dataset(parted), "y"), numbered, "y")
  numbered$half <- NULL
  sorted <- dplyr::arrange(dataset, dplyr::desc(.data$id))
  fits <- list(plain_fit(gbt_data(sorted, "y"), NULL, trees = 2),
               plain_fit(numbered[600:1, ], "y", trees = 2))
  # Sorting merges the files' levels in an order of Arrow's own.
  fits[[1]]$schema$declared_levels <- NULL
  expect_identical(fits[[1]], fits[[2]])
})

test_that("many small batches of many levels give the data frame's bins", {
  rows <- 1500
  many <- withr::with_seed(1, data.frame(
    text = sample(c("", NA, "\u00e9", sprintf("t%d", 1:900)), rows, TRUE),
    rank = factor(sample(800, rows, TRUE), 900:1, ordered = TRUE),
    f = addNA(factor(sample(c(NA, 1:20), rows, TRUE), 300:1)),
    g = factor(sample(700, rows, TRUE)), y = replace(runif(rows), 1:40 * 30, NA)
  ))
  source <- function(i) if (i <= 150) many[(i - 1) * 10 + 1:10, ]
  parts <- c("schema", "cuts", "y", "groups", "store")
  whole <- gbt_data(many, "y", groups = g)
  expect_identical(gbt_data(source, "y", groups = g)[parts], whole[parts])
  expect_warning(again <- gbt_data(source, reference = whole), "not seen in training")
  expect_identical(again$store, whole$store)
})
