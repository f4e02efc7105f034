# Times gbt beside its peers, and prints each whole time with its held-out loss and peak memory.
#
#   Rscript run.R cpu|cuda [libraries=gbt,xgboost] [workloads=tall,wide] [threads=2] [runs=3]
#                          [peers=r|python] [patience=SECONDS] [settings=equal|loss|default]
#
# With `settings=equal` all have the workload's settings. With `loss` each has the leaves and the
# fewest rounds that reach XGBoost's held-out loss at those settings. With `default` each has its
# own defaults. At equal settings gbt also fits one round, which shows the time to read and bin.
#
# `libraries` may also name single set-ups, such as falcata_stochastic. `patience` limits each run
# of a peer in Python.

here <- dirname(sub("--file=", "", grep("^--file=", commandArgs(), value = TRUE)))
bench <- new.env()
for (file in c("options.R", "turns.R", "workloads.R", "setups.R", "learners.R", "python.R")) {
  sys.source(file.path(here, file), bench)
}

device <- bench$device()
peers <- match.arg(bench$option("peers", if (device == "cuda") "python" else "r"), c("r", "python"))

settings <- match.arg(bench$option("settings", "equal"), c("equal", "loss", "default"))

# A library that needs more than this many times the rounds has not reached the loss.
most_rounds_ratio <- 3

chosen_setups <- function(work) {
  setups <- bench$setups(device, work)
  if (settings == "default") setups <- bench$default_setups(setups)
  libraries <- vapply(setups, `[[`, "", "library")
  wanted <- bench$option("libraries", libraries)
  unknown <- setdiff(sub("_.*", "", wanted), libraries)
  if (length(unknown) > 0) stop("`libraries` must be among ", toString(unique(libraries)), ".")
  setups <- lapply(setups[libraries %in% wanted | names(setups) %in% wanted], c, list(work = work))
  if (settings != "loss" || work$outputs == 1) return(setups)
  leaves <- setdiff(c("scalar", "vector"), work$leaves)
  others <- lapply(setups, utils::modifyList, list(work = list(leaves = leaves)))
  c(setups, structure(others, names = paste0(names(setups), "_", leaves)))
}

resident_bytes <- function(field) {
  1024 * as.numeric(gsub("\\D", "", grep(field, readLines("/proc/self/status"), value = TRUE)))
}

# Gives a function that says how much more memory has been held at most, on the device if it is one.
watch_memory <- function() {
  gc()
  gbt:::native("trim_memory")
  gbt:::native("probe_memory")
  cat(5, file = "/proc/self/clear_refs")
  before <- resident_bytes("VmRSS")
  function() {
    if (device == "cpu") resident_bytes("VmHWM") - before else
      gbt:::native("probe_memory")$gpu_peak
  }
}

# A runner's three functions take a number of rounds. One gives the `time` of a fit. Its `measure`
# is an untimed fit, which gives the bytes, or NULL if the library fails or lacks the task. It can
# then `predict` from that fit's first rounds; 0 stands for all.
runner_in_r <- function(setup, data, threads) {
  loadNamespace(setup$library)
  model <- NULL
  train <- function(rounds) {
    work <- replace(setup$work, "rounds", rounds)
    if (setup$library == "gbt") bench$train_gbt(work, data$train, threads, device) else
      bench$peers[[setup$library]](work, data$train, threads, setup$params)
  }
  list(time = function(rounds) bench$timer(train(rounds))(),
       measure = function(rounds) {
         model <<- NULL
         peak <- watch_memory()
         model <<- try(train(rounds))
         if (is.function(model)) peak()
       },
       predict = function(rounds) {
         if (rounds > 0) model(data$test$x, rounds) else model(data$test$x)
       })
}

runner_in_python <- function(name, python) {
  list(time = function(rounds) python$ask(name, "time", rounds),
       measure = function(rounds) {
         bytes <- python$ask(name, "measure", rounds)
         if (!identical(bytes, NA_real_)) bytes
       },
       predict = function(rounds) {
         python$ask(name, "predict", rounds)
         path <- file.path(python$folder, "predicted")
         readBin(path, "double", file.size(path) / 8)
       })
}

python_command <- function(setup, threads) {
  work <- setup$work
  settings <- c(work[1:7], list(levels = I(work$levels), device = device, threads = threads))
  settings$params <- structure(setup$params, names = as.character(names(setup$params)))
  c("peers.py", setup$library, jsonlite::toJSON(settings, auto_unbox = TRUE))
}

# The untimed run. NULL if there is none.
measure_run <- function(runner, rounds, y) {
  bytes <- if (!is.na(rounds)) runner$measure(rounds)
  if (!is.null(bytes)) {
    list(rounds = rounds, bytes = bytes, loss = bench$held_out_loss(runner$predict(0), y))
  }
}

# By bisection, which takes the loss to fall as rounds are added. NA if `most` do not reach it.
fewest_rounds <- function(runner, aim, most, y) {
  reaches <- function(rounds) bench$held_out_loss(runner$predict(rounds), y) <= aim
  if (is.null(runner$measure(most)) || !reaches(most)) return(NA)
  fails <- 0
  while (most - fails > 1) {
    middle <- (most + fails) %/% 2
    if (reaches(middle)) most <- middle else fails <- middle
  }
  most
}

chosen_rounds <- function(runners, work, y) {
  if (settings != "loss") return(if (settings == "default") 0 else work$rounds)
  if (is.null(runners[["xgboost"]])) stop("`settings=loss` needs xgboost among the `libraries`.")
  aim <- measure_run(runners[["xgboost"]], work$rounds, y)$loss
  vapply(runners, fewest_rounds, 0, aim, most_rounds_ratio * work$rounds, y)
}

describe_run <- function(seconds, measured) {
  if (is.null(measured)) return("failed, lacks the task, or missed the loss")
  megabytes <- measured$bytes / 1e6
  paste0(sprintf("%8.3f s (%.3f to %.3f)   loss %.5f %6.0f MB", stats::median(seconds),
                 min(seconds), max(seconds), measured$loss, megabytes[1]),
         if (isTRUE(megabytes[2] > 0)) sprintf(" + %.0f MB in CuPy", megabytes[2]),
         if (settings == "loss") sprintf("   %d rounds", measured$rounds))
}

run_workload <- function(name, threads) {
  work <- c(bench$workloads[[device]], bench$extra_workloads[[device]])[[name]]
  setups <- chosen_setups(work)
  is_own <- startsWith(names(setups), "gbt")
  in_python <- if (peers == "python") names(setups)[!is_own]
  python <- bench$start_python(here, lapply(setups[in_python], python_command, threads),
                               bench$option("patience", 0))
  on.exit(python$close())
  data <- bench$make_data(work)
  python$load(data)
  runners <- sapply(names(setups), simplify = FALSE, function(setup) {
    if (setup %in% in_python) runner_in_python(setup, python) else
      runner_in_r(setups[[setup]], data, threads)
  })
  rounds <- chosen_rounds(runners, work, data$test$y)
  measured <- Map(measure_run, runners, rounds, list(data$test$y))
  jobs <- Map(function(runner, run) function() runner$time(run$rounds), runners, measured)
  jobs <- jobs[lengths(measured) > 0]
  has_one_round <- settings == "equal" && "gbt" %in% names(jobs)
  if (has_one_round) jobs$one_round <- function() runners$gbt$time(1)
  seconds <- bench$take_turns(jobs, bench$runs())
  say <- function(...) cat(sprintf("%-15s %2d threads  %-33s %s\n", name, threads, ...))
  for (setup in names(setups)) {
    say(setup, describe_run(seconds[[setup]], measured[[setup]]))
  }
  medians <- bench$medians(seconds)
  if (has_one_round) say("gbt, one round", sprintf("%8.3f s", medians[["one_round"]]))
  fastest <- function(chosen) sort(medians[names(medians) %in% names(setups)[chosen]])[1]
  ratio <- fastest(!is_own) / fastest(is_own)
  if (!is.na(ratio)) say("times faster", sprintf("%8.2f than %s", ratio, names(ratio)))
  flush(stdout())
}

for (name in bench$option("workloads", names(bench$workloads[[device]]))) {
  for (threads in bench$threads()) run_workload(name, threads)
}
