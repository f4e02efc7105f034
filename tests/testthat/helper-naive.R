# A naive grower: no bins, no histograms and no integers. It tries every split on the rows.

naive_weight <- function(g, h, rule) {
  weight <- -sign(g) * pmax(abs(g) - rule$l1, 0) / (h + rule$l2)
  pmax(-rule$max_step, pmin(weight, rule$max_step))
}

naive_sums <- function(values, rows) colSums(values[rows, , drop = FALSE])

naive_score <- function(node, rows, rule) {
  g <- naive_sums(node$g, rows)
  h <- naive_sums(node$h, rows)
  w <- naive_weight(g, h, rule)
  -sum(2 * g * w + (h + rule$l2) * w^2 + 2 * rule$l1 * abs(w))
}

# Each candidate says which of the present values go left.
naive_candidates <- function(values, node, rule) {
  present <- sort(unique(values))
  if (is.factor(values) && nlevels(values) <= rule$max_onehot) {
    return(c(list(present[0]), as.list(present)))
  }
  if (is.factor(values)) {
    key <- function(level) {
      rows <- which(values == level)
      h <- sum(node$h[rows, ])
      smooth <- rule$cat_smooth %||% 0
      if (h < max(rule$min_child_weight, smooth)) return(0)
      g <- sum(node$g[rows, ]) - (smooth > 0) * h * sum(node$g) / sum(node$h)
      naive_weight(g, h + smooth, replace(rule, "max_step", Inf))
    }
    present <- present[order(vapply(as.character(present), key, 0))]
  }
  sizes <- seq_along(present) - 1
  if (is.factor(values)) sizes <- sizes[pmin(sizes, length(present) - sizes) < rule$max_cat_group]
  lapply(sizes, utils::head, x = present)
}

naive_gain <- function(node, left, rule) {
  lightest <- min(mean(naive_sums(node$h, left)), mean(naive_sums(node$h, !left)))
  if (lightest <= 0 || lightest < rule$min_child_weight) return(0)
  naive_score(node, left, rule) + naive_score(node, !left, rule) - naive_score(node, TRUE, rule)
}

naive_split <- function(node, rule) {
  best <- list(gain = 1e-10)
  for (values in node$x) {
    for (members in naive_candidates(values, node, rule)) {
      for (missing_left in unique(c(FALSE, anyNA(values)))) {
        left <- values %in% members | (missing_left & is.na(values))
        gain <- naive_gain(node, left, rule)
        if (gain > best$gain * (1 + 1e-10)) best <- list(gain = gain, left = left)
      }
    }
  }
  best
}

# Gives each row's leaf weights, and the gains of the splits.
naive_tree <- function(node, rule, depth = 0) {
  rows <- nrow(node$g)
  split <- if (depth < rule$tree_depth && rows >= rule$min_n) naive_split(node, rule)
  weight <- naive_weight(colSums(node$g), colSums(node$h), rule)
  tree <- list(values = matrix(weight, rows, length(weight), byrow = TRUE), gains = NULL)
  if (is.null(split$left) || split$gain < rule$loss_reduction) return(tree)
  tree$gains <- split$gain
  for (side in list(split$left, !split$left)) {
    child <- naive_tree(lapply(node, function(part) part[side, , drop = FALSE]), rule, depth + 1)
    tree$values[side, ] <- child$values
    tree$gains <- c(tree$gains, child$gains)
  }
  tree
}

naive_losses <- list(
  squared = list(
    labels = as.matrix, start = identity, response = identity, hessian = function(p) p * 0 + 1
  ),
  logistic = list(
    labels = function(y) cbind(as.integer(y) - 1), start = stats::qlogis, response = stats::plogis,
    hessian = function(p) p * (1 - p)
  ),
  multinomial = list(
    labels = function(y) outer(y, levels(y), "==") + 0,
    start = function(shares) log(shares) - mean(log(shares)),
    response = function(scores) exp(scores) / rowSums(exp(scores)),
    hessian = function(p) 2 * p * (1 - p)
  )
)

naive_boost <- function(x, y, weights, rule) {
  loss <- naive_losses[[rule$loss]]
  labels <- unname(loss$labels(y))
  outputs <- seq_len(ncol(labels))
  start <- loss$start(colSums(labels * weights) / sum(weights))
  scores <- matrix(start, nrow(labels), length(start), byrow = TRUE)
  gains <- NULL
  for (round in seq_len(rule$trees)) {
    p <- loss$response(scores)
    g <- weights * (p - labels)
    h <- weights * loss$hessian(p)
    for (own in if (rule$leaves == "vector") list(outputs) else outputs) {
      tree <- naive_tree(list(x = x, g = g[, own, drop = FALSE], h = h[, own, drop = FALSE]), rule)
      scores[, own] <- scores[, own] + rule$learn_rate * tree$values
      gains <- c(gains, tree$gains)
    }
  }
  list(scores = scores, gains = gains)
}

# Follows the table of nodes with the user's own values.
naive_leaf <- function(nodes, row) {
  at <- 1
  while (!is.na(nodes$variable[at])) {
    value <- row[[nodes$variable[at]]]
    goes_left <- if (is.na(value)) {
      nodes$missing[at] == "left"
    } else if (is.factor(value)) {
      value %in% nodes$levels[[at]]
    } else {
      value < nodes$threshold[at]
    }
    at <- if (goes_left) nodes$left[at] else nodes$right[at]
  }
  at
}
