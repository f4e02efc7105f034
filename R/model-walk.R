# A model's trees as linked nodes, for code that follows their paths.

# The nodes of the first `trees` trees, numbered through them all from 1. Each has its `variable`,
# its `left` child, which the right one follows, and its number as a `split`, or else as a `leaf`;
# the rest are NA.
linked_nodes <- function(ensemble, trees) {
  sizes <- ensemble$tree_size[seq_len(trees)]
  before <- cumsum(sizes) - sizes
  variable <- ensemble$variable[seq_len(sum(sizes))] + 1L
  is_split <- variable > 0
  split <- replace(cumsum(is_split), !is_split, NA)
  list(roots = before + 1L, tree = rep(seq_len(trees), sizes), split = split,
       variable = replace(variable, !is_split, NA), leaf = replace(cumsum(!is_split), is_split, NA),
       left = (rep(before, sizes %/% 2L) + 2L * sequence(sizes %/% 2L))[split])
}

# Linked nodes of a model's first rounds, with each node's `threshold`, whether `missing_left`, and
# for an unordered factor the `codes` that go left. `values` are leaves by outputs, which begin at
# each tree's `output`. `terms` lists each leaf's entries in the arrays of linear leaves.
model_nodes <- function(model, rounds = model$best_iter) {
  native("node_sums", list(model = native_model(model, rounds)))
  ensemble <- model$ensemble
  nodes <- linked_nodes(ensemble, rounds * trees_per_round(model))
  runs <- function(counts) Map(`+`, cumsum(counts) - counts, lapply(counts, seq_len))
  listed <- which(ensemble$level_count >= 0)
  codes <- vector("list", length(ensemble$level_count))
  codes[listed] <- lapply(runs(ensemble$level_count[listed]), function(run) ensemble$levels[run])
  by_output <- function(values) matrix(values, ncol = leaf_width(model), byrow = TRUE)
  leaves <- seq_len(sum(!is.na(nodes$leaf)))
  c(nodes, list(
    threshold = ensemble$threshold[nodes$split], codes = codes[nodes$split],
    missing_left = as.logical(ensemble$missing_left)[nodes$split],
    values = by_output(ensemble$value)[leaves, , drop = FALSE],
    output = ensemble$tree_output[seq_along(nodes$roots)] + 1L,
    terms = if (has_linear_leaves(model)) runs(as.integer(ensemble$term_count[leaves])),
    slopes = if (has_linear_leaves(model)) by_output(ensemble$slope)
  ))
}

variable_cuts <- function(model, variable) {
  counts <- model$cuts$counts
  model$cuts$values[sum(counts[seq_len(variable - 1)]) + seq_len(counts[variable])]
}

# What a linear leaf reads for each of a predictor's `values`.
line_levels <- function(model, variable, values) {
  cuts <- variable_cuts(model, variable)
  native("bin_levels", list(cuts = cuts))$levels[findInterval(values, cuts) + 2]
}

# The most splits from each tree's root to a leaf.
tree_depths <- function(nodes) {
  depths <- integer(length(nodes$roots))
  open <- nodes$roots
  while (length(open <- open[!is.na(nodes$left[open])]) > 0) {
    deeper <- unique(nodes$tree[open])
    depths[deeper] <- depths[deeper] + 1L
    open <- c(nodes$left[open], nodes$left[open] + 1L)
  }
  depths
}
