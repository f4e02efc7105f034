# Saves a model of each kind in the current format, for the tests of later releases to open, and
# unfinished fits for them to go on from.
# Run it from the top of the repository. A fixture is never rewritten once its format is released.
library(gbt)
helpers <- new.env()
sys.source("tests/testthat/helper-data.R", helpers)
sys.source("tests/testthat/helper-resumable.R", helpers)

data <- helpers$mixed_data(200, wide_levels = 10)
data$x$count <- ordered(data$x$count)
fits <- lapply(helpers$tasks, helpers$busy_fit, data = data, trees = 2, tree_depth = 3)
fits$formula <- gbt_train(smooth ~ log(skewed) + some + count, data$x, trees = 20, learn_rate = 1,
                          validation = 0.3, stop_iter = 2, seed = 1, verbose = FALSE)
small <- function(y, ..., leaves = "scalar") {
  gbt_train(data$x, y, ..., leaves = leaves, trees = 2, tree_depth = 2, seed = 1, verbose = FALSE)
}
size <- abs(data$number)
times <- survival::Surv(size, !data$x$flag)
squared <- function(score, y) list(gradient = score - y, hessian = 1)
fits <- c(fits, list(
  labels = small(data$targets > 1, control = gbt_control(parallel_trees = 2)),
  factors = small(data.frame(data[c("classes", "binary")]), leaves = "vector"),
  quantiles = small(data$targets, quantiles = c(0.2, 0.8), monotone = c(smooth = 1)),
  cox = small(times), aft = small(times, loss = gbt_loss("aft", distribution = "extreme")),
  rank = small(floor(size), loss = "rank", groups = rep(1:20, 10)),
  linear = small(data$targets, leaves = "vector", control = gbt_control(linear_leaves = TRUE)),
  custom = small(size, loss = gbt_loss(gradient = squared)),
  offset = gbt_train(smooth ~ some + offset(log(smooth)), data$x, offset = flag / 2, loss = "gamma",
                     trees = 2, seed = 1, verbose = FALSE)
))
fits$calibrated <- gbt_train(data$x, pmax(exp(data$number) - 5, 0), quantiles = c(0.1, 0.9),
                             trees = 5, tree_depth = 2, validation = 0.4, stop_iter = 5, seed = 1,
                             verbose = FALSE)
fits$blend <- gbt_tune(data$x, data$classes, grid = data.frame(mtry = 2:4), trees = 12,
                       tree_depth = 3, learn_rate = 1, seed = 1, verbose = FALSE)
stopifnot(!is.null(fits$blend$blend))
fits$distribution <- small(100 * size, loss = gbt_loss("distribution", family = "student"),
                           leaves = "vector", validation = 0.4, stop_iter = 5)
fits$conformal <- gbt_calibrate(small(size), data$x, size)
fits$probabilities <- gbt_calibrate(small(data$binary, event = "FALSE", class_weights = "balanced"),
                                    data$x, data$binary)
fits$stratified <- gbt_train(survival::Surv(smooth, smooth + 1, count > 4) ~ some +
                               survival::strata(flag), data$x, trees = 2, seed = 1)
for (loss in c("absolute", "huber", "expectile", "poisson", "tweedie")) {
  fits[[loss]] <- small(size, loss = loss)
}
grown <- function(y, ...) {
  gbt_forest(data$x, y, ..., trees = 25, tree_depth = 3, seed = 1, verbose = FALSE)
}
fits <- c(fits, list(
  forest = grown(size, importance = TRUE), forest_binary = grown(data$binary),
  forest_classes = grown(data$classes), forest_labels = grown(data$targets > 1),
  forest_factors = grown(data.frame(data[c("classes", "binary")])),
  forest_survival = grown(times),
  forest_quantiles = grown(replace(data$targets, 1:20, NA), quantiles = c(0.2, 0.8))
))
rows <- data$x[1:20, ]
cases <- lapply(fits, function(fit) {
  list(fit = fit, predictions = predict(fit, rows), nodes = as.data.frame(fit),
       curves = if (fit$outcome$kind == "survival") predict(fit, rows, "survival", times = 1:3),
       out_of_bag = if (inherits(fit, "gbt_forest")) predict(fit))
})
path <- sprintf("tests/testthat/fixtures/format-%d.rds", fits[[1]]$format_version)
saveRDS(list(data = rows, cases = cases), path, compress = "xz")

unfinished <- function(arguments, ...) {
  path <- tempfile()
  try(helpers$train_with(arguments, ..., checkpoint = path, callback = helpers$cut_off_at(3)), TRUE)
  list(checkpoint = readRDS(path), whole = helpers$train_with(arguments, ...))
}
calls <- helpers$resumable_calls()
binned <- gbt_data(classes ~ log(skewed) + many + count, helpers$resumable_frame())
saveRDS(list(
  fits = lapply(calls, function(arguments) {
    c(unfinished(arguments, trees = 6), list(first = helpers$train_with(arguments, trees = 3)))
  }),
  piloted = unfinished(calls$counts, learn_rate = 0.2),
  binned = list(data = binned, fit = helpers$plain_fit(binned, NULL, trees = 3))
), sub("format", "resumable", path), compress = "xz")
