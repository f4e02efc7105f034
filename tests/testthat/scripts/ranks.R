# Run by mpirun from the tests' folder: Rscript ranks.R SCRIPT FOLDER DEVICES. The script's `found`
# is saved in the folder for each rank, which takes its turn of the devices.
arguments <- commandArgs(trailingOnly = TRUE)
if (arguments[1] == "rmpi") loadNamespace("Rmpi")
job <- new.env(parent = asNamespace("gbt"))
sys.source("helper-data.R", job)
job$cluster <- cluster <- gbt::gbt_mpi()
job$folder <- arguments[2]
job$device <- rep_len(arguments[-(1:2)], cluster$size)[cluster$rank + 1]
job$found <- list()
job$keep <- function() saveRDS(job$found, file.path(job$folder, paste0("rank", cluster$rank)))
# The rows of this rank, if the ranks before the last end at `ends`.
job$shard <- function(rows, ends = round(rows * c(0.3, 0.85))) {
  ends <- c(0, ends[seq_len(cluster$size - 1)], rows)
  ends[cluster$rank + 1] + seq_len(diff(ends)[cluster$rank + 1])
}
sys.source(file.path("scripts", paste0("mpi-", arguments[1], ".R")), job)
job$keep()
