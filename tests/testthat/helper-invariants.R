# Whether every output moves one way as a variable rises, for each of some rows.
is_monotone <- function(fit, x, variable, direction, offset = NULL) {
  values <- quantile(x[, variable], 0:24 / 24, na.rm = TRUE)
  grid <- x[rep(1:20, each = 25), ]
  grid[, variable] <- rep(values, 20)
  scores <- matrix(unlist(predict(fit, grid, type = "link", offset = offset)), 25)
  all(direction * diff(scores) >= 0)
}

# The variables on the way to each node.
tree_paths <- function(fit) {
  nodes <- as.data.frame(fit)
  paths <- vector("list", nrow(nodes))
  for (at in which(!is.na(nodes$variable))) {
    children <- at - nodes$node[at] + c(nodes$left[at], nodes$right[at])
    paths[children] <- list(union(paths[[at]], nodes$variable[at]))
  }
  paths
}
