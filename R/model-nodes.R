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

#' List the splits and leaves of a model
#'
#' @description
#' Gives a table with a row for each node of each tree, to read the rules that a model has learnt.
#'
#' ```r
#' air <- subset(airquality, !is.na(Ozone))
#' stump <- gbt_train(Ozone ~ ., air, preset = "xgboost", trees = 1,
#'                    tree_depth = 1, learn_rate = 1)
#' as.data.frame(stump)
#' ```
#'
#' Node 1 splits on `Temp` at 82.5. The 79 cooler days go left to node 2, whose `value` takes 15 ppb
#' off the mean ozone. The 37 hotter days go to node 3, which adds 32.
#'
#' @details
#' Trees after the best round are listed too. With scalar leaves, each round has a tree, or its
#' `parallel_trees`, for each output in turn.
#' @param x A model from [gbt_train()] or [gbt_forest()].
#' @param ... Not used.
#' @returns A data frame:
#' * `tree`, `node`: numbers from 1. Nodes are numbered level by level.
#' * `variable`: the variable that is split; `NA` in a leaf.
#' * `threshold`: values below it go left; `NA` for an unordered factor.
#' * `levels`: a list that holds, for a factor, the labels that go left.
#' * `missing`: where missing values go, `"left"` or `"right"`.
#' * `left`, `right`: the children's `node` numbers.
#' * `gain`: how much the split improves the fit (see Units in [gbt_train()]). In a forest, it is
#'   the fall in the weighted sum of squares.
#' * `cover`: the node's sum of hessians, averaged over outputs; for the squared loss, its weighted
#'   number of rows. In a forest, it is the weight of the drawn rows.
#' * `value`: what a leaf adds to the raw score, or a forest's mean or shares. It is a matrix for
#'   vector leaves.
#' * `terms`, only with linear leaves: a list with a matrix for each leaf, and in it a row for each
#'   predictor of its line. The leaf adds `slope * (x - centre)` to its `value`, where `x` is the
#'   middle of the predictor's bin, kept from `lowest` to `highest`, or `missing` if it has no
#'   value. Vector leaves have a column of slopes for each output.
#' @examples
#' air <- subset(airquality, !is.na(Ozone))
#' stump <- gbt_train(Ozone ~ ., air, preset = "xgboost", trees = 1,
#'                    tree_depth = 1, learn_rate = 1)
#' as.data.frame(stump)
#' @export
as.data.frame.gbt <- function(x, ...) {
  check_model(x)
  node_table(x)
}

# For each leaf, a matrix of its terms in their predictors' own units: see src/maths/linear.h.
leaf_terms <- function(model, ensemble) {
  variable <- ensemble$term_variable + 1
  counts <- model$cuts$counts
  cut_at <- function(place) model$cuts$values[(cumsum(counts) - counts + place + 1)[variable]]
  middle <- cut_at(counts %/% 2)
  unit <- 4 * (cut_at(counts - 1 - counts %/% 10) - cut_at(counts %/% 10))
  slopes <- matrix(ensemble$slope, ncol = leaf_width(model), byrow = TRUE) / unit
  colnames(slopes) <- if (ncol(slopes) > 1) output_names(model$outcome) else "slope"
  terms <- cbind(centre = middle + unit * ensemble$term_centre, lowest = middle - unit / 2,
                 highest = middle + unit / 2, missing = middle + unit * ensemble$term_fill, slopes)
  rownames(terms) <- model$schema$names[variable]
  sizes <- as.integer(ensemble$term_count)
  Map(function(before, size) terms[before + seq_len(size), , drop = FALSE], cumsum(sizes) - sizes,
      sizes)
}

node_table <- function(x, tree = NULL) {
  packed <- native_model(x)
  sums <- native("node_sums", list(model = packed))
  if (!is.null(tree)) {
    packed[c("ensemble", "trees")] <- list(some_trees(x, tree - 1, 1), 1)
    sums <- native("node_sums", list(model = packed))
  }
  ensemble <- packed$ensemble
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
  leaf <- replace(cumsum(is_leaf), !is_leaf, NA)
  nodes$value <- leaves[leaf, , drop = ncol(leaves) == 1]
  if (has_linear_leaves(x)) nodes$terms <- leaf_terms(x, ensemble)[leaf]
  nodes
}
