# Saves a model of each kind in the current format, for the tests of later releases to open.
# Run it from the top of the repository. A fixture is never rewritten once its format is released.
library(gbt)
helpers <- new.env()
sys.source("tests/testthat/helper-data.R", helpers)

data <- helpers$mixed_data(200, wide_levels = 10)
data$x$count <- ordered(data$x$count)
fits <- lapply(helpers$tasks, helpers$busy_fit, data = data, trees = 2, tree_depth = 3)
fits$formula <- gbt_train(smooth ~ log(skewed) + some + count, data$x, trees = 20, learn_rate = 1,
                          validation = 0.3, stop_iter = 2, seed = 1, verbose = FALSE)
rows <- data$x[1:20, ]
cases <- lapply(fits, function(fit) {
  list(fit = fit, predictions = predict(fit, rows), nodes = as.data.frame(fit))
})
path <- sprintf("tests/testthat/fixtures/format-%d.rds", fits[[1]]$format_version)
saveRDS(list(data = rows, cases = cases), path, compress = "xz")
