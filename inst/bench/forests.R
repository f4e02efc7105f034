# Times gbt_forest() beside ranger: training, prediction, and the size of the saved model.
#
#   Rscript forests.R cpu|cuda [libraries=gbt,ranger] [threads=2] [runs=3]

here <- dirname(sub("--file=", "", grep("^--file=", commandArgs(), value = TRUE)))
bench <- new.env()
for (file in c("options.R", "turns.R", "workloads.R")) sys.source(file.path(here, file), bench)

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

learners <- learners[libraries]
# These fits are the untimed runs.
fits <- lapply(learners, function(learner) learner$train())
training <- bench$medians(bench$take_turns(lapply(learners, function(learner) {
  bench$timer(learner$train())
}), bench$runs()))
predicting <- bench$warm_medians(Map(function(learner, fit) bench$timer(learner$predict(fit)),
                                     learners, fits), bench$runs())
for (library in libraries) {
  fit <- fits[[library]]
  path <- tempfile()
  saveRDS(fit, path)
  cat(sprintf(
    "%-7s train %.3f s (%.1f ms a tree) loss %.4f predict %.3f s saved %.1f MB memory %.1f MB\n",
    library, training[[library]], 1000 * training[[library]] / work$rounds,
    bench$held_out_loss(learners[[library]]$predict(fit), data$test$y), predicting[[library]],
    file.size(path) / 1e6, utils::object.size(fit) / 1e6
  ))
}
