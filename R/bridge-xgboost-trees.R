# XGBoost's trees, as the arrays of an ensemble.

json_numbers <- function(values) as.double(unlist(replace(values, lengths(values) == 0, NA)))

nearest_floats <- function(values) native("round_to_floats", list(values = values))$nearest

# The nodes that a tree's root leads to, breadth first. `children` has a column for each node.
breadth_first <- function(children) {
  listed <- level <- 1
  while (length(level <- c(children[, level[children[1, level] > 0]])) > 0) {
    listed <- c(listed, level)
    if (length(listed) > ncol(children)) stop("a tree has a loop")
  }
  listed
}

# The categories that XGBoost lists go right, and ours left, so there the children change places.
imported_tree <- function(tree, output, weight) {
  width <- max(1, as.double(tree$tree_param$size_leaf_vector))
  tree <- lapply(tree[names(tree) != "tree_param"], json_numbers)
  children <- rbind(tree$left_children, tree$right_children) + 1
  is_set <- seq_len(ncol(children)) %in% which(tree$split_type == 1 & tree$left_children >= 0)
  children[, is_set] <- children[2:1, is_set]
  nodes <- breadth_first(children)
  is_leaf <- children[1, nodes] == 0
  splits <- nodes[!is_leaf]
  leaves <- nodes[is_leaf]
  sets <- lapply(match(splits[is_set[splits]] - 1, tree$categories_nodes), function(i) {
    sort(tree$categories[tree$categories_segments[i] + seq_len(tree$categories_sizes[i])]) + 1
  })
  value <- if (width == 1) {
    tree$split_conditions[leaves]
  } else if (is.null(tree$leaf_weights)) {
    matrix(tree$base_weights, width)[, leaves]
  } else {
    matrix(tree$leaf_weights, width)[, children[2, leaves]]
  }
  list(tree_size = length(nodes), tree_output = output,
       variable = replace(tree$split_indices[nodes], is_leaf, -1),
       threshold = ifelse(is_set[splits], 0, tree$split_conditions[splits]),
       missing_left = xor(tree$default_left[splits], is_set[splits]),
       level_count = replace(rep(-1, length(splits)), is_set[splits], lengths(sets)),
       gain = tree$loss_changes[splits] %||% numeric(length(splits)), levels = unlist(sets),
       cover = (tree$sum_hessian[leaves] %||% rep(width, length(leaves))) / width,
       value = weight * value)
}

ensemble_types <- c(tree_size = "integer", tree_output = "integer", variable = "integer",
                    threshold = "double", missing_left = "raw", level_count = "integer",
                    gain = "double", levels = "integer", cover = "double", value = "double")

imported_ensemble <- function(trees, weights) {
  if (length(trees$trees) == 0) abort("The XGBoost model has no trees.")
  if (is.null(trees$trees[[1]]$sum_hessian)) {
    warn("The file has no covers or gains, so SHAP values weigh all leaves alike, and gains are 0.")
  }
  parts <- Map(imported_tree, trees$trees, trees$tree_info, weights %||% 1)
  ensemble <- Map(function(name, type) as.vector(unlist(lapply(parts, `[[`, name)), type),
                  names(ensemble_types), ensemble_types)
  if (anyNA(ensemble[c("threshold", "value")], recursive = TRUE)) stop("a tree lacks some values")
  is_number <- ensemble$level_count < 0
  ensemble$threshold[is_number] <- native("round_to_floats",
                                          list(values = ensemble$threshold[is_number]))$least
  ensemble
}
