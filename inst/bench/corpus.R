# The public data sets on which accuracy is judged. corpus.csv has a row for each:
#
#   part      "develop", on which defaults are chosen, or "aside", which only judges them
#   source    an R package, or "pmlb" for the Penn Machine Learning Benchmarks
#   outcome   an expression of the columns
#   rows      the most rows, which are drawn at random
#   without   columns that name a row or give its outcome away
#   factors   columns whose numbers are codes
#
# The variable PMLB names a checkout of EpistasisLab/pmlb at commit 0820182.

read_corpus <- function(here) {
  corpus <- utils::read.csv(file.path(here, "corpus.csv"))
  structure(split(corpus, seq_len(nrow(corpus))), names = corpus$name)
}

read_source <- function(entry) {
  if (entry$source != "pmlb") {
    name <- utils::data(list = entry$data, package = entry$source, envir = environment())
    return(as.data.frame(get(name)))
  }
  folder <- file.path(Sys.getenv("PMLB", "pmlb"), "datasets", entry$data)
  utils::read.delim(file.path(folder, paste0(entry$data, ".tsv.gz")), check.names = FALSE)
}

# Predictors `x` and an outcome `y`, in a random order.
load_task <- function(entry) {
  words <- function(text) strsplit(text, " ")[[1]]
  data <- read_source(entry)
  outcome <- str2lang(entry$outcome)
  y <- eval(outcome, data)
  x <- data[!names(data) %in% c(all.vars(outcome), words(entry$without))]
  is_coded <- names(x) %in% words(entry$factors) | vapply(x, is.character, NA)
  x[is_coded] <- lapply(x[is_coded], factor)
  observed <- which(!is.na(y))
  set.seed(1)
  chosen <- observed[sample(length(observed), min(entry$rows, length(observed), na.rm = TRUE))]
  list(x = x[chosen, ], y = if (entry$kind == "numbers") y[chosen] else factor(y[chosen]))
}

# A quarter of the rows is held out in turn, until all or 2,000 of them have been.
scored_folds <- function(rows) seq_len(min(4, ceiling(8000 / rows))) - 1

# RMSE, or log loss with shares of at least 1e-6.
task_loss <- function(predicted, y) {
  if (!is.factor(y)) return(sqrt(mean((predicted - y)^2)))
  -mean(log(pmax(predicted[cbind(seq_along(y), y)], 1e-6)))
}

# The held-out loss, and the seconds of training. `learn(x, y)` returns a function of new rows.
judge <- function(data, learn, folds = scored_folds(length(data$y))) {
  fold <- seq_along(data$y) %% 4
  seconds <- 0
  predicted <- lapply(folds, function(held) {
    set.seed(held)
    x <- data$x[fold != held, ]
    time <- system.time(model <- learn(x, data$y[fold != held]), gcFirst = FALSE)
    seconds <<- seconds + time[["elapsed"]]
    as.matrix(model(data$x[fold == held, ]))
  })
  scored <- unlist(lapply(folds, function(held) which(fold == held)))
  c(loss = task_loss(do.call(rbind, predicted), data$y[scored]), seconds = seconds)
}
