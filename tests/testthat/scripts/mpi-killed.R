# The last rank is killed in round 4, unless the job goes on from a checkpoint.
data <- mixed_data(600, wide_levels = 10)
path <- file.path(folder, if (cluster$rank == 0) "checkpoint" else "unused")
is_doomed <- cluster$rank == cluster$size - 1 && !file.exists(file.path(folder, "checkpoint"))
callback <- function(iter, history) {
  if (iter == 4 && is_doomed) tools::pskill(Sys.getpid(), tools::SIGKILL)
  found$rounds <<- c(found$rounds, iter)
}
own <- lapply(data, take_rows, shard(600))
model <- busy_fit(own, tasks$classes_vector, trees = 9,
                  control = gbt_control(cluster = cluster, checkpoint = path, callback = callback))
found$model <- model
