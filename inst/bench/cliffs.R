# Times what users change from the plain `tall` workload, to show that nothing is far slower.
#
#   Rscript cliffs.R cpu|cuda [rounds=50] [threads=2] [runs=3] [cases=plain,missing]

here <- dirname(sub("--file=", "", grep("^--file=", commandArgs(), value = TRUE)))
bench <- new.env()
for (file in c("options.R", "turns.R", "workloads.R")) sys.source(file.path(here, file), bench)

device <- bench$device()
work <- bench$workloads[[device]]$tall
data <- bench$make_data(work)
plain <- list(x = data$train$x, y = data$train$y, preset = "xgboost", learn_rate = 0.1, seed = 1,
              trees = as.integer(bench$option("rounds", work$rounds)), tree_depth = work$depth,
              device = device, threads = bench$threads(), verbose = FALSE)

with_gaps <- function(x, share) {
  for (j in seq_len(ncol(x))) x[runif(nrow(x)) < share, j] <- NA
  x
}

cases <- alist(
  plain = list(),
  max_leaves = list(max_leaves = 255, tree_depth = Inf),
  rows_sampled = list(sample_size = 0.5),
  columns_sampled = list(mtry_prop = 0.5),
  validation = list(validation = data$test),
  validation_share = list(validation = 0.2),
  validation_auc = list(validation = data$test, metric = "auc"),
  missing = list(x = with_gaps(plain$x, 0.2)),
  data_frame = list(x = as.data.frame(plain$x)),
  depth_12 = list(tree_depth = 12),
  rows_1000 = list(x = plain$x[1:1000, ], y = plain$y[1:1000])
)

first_call <- function() {
  code <- sprintf(paste(
    "x <- matrix(rnorm(28e3), 1000); y <- x[, 1];",
    "cat(system.time(gbt::gbt_train(x, y, preset = 'xgboost', trees = 1, device = '%s'))[[3]])"
  ), device)
  as.numeric(system2(file.path(R.home("bin"), "Rscript"), c("-e", shQuote(code)), stdout = TRUE))
}

report <- function(name, seconds) cat(sprintf("%-17s %8.3f s\n", name, seconds), sep = "")
report("first_call", stats::median(replicate(bench$runs(), first_call())))
chosen <- bench$option("cases", names(cases))
arguments <- lapply(cases[chosen], function(case) {
  changes <- eval(case)
  replace(plain, names(changes), changes)
})
report(chosen, bench$warm_medians(lapply(arguments, function(case) {
  bench$timer(do.call(gbt::gbt_train, case))
}), bench$runs()))
