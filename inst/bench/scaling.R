# How time and memory grow with the data.
#
#   Rscript scaling.R              ten times the rows, columns, levels and outputs
#   Rscript scaling.R cpu|cuda     more than 2^31 cells, with the signal in the last column

measure <- function(rows = 1e5, columns = 20, levels = 1000, outputs = 2) {
  set.seed(1)
  x <- data.frame(matrix(rnorm(rows * columns), rows), id = factor(sample(levels, rows, TRUE)))
  y <- matrix(rnorm(rows * outputs), rows) + x$X1 + sin(as.integer(x$id))
  gbt:::native("probe_memory")
  seconds <- stats::median(replicate(3, system.time(
    gbt::gbt_train(x, y, preset = "xgboost", leaves = "vector", trees = 10, device = "cpu")
  )[["elapsed"]]))
  c(seconds = seconds, megabytes = gbt:::native("probe_memory")$host_peak / 1e6)
}

many_cells <- function(device, rows = 2.2e6, columns = 1000) {
  x <- matrix(0L, rows, columns)
  x[, columns] <- y <- rep_len(0:2, rows)
  seconds <- system.time(fit <- gbt::gbt_train(x, y, preset = "xgboost", trees = 1, learn_rate = 1,
                                               l2 = 0, device = device))[["elapsed"]]
  print(c(cells = length(x), seconds = seconds,
          error = max(abs(predict(fit, x, device = device) - y))))
}

devices <- commandArgs(trailingOnly = TRUE)
for (device in devices) many_cells(device)
if (length(devices) == 0) {
  print(signif(rbind(base = measure(), rows = measure(rows = 1e6), columns = measure(columns = 200),
                     levels = measure(levels = 1e4), outputs = measure(outputs = 20)), 3))
}
