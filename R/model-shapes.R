# From native matrices, with a column for each output, to the shapes that users get.

numbered_names <- function(prefix, numbers) {
  paste0(prefix, vapply(numbers, format, "", digits = 15, scientific = FALSE, decimal.mark = "."))
}

quantile_names <- function(outcome) numbered_names("q", outcome$quantiles)

# NULL for a model whose one output needs no name.
output_names <- function(outcome) {
  within <- if (outcome$link == "softmax") unlist(outcome$levels)
  if (outcome$loss == "quantile") within <- quantile_names(outcome)
  within <- within %||% family_of(outcome)$scores
  if (is.null(within)) return(outcome$names)
  if (is.null(outcome$names)) return(within)
  paste0(rep(outcome$names, target_widths(outcome)), ".", within)
}

# Called like this, `attributes<-` does not copy large values.
with_axes <- function(values, axes) {
  shape <- if (!is.null(axes)) list(dim = c(nrow(values), lengths(axes)),
                                    dimnames = c(list(NULL), axes))
  `attributes<-`(values, shape)
}

# A vector, or a matrix with a named column for each output.
shape_scores <- function(outcome, values) {
  names <- output_names(outcome)
  with_axes(values, if (!is.null(names)) list(names))
}

# Rows by `names`, and by targets if there are several.
shape_by_target <- function(outcome, values, names) {
  with_axes(values, c(list(names), if (length(outcome$names) > 1) list(outcome$names)))
}

# `codes` count from 1.
as_classes <- function(outcome, target, codes) {
  structure(as.integer(codes), levels = outcome$levels[[target]],
            class = c(if (outcome$is_ordered[target]) "ordered", "factor"))
}

# One result for each factor, put together as the outcome was given.
by_factor <- function(outcome, result, as_frame) {
  results <- lapply(seq_along(outcome$levels), result)
  if (outcome$kind == "classes") return(results[[1]])
  names(results) <- outcome$names
  if (as_frame) list2DF(results) else results
}

shape_classes <- function(outcome, values, type) {
  if (outcome$link == "logit" && ncol(values) == 1) values <- cbind(1 - values, values)
  ends <- cumsum(lengths(outcome$levels))
  by_factor(outcome, as_frame = type == "class", function(target) {
    levels <- outcome$levels[[target]]
    own <- ends[target] - length(levels) + seq_along(levels)
    if (length(ends) > 1) values <- values[, own, drop = FALSE]
    if (type == "class") return(as_classes(outcome, target, max.col(values, "first")))
    with_axes(values, list(levels))
  })
}

shape_prediction <- function(outcome, values, type) {
  if (outcome$loss == "quantile") return(shape_by_target(outcome, values, quantile_names(outcome)))
  if (type != "link") outcome <- response_outcome(outcome)
  if (!is.null(outcome$levels) && (outcome$link == "softmax" || type != "link")) {
    return(shape_classes(outcome, values, type))
  }
  shape_scores(outcome, if (type == "class") values > 0.5 else values)
}

# A set's outcome, in the form in which a user would give it.
shape_labels <- function(outcome, set) {
  if (outcome$kind == "survival") return(set$surv)
  labels <- as.matrix(set$labels)
  if (!is.null(outcome$levels)) {
    return(by_factor(outcome, function(target) as_classes(outcome, target, labels[, target] + 1),
                     TRUE))
  }
  if (is.null(outcome$names)) return(as.vector(labels))
  dimnames(labels) <- list(NULL, outcome$names)
  if (outcome$kind == "labels") labels > 0 else labels
}

# From rows x trees to row x round x target x class or quantile x parallel tree.
strict_leaves <- function(model, leaves) {
  widths <- if (leaf_width(model) > 1) 1L else target_widths(link_outcome(model))
  parallel <- parallel_trees(model)
  rounds <- ncol(leaves) / trees_per_round(model)
  extents <- c(rounds, length(widths), max(widths), parallel)
  cells <- expand.grid(round = seq_len(rounds), target = seq_along(widths),
                       within = seq_len(max(widths)), parallel = seq_len(parallel))
  output <- (cumsum(widths) - widths)[cells$target] + cells$within
  tree <- ((cells$round - 1) * sum(widths) + output - 1) * parallel + cells$parallel
  tree[cells$within > widths[cells$target]] <- NA
  array(leaves[, tree], c(nrow(leaves), extents))
}
