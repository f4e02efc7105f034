# Shapley values from their definition, by going through every subset of the variables.

# The middle of each number's bin. The bins at the ends are as wide as their neighbours.
bin_middles <- function(fit, row) {
  cuts <- split(fit$cuts$values, factor(rep(names(row), fit$cuts$counts), names(row)))
  unlist(Map(function(value, cuts) {
    if (length(cuts) < 2) return(NA)
    edges <- c(2 * cuts[1] - cuts[2], cuts, 2 * rev(cuts)[1] - rev(cuts)[2])
    mean(edges[findInterval(value, cuts) + 1:2])
  }, row, cuts))
}

# What a linear leaf adds for those of its predictors that are among the `middles`.
line_value <- function(terms, middles) {
  if (is.null(terms)) return(0)
  terms <- terms[rownames(terms) %in% names(middles), , drop = FALSE]
  x <- pmin(pmax(middles[rownames(terms)], terms[, "lowest"]), terms[, "highest"])
  colSums((ifelse(is.na(x), terms[, "missing"], x) - terms[, "centre"]) *
            terms[, -(1:4), drop = FALSE])
}

# The outputs expected of one tree's `nodes` when only the `known` variables of a row are.
expected_value <- function(nodes, row, known, middles = NULL, at = 1) {
  variable <- nodes$variable[at]
  if (is.na(variable)) {
    return(as.matrix(nodes$value)[at, ] + line_value(nodes$terms[[at]], middles[known]))
  }
  below <- function(child) expected_value(nodes, row, known, middles, child)
  children <- c(nodes$left[at], nodes$right[at])
  if (!variable %in% known) {
    shares <- nodes$cover[children] / nodes$cover[at]
    return(shares[1] * below(children[1]) + shares[2] * below(children[2]))
  }
  value <- row[[variable]]
  is_left <- if (is.na(value)) nodes$missing[at] == "left" else if (is.factor(value))
    value %in% nodes$levels[[at]] else value < nodes$threshold[at]
  below(children[2 - is_left])
}

# Gives variables x variables x outputs, for a model whose every tree has all the outputs.
shapley_interactions <- function(fit, row) {
  count <- ncol(row)
  members <- as.matrix(expand.grid(rep(list(c(FALSE, TRUE)), count)))
  nodes <- as.data.frame(fit)
  trees <- split(nodes, nodes$tree)
  middles <- if (!is.null(nodes$terms)) bin_middles(fit, row)
  worth <- do.call(rbind, lapply(asplit(members, 1), function(is_known) {
    Reduce(`+`, lapply(trees, expected_value, row, names(row)[is_known], middles))
  })) / if (is_forest(fit)) length(trees) else 1
  # The sum over subsets without `own`, of the difference that all of `own` make together.
  effect <- function(own) {
    others <- rowSums(members[, -own, drop = FALSE])
    sign <- (-1)^rowSums(!members[, own, drop = FALSE])
    free <- count - length(own)
    colSums(worth * sign / ((free + 1) * choose(free, others)))
  }
  pairs <- array(0, c(count, count, ncol(worth)))
  for (i in seq_len(count)) {
    for (j in seq_len(count)[-i]) pairs[i, j, ] <- effect(c(i, j)) / 2
    pairs[i, i, ] <- effect(i) - colSums(matrix(pairs[i, , ], count))
  }
  pairs
}
