# Compares normal distributions from gbt and NGBoost on public data: the held-out negative log
# likelihood, CRPS and coverage of 90% intervals, and the seconds of training.
#
#   Rscript distributions.R cpu [tasks=boston,wind] [libraries=gbt,ngboost] [threads=2]

here <- dirname(sub("--file=", "", grep("^--file=", commandArgs(), value = TRUE)))
bench <- new.env()
for (file in c("options.R", "corpus.R")) sys.source(file.path(here, file), bench)

# Each gives the `predicted` mean and sd of the test rows, and its `seconds`.
learners <- list(
  gbt = function(x, y, test) {
    time <- system.time(fit <- gbt::gbt_train(x, y, loss = "distribution", seed = 1,
                                              device = bench$device(), threads = bench$threads()))
    list(predicted = predict(fit, test, type = "parameters"), seconds = time[["elapsed"]])
  },
  ngboost = function(x, y, test) {
    dir.create(folder <- tempfile())
    Map(utils::write.table, list(cbind(y, x), test), file.path(folder, c("train", "test")),
        row.names = FALSE, col.names = FALSE)
    said <- system2("python3", shQuote(c(file.path(here, "ngboost_fit.py"), folder)), stdout = TRUE)
    list(predicted = as.matrix(utils::read.table(file.path(folder, "predicted"))),
         seconds = as.numeric(utils::tail(said, 1)))
  }
)

judge <- function(data, learn) {
  x <- data.matrix(data$x)
  fold <- seq_along(data$y) %% 4
  folds <- bench$scored_folds(length(fold))
  runs <- lapply(folds, function(k) learn(x[fold != k, ], data$y[fold != k], x[fold == k, ]))
  predicted <- do.call(rbind, lapply(runs, `[[`, "predicted"))
  sd <- predicted[, 2]
  z <- (unlist(split(data$y, fold)[folds + 1]) - predicted[, 1]) / sd
  c(loss = mean(log(sd) - stats::dnorm(z, log = TRUE)),
    crps = mean(sd * (z * (2 * stats::pnorm(z) - 1) + 2 * stats::dnorm(z) - 1 / sqrt(pi))),
    coverage = mean(abs(z) < stats::qnorm(0.95)), seconds = sum(vapply(runs, `[[`, 0, "seconds")))
}

tasks <- bench$option("tasks", c("boston", "concrete", "no2", "wind", "cpu_activity"))
for (entry in bench$read_corpus(here)[tasks]) {
  data <- bench$load_task(entry)
  cat(entry$name, "\n")
  chosen <- learners[bench$option("libraries", names(learners))]
  print(signif(t(sapply(chosen, judge, data = data)), 4))
}
