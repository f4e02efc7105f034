# Compares survival forests from gbt and ranger, each at its defaults, on the data of the survival
# package: the concordance and Brier score of four held-out folds, and the seconds of training.
#
#   Rscript survival-forests.R cpu [tasks=lung,gbsg] [libraries=gbt,ranger] [threads=2]

here <- dirname(sub("--file=", "", grep("^--file=", commandArgs(), value = TRUE)))
bench <- new.env()
sys.source(file.path(here, "options.R"), bench)

task <- function(data, time, event, without = NULL) {
  x <- data[setdiff(names(data), c(time, event, without))]
  is_whole <- stats::complete.cases(x)
  # Each of these codes its event by its highest value.
  list(x = x[is_whole, ],
       y = survival::Surv(data[[time]], data[[event]] == max(data[[event]]))[is_whole])
}

tasks <- list(
  veteran = task(survival::veteran, "time", "status"),
  lung = task(survival::lung, "time", "status", c("meal.cal", "inst")),
  pbc = task(survival::pbc, "time", "status", "id"),
  gbsg = task(survival::gbsg, "rfstime", "status", "pid"),
  colon = task(survival::colon[survival::colon$etype == 2, ], "time", "status", c("id", "etype")),
  rotterdam = task(survival::rotterdam, "dtime", "death", c("pid", "rtime", "recur")),
  nwtco = task(survival::nwtco, "edrel", "rel", "seqno")
)

# Each gives a function of new rows and a time, for their risk and their chance of outlasting it.
learners <- list(
  gbt = function(x, y) {
    fit <- gbt::gbt_forest(x, y, seed = 1, device = bench$device(), threads = bench$threads())
    function(x, time) cbind(predict(fit, x), predict(fit, x, type = "survival", times = time))
  },
  ranger = function(x, y) {
    fit <- ranger::ranger(x = x, y = y, seed = 1, num.threads = bench$threads(), verbose = FALSE)
    function(x, time) {
      predicted <- predict(fit, x, num.threads = bench$threads(), verbose = FALSE)
      cbind(rowSums(predicted$chf),
            predicted$survival[, findInterval(time, predicted$unique.death.times)])
    }
  }
)

# Rows are weighted by the inverse of their chance of not having been censored.
brier_score <- function(y, surviving, time) {
  censoring <- survival::survfit(survival::Surv(y[, 1], 1 - y[, 2]) ~ 1)
  followed <- stats::stepfun(censoring$time, c(1, censoring$surv), right = TRUE)
  is_alive <- y[, 1] > time
  mean((is_alive | y[, 2]) * (is_alive - surviving)^2 / followed(pmin(y[, 1], time)))
}

judge <- function(learn, data) {
  set.seed(1)
  fold <- sample(seq_len(nrow(data$x)) %% 4)
  time <- stats::median(data$y[data$y[, 2] == 1, 1])
  rowMeans(vapply(0:3, function(k) {
    seconds <- system.time(model <- learn(data$x[fold != k, ], data$y[fold != k]))[["elapsed"]]
    predicted <- model(data$x[fold == k, ], time)
    y <- data$y[fold == k]
    c(concordance = survival::concordance(y ~ predicted[, 1], reverse = TRUE)$concordance,
      brier = brier_score(y, predicted[, 2], time), seconds = seconds)
  }, numeric(3)))
}

for (name in bench$option("tasks", names(tasks))) {
  cat(name, "\n")
  chosen <- learners[bench$option("libraries", names(learners))]
  print(signif(t(sapply(chosen, judge, tasks[[name]])), 4))
}
