# Compares gbt_train() with CatBoost on public data, each at its defaults, on two threads.
#
#   Rscript accuracy.R main|unseen      loss and time, and the coverage of 80% intervals
#   Rscript accuracy.R refinements      the loss on `main` without each of them
#   Rscript accuracy.R tune [TASK ...]  gbt_tune() beside gbt_train(), by default on `main`
#   Rscript accuracy.R pilot            what choosing the rounds costs on a million rows

here <- dirname(sub("--file=", "", grep("^--file=", commandArgs(), value = TRUE)))
bench <- new.env()
for (file in c("tasks.R", "workloads.R")) sys.source(file.path(here, file), bench)
options(gbt.threads = 2)

gbt_learner <- function(..., train = gbt::gbt_train) {
  function(x, y) {
    fit <- train(x, y, ...)
    function(x) suppressWarnings(predict(fit, x), classes = "gbt_warning")
  }
}

# It takes no missing level, and gives no column to a class that it has not seen.
catboost_learner <- function(x, y) {
  pool <- function(x, ...) {
    x[] <- lapply(x, function(column) {
      if (is.factor(column)) factor(paste(column)) else as.double(column)
    })
    catboost::catboost.load_pool(x, ...)
  }
  seen <- if (is.factor(y)) droplevels(y)
  loss <- c("RMSE", "Logloss", "MultiClass")[min(3, max(1, nlevels(seen)))]
  fit <- catboost::catboost.train(
    pool(x, label = if (is.factor(y)) as.integer(seen) - 1L else y),
    params = list(loss_function = loss, thread_count = 2, logging_level = "Silent",
                  allow_writing_files = FALSE)
  )
  function(x) {
    type <- if (is.factor(y)) "Probability" else "RawFormulaVal"
    predicted <- catboost::catboost.predict(fit, pool(x), prediction_type = type)
    if (loss == "RMSE") return(predicted)
    if (loss == "Logloss") predicted <- cbind(1 - predicted, predicted)
    cbind(predicted, 0)[, match(levels(y), levels(seen), nlevels(seen) + 1)]
  }
}

judge <- function(data, learner) {
  seconds <- system.time(predicted <- bench$cross_predict(data, learner))[["elapsed"]]
  c(loss = bench$task_loss(predicted, data$y), seconds = seconds)
}

coverage <- function(data) {
  if (is.factor(data$y)) return(NA)
  bounds <- bench$cross_predict(data, gbt_learner(quantiles = c(0.1, 0.9)))
  mean(bounds[, 1] <= data$y & data$y <= bounds[, 2])
}

geometric_mean <- function(ratios) exp(mean(log(ratios)))

compare <- function(tasks) {
  results <- as.data.frame(t(vapply(tasks, function(task) {
    data <- task()
    c(gbt = judge(data, gbt_learner()), catboost = judge(data, catboost_learner),
      coverage = coverage(data))
  }, numeric(5))))
  results$ratio <- results$gbt.loss / results$catboost.loss
  print(signif(results, 4), width = 120)
  print(c(loss = geometric_mean(results$ratio), colSums(results[c(2, 4)])))
}

# Tuning takes minutes, so each task is shown as it ends.
tuning_gain <- function(chosen) {
  tasks <- do.call(c, unname(bench$task_sets))
  if (length(chosen) == 0) chosen <- names(bench$task_sets$main)
  ratios <- vapply(match.arg(chosen, names(tasks), several.ok = TRUE), function(name) {
    data <- tasks[[name]]()
    result <- c(default = judge(data, gbt_learner()),
                tuned = judge(data, gbt_learner(train = gbt::gbt_tune)))
    ratio <- result[["tuned.loss"]] / result[["default.loss"]]
    print(signif(data.frame(t(result), ratio, row.names = name), 4), width = 120)
    ratio
  }, 0)
  print(c(mean = geometric_mean(ratios), worst = max(ratios)))
}

without_each <- function() {
  sets <- lapply(bench$task_sets$main, function(task) task())
  losses <- function(...) vapply(sets, judge, numeric(2), gbt_learner(...))["loss", ]
  whole <- losses()
  changes <- c(
    lapply(c(split_noise = 1, leaf_smooth = 2, level_cost = 3, cat_smooth = 4), function(j) {
      off <- list(split_noise = 0, leaf_smooth = 0, level_cost = 0, cat_smooth = 0)[j]
      list(control = do.call(gbt::gbt_control, off))
    }),
    list(sampling = list(sample_size = 1, mtry = Inf), pilot = list(trees = 300))
  )
  ratios <- t(vapply(changes, function(change) do.call(losses, change) / whole, whole))
  print(round(cbind(ratios, mean = apply(ratios, 1, geometric_mean)), 3), width = 120)
  sets$flights$x$tailnum <- NULL
  cat("tailnum:", whole[["flights"]] / judge(sets$flights, gbt_learner())[["loss"]], "\n")
}

pilot_cost <- function() {
  data <- bench$make_data(bench$workloads$cpu$tall)$train
  automatic <- system.time(fit <- gbt::gbt_train(data$x, data$y, seed = 1))[["elapsed"]]
  plain <- system.time(gbt::gbt_train(data$x, data$y, seed = 1, trees = fit$settings$trees))
  print(c(trees = fit$settings$trees, automatic = automatic, plain = plain[["elapsed"]]))
}

arguments <- commandArgs(trailingOnly = TRUE)
what <- match.arg(arguments[1], c("main", "unseen", "refinements", "tune", "pilot"))
switch(what, refinements = without_each(), tune = tuning_gain(arguments[-1]), pilot = pilot_cost(),
       compare(bench$task_sets[[what]]))
