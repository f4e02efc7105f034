# A model's trees as a table of nodes, in the user's own variables and labels.

# The labels that go left at each split of a factor, ordered or not; NULL at other nodes.
left_labels <- function(ensemble, schema, variable) {
  labels <- vector("list", length(variable))
  ends <- cumsum(pmax(ensemble$level_count, 0))
  for (node in which(is_labelled_kind(schema$kinds[variable]))) {
    levels <- schema$levels[[variable[node]]]
    count <- ensemble$level_count[node]
    labels[[node]] <- if (count < 0) {
      levels[seq_along(levels) < ensemble$threshold[node]]
    } else {
      levels[ensemble$levels[ends[node] - count + seq_len(count)]]
    }
  }
  labels
}

as.data.frame.gbt <- function(x, ...) {
  check_model(x)
  ensemble <- x$ensemble
  is_leaf <- ensemble$variable < 0
  in_splits <- function(values) replace(values, is_leaf, NA)
  variable <- in_splits(ensemble$variable + 1L)
  nodes <- data.frame(
    tree = rep(seq_along(ensemble$tree_size), ensemble$tree_size),
    node = sequence(ensemble$tree_size),
    variable = x$schema$names[variable],
    threshold = replace(in_splits(ensemble$threshold), ensemble$level_count >= 0, NA)
  )
  nodes$levels <- left_labels(ensemble, x$schema, variable)
  nodes$missing <- in_splits(c("right", "left")[as.integer(ensemble$missing_left) + 1])
  nodes$left <- in_splits(ensemble$left + 1L)
  nodes$right <- nodes$left + 1L
  nodes$gain <- in_splits(ensemble$gain)
  nodes$cover <- ensemble$cover
  leaves <- matrix(ensemble$value, ncol = leaf_width(x), byrow = TRUE)
  if (ncol(leaves) > 1) colnames(leaves) <- output_names(x$outcome)
  nodes$value <- leaves[replace(ensemble$left + 1L, !is_leaf, NA), , drop = ncol(leaves) == 1]
  nodes
}
