# What the packages that read and reshape data hand to users.
y <- c(0, 1, 5, 0, 1, 5)
frame_of <- function(x) list2DF(list(x = x), NROW(x))

expect_exact <- function(x, new = x, outcome = y) {
  fit <- plain_fit(frame_of(x), outcome)
  testthat::expect_equal(testthat::expect_silent(predict(fit, frame_of(new))), y)
}

test_that("readers agree on one file", {
  for (package in c("readr", "data.table", "dplyr")) skip_if_not_installed(package)
  path <- withr::local_tempfile(lines = c(
    "size,kind,is_new,empty,y", paste0(c(1, 2, NA), ",", c("a", "b", "c"), ",", c(TRUE, FALSE),
                                       ",,", y)
  ))
  frames <- list(utils::read.csv(path), utils::read.csv(path, stringsAsFactors = TRUE),
                 readr::read_csv(path, show_col_types = FALSE), data.table::fread(path))
  frames <- c(frames, list(dplyr::group_by(frames[[3]], dplyr::across("kind")),
                           dplyr::rowwise(frames[[3]])))
  fit <- plain_fit(y ~ ., frames[[1]])
  for (frame in frames) {
    expect_identical(plain_fit(y ~ ., frame), fit)
    expect_equal(predict(fit, frame), y)
    expect_identical(gbt_partial(fit, frame, "kind"), gbt_partial(fit, frames[[1]], "kind"))
    expect_identical(predict(plain_fit(frame[, 1:2], frame[, c(5, 5)]), frame)[, 2],
                     predict(fit, frame))
    expect_identical(plain_fit(gbt_data(function(i) if (i < 3) frame[1:3 + 3 * (i - 1), ], "y"),
                               NULL),
                     plain_fit(frame, "y"))
  }
  days <- as.Date("2024-01-01") + y
  expect_exact(data.table::as.IDate(days), days)
  expect_exact(readr::parse_time(sprintf("00:0%d", y)), as.difftime(y, units = "mins"))
})

test_that("haven's labelled values are their values, and its codes for missing are missing", {
  skip_if_not_installed("haven")
  expect_exact(haven::labelled(y, c(low = 0)), y, haven::labelled(y, c(low = 0)))
  expect_exact(haven::labelled(letters[y + 1], c(first = "a")), letters[y + 1])
  expect_exact(replace(y, y == 1, haven::tagged_na("a")), replace(y, y == 1, NA))
  coded <- haven::labelled_spss(c(0, 99, 5, 0, -8, 5), na_values = 99, na_range = c(-9, -1))
  expect_exact(coded, replace(y, y == 1, NA))
  expect_warning(plain_fit(column(y), coded), "2 rows with a missing outcome")
  answers <- haven::labelled_spss(c("no", "yes", "?")[c(1:3, 1:3)], na_values = "?")
  expect_warning(fit <- plain_fit(column(y), answers), "2 rows with a missing outcome")
  expect_identical(colnames(predict(fit, column(y))), c("no", "yes"))
})

test_that("wrapped and nested columns keep their meaning", {
  skip_if_not_installed("bit64")
  for (x in list(I(y), stats::ts(y), scale(y), array(y), I(letters[y + 1]),
                 data.frame(a = 1, b = factor(y)))) {
    frame <- data.frame(id = numeric(6))
    frame$x <- x
    expect_equal(predict(plain_fit(y ~ x, frame), frame), y)
  }
  large <- bit64::as.integer64(c(-5, 3, 7, -5, 3, 7))
  expect_exact(large, c(-5, 3, 7, -5, 3, 7))
  dim(large) <- c(6, 1)
  frame$x <- large
  expect_equal(predict(plain_fit(y ~ x, frame), frame_of(c(-5, 3, 7))), y[1:3])
  expect_equal(predict(plain_fit(y ~ V1, large), cbind(c(-5, 3, 7))), y[1:3])
  expect_refusal(plain_fit(structure(y, dim = c(6, 1), class = "Date"), y), "matrix of dates")
  expect_exact(.POSIXct(y, "UTC"), .POSIXct(y, "Asia/Tokyo"))
})

test_that("a label is the same in any encoding, locale and decimal mark", {
  labels <- rep(c("\u00e9t\u00e9", "Zo\u00eb", "a"), 2)
  latin <- iconv(labels, "UTF-8", "latin1")
  fit <- function(text) {
    plain_fit(stats::setNames(frame_of(text), text[1]), factor(text, unique(text)))
  }
  expected <- fit(labels)
  expect_identical(fit(latin), expected)
  expect_exact(c(labels[1:3], latin[4:6]), factor(latin))
  withr::with_locale(c(LC_CTYPE = "C", LC_COLLATE = "C"), {
    expect_identical(fit(latin), expected)
    expect_exact(labels, latin)
  })
  withr::local_options(OutDec = ",", scipen = -9)
  expect_identical(colnames(predict(plain_fit(cbind(y), y, quantiles = 0.25), cbind(y))), "q0.25")
  expect_exact(y, outcome = y)
  expect_identical(plain_fit(unname(cbind(y)), y)$schema$names, "V1")
  expect_output(print(plain_fit(column(1:2000), 1:2000)), "2,000 rows")
})

test_that("odd labels and names stay text", {
  for (odd in list(c("", " ", "NA"), c("{stop('x')}", "%s%n", "`\"\\"),
                   c("caf\xe9", "caf\xe8", "cafe"))) {
    labels <- rep(odd, 2)
    expect_exact(labels, factor(labels, odd))
    frame <- stats::setNames(data.frame(labels, y), c(odd[2], "y"))
    fit <- plain_fit(frame, "y")
    expect_equal(predict(fit, frame), y)
    expect_error(predict(fit, data.frame(other = 1)), class = "gbt_error")
    expect_output(print(summary(fit)), "100.0%")
    expect_true(all(validUTF8(capture.output(summary(fit)))))
    expect_output(print(fit <- plain_fit(column(y), labels)), "3 classes")
    expect_true(all(validUTF8(capture.output(fit))))
    expect_identical(as.character(predict(fit, column(y), "class")), enc2utf8(labels))
  }
  withr::local_options(cli.progress_show_after = 0, cli.progress_handlers_only = "cli")
  shown <- capture_messages(gbt_train(column(y), y, trees = 2, metric = c("{1 + 1}" = "mae"),
                                      verbose = TRUE))
  expect_match(shown, "{1 + 1}", fixed = TRUE, all = FALSE)
})

test_that("the data is left as it was, and is not copied", {
  skip_if_not(capabilities("profmem"))
  x <- matrix(runif(2000), 200)
  frame <- as.data.frame(x)
  expect_output({
    tracemem(x)
    tracemem(frame$V1)
    predict(gbt_train(x, x[, 1], verbose = FALSE), x)
    gbt_shap(gbt_train(V2 ~ ., frame, trees = 2, verbose = FALSE), frame)
  }, NA)
  expect_identical(unname(as.matrix(frame)), x)
})
