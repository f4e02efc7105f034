# Times gbt beside its peers, and prints each whole time with its held-out loss.
#
#   Rscript run.R cpu|cuda [libraries=gbt,xgboost] [workloads=tall,wide] [threads=2] [runs=2]

here <- dirname(sub("--file=", "", grep("^--file=", commandArgs(), value = TRUE)))
bench <- new.env()
for (file in c("workloads.R", "learners.R", "python.R")) sys.source(file.path(here, file), bench)

arguments <- commandArgs(trailingOnly = TRUE)
device <- match.arg(arguments[1], names(bench$workloads))
option <- function(name, default) {
  given <- grep(paste0("^", name, "="), arguments, value = TRUE)
  if (length(given) == 0) default else strsplit(sub(".*=", "", given), ",")[[1]]
}
libraries <- match.arg(option("libraries", names(bench$learners)), names(bench$learners), TRUE)
threads <- as.integer(option("threads", gbt::gbt_info()$threads))
runs <- as.integer(option("runs", 2))

# The most that gbt's native code has held since the last call.
peak_memory <- function() {
  held <- gbt:::native(gbt:::C_probe_memory)
  sprintf("  host %.0f MB, GPU %.0f MB", held$host_peak / 1e6, held$gpu_peak / 1e6)
}

time_in_r <- function(library, work, data) {
  train <- function(work) {
    if (library == "gbt") return(bench$train_gbt(work, data$train, threads, device))
    bench$learners[[library]](work, data$train, threads)
  }
  loadNamespace(library)
  peak_memory()
  seconds <- Inf
  for (run in seq_len(runs)) seconds <- min(seconds, system.time(model <- train(work))[["elapsed"]])
  memory <- if (library == "gbt") peak_memory()
  if (!is.null(model)) list(seconds = seconds, predicted = model(data$test$x), memory = memory)
}

time_in_python <- function(library, work, folder) {
  output <- system2("python3", stdout = TRUE, c(
    shQuote(file.path(here, "gpu_peers.py")), library, shQuote(folder),
    shQuote(jsonlite::toJSON(c(work[1:7], list(levels = I(work$levels))),
                             auto_unbox = TRUE))
  ))
  if (!is.null(attr(output, "status")) || length(output) == 0) return(NULL)
  path <- file.path(folder, "predicted")
  list(seconds = as.numeric(output[length(output)]),
       predicted = readBin(path, "double", file.size(path) / 8))
}

run_workload <- function(name) {
  work <- c(bench$workloads[[device]], bench$extra_workloads[[device]])[[name]]
  data <- bench$make_data(work)
  in_python <- if (device == "cuda") setdiff(libraries, "gbt")
  folder <- if (length(in_python) > 0) bench$write_for_python(data)
  on.exit(unlink(folder, recursive = TRUE))
  for (library in libraries) {
    result <- if (library %in% in_python) {
      time_in_python(library, work, folder)
    } else {
      time_in_r(library, work, data)
    }
    if (is.null(result)) next
    cat(sprintf("%-15s %-9s %8.3f s   loss %.5f %s\n", name, library, result$seconds,
                bench$held_out_loss(result$predicted, data$test$y), toString(result$memory)))
  }
}

# The first fit starts CUDA, which the timings leave out.
invisible(gbt::gbt_train(mpg ~ ., mtcars, trees = 2, device = device, verbose = FALSE))
for (name in option("workloads", names(bench$workloads[[device]]))) run_workload(name)
