# One tree, from its root on the left to its leaves on the right.

node_labels <- function(nodes, schema) {
  values <- as.matrix(nodes$value)
  vapply(seq_len(nrow(nodes)), function(i) {
    if (is.na(nodes$variable[i])) {
      slopes <- NROW(nodes$terms[[i]])
      return(paste0(leaf_label(values[i, ]), if (slopes > 0) paste(" +", counted(slopes, "slope"))))
    }
    place <- match(nodes$variable[i], schema$names)
    levels <- nodes$levels[[i]]
    test <- if (is_labelled_kind(schema$kinds[place])) {
      paste("is", listed(shortened(levels, 10), "or", 2, "missing"))
    } else if (nodes$threshold[i] == -Inf) {
      "is missing"
    } else {
      paste("<", format(as_predictor(nodes$threshold[i], schema$kinds[place]), digits = 4))
    }
    paste0(shortened(nodes$variable[i], 20), "\n", test)
  }, "")
}

# A leaf of more than three outputs shows its two largest.
leaf_label <- function(values) {
  if (length(values) == 1) return(format(values, digits = 3))
  shown <- if (length(values) > 3) order(-values)[1:2] else seq_along(values)
  paste(shortened(names(values)[shown], 12), signif(values[shown], 2), collapse = ", ")
}

# Gives the nodes down to `depth`, with their depths and heights.
lay_out_tree <- function(nodes, depth) {
  nodes$depth <- c(0, rep(NA, nrow(nodes) - 1))
  nodes$path <- 0
  for (level in seq_len(depth)) {
    open <- which(nodes$depth == level - 1 & !is.na(nodes$left))
    children <- c(nodes$left[open], nodes$right[open])
    nodes$depth[children] <- level
    nodes$path[children] <- c(nodes$path[open], nodes$path[open] + 2^-level)
  }
  nodes <- nodes[!is.na(nodes$depth), ]
  nodes$is_end <- is.na(nodes$left) | nodes$depth == depth
  nodes$height <- NA
  nodes$height[nodes$is_end] <- -rank(nodes$path[nodes$is_end])
  for (i in rev(which(!nodes$is_end))) nodes$height[i] <- mean(nodes$height[nodes$left[i] + 0:1])
  nodes
}

plot_tree <- function(model, tree, depth, ...) {
  tree <- check_number(tree, "tree", count_rule(1, length(model$ensemble$tree_size)))
  nodes <- lay_out_tree(node_table(model, tree), check_number(depth, "depth", count_rule(1, 10)))
  labels <- node_labels(nodes, model$schema)
  is_cut <- nodes$is_end & !is.na(nodes$left)
  labels[is_cut] <- paste(shortened(nodes$variable[is_cut], 20), "...")
  old <- graphics::par(mar = c(1.5, 0.5, 2, 0.5))
  on.exit(graphics::par(old))
  frame <- list(x = NA, xlim = 0:1, ylim = range(nodes$height) + c(-0.5, 0.5), axes = FALSE,
                xlab = "", ylab = "", main = paste("Tree", tree), xaxs = "i", yaxs = "i")
  do.call(graphics::plot, utils::modifyList(frame, list(...)))
  columns <- tapply(graphics::strwidth(labels), nodes$depth, max) + graphics::strwidth("mmm")
  cex <- min(0.9, 1 / sum(columns), 0.6 / graphics::strheight("M"))
  x <- ((cumsum(columns) - columns / 2) / sum(columns))[nodes$depth + 1]
  for (i in which(!nodes$is_end)) {
    to <- nodes$left[i] + 0:1
    lty <- ifelse(c("left", "right") == nodes$missing[i], 2, 1)
    graphics::segments(x[i], nodes$height[i], x[i], nodes$height[to], col = hue[1:2], lty = lty)
    graphics::segments(x[i], nodes$height[to], x[to], col = hue[1:2], lty = lty)
  }
  wide <- (graphics::strwidth(labels, cex = cex) + graphics::strwidth("m", cex = cex)) / 2
  high <- (graphics::strheight(labels, cex = cex) + 0.6 * graphics::strheight("M", cex = cex)) / 2
  graphics::rect(x - wide, nodes$height - high, x + wide, nodes$height + high,
                 border = hue[["grey"]],
                 col = ifelse(is.na(nodes$left), "#EEEEEE", "white"))
  graphics::text(x, nodes$height, labels, cex = cex)
  graphics::mtext("Yes goes up, and no down. Missing values follow the dashes.", 1, 0.2, cex = 0.8)
}
