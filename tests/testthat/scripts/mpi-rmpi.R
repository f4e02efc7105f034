# Rmpi has started MPI, uses it before and after a fit, and stops it.
Rmpi::mpi.barrier(0)
own <- lapply(mixed_data(600, wide_levels = 10), take_rows, shard(600))
found$model <- busy_fit(own, tasks$squared, control = gbt_control(cluster = cluster))
found$ranks <- Rmpi::mpi.allreduce(1L, type = 1, op = "sum", comm = 0)
Rmpi::mpi.finalize()
found$afterwards <- tryCatch(gbt_mpi(), gbt_error = conditionMessage)
