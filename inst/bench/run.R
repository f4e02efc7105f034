# Times gbt beside its peers, and prints each whole time with its held-out loss and peak memory.
#
#   Rscript run.R cpu|cuda [libraries=gbt,xgboost] [workloads=tall,wide] [threads=2] [runs=3]
#                          [peers=r|python] [patience=SECONDS]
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

chosen_setups <- function(work) {
  setups <- bench$setups(device, work)
  libraries <- vapply(setups, `[[`, "", "library")
  wanted <- bench$option("libraries", libraries)
  unknown <- setdiff(sub("_.*", "", wanted), libraries)
  if (length(unknown) > 0) stop("`libraries` must be among ", toString(unique(libraries)), ".")
  setups[libraries %in% wanted | names(setups) %in% wanted]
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

# A runner has a job to `time`. Its `measure` is the untimed run, which gives the bytes and the
# predictions, or NULL if the library fails or lacks the task.
runner_in_r <- function(setup, work, data, threads) {
  loadNamespace(setup$library)
  train <- function() {
    if (setup$library == "gbt") bench$train_gbt(work, data$train, threads, device) else
      bench$peers[[setup$library]](work, data$train, threads, setup$params)
  }
  list(time = bench$timer(train()), measure = function() {
    peak <- watch_memory()
    model <- try(train())
    if (is.function(model)) list(bytes = peak(), predicted = model(data$test$x))
  })
}

runner_in_python <- function(name, python) {
  list(time = function() python$ask(name, "time"), measure = function() {
    bytes <- python$ask(name, "measure")
    if (identical(bytes, NA_real_)) return(NULL)
    path <- file.path(python$folder, "predicted")
    list(bytes = bytes, predicted = readBin(path, "double", file.size(path) / 8))
  })
}

python_command <- function(setup, work, threads) {
  settings <- c(work[1:7], list(levels = I(work$levels), device = device, threads = threads))
  settings$params <- structure(setup$params, names = as.character(names(setup$params)))
  c("peers.py", setup$library, jsonlite::toJSON(settings, auto_unbox = TRUE))
}

describe_run <- function(seconds, measured, y) {
  if (is.null(measured)) return("failed, or lacks the task")
  megabytes <- measured$bytes / 1e6
  paste0(sprintf("%8.3f s (%.3f to %.3f)   loss %.5f %6.0f MB", stats::median(seconds),
                 min(seconds), max(seconds), bench$held_out_loss(measured$predicted, y),
                 megabytes[1]),
         if (isTRUE(megabytes[2] > 0)) sprintf(" + %.0f MB in CuPy", megabytes[2]))
}

run_workload <- function(name, threads) {
  work <- c(bench$workloads[[device]], bench$extra_workloads[[device]])[[name]]
  setups <- chosen_setups(work)
  in_python <- if (peers == "python") setdiff(names(setups), "gbt")
  python <- bench$start_python(here, lapply(setups[in_python], python_command, work, threads),
                               bench$option("patience", 0))
  on.exit(python$close())
  data <- bench$make_data(work)
  python$load(data)
  runners <- sapply(names(setups), simplify = FALSE, function(setup) {
    if (setup %in% in_python) runner_in_python(setup, python) else
      runner_in_r(setups[[setup]], work, data, threads)
  })
  measured <- lapply(runners, function(runner) runner$measure())
  seconds <- bench$take_turns(lapply(runners[lengths(measured) > 0], `[[`, "time"), bench$runs())
  say <- function(...) cat(sprintf("%-15s %2d threads  %-26s %s\n", name, threads, ...))
  for (setup in names(setups)) {
    say(setup, describe_run(seconds[[setup]], measured[[setup]], data$test$y))
  }
  medians <- bench$medians(seconds)
  fastest <- sort(medians[names(medians) != "gbt"])[1]
  if (!is.na(fastest / medians["gbt"])) {
    say("times faster", sprintf("%8.2f than %s", fastest / medians["gbt"], names(fastest)))
  }
  flush(stdout())
}

for (name in bench$option("workloads", names(bench$workloads[[device]]))) {
  for (threads in bench$threads()) run_workload(name, threads)
}
