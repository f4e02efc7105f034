# A naive grower: no bins and no histograms. It tries every split on the rows. Its only integers are
# those that `split_noise` hashes.

naive_weight <- function(g, h, rule) {
  weight <- -sign(g) * pmax.int(abs(g) - rule$l1, 0) / (h + rule$l2)
  pmax.int(-rule$max_step, pmin.int(weight, rule$max_step))
}

naive_sums <- function(values, rows) c(rows %*% values)

naive_score <- function(g, h, rule) {
  w <- naive_weight(g, h, rule)
  -sum(2 * g * w + (h + rule$l2) * w^2 + 2 * rule$l1 * abs(w))
}

# What `cat_smooth` ranks a level by: its weight for each output, measured from the node's and
# shrunk toward it. A level that is too light has none.
naive_level_weights <- function(node, rows, rule) {
  h <- naive_sums(node$h, rows)
  g <- naive_sums(node$g, rows) - (rule$cat_smooth > 0) * h * colSums(node$g) / colSums(node$h)
  weights <- naive_weight(g, h + rule$cat_smooth, replace(rule, "max_step", Inf))
  ifelse(h < max(rule$min_child_weight, rule$cat_smooth), 0, weights)
}

# Several outputs' weights are projected on their first principal direction, as found by six power
# iterations from the level that adds most to their variance.
naive_level_order <- function(values, present, node, rule) {
  members <- lapply(present, function(level) as.integer(values) %in% level)
  weights <- do.call(cbind, lapply(members, naive_level_weights, node = node, rule = rule))
  if (nrow(weights) == 1) return(order(weights))
  mass <- vapply(members, function(rows) sum(node$h[rows, ]), 0)
  centred <- weights - c(weights %*% mass) / sum(mass)
  direction <- centred[, which.max(mass * colSums(centred^2))]
  for (pass in 1:6) direction <- c(centred %*% (mass * colSums(centred * direction)))
  order(colSums(centred * direction))
}

is_ranked <- function(values, rule) is.factor(values) && nlevels(values) > rule$max_onehot

# Each candidate says which of the node's values or codes go left. `column` is the whole tree's.
naive_candidates <- function(values, column, node, rule) {
  present <- sort(unique(c(unclass(values))))
  sizes <- seq_along(present) - 1
  if (is_ranked(values, rule)) {
    if (length(present) > 1) present <- present[naive_level_order(values, present, node, rule)]
    sizes <- sizes[pmin(sizes, length(present) - sizes) < rule$max_cat_group]
  } else if (is.factor(values)) {
    return(c(list(present[0]), as.list(present)))
  } else if (!max(column, na.rm = TRUE) %in% present) {
    sizes <- c(sizes, length(present))
  }
  lapply(sizes, function(size) present[seq_len(size)])
}

naive_gain <- function(node, left, rule) {
  g <- list(naive_sums(node$g, left), naive_sums(node$g, !left))
  h <- list(naive_sums(node$h, left), naive_sums(node$h, !left))
  lightest <- min(sum(h[[1]]), sum(h[[2]])) / ncol(node$h)
  if (lightest <= 0 || lightest < rule$min_child_weight) return(0)
  naive_score(g[[1]], h[[1]], rule) + naive_score(g[[2]], h[[2]], rule) -
    naive_score(g[[1]] + g[[2]], h[[1]] + h[[2]], rule)
}

power_below <- function(x) 2^floor(log2(abs(x)))

# What a split on noise gains for each degree of freedom: the squared gradients over the hessians,
# times the root of the number of outputs. Both are known only to the octave: a gradient counts as
# its geometric middle, and a hessian as its lower end.
naive_chance_gain <- function(root) {
  sum((sqrt(2) * power_below(root$g))^2) / sum(power_below(root$h)) * sqrt(ncol(root$g))
}

# The coarse integers of under 16,000 values. Their scale is the largest power of two that keeps
# all of them under 2^30, and all but 15 so small that the rows' sum would be under 2^31.
naive_integers <- function(values) {
  above <- 2 * power_below(sort(abs(values), decreasing = TRUE)[c(1, 16)])
  scale <- min(c(2^30, 2^31 / (2 * power_below(length(values)))) / above)
  sign(values) * floor(abs(values) * scale + 0.5)
}

# Unsigned 32-bit arithmetic, in doubles.
times_32 <- function(a, b) (((a %/% 2^16 * b) %% 2^16) * 2^16 + a %% 2^16 * b) %% 2^32

xor_shifted_32 <- function(a, bits) {
  b <- a %/% 2^bits
  bitwXor(a %/% 2^16, b %/% 2^16) * 2^16 + bitwXor(a %% 2^16, b %% 2^16)
}

# From the left child's integer sums: -log2 of a uniform hash, drawn straight between powers of two.
naive_noise <- function(sums) {
  key <- (times_32(sums[1] %% 2^32, 0x9E3779B1) + sums[2]) %% 2^32
  key <- times_32(xor_shifted_32(key, 15), 0x85EBCA6B)
  key <- times_32(xor_shifted_32(key, 13), 0xC2B2AE35)
  uniform <- (key %/% 2 + 1) / 2^31
  1 - uniform / power_below(uniform) - log2(power_below(uniform))
}

# What splits are compared by: the gain, less the cost of a factor's levels, times the noise.
naive_merit <- function(gain, cost, node, left, rule) {
  if (gain < 1e-10) return(0)
  noise <- if (rule$split_noise > 0) naive_noise(naive_sums(node$integers, left)) else 0
  max(gain - cost, gain / 100) * (1 + rule$split_noise * noise)
}

naive_split <- function(node, root, rule) {
  best <- list(merit = 0)
  level_cost <- rule$level_cost * naive_chance_gain(root)
  for (name in names(node$x)) {
    values <- node$x[[name]]
    freedom <- if (is_ranked(values, rule)) length(sort(unique(values))) - 1 else 0
    codes <- c(unclass(values))
    for (members in naive_candidates(values, root$x[[name]], node, rule)) {
      for (missing_left in unique(c(FALSE, anyNA(values)))) {
        left <- codes %in% members | (missing_left & is.na(codes))
        gain <- naive_gain(node, left, rule)
        merit <- naive_merit(gain, level_cost * freedom, node, left, rule)
        if (merit > best$merit * (1 + 1e-10)) best <- list(merit = merit, gain = gain, left = left)
      }
    }
  }
  best
}

# A node's weight is averaged with its parent's, which counts as `leaf_smooth` average rows.
naive_node_weight <- function(node, root, parent_weight, rule) {
  h <- colSums(node$h)
  own <- naive_weight(colSums(node$g), h, rule)
  prior <- rule$leaf_smooth * colMeans(root$h)
  (h * own + prior * (parent_weight %||% own)) / (h + prior)
}

# Gives each row's leaf weights, and the gains of the splits.
naive_tree <- function(node, rule, root = node, parent_weight = NULL, depth = 0) {
  rows <- nrow(node$g)
  split <- if (depth < rule$tree_depth && rows >= rule$min_n) naive_split(node, root, rule)
  weight <- naive_node_weight(node, root, parent_weight, rule)
  tree <- list(values = matrix(weight, rows, length(weight), byrow = TRUE), gains = NULL)
  if (is.null(split$left) || split$gain < rule$loss_reduction) return(tree)
  tree$gains <- split$gain
  for (side in list(split$left, !split$left)) {
    rows_of_side <- lapply(node, function(part) part[side, , drop = FALSE])
    child <- naive_tree(rows_of_side, rule, root, weight, depth + 1)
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
      root <- list(x = x, g = g[, own, drop = FALSE], h = h[, own, drop = FALSE],
                   integers = cbind(naive_integers(g[, own[1]]), naive_integers(h[, own[1]])))
      tree <- naive_tree(root, rule)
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
