# Times many models of small data, in three parts:
#
#   cv     5-fold cross-validation of 20 settings on 5,000 x 24, beside each peer's own loop
#   trees  milliseconds a tree, of 128 settings at 3,000, 30,000 and 300,000 rows, beside XGBoost
#   ames   gbt_train() and gbt_tune() at their defaults, on modeldata's Ames house prices
#
#   Rscript many-models.R cpu|cuda [parts=cv,trees,ames] [libraries=gbt,xgboost] [threads=2]
#                                  [runs=3] [rounds=100] [rows=3000] [models=128] [trials=50]
#                                  [peers=r|python] [device=auto]
#
# In `cv` the peers always run in R, on the CPU. gbt's times include the fit of the best setting to
# all the rows, which the peers are spared. On a GPU, `ames` leaves the choice of device to gbt,
# unless `device` is given.

here <- dirname(sub("--file=", "", grep("^--file=", commandArgs(), value = TRUE)))
bench <- new.env()
for (file in c("options.R", "turns.R", "workloads.R", "setups.R", "many-learners.R", "python.R")) {
  sys.source(file.path(here, file), bench)
}

chosen <- function(name, known) {
  given <- bench$option(name, known)
  if (!all(given %in% known)) stop("`", name, "` must be among ", toString(known), ".")
  given
}
numbers <- function(name, default) as.numeric(bench$option(name, default))

device <- bench$device()
libraries <- chosen("libraries", c("gbt", "xgboost", "lightgbm", "catboost"))
peers <- match.arg(bench$option("peers", if (device == "cuda") "python" else "r"), c("r", "python"))
threads <- bench$threads()[1]
rounds <- numbers("rounds", 100)
columns <- 24

# Each setting takes its values equally often, in an order of its own.
unlike_settings <- function(count, depths) {
  values <- list(learn_rate = c(0.03, 0.05, 0.1, 0.2), tree_depth = depths, l2 = c(0.1, 1, 3, 10),
                 l1 = c(0, 0, 0.1, 1), sample_size = c(0.6, 0.8, 0.9, 1),
                 mtry_prop = c(0.5, 0.75, 1, 1))
  set.seed(1)
  list2DF(lapply(values, function(values) rep_len(values, count)[sample(count)]))
}

tune_gbt <- function(grid, data, folds, trees = rounds) {
  gbt::gbt_tune(data$x, data$y, grid = grid, folds = folds, trees = trees, preset = "xgboost",
                blend = 1, seed = 1, device = device, threads = threads, verbose = FALSE)
}

# A peer may be fastest with all the threads in each fit, with one, or with one in each of several
# processes that share the settings out. Each function takes the rounds, and gives the losses.
peer_loops <- function(grid, data, processes) {
  setups <- c(bench$setups("cpu"), list(xgboost_by_hand = bench$setup("xgboost")))
  setups <- Filter(function(setup) setup$library %in% setdiff(libraries, "gbt"), setups)
  # Deep trees take longest, so they are dealt out evenly.
  shares <- split(grid[order(grid$tree_depth), ], rep_len(c(1:threads, threads:1), nrow(grid)))
  do.call(c, lapply(names(setups), function(name) {
    params <- setups[[name]]$params
    learner <- bench$cv_peers[[if (name == "xgboost_by_hand") name else setups[[name]]$library]]
    loops <- list(`1 thread` = function(rounds) learner(grid, rounds, data, 1, params))
    if (threads > 1) {
      loops[[paste(threads, "threads")]] <- function(rounds) {
        learner(grid, rounds, data, threads, params)
      }
      loops[[paste(threads, "processes")]] <- function(rounds) {
        unlist(parallel::clusterApply(processes, shares, learner, rounds, data, 1, params))
      }
    }
    structure(loops, names = paste0(name, ", ", names(loops)))
  }))
}

# Timing every loop in full would take hours. A tenth of the rounds finds each library's fastest in
# one process, and the fastest of all.
promising_loops <- function(loops) {
  if (length(loops) == 0) return(loops)
  seconds <- sort(vapply(loops, function(loop) bench$timer(loop(ceiling(rounds / 10)))(), 0))
  in_one <- grep("processes", names(seconds), invert = TRUE, value = TRUE)
  loops[unique(c(in_one[!duplicated(sub("[_,].*", "", in_one))], names(seconds)[1]))]
}

time_cv <- function() {
  grid <- unlike_settings(numbers("models", 20), 4:8)
  processes <- if (threads > 1 && any(libraries != "gbt")) parallel::makePSOCKcluster(threads)
  on.exit(if (!is.null(processes)) parallel::stopCluster(processes))
  for (rows in numbers("rows", 5000)) {
    data <- bench$make_data(bench$workload(rows, columns, NA, rounds))$train
    ours <- list(gbt = function(rounds) tune_gbt(grid, data, bench$fold_ids(rows))$tuning$value)
    loops <- c(ours["gbt" %in% libraries], promising_loops(peer_loops(grid, data, processes)))
    # This is the untimed run.
    losses <- vapply(loops, function(loop) min(loop(rounds)), 0)
    jobs <- lapply(loops, function(loop) bench$timer(loop(rounds)))
    seconds <- bench$medians(bench$take_turns(jobs, bench$runs()))
    say <- function(...) cat(sprintf("cv    %7d rows  %-40s %s\n", rows, ...), sep = "")
    say(names(loops), sprintf("%8.3f s   best loss %.5f", seconds, losses))
    in_one <- seconds[!grepl("processes", names(seconds))]
    for (name in unique(c(fastest_peer(in_one), fastest_peer(seconds)))) {
      say("times faster", sprintf("%8.2f than %s", seconds[[name]] / seconds[["gbt"]], name))
    }
  }
}

# NULL unless both gbt and a peer were timed.
fastest_peer <- function(seconds) {
  if ("gbt" %in% names(seconds)) names(which.min(seconds[names(seconds) != "gbt"]))
}

xgboost_in_r <- function(grid, data, threads) {
  matrix <- xgboost::xgb.QuantileDMatrix(data$x, label = data$y, nthread = threads)
  for (row in seq_len(nrow(grid))) {
    params <- c(bench$xgboost_settings(grid[row, ]), nthread = threads, device = device)
    xgboost::xgb.train(params, matrix, rounds, verbose = 0)
  }
}

xgboost_command <- function(grid) {
  work <- list(columns = columns, rounds = rounds, device = device, threads = threads,
               settings = list2DF(bench$xgboost_settings(grid)))
  c("xgboost_many.py", jsonlite::toJSON(work, auto_unbox = TRUE))
}

time_trees_at <- function(rows, grid) {
  has_xgboost <- "xgboost" %in% libraries
  commands <- if (has_xgboost && peers == "python") list(xgboost = xgboost_command(grid))
  python <- bench$start_python(here, commands)
  on.exit(python$close())
  data <- bench$make_data(bench$workload(rows, columns, NA, rounds))
  python$load(data)
  # gbt_tune() needs rows to score. They are few, so that the time is that of training.
  held <- 1:100
  all <- list(x = rbind(data$train$x, data$test$x[held, ]), y = c(data$train$y, data$test$y[held]))
  fold <- list(list(train = seq_len(rows), test = rows + held))
  jobs <- list()
  if ("gbt" %in% libraries) {
    jobs$gbt <- bench$timer(tune_gbt(grid, all, fold))
    jobs$first_round <- bench$timer(tune_gbt(grid, all, fold, trees = 1))
  }
  if (has_xgboost) {
    jobs$xgboost <- if (peers == "python") function() python$ask("xgboost", "time") else
      bench$timer(xgboost_in_r(grid, data$train, threads))
  }
  seconds <- bench$warm_medians(jobs, bench$runs())
  say <- function(name, seconds, rounds) {
    cat(sprintf("trees %7d rows  %-40s %8.3f s   %.4f ms a tree\n", rows, name, seconds,
                1000 * seconds / rounds / nrow(grid)))
  }
  for (name in setdiff(names(jobs), "first_round")) say(name, seconds[[name]], rounds)
  if ("gbt" %in% libraries) {
    say("gbt, after the first round", seconds[["gbt"]] - seconds[["first_round"]], rounds - 1)
  }
}

time_trees <- function() {
  grid <- unlike_settings(numbers("models", 128), c(5, 6, 6, 7))
  for (rows in numbers("rows", c(3e3, 3e4, 3e5))) time_trees_at(rows, grid)
}

time_ames <- function() {
  ames <- modeldata::ames
  fit <- function(learner, ...) {
    learner(log10(Sale_Price) ~ ., ames, ..., seed = 1, threads = threads, verbose = FALSE,
            device = bench$option("device", if (device == "cuda") "auto" else device))
  }
  trials <- numbers("trials", formals(gbt::gbt_tune)$trials)
  seconds <- bench$warm_medians(list(gbt_train = bench$timer(fit(gbt::gbt_train)),
                                     gbt_tune = bench$timer(fit(gbt::gbt_tune, trials = trials))),
                                bench$runs())
  cat(sprintf("ames  %7d rows  %-40s %8.3f s\n", nrow(ames), names(seconds), seconds), sep = "")
}

parts <- list(cv = time_cv, trees = time_trees, ames = time_ames)
for (part in chosen("parts", names(parts))) {
  parts[[part]]()
  flush(stdout())
}
