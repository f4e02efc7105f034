data <- mixed_data(20000)

on_disk <- function(folder = withr::local_tempdir(.local_envir = parent.frame())) {
  gbt_data(data$x, data$number, cache_dir = folder, page_rows = 5000)
}

# Runs code in another R, after a shell command.
run_elsewhere <- function(code, before = "true") {
  script <- withr::local_tempfile(lines = c(paste0(".libPaths(", deparse1(.libPaths()), ")"),
                                            deparse(code)))
  system(paste(before, "&&", shQuote(file.path(R.home("bin"), "Rscript")), shQuote(script), "2>&1"),
         intern = TRUE)
}

test_that("files are private and unique, and go with their object", {
  folder <- withr::local_tempdir()
  first <- on_disk(folder)
  second <- on_disk(folder)
  paths <- list.files(folder, full.names = TRUE)
  expect_length(paths, 2)
  if (.Platform$OS.type == "unix") expect_identical(format(file.mode(paths)), c("600", "600"))
  copy <- unserialize(serialize(second, NULL))
  expect_identical(plain_fit(copy, NULL), plain_fit(first, NULL))
  rm(second)
  gc()
  expect_identical(list.files(folder), basename(first$store$file$path))
  expect_refusal(plain_fit(copy, NULL), "cannot be read")
})

test_that("files go at exit, and a full disk is an error that leaves none", {
  skip_on_os("windows")
  folder <- withr::local_tempdir()
  code <- bquote({
    binned <- tryCatch(gbt::gbt_data(matrix(runif(2e6), ncol = 10), cache_dir = .(folder)),
                       gbt_error = function(error) cat(conditionMessage(error), ""))
    cat(length(list.files(.(folder))), "files\n")
  })
  expect_identical(run_elsewhere(code), "1 files")
  expect_identical(list.files(folder), character())
  expect_match(run_elsewhere(code, "trap '' XFSZ && ulimit -f 1000"),
               "could not be written.* 0 files")
})

test_on_devices("a file that was cut, altered or swapped is an error", function(device) {
  binned <- on_disk()
  path <- binned$store$file$path
  bytes <- readBin(path, "raw", file.size(path))
  model <- plain_fit(binned, NULL)
  flipped <- function(at) replace(bytes, at, !bytes[at])
  other <- gbt_data(data$x[20000:1, ], reference = binned)$store$cells
  damages <- list(`full length` = raw(), `full length` = bytes[1:5000], `this version` = flipped(9),
                  altered = flipped(100000), `other data` = other)
  for (i in seq_along(damages)) {
    writeBin(damages[[i]], path)
    expect_refusal(plain_fit(binned, NULL, device = device), names(damages)[i])
    expect_refusal(predict(model, binned, device = device), names(damages)[i])
  }
  writeBin(bytes, path)
  expect_identical(plain_fit(binned, NULL, device = device), model)
})

test_on_devices("a file that is cut during a fit is an error", function(device) {
  skip_on_os("windows")
  binned <- on_disk()
  cut <- function(iter, history) writeBin(raw(10), binned$store$file$path)
  expect_refusal(plain_fit(binned, NULL, trees = 3, device = device,
                           control = gbt_control(callback = cut, device_memory = 0)),
                 "while in use")
  expect_equal(native("probe_memory")[c("host", "gpu")], list(host = 0, gpu = 0))
})

test_that("binned data in memory survives saveRDS(), and damage to it is an error", {
  binned <- unserialize(serialize(gbt_data(data$x, data$number), NULL))
  expect_identical(plain_fit(binned, NULL), plain_fit(data$x, data$number))
  damaged <- function(path, value) {
    binned[[path]] <- value
    expect_error(plain_fit(binned, NULL), class = "gbt_error")
  }
  damaged(c("store", "cells"), rev(binned$store$cells))
  damaged(c("store", "cells"), NULL)
  damaged(c("store", "page_rows"), 0)
  damaged(c("cuts", "counts"), rev(binned$cuts$counts))
  damaged("rows", 30000)
})

test_that("cache files and checkpoints may have any letters in their paths", {
  skip_if_not(l10n_info()$`UTF-8`)
  folder <- file.path(withr::local_tempdir(), "Z\u00fcrich \u65e5\u672c")
  dir.create(folder)
  paged <- gbt_data(mag ~ ., quakes, cache_dir = folder, page_rows = 300)
  fit <- plain_fit(paged, NULL, control = gbt_control(checkpoint = file.path(folder, "\u00e9")))
  expect_identical(fit$ensemble, plain_fit(mag ~ ., quakes)$ensemble)
  expect_length(list.files(folder), 2)
})
