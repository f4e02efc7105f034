# A model whose paths use at most two variables, as arrays of effects. A variable's cells are its
# missing values, and then the intervals between its cuts.

most_term_cells <- 1e7

# Nodes by two: the variables on the way to each, rising, and 0 for none. NULL if a path has three.
path_variables <- function(nodes) {
  paths <- matrix(0L, length(nodes$variable), 2)
  open <- nodes$roots
  while (length(open <- open[!is.na(nodes$variable[open])]) > 0) {
    own <- nodes$variable[open]
    is_new <- own != paths[open, 1] & own != paths[open, 2]
    if (any(is_new & paths[open, 1] > 0)) return(NULL)
    below <- paths[open, , drop = FALSE]
    below[is_new, ] <- cbind(pmin(own, below[, 2]), pmax(own, below[, 2]))[is_new, ]
    open <- c(nodes$left[open], nodes$left[open] + 1L)
    paths[open, ] <- rbind(below, below)
  }
  paths
}

# For each predictor that a tree splits, its cuts; else NULL. A line changes at every bin.
term_cuts <- function(model) {
  ensemble <- model$ensemble
  schema <- model$schema
  thresholds <- split(ensemble$threshold, ensemble$variable[ensemble$variable >= 0] + 1L)
  cuts <- vector("list", length(schema$names))
  for (j in as.integer(names(thresholds))) {
    own <- c(thresholds[[as.character(j)]], if (has_linear_leaves(model)) variable_cuts(model, j))
    cuts[[j]] <- if (is_labelled_kind(schema$kinds[j])) seq_along(schema$levels[[j]])[-1] + 0 else
      sort(unique(own[own > -Inf]))
  }
  cuts
}

# For each predictor that a tree splits, the weight of the training rows in each cell. NULL unless
# the model has terms. The first tree settles that for most models.
term_covers <- function(model, set, runtime) {
  for (trees in c(1, model$best_iter * trees_per_round(model))) {
    if (is.null(path_variables(linked_nodes(model$ensemble, trees)))) return(NULL)
  }
  covers <- term_cuts(model)
  used <- which(!vapply(covers, is.null, NA))
  heaviest <- max(unlist(from_ranks(set$cluster, max(set$weights %||% 1, 0))))
  # Whole numbers under 2^53 add up exactly, in any order.
  unit <- if (is.null(set$weights)) 1 else 2^(ceiling(log2(heaviest * set$joined_rows)) - 51)
  totals <- native("interval_weights", list(
    table = set$table, columns = used, cuts = covers[used], runtime = runtime,
    weights = if (!is.null(set$weights)) round(set$weights / unit)
  ))$totals
  totals <- Reduce(function(one, other) Map(`+`, one, other), from_ranks(set$cluster, totals))
  replace(covers, used, lapply(totals, `*`, unit))
}

# A value from each cell.
cell_values <- function(cuts, kind) c(NA, if (is_labelled_kind(kind)) 1 else -Inf, cuts)

# For each node, the cells of each variable on its path that reach it.
reaching_cells <- function(nodes, values) {
  reach <- rep(list(list()), length(nodes$variable))
  for (node in which(!is.na(nodes$variable))) {
    j <- nodes$variable[node]
    codes <- nodes$codes[[node]]
    is_left <- if (is.null(codes)) values[[j]] < nodes$threshold[node] else values[[j]] %in% codes
    is_left[1] <- nodes$missing_left[node]
    own <- reach[[node]]
    name <- as.character(j)
    cells <- own[[name]] %||% seq_along(is_left)
    reach[nodes$left[node] + 0:1] <- list(`[[<-`(own, name, cells[is_left[cells]]),
                                          `[[<-`(own, name, cells[!is_left[cells]]))
  }
  reach
}

# The sum of the `leaves` of one term's variables, as cells by cells by outputs.
summed_leaves <- function(model, nodes, leaves, variables, values, reach) {
  sizes <- c(lengths(values[variables]), 1)[1:2]
  if (prod(sizes, length(model$intercept)) > most_term_cells) {
    abort("The table of ", listed(ticked(model$schema$names[variables])), " would have ",
          plain_number(prod(sizes)), " cells. Keep these apart with `interactions`.")
  }
  sums <- array(0, c(sizes, length(model$intercept)))
  ensemble <- model$ensemble
  levels <- lapply(variables[has_linear_leaves(model)], function(j) {
    line_levels(model, j, values[[j]])
  })
  for (node in leaves) {
    cells <- c(unname(reach[[node]][as.character(variables)]), 1)[1:2]
    leaf <- nodes$leaf[node]
    added <- rep(nodes$values[leaf, ], each = prod(lengths(cells)))
    for (term in nodes$terms[[leaf]]) {
      side <- match(ensemble$term_variable[term] + 1, variables)
      read <- replace(levels[[side]], 1, ensemble$term_fill[term])[cells[[side]]]
      read <- rep(read, each = length(cells[[1]])^(side - 1), length.out = prod(lengths(cells)))
      added <- added + c((read - ensemble$term_centre[term]) %o% nodes$slopes[term, ])
    }
    outputs <- nodes$output[nodes$tree[node]] + seq_len(ncol(nodes$values)) - 1
    sums[cells[[1]], cells[[2]], outputs] <- c(sums[cells[[1]], cells[[2]], outputs]) + added
  }
  sums
}

# Each predictor's cells weigh alike in a model that did not record their covers.
cell_shares <- function(model, values) {
  covers <- model$covers %||% lapply(values, function(own) 1 * !is.na(own))
  refuse_damaged("The model", covers = all(lengths(covers) == lengths(values), unlist(covers) >= 0))
  lapply(covers, function(own) own / sum(own))
}

# Moves each pair's means over one variable to the other's main effect, and then each main effect's
# mean to the constant.
centred_terms <- function(terms, constant, shares) {
  mean_over <- function(effects, side, j) {
    colSums(aperm(effects, c(side, 3 - side, 3)) * shares[[j]])
  }
  for (name in rev(names(terms))) {
    variables <- terms[[name]]$variables
    effects <- terms[[name]]$effects
    for (side in seq_along(variables)) {
      means <- mean_over(effects, side, variables[side])
      effects <- sweep(effects, c(3 - side, 3), means)
      if (length(variables) == 1) constant <- constant + c(means)
      for (other in as.character(variables[-side])) {
        terms[[other]]$effects <- terms[[other]]$effects + c(means)
      }
    }
    terms[[name]]$effects <- effects
  }
  list(terms = terms, constant = constant)
}

# Gives the `constant`, the `terms` with their `variables` and `effects`, and all the `cuts`.
term_effects <- function(model, rounds = model$best_iter) {
  nodes <- model_nodes(model, rounds)
  paths <- path_variables(nodes)
  if (is.null(paths)) {
    abort("Some trees of this model use more than two variables on one path, so it has no terms. ",
          "Train it with `tree_depth = 2`, or with `interactions` that are pairs.")
  }
  cuts <- term_cuts(model)
  values <- Map(function(cuts, kind) if (!is.null(cuts)) cell_values(cuts, kind), cuts,
                model$schema$kinds)
  if (is_forest(model)) nodes$values <- nodes$values / rounds
  reach <- reaching_cells(nodes, values)
  leaves <- which(!is.na(nodes$leaf))
  mains <- setdiff(paths[leaves, ], 0)
  sets <- unique(rbind(cbind(0 * mains, mains), paths[leaves[paths[leaves, 1] > 0], ]))
  sets <- sets[order(sets[, 1], sets[, 2]), , drop = FALSE]
  keys <- function(sets) sub("^0 ", "", sprintf("%d %d", sets[, 1], sets[, 2]))
  by_term <- split(leaves, keys(paths[leaves, , drop = FALSE]))
  terms <- lapply(stats::setNames(seq_len(nrow(sets)), keys(sets)), function(k) {
    variables <- setdiff(sets[k, ], 0)
    own <- by_term[[keys(sets[k, , drop = FALSE])]]
    effects <- summed_leaves(model, nodes, own, variables, values, reach)
    list(variables = variables, effects = effects)
  })
  constant <- model$intercept
  for (node in by_term[["0"]]) {
    outputs <- nodes$output[nodes$tree[node]] + seq_len(ncol(nodes$values)) - 1
    constant[outputs] <- constant[outputs] + nodes$values[nodes$leaf[node], ]
  }
  centred <- centred_terms(terms, constant, cell_shares(model, values))
  names(centred$terms) <- vapply(terms, function(term) {
    paste(model$schema$names[term$variables], collapse = ":")
  }, "")
  c(centred, list(cuts = cuts))
}
