# Times training from pages.
#
#   Rscript pages.R parquet FOLDER   40M x 100 from Parquet, with the peak of anonymous memory
#   Rscript pages.R cpu              pages on a warm disk, beside memory
#   Rscript pages.R cuda             a quarter of the pages on the GPU, beside XGBoost's

here <- dirname(sub("--file=", "", grep("^--file=", commandArgs(), value = TRUE)))
bench <- new.env()
for (file in c("options.R", "turns.R", "workloads.R", "python.R")) {
  sys.source(file.path(here, file), bench)
}
arguments <- bench$arguments

# The median time between the ends of rounds, and the bytes that crossed to the GPU in each.
time_rounds <- function(data, ..., trees = 8, sample_size = 1, device = "cpu") {
  ends <- bytes <- numeric()
  note <- function(iter, history) {
    ends[iter] <<- as.double(Sys.time())
    bytes[iter] <<- gbt:::native("probe_traffic")$streamed_bytes
  }
  gbt::gbt_train(data, preset = "xgboost", trees = trees, learn_rate = 0.1, tree_depth = 8,
                 sample_size = sample_size, seed = 1, device = device,
                 control = gbt::gbt_control(..., callback = note))
  c(ms = 1000 * stats::median(diff(ends)), gb_per_s = stats::median(bytes[-1] / diff(ends)) / 1e9)
}

write_parquet <- function(folder, files = 200, rows = 2e5) {
  dir.create(folder)
  work <- bench$workload(rows, 100, 8, 0)
  set.seed(1)
  truth <- bench$draw_truth(work)
  for (file in seq_len(files)) {
    part <- bench$draw_rows(work, truth, rows)
    arrow::write_parquet(data.frame(round(part$x, 1), y = part$y),
                         file.path(folder, sprintf("%03d.parquet", file)))
  }
}

# Another process samples this one's memory, and reports when it ends.
watch_memory <- function() {
  status <- sprintf("/proc/%d/status", Sys.getpid())
  system(wait = FALSE, paste(
    "while grep -s RssAnon", status, "; do sleep 0.05; done |",
    "awk '$2 > most { most = $2 } END { print \"peak anonymous MB\", most * 1024 / 1e6 }'"
  ))
}

from_parquet <- function(folder) {
  if (!dir.exists(folder)) {
    write_parquet(folder)
    return(cat("Wrote the files. Run this again to measure.\n"))
  }
  watch_memory()
  print(system.time(data <- gbt::gbt_data(arrow::open_dataset(folder), "y")))
  print(data)
  print(time_rounds(data, trees = 4))
  cat("native bytes a row", gbt:::native("probe_memory")$host_peak / nrow(data), "\n")
}

on_cpu <- function() {
  for (columns in c(28, 100)) {
    raw <- bench$make_data(bench$workload(4e6, columns, 8, 0))$train
    forms <- list(memory = gbt::gbt_data(raw$x, raw$y),
                  disk = gbt::gbt_data(raw$x, raw$y, cache_dir = tempdir(), page_rows = 1e6))
    jobs <- lapply(forms, function(data) function() time_rounds(data)[["ms"]])
    ms <- bench$warm_medians(jobs, bench$runs())
    print(c(columns = columns, ms, ratio = ms[["disk"]] / ms[["memory"]]))
  }
}

on_gpu <- function(work = bench$workloads$cuda$large) {
  raw <- bench$make_data(work)
  data <- gbt::gbt_data(raw$train$x, raw$train$y)
  quarter <- data$store$bytes / 4
  peer <- bench$start_python(here, list(xgboost = c("xgboost_pages.py", work$columns)))
  on.exit(peer$close())
  peer$load(raw)
  run <- function(...) time_rounds(data, ..., trees = 20, device = "cuda")
  own <- function(...) function() run(...)[["ms"]]
  cat("Milliseconds a round:\n")
  print(bench$warm_medians(list(
    resident = own(), streamed = own(device_memory = quarter),
    streamed_tenth = own(device_memory = quarter, sample_size = 0.1),
    concatenated_tenth = own(device_memory = quarter, sample_size = 0.1, concat_pages = TRUE),
    xgboost = function() 1000 * peer$ask("xgboost", "all"),
    xgboost_tenth = function() 1000 * peer$ask("xgboost", "tenth")
  ), bench$runs()))
  cat(sprintf("gbt streams %.0f GB/s. XGBoost holds %.0f MB on the device.\n",
              run(device_memory = quarter)[["gb_per_s"]], peer$ask("xgboost", "megabytes")))
}

invisible(switch(match.arg(arguments[1], c("parquet", "cpu", "cuda")),
                 parquet = from_parquet(arguments[2]), cpu = on_cpu(), cuda = on_gpu()))
