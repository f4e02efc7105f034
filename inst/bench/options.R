# The benchmarks' command line: a device, then options such as `runs=3` or `workloads=tall,wide`.

arguments <- commandArgs(trailingOnly = TRUE)

device <- function() match.arg(arguments[1], c("cpu", "cuda"))

option <- function(name, default) {
  given <- grep(paste0("^", name, "="), arguments, value = TRUE)
  if (length(given) == 0) default else strsplit(sub(".*=", "", given), ",")[[1]]
}

threads <- function() as.integer(option("threads", gbt::gbt_info()$threads))

runs <- function() as.integer(option("runs", 3))
