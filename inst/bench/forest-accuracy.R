# Compares gbt_forest() with ranger on public data, each at its defaults, on two threads.
#
#   Rscript forest-accuracy.R main|unseen

here <- dirname(sub("--file=", "", grep("^--file=", commandArgs(), value = TRUE)))
bench <- new.env()
for (file in c("corpus.R", "forest-tasks.R")) sys.source(file.path(here, file), bench)
tasks <- bench$task_sets[[match.arg(commandArgs(trailingOnly = TRUE)[1], names(bench$task_sets))]]
options(gbt.threads = 2, ranger.num.threads = 2)

# A fold may lack a class, and another may have levels that this one lacks.
learners <- list(
  gbt = list(
    train = function(x, y, ...) gbt::gbt_forest(x, y, ...),
    predict = function(fit, x, y) suppressWarnings(predict(fit, x), classes = "gbt_warning")
  ),
  ranger = list(
    train = function(x, y) {
      ranger::ranger(x = x, y = y, probability = is.factor(y), verbose = FALSE)
    },
    predict = function(fit, x, y) {
      predicted <- predict(fit, x, verbose = FALSE)$predictions
      if (!is.factor(y)) return(predicted)
      cbind(predicted, 0)[, match(levels(y), colnames(predicted), ncol(predicted) + 1)]
    }
  )
)

judge <- function(learner, data) {
  seconds <- c(train = 0, predict = 0)
  fit <- NULL
  timed <- function(part, value) {
    seconds[part] <<- seconds[part] + system.time(value, gcFirst = FALSE)[["elapsed"]]
    value
  }
  predicted <- bench$cross_predict(data, function(x, y) {
    fit <<- timed("train", learner$train(x, y))
    function(x) timed("predict", learner$predict(fit, x, y))
  })
  path <- tempfile()
  saveRDS(fit, path)
  c(loss = bench$task_loss(predicted, data$y), seconds, saved = file.size(path),
    oob_error = fit$oob_error)
}

coverage <- function(data) {
  if (is.factor(data$y)) return(NA)
  bounds <- bench$cross_predict(data, function(x, y) {
    fit <- learners$gbt$train(x, y, quantiles = c(0.1, 0.9))
    function(x) learners$gbt$predict(fit, x, y)
  })
  mean(bounds[, 1] <= data$y & data$y <= bounds[, 2])
}

results <- t(vapply(tasks, function(task) {
  data <- task()
  own <- judge(learners$gbt, data)
  peer <- judge(learners$ranger, data)
  c(gbt = own[["loss"]], ranger = peer[["loss"]], own[names(peer)] / peer,
    oob_over_held_out = own[["oob_error"]] / own[["loss"]], coverage = coverage(data))
}, numeric(8)))
cat("From `loss` to `saved`, gbt's figure over ranger's.\n")
print(signif(results, 4), width = 120)
print(signif(exp(colMeans(log(results[, -(1:2)]), na.rm = TRUE)), 3))
