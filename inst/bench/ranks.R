# Times a round of `large`, with its rows spread evenly over the ranks of an MPI job.
#
#   mpirun -n 8 Rscript ranks.R cpu|cuda [threads=1] [rounds=5] [rows=1e7]

here <- dirname(sub("--file=", "", grep("^--file=", commandArgs(), value = TRUE)))
bench <- new.env()
for (file in c("options.R", "workloads.R")) sys.source(file.path(here, file), bench)

cluster <- gbt::gbt_mpi()
work <- bench$workloads$cuda$large
rounds <- as.integer(bench$option("rounds", 5))
set.seed(1)
truth <- bench$draw_truth(work)
set.seed(2 + cluster$rank)
shard <- bench$draw_rows(work, truth, as.numeric(bench$option("rows", work$rows)) / cluster$size)

# Medians over the rounds after the first.
time_rounds <- function(cluster) {
  ends <- bytes <- numeric()
  note <- function(iter, history) {
    ends[iter] <<- as.numeric(Sys.time())
    bytes[iter] <<- gbt:::native("probe_traffic")$sent_bytes
  }
  gbt::gbt_train(shard$x, shard$y, preset = "xgboost", trees = rounds, learn_rate = 0.1,
                 tree_depth = work$depth, seed = 1, device = bench$device(), verbose = FALSE,
                 threads = as.integer(bench$option("threads", 1)),
                 control = gbt::gbt_control(cluster = cluster, callback = note))
  c(ms = 1e3 * stats::median(diff(ends)), mb = stats::median(bytes[-1]) / 1e6)
}

joined <- time_rounds(cluster)
# Each rank then fits its own shard while the others do: the time with nothing to exchange.
apart <- if (cluster$size > 1) time_rounds(NULL) else joined
if (cluster$rank == 0) {
  cat(sprintf("%2d ranks: %7.1f ms a round, %5.1f MB sent by each; %7.1f ms apart\n",
              cluster$size, joined[["ms"]], joined[["mb"]], apart[["ms"]]))
}
