# Times prediction and SHAP beside the peers.
#
#   Rscript predict.R cpu|cuda [libraries=gbt,xgboost] [threads=2] [runs=3]

here <- dirname(sub("--file=", "", grep("^--file=", commandArgs(), value = TRUE)))
bench <- new.env()
for (file in c("options.R", "workloads.R", "learners.R", "python.R")) {
  sys.source(file.path(here, file), bench)
}

device <- bench$device()
known <- names(bench$learners)
libraries <- match.arg(bench$option("libraries", known), known, TRUE)
threads <- bench$threads()

work <- switch(device, cpu = bench$workloads$cpu$small,
               cuda = bench$workload(1e7, 28, 8, 500, "binary"))
data <- bench$make_data(work)
batch <- if (device == "cpu") bench$normal_matrix(5e5, work$columns) else data$train$x
explained <- batch[seq_len(if (device == "cpu") 5e3 else 1e5), ]
row <- batch[1, , drop = FALSE]

explainers <- list(
  gbt = function(fit) gbt::gbt_shap(fit, explained, device = device, threads = threads),
  xgboost = function(fit) predict(fit, explained, predcontrib = TRUE),
  lightgbm = function(fit) predict(fit, explained, type = "contrib")
)

timed <- if (device == "cpu") libraries else intersect(libraries, "gbt")
models <- sapply(timed, simplify = FALSE, function(library) {
  if (library == "gbt") bench$train_gbt(work, data$train, threads, device) else
    bench$learners[[library]](work, data$train, threads)
})

report <- function(name, unit, libraries, job) {
  if (length(libraries) == 0) return()
  seconds <- bench$seconds_in_turns(libraries, job)
  cat(sprintf("%-8s %-9s %.3f %s\n", name, libraries, seconds, unit), sep = "")
}

report("batch", "s", timed, function(library) models[[library]](batch))
report("one row", "ms", timed, function(library) for (i in 1:1000) models[[library]](row))
report("SHAP", "s", intersect(timed, names(explainers)), function(library) {
  explainers[[library]](environment(models[[library]])$fit)
})

if (device == "cuda" && "xgboost" %in% libraries) {
  invisible(system2("python3", shQuote(c(file.path(here, "xgboost_predict.py"),
                                         bench$write_for_python(data), work$columns))))
}
