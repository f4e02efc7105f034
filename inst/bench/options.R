# The benchmarks' command line: a device, then options such as `runs=3` or `workloads=tall,wide`.

arguments <- commandArgs(trailingOnly = TRUE)

device <- function() match.arg(arguments[1], c("cpu", "cuda"))

option <- function(name, default) {
  given <- grep(paste0("^", name, "="), arguments, value = TRUE)
  if (length(given) == 0) default else strsplit(sub(".*=", "", given), ",")[[1]]
}

threads <- function() as.integer(option("threads", gbt::gbt_info()$threads))

runs <- function() as.integer(option("runs", 3))

# The median time of `job` for each case. They take turns, so that drift falls on all alike.
seconds_in_turns <- function(cases, job) {
  turns <- rep(cases, runs())
  seconds <- vapply(turns, function(case) system.time(job(case))[["elapsed"]], 0)
  vapply(cases, function(case) stats::median(seconds[turns == case]), 0)
}
