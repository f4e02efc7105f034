# Slicing, joining and scaling the arrays that hold a model's trees.

no_terms <- list(term_count = raw(), term_variable = integer(), term_fill = numeric(),
                 term_centre = numeric(), slope = numeric())

has_linear_leaves <- function(model) !is.null(model$ensemble[["term_count"]])

# The arrays of `count` trees, after the first `before`.
some_trees <- function(model, before, count) {
  ensemble <- model$ensemble
  # A run of an array is the number of entries before it, and in it.
  places <- function(run) run[1] + seq_len(run[2])
  entries <- function(counts, run) {
    c(sum(as.double(counts[seq_len(run[1])])), sum(as.double(counts[places(run)])))
  }
  trees <- c(before, count)
  splits <- entries(ensemble$tree_size %/% 2, trees)
  leaves <- splits + trees
  terms <- if (has_linear_leaves(model)) entries(ensemble$term_count, leaves)
  runs <- list(
    tree_size = trees, tree_output = trees, variable = splits + leaves, threshold = splits,
    missing_left = splits, level_count = splits, gain = splits * (length(ensemble$gain) > 0),
    levels = entries(pmax(ensemble$level_count, 0), splits), cover = leaves,
    value = leaves * leaf_width(model), term_count = leaves, term_variable = terms,
    term_fill = terms, term_centre = terms, slope = terms * leaf_width(model)
  )
  Map(function(array, run) array[places(run)], ensemble, runs[names(ensemble)])
}

# Beside linear leaves, constant ones have no terms.
joined_ensembles <- function(ensembles) {
  is_constant <- vapply(ensembles, function(one) is.null(one[["term_count"]]), NA)
  if (!all(is_constant)) {
    ensembles[is_constant] <- lapply(ensembles[is_constant], function(one) {
      c(one, replace(no_terms, "term_count", list(raw(length(one$cover)))))
    })
  }
  do.call(Map, c(list(c), unname(ensembles)))
}

# The arrays that add to the scores.
leaf_arrays <- function(ensemble) ensemble[names(ensemble) %in% c("value", "slope")]

# Multiplies what the trees add to each output by its `scale`.
scaled_leaves <- function(model, scale) {
  ensemble <- model$ensemble
  is_by_leaf <- length(scale) > leaf_width(model)
  if (is_by_leaf) scale <- rep(scale[ensemble$tree_output + 1], (ensemble$tree_size + 1) / 2)
  ensemble$value <- ensemble$value * scale
  if (has_linear_leaves(model)) {
    if (is_by_leaf) scale <- rep(scale, as.integer(ensemble$term_count))
    ensemble$slope <- ensemble$slope * scale
  }
  ensemble
}
