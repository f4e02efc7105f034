# Times prediction and SHAP beside the peers. On the CPU it also predicts a data frame with factors,
# and from a forest.
#
#   Rscript predict.R cpu|cuda [libraries=gbt,xgboost] [threads=2] [runs=3]

here <- dirname(sub("--file=", "", grep("^--file=", commandArgs(), value = TRUE)))
bench <- new.env()
for (file in c("options.R", "turns.R", "workloads.R", "learners.R", "python.R")) {
  sys.source(file.path(here, file), bench)
}

device <- bench$device()
known <- c("gbt", names(bench$peers))
libraries <- match.arg(bench$option("libraries", known), known, TRUE)
threads <- bench$threads()

work <- switch(device, cpu = bench$workloads$cpu$small,
               cuda = bench$workload(1e7, 28, 8, 500, "binary"))
data <- bench$make_data(work)
batch <- if (device == "cpu") bench$normal_matrix(5e5, work$columns) else data$train$x
explained <- batch[seq_len(if (device == "cpu") 5e3 else 1e5), ]
row <- batch[1, , drop = FALSE]

in_r <- if (device == "cpu") libraries else intersect(libraries, "gbt")
in_python <- intersect(setdiff(libraries, in_r), "xgboost")
python <- bench$start_python(here, list(xgboost = c("xgboost_predict.py", work$columns))[in_python])
python$load(data)

train_all <- function(work, data) {
  sapply(in_r, simplify = FALSE, function(library) {
    if (library == "gbt") bench$train_gbt(work, data, threads, device) else
      bench$peers[[library]](work, data, threads, list())
  })
}
models <- train_all(work, data$train)
fits <- lapply(models, function(model) environment(model)$fit)

explainers <- list(
  gbt = function(fit) gbt::gbt_shap(fit, explained, device = device, threads = threads),
  xgboost = function(fit) predict(fit, explained, predcontrib = TRUE),
  lightgbm = function(fit) {
    predict(fit, explained, type = "contrib", params = list(num_threads = threads))
  },
  catboost = function(fit) {
    catboost::catboost.get_feature_importance(fit, catboost::catboost.load_pool(explained),
                                              "ShapValues", thread_count = threads)
  }
)

report <- function(name, unit, job, in_python = character(), libraries = in_r) {
  seconds <- bench$warm_medians(c(
    sapply(libraries, function(library) bench$timer(job(library))),
    sapply(in_python, function(library) function() python$ask(library, name))
  ), bench$runs())
  cat(sprintf("%-8s %-9s %.3f %s\n", name, names(seconds), seconds, unit), sep = "")
}

report("batch", "s", function(library) models[[library]](batch), in_python)
report("SHAP", "s", function(library) explainers[[library]](fits[[library]]), in_python)
python$close()

if ("lightgbm" %in% in_r) {
  lightgbm::lgb.configure_fast_predict(fits$lightgbm, params = list(num_threads = threads))
}
report("one row", "ms", function(library) for (i in 1:1000) models[[library]](row))

time_factors <- function() {
  work <- bench$workload(5e4, 10, 6, 200, levels = c(3, 7, 12, 22, 31, 100, 300))
  data <- bench$make_data(work)
  frame <- list2DF(lapply(data$test$x, rep_len, nrow(batch)))
  models <- train_all(work, data$train)
  report("factors", "s", function(library) models[[library]](frame))
}

# XGBoost gets the same trees.
time_forest <- function() {
  forest <- gbt::gbt_forest(data$train$x, data$train$y, trees = 20, seed = 1, threads = threads)
  path <- tempfile(fileext = ".json")
  gbt::gbt_to_xgboost(forest, path)
  copy <- xgboost::xgb.load(path)
  xgboost::xgb.model.parameters(copy) <- list(nthread = threads)
  predictors <- list(gbt = function() predict(forest, batch, device = "cpu", threads = threads),
                     xgboost = function() predict(copy, batch))
  report("forest", "s", function(library) predictors[[library]](), libraries = names(predictors))
}

if (device == "cpu") time_factors()
if (all(c("gbt", "xgboost") %in% in_r)) suppressWarnings(time_forest(), classes = "gbt_warning")
