# Run under a limit on memory. Saves the message of each job that exceeds it.
library(gbt)
options(gbt.threads = 1)
set.seed(1)
numbers <- function(rows, columns) matrix(runif(rows * columns), rows)
classes <- function(rows, count) factor(rep_len(seq_len(count), rows))
train <- function(..., trees = 1) {
  gbt_train(..., preset = "xgboost", trees = trees, device = "cpu")
}
jobs <- expression(
  classes = train(numbers(5e4, 1), classes(5e4, 2000)),
  folds = gbt_cv(numbers(2e4, 1), classes(2e4, 500), folds = 4, trees = 3, stop_iter = 1,
                 tree_depth = 1, device = "cpu"),
  levels = train(data.frame(id = classes(2e4, 2e4)), classes(2e4, 200), leaves = "vector"),
  bins = train(numbers(2e4, 100), numbers(2e4, 20), leaves = "vector",
               control = gbt_control(max_bins = 30000)),
  nodes = train(gbt_data(numbers(2e4, 100), runif(2e4), page_rows = 1e4), tree_depth = 20,
                control = gbt_control(max_cached_nodes = 5000)),
  trees = gbt_forest(numbers(5000, 1), runif(5000), trees = 1e5, device = "cpu"),
  leaves = predict(train(numbers(9, 1), 1:9, trees = 300), numbers(1e6, 1), "leaf", device = "cpu"),
  interactions = gbt_shap(train(numbers(9, 1000), 1:9), numbers(200, 1000), interactions = TRUE,
                          device = "cpu"),
  afterwards = predict(train(mtcars[-1], mtcars$mpg, learn_rate = 1, l2 = 0), mtcars)
)
saveRDS(lapply(jobs, function(job) tryCatch(eval(job), gbt_error = conditionMessage)),
        commandArgs(TRUE))
