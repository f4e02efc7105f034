read_view <- function(cells, extents, device, stored = "F", walked = "F", slices = list()) {
  native("probe_view", list(
    cells = cells, extents = as.integer(extents), stored = stored, walked = walked,
    slices = lapply(slices, as.integer), runtime = check_runtime(device, 1)
  ))
}

test_on_devices("views of rank 1 to 5 unravel in either order", function(device) {
  for (rank in 1:5) {
    extents <- c(3, 2, 4, 1, 5)[seq_len(rank)]
    cells <- seq_len(prod(extents)) + 0.5
    expect_equal(read_view(cells, extents, device)$values, cells)
    expect_equal(read_view(cells, extents, device, "C", "C")$values, cells)
    expect_equal(read_view(cells, extents, device, "F", "C")$values,
                 c(aperm(array(cells, extents))))
    expect_equal(read_view(cells, extents, device, "C", "F")$values,
                 c(aperm(array(cells, rev(extents)))))
  }
})

test_on_devices("slices agree with R's subsetting", function(device) {
  cells <- array(1:360, c(3, 4, 5, 2, 3))
  slices <- list(c(1, 1, 3), c(2, 4), c(3, 0, 2), c(0, 2))
  expected <- cells[3, 2:3, 5, , 1:2]
  view <- read_view(cells, dim(cells), device, slices = slices)
  expect_equal(view, list(extents = dim(expected), values = c(expected)))
  expect_equal(read_view(aperm(cells), dim(cells), device, "C", slices = slices), view)
  expect_equal(read_view(1:3, 3, device, slices = list(c(0, 1))),
               list(extents = numeric(), values = 2))
})

test_on_devices("empty shapes are legal", function(device) {
  expect_equal(read_view(numeric(), c(3, 0, 2), device),
               list(extents = c(3, 0, 2), values = numeric()))
  expect_equal(read_view(1:6, 2:3, device, slices = list(c(1, 3, 3))),
               list(extents = c(2, 0), values = numeric()))
})

test_on_devices("views read every element type, and its NA", function(device) {
  expect_equal(read_view(c(-2L, NA, 7L), 3, device)$values, c(-2, NaN, 7))
  expect_equal(read_view(c(TRUE, NA, FALSE), 3, device)$values, c(1, NaN, 0))
  skip_if_not_installed("bit64")
  expect_equal(read_view(bit64::as.integer64(c(-5, NA, 2^40)), 3, device)$values, c(-5, NaN, 2^40))
})

test_that("native code reads matrices and columns where they lie", {
  address <- function(cells) {
    native("probe_table", list(cells = list(cells), places = 1L, rows = 1))$addresses
  }
  addresses <- function(table) native("probe_table", table)$addresses
  data <- mixed_data(100)
  matrix <- cbind(a = data$number, b = data$weights)
  expect_identical(addresses(fit_request(matrix, data$number)$training$table),
                   address(matrix) + c(0, 800))
  request <- fit_request(data$x, data$number)
  own <- unname(vapply(data$x, address, 0))
  expect_identical(addresses(request$training$table), own)
  expect_identical(address(request$training$labels), address(data$number))
  fit <- plain_fit(data$number ~ ., data$x)
  expect_identical(addresses(match_table(fit$schema, rev(data$x), "x", baseenv())), own)
})

test_on_devices("training and prediction neither copy nor modify their input", function(device) {
  withr::local_seed(1)
  x <- matrix(runif(2e6), ncol = 100)
  frame <- as.data.frame(x)
  y <- x[, 1] + x[, 2]
  before <- serialize(list(x, frame, y), NULL)
  use <- function(data) {
    fit <- plain_fit(data, y, tree_depth = 2, validation = 0.1, device = device)
    predict(fit, data, device = device)
  }
  # A first call loads the package's code, which is no copy of the input.
  use(x[, 1:2])
  for (data in list(x, frame)) {
    start <- gc(reset = TRUE)["Vcells", "used"]
    use(data)
    expect_lt(gc()["Vcells", "max used"] - start, length(x) / 3)
  }
  expect_identical(serialize(list(x, frame, y), NULL), before)
})
