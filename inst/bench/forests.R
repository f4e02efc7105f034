# Times gbt_forest() beside ranger: training, prediction, and the size of the saved model.
#
#   Rscript forests.R cpu|cuda [libraries=gbt,ranger] [threads=2] [runs=3]

here <- dirname(sub("--file=", "", grep("^--file=", commandArgs(), value = TRUE)))
bench <- new.env()
for (file in c("options.R", "workloads.R")) sys.source(file.path(here, file), bench)

device <- bench$device()
libraries <- bench$option("libraries", c("gbt", "ranger"))
threads <- bench$threads()

work <- switch(device, cpu = bench$workload(1e5, 50, Inf, 10),
               cuda = bench$workload(1e6, 50, 16, 20))
data <- lapply(bench$make_data(work), function(set) {
  colnames(set$x) <- paste0("x", seq_len(work$columns))
  set
})

learners <- list(
  gbt = list(
    # With so few trees, some rows are in every bag.
    train = function() {
      suppressWarnings(classes = "gbt_warning", gbt::gbt_forest(
        data$train$x, data$train$y, trees = work$rounds, mtry = 16, min_n = 5,
        tree_depth = work$depth, seed = 1, device = device, threads = threads
      ))
    },
    predict = function(fit) predict(fit, data$test$x, device = device, threads = threads)
  ),
  ranger = list(
    train = function() {
      ranger::ranger(x = data$train$x, y = data$train$y, num.trees = work$rounds, mtry = 16,
                     min.node.size = 5, max.depth = if (is.finite(work$depth)) work$depth,
                     seed = 1, num.threads = threads, verbose = FALSE)
    },
    predict = function(fit) predict(fit, data$test$x, num.threads = threads)$predictions
  )
)

# The median time of the runs, with the last one's value.
timed <- function(run) {
  seconds <- numeric(bench$runs())
  for (i in seq_along(seconds)) seconds[i] <- system.time(value <- run())[["elapsed"]]
  list(value = value, seconds = stats::median(seconds))
}

# The first fit starts CUDA, which the timings leave out.
invisible(gbt::gbt_forest(mpg ~ ., mtcars, device = device))
for (library in libraries) {
  fit <- timed(learners[[library]]$train)
  predicted <- timed(function() learners[[library]]$predict(fit$value))
  path <- tempfile()
  saveRDS(fit$value, path)
  cat(sprintf(
    "%-7s train %.3f s (%.1f ms a tree) loss %.4f predict %.3f s saved %.1f MB memory %.1f MB\n",
    library, fit$seconds, 1000 * fit$seconds / work$rounds,
    bench$held_out_loss(predicted$value, data$test$y), predicted$seconds, file.size(path) / 1e6,
    utils::object.size(fit$value) / 1e6
  ))
}
