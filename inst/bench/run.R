# Times gbt beside its peers, and prints each whole time with its held-out loss and peak memory.
#
#   Rscript run.R cpu|cuda [libraries=gbt,xgboost] [workloads=tall,wide] [threads=2] [runs=3]
#                          [peers=r|python] [patience=SECONDS]

here <- dirname(sub("--file=", "", grep("^--file=", commandArgs(), value = TRUE)))
bench <- new.env()
for (file in c("options.R", "workloads.R", "learners.R", "python.R")) {
  sys.source(file.path(here, file), bench)
}

device <- bench$device()
known <- c(names(bench$learners), if (device == "cuda") c("falcata", "falcata_stochastic"))
libraries <- match.arg(bench$option("libraries", known), known, TRUE)
peers <- match.arg(bench$option("peers", if (device == "cuda") "python" else "r"), c("r", "python"))
in_python <- if (peers == "python") setdiff(libraries, "gbt")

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

time_in_r <- function(library, work, data, threads) {
  loadNamespace(library)
  peak <- watch_memory()
  seconds <- system.time({
    model <- if (library == "gbt") bench$train_gbt(work, data$train, threads, device) else
      bench$learners[[library]](work, data$train, threads)
  })[["elapsed"]]
  if (!is.null(model)) list(seconds = seconds, bytes = peak(), predicted = model(data$test$x))
}

time_in_python <- function(library, work, folder, threads) {
  settings <- c(work[1:7], list(levels = I(work$levels), device = device, threads = threads))
  output <- system2("python3", stdout = TRUE, timeout = as.integer(bench$option("patience", 0)), c(
    shQuote(file.path(here, "peers.py")), library, shQuote(folder),
    shQuote(jsonlite::toJSON(settings, auto_unbox = TRUE))
  ))
  if (!is.null(attr(output, "status")) || length(output) == 0) return(NULL)
  figures <- scan(text = output[length(output)], quiet = TRUE)
  path <- file.path(folder, "predicted")
  list(seconds = figures[1], bytes = figures[2],
       predicted = readBin(path, "double", file.size(path) / 8))
}

report <- function(name, library, threads, runs, y) {
  seconds <- vapply(runs, `[[`, 0, "seconds")
  cat(sprintf("%-15s %-18s %2d threads %8.3f s (%.3f to %.3f)   loss %.5f %6.0f MB\n", name,
              library, threads, stats::median(seconds), min(seconds), max(seconds),
              bench$held_out_loss(runs[[1]]$predicted, y), runs[[1]]$bytes / 1e6))
}

# The libraries take turns, so that a machine's drift falls on all alike. Python's run once.
run_workload <- function(name) {
  work <- c(bench$workloads[[device]], bench$extra_workloads[[device]])[[name]]
  data <- bench$make_data(work)
  folder <- if (length(in_python) > 0) bench$write_for_python(data)
  on.exit(unlink(folder, recursive = TRUE))
  turns <- c(rep(setdiff(libraries, in_python), bench$runs()), in_python)
  for (threads in bench$threads()) {
    results <- lapply(turns, function(library) {
      if (library %in% in_python) time_in_python(library, work, folder, threads) else
        time_in_r(library, work, data, threads)
    })
    for (library in unique(turns[lengths(results) > 0])) {
      report(name, library, threads, results[turns == library], data$test$y)
    }
  }
}

# The first fit starts CUDA, which the timings leave out.
invisible(gbt::gbt_train(mpg ~ ., mtcars, trees = 2, device = device, verbose = FALSE))
for (name in bench$option("workloads", names(bench$workloads[[device]]))) run_workload(name)
