# Times gbt beside its peers, and prints each whole time with its held-out loss and peak memory.
#
#   Rscript run.R cpu|cuda [libraries=gbt,xgboost] [workloads=tall,wide] [threads=2] [runs=3]

here <- dirname(sub("--file=", "", grep("^--file=", commandArgs(), value = TRUE)))
bench <- new.env()
for (file in c("options.R", "workloads.R", "learners.R", "python.R")) {
  sys.source(file.path(here, file), bench)
}

device <- bench$device()
known <- c(names(bench$learners), if (device == "cuda") c("falcata", "falcata_stochastic"))
libraries <- match.arg(bench$option("libraries", known), known, TRUE)

resident_bytes <- function(field) {
  1024 * as.numeric(gsub("\\D", "", grep(field, readLines("/proc/self/status"), value = TRUE)))
}

# Gives a function that says how much more memory has been held at most, on the device if it is one.
watch_memory <- function() {
  gc()
  gbt:::native(gbt:::C_trim_memory)
  gbt:::native(gbt:::C_probe_memory)
  cat(5, file = "/proc/self/clear_refs")
  before <- resident_bytes("VmRSS")
  function() {
    if (device == "cpu") resident_bytes("VmHWM") - before else
      gbt:::native(gbt:::C_probe_memory)$gpu_peak
  }
}

time_in_r <- function(library, work, data, threads) {
  model <- bytes <- NULL
  train <- function() {
    model <<- if (library == "gbt") bench$train_gbt(work, data$train, threads, device) else
      bench$learners[[library]](work, data$train, threads)
    if (is.null(bytes)) bytes <<- peak()
  }
  loadNamespace(library)
  peak <- watch_memory()
  seconds <- bench$median_seconds(train)
  if (!is.null(model)) list(seconds = seconds, predicted = model(data$test$x), bytes = bytes)
}

time_in_python <- function(library, work, folder) {
  output <- system2("python3", stdout = TRUE, timeout = as.integer(bench$option("patience", 0)), c(
    shQuote(file.path(here, "gpu_peers.py")), library, shQuote(folder),
    shQuote(jsonlite::toJSON(c(work[1:7], list(levels = I(work$levels))), auto_unbox = TRUE))
  ))
  if (!is.null(attr(output, "status")) || length(output) == 0) return(NULL)
  figures <- scan(text = output[length(output)], quiet = TRUE)
  path <- file.path(folder, "predicted")
  list(seconds = figures[1], bytes = figures[2],
       predicted = readBin(path, "double", file.size(path) / 8))
}

run_workload <- function(name) {
  work <- c(bench$workloads[[device]], bench$extra_workloads[[device]])[[name]]
  data <- bench$make_data(work)
  in_python <- if (device == "cuda") setdiff(libraries, "gbt")
  folder <- if (length(in_python) > 0) bench$write_for_python(data)
  on.exit(unlink(folder, recursive = TRUE))
  for (library in libraries) for (threads in bench$threads()) {
    result <- if (library %in% in_python) {
      time_in_python(library, work, folder)
    } else {
      time_in_r(library, work, data, threads)
    }
    if (is.null(result)) next
    cat(sprintf("%-15s %-18s %2d threads %8.3f s   loss %.5f %6.0f MB\n", name, library, threads,
                result$seconds, bench$held_out_loss(result$predicted, data$test$y),
                result$bytes / 1e6))
  }
}

# The first fit starts CUDA, which the timings leave out.
invisible(gbt::gbt_train(mpg ~ ., mtcars, trees = 2, device = device, verbose = FALSE))
for (name in bench$option("workloads", names(bench$workloads[[device]]))) run_workload(name)
