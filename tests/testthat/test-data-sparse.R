skip_if_not_installed("Matrix")

# Columns from nearly empty to nearly full, with negative, repeated and missing values.
sparse_data <- function(rows, columns = 30) {
  withr::local_seed(1)
  x <- sapply(seq_len(columns), function(j) {
    values <- switch(j %% 3 + 1, rnorm(rows), sample(c(-2, 1, 3, NA), rows, TRUE), rep(1, rows))
    replace(values, runif(rows) > c(0.0002, 0.01, 0.03, 0.05, 0.99)[j %% 5 + 1], 0)
  })
  signal <- replace(x, is.na(x), 5) %*% matrix(rnorm(3 * columns), columns) + rnorm(3 * rows)
  list(dense = x, sparse = methods::as(x, "CsparseMatrix"), y = signal)
}

test_on_devices("a sparse matrix gives the model of its dense copy", function(device) {
  for (rows in c(2000, 50000)) {
    data <- sparse_data(rows)
    cases <- list(
      list(y = data$y[, 1], tree_depth = 9),
      list(y = data$y, leaves = "vector", sample_size = 0.7, mtry = 12, validation = 0.2),
      list(y = factor(max.col(data$y, "first")), weights = seq_len(rows) %% 4,
           monotone = c(V2 = 1, V3 = -1),
           control = gbt_control(max_bins = 8, max_cached_nodes = 2))
    )
    for (case in cases) {
      fit <- function(x, device) {
        do.call(plain_fit, c(case, list(x = x, trees = 2, l2 = 1, device = device)))
      }
      expected <- fit(data$dense, "cpu")
      expect_identical(fit(data$sparse, device), expected)
      expect_identical(predict(expected, data$sparse, device = device),
                       predict(expected, data$dense))
    }
  }
})

test_on_devices("sparse and dense data validate each other", function(device) {
  data <- sparse_data(1000)
  fit <- function(x, validation) {
    plain_fit(x[1:700, ], data$y[1:700, 1], trees = 2, device = device,
              validation = list(x = validation[701:1000, ], y = data$y[701:1000, 1]))
  }
  expected <- fit(data$dense, data$dense)
  expect_identical(fit(data$sparse, data$dense), expected)
  expect_identical(fit(data$dense, data$sparse), expected)
})

test_on_devices("every kind of Matrix is read, and its zeros are zeros", function(device) {
  dense <- cbind(a = 0, b = c(rep(c(-1, 0, 1), 2), numeric(200)), c = 0)
  y <- dense[, 2]
  sparse <- methods::as(dense, "CsparseMatrix")
  stored_zeros <- sparse
  stored_zeros@x[1] <- 0
  forms <- list(sparse, methods::as(sparse, "RsparseMatrix"), methods::as(sparse, "TsparseMatrix"),
                stored_zeros,
                sparse > 0, methods::as(sparse, "nMatrix"), Matrix::Matrix(dense, sparse = FALSE),
                Matrix::Diagonal(206), Matrix::tcrossprod(sparse))
  for (x in forms) {
    expected <- plain_fit(Matrix::as.matrix(x), y)
    expect_identical(plain_fit(x, y, device = device), expected)
    expect_identical(predict(expected, x, device = device), predict(expected, Matrix::as.matrix(x)))
  }
  expect_equal(predict(plain_fit(sparse, y), sparse[, 3:1]), y)
  sparse@i[1] <- 999L
  expect_refusal(plain_fit(sparse, y), "not a valid sparse matrix")
  expect_refusal(plain_fit(b ~ ., stored_zeros), "a formula cannot read")
})

test_on_devices("a sparse matrix is never made dense", function(device) {
  size <- 60000
  x <- Matrix::sparseMatrix(c(seq_len(size), 1:50), c(seq_len(size), rep(size, 50)), x = 1)
  y <- x[, size]
  native("probe_memory")
  fit <- plain_fit(x, y, device = device)
  expect_equal(predict(fit, x, device = device), y)
  expect_lt(sum(unlist(native("probe_memory")[c("host_peak", "gpu_peak")])), 1e8)
})
