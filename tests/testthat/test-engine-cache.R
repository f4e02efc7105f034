run_cache <- function(size, ...) {
  steps <- do.call(rbind, lapply(strsplit(c(...), " "), `[`, 1:3))
  native("probe_cache", list(size = size, actions = steps[, 1], slots = as.integer(steps[, 2]),
                             nodes = as.integer(steps[, 3])))
}

test_that("the cache hands out each slot once, and reuses the last one released", {
  cache <- run_cache(3, "take", "take", "take", "release 0", "release 2", "take")
  expect_equal(cache, list(returned = c(0, 1, 2, NA, NA, 2), free = 1))
})

test_that("the cache evicts the oldest kept node, and none that is in use", {
  cache <- run_cache(3, "take", "take", "take", "keep 1 11", "keep 0 10", "keep 2 12", "claim 0",
                     "evict", "evict", "evict")
  expect_equal(cache$returned[8:10], c(11, 12, -1))
  expect_equal(cache$free, 2)
})

test_on_devices("caches of 1, 2 and 4096 nodes give the same model", function(device) {
  data <- mixed_data(9000)
  for (task in tasks) {
    fits <- lapply(c(4096, 1, 2, 7), function(nodes) {
      busy_fit(data, task, trees = 2, tree_depth = 7, device = device,
               control = gbt_control(max_cached_nodes = nodes))
    })
    for (fit in fits[-1]) expect_identical(fit, fits[[1]])
  }
})

peak_bytes <- function(code) {
  native("probe_memory")
  force(code)
  native("probe_memory")$host_peak
}

test_that("max_cached_nodes bounds the memory of histograms", {
  withr::local_seed(1)
  x <- matrix(runif(60000 * 50), ncol = 50)
  peak <- function(nodes) {
    peak_bytes(plain_fit(x, x[, 1], tree_depth = 12, device = "cpu", threads = 1,
                         control = gbt_control(max_cached_nodes = nodes)))
  }
  expect_equal(peak(110) - peak(10), 100 * 50 * 256 * 16, tolerance = 0.05)
})

test_that("a fit takes at most 2.5 bytes a cell, 100 a row, and 32 a row and output", {
  withr::local_seed(1)
  x <- matrix(runif(1e5 * 40), ncol = 40)
  for (outputs in c(1, 6)) {
    for (leaves in c("scalar", "vector")) {
      peak <- peak_bytes(plain_fit(x, x[, seq_len(outputs)], leaves = leaves, device = "cpu",
                                   threads = 2, control = gbt_control(max_cached_nodes = 1)))
      cache <- 2 * 40 * 256 * 8 * (outputs + 1)
      expect_lt(peak, 2.5 * length(x) + (100 + 32 * outputs) * nrow(x) + cache)
    }
  }
})
