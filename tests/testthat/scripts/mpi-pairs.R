# Whether each pair of features gives the model of one process, on uneven and empty shards.
sys.source(file.path("scripts", "pairs.R"), environment())
groups <- sort(groups)
outcomes$aft$y <- survival::Surv(size, !data$x$flag)
outcomes$rank$groups <- features$groups$groups <- groups
features$weights$weights <- groups %% 3
layouts <- list(c(900, 2500), c(0, 1000), c(rows, rows), c(20, 20))

train_shard <- function(arguments, own, ...) {
  by_row <- intersect(names(arguments), c("x", "y", "weights", "offset", "groups"))
  arguments[by_row] <- lapply(arguments[by_row], take_rows, own)
  train_with(arguments, ..., cluster = cluster, device = device)
}

# Each size of cluster takes its own third of the pairs.
for (i in seq(cluster$size, length(pairs), by = 3)) {
  name <- paste(pairs[[i]], collapse = " + ")
  if (name %in% names(refused) || "cox" %in% pairs[[i]]) next
  arguments <- arguments_of(pairs[[i]])
  own <- shard(rows, layouts[[i %% length(layouts) + 1]])
  if (!is.null(arguments$init)) {
    arguments$init <- suppressWarnings(train_with(arguments, init = NULL, checkpoint = NULL))
  }
  path <- if (!is.null(arguments$checkpoint)) file.path(folder, paste0("checkpoint", i))
  found[[name]] <- suppressWarnings(identical(
    train_shard(arguments, own, checkpoint = path),
    train_with(arguments, checkpoint = NULL, device = "cpu")
  ))
}
