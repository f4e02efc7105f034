# A model's trees as a table of nodes, in the user's own variables and labels.

# The labels that go left at each split of a factor, ordered or not; NULL at other splits.
left_labels <- function(ensemble, schema, variable) {
  labels <- vector("list", length(variable))
  ends <- cumsum(as.double(pmax(ensemble$level_count, 0)))
  for (split in which(is_labelled_kind(schema$kinds)[variable])) {
    levels <- schema$levels[[variable[split]]]
    count <- ensemble$level_count[split]
    labels[[split]] <- if (count < 0) {
      levels[seq_along(levels) < ensemble$threshold[split]]
    } else {
      levels[ensemble$levels[ends[split] - count + seq_len(count)]]
    }
  }
  labels
}

as.data.frame.gbt <- function(x, ...) {
  check_model(x)
  sums <- native(C_node_sums, list(model = native_model(x)))
  ensemble <- x$ensemble
  is_leaf <- ensemble$variable < 0
  split <- replace(cumsum(!is_leaf), is_leaf, NA)
  variable <- ensemble$variable[!is_leaf] + 1L
  nodes <- data.frame(
    tree = rep(seq_along(ensemble$tree_size), ensemble$tree_size),
    node = sequence(ensemble$tree_size),
    variable = x$schema$names[variable][split],
    threshold = replace(ensemble$threshold, ensemble$level_count >= 0, NA)[split]
  )
  nodes$levels <- left_labels(ensemble, x$schema, variable)[split]
  nodes$missing <- c("right", "left")[as.integer(ensemble$missing_left) + 1][split]
  nodes$left <- 2L * sequence(ensemble$tree_size %/% 2L)[split]
  nodes$right <- nodes$left + 1L
  nodes$gain <- replace(sums$gain, is_leaf, NA)
  nodes$cover <- sums$cover
  leaves <- matrix(ensemble$value, ncol = leaf_width(x), byrow = TRUE)
  if (ncol(leaves) > 1) colnames(leaves) <- output_names(link_outcome(x))
  nodes$value <- leaves[replace(cumsum(is_leaf), !is_leaf, NA), , drop = ncol(leaves) == 1]
  nodes
}
