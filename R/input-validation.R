# The validation set: rows held out of the data, or data of its own.

# A share, or rising numbers of the joined rows; a list or data frame is left as it is.
check_validation <- function(validation, rows, cluster) {
  if (is.null(validation) || is.list(validation)) return(validation)
  if (is.logical(validation) && length(validation) == rows && !anyNA(validation)) {
    return(joined_numbers(cluster, which(unname(validation)), rows))
  }
  if (length(validation) == 1 && !is.integer(validation)) {
    return(check_between(validation, "validation", 0, 1))
  }
  if (!is.numeric(validation) || !is.null(dim(validation))) {
    abort("`validation` must be a share, row numbers, a data frame or `list(x =, y =)`, not ",
          described(validation), ".")
  }
  rows <- joined_count(cluster, rows)
  wrong <- validation[is.na(validation) | validation < 1 | validation > rows | validation %% 1 != 0]
  if (length(wrong) > 0) {
    abort("`validation` lists row ", wrong[1], ", but the rows are 1 to ", plain_number(rows), ".")
  }
  sort(unique(as.integer(validation)))
}

# Which of a rank's `rows` are among the `size` that are drawn from those of all the ranks.
draw_rows <- function(rows, size, seed, cluster) {
  native("hold_out", list(rows = rows, size = size, seed = seed, cluster = cluster))$rows + 1L
}

# For each kept row, the place of its rarest class, or event, among all of them from the rarest.
rarity_ranks <- function(part, kept, outcome) {
  columns <- lapply(fold_strata(part, outcome), function(classes) as.integer(classes[kept]) + 1L)
  if (length(columns) == 0) return(NULL)
  width <- max(2, lengths(outcome$levels))
  counts <- Reduce(`+`, from_ranks(part$cluster, vapply(columns, tabulate, integer(width), width)))
  ranks <- matrix(rank(counts, ties.method = "first"), width)
  do.call(pmin, c(Map(`[`, matrix_columns(ranks), columns), na.rm = TRUE))
}

# Shares `size` held-out rows among the strata. Each stratum of two or more rows gives at least one
# and keeps at least one, unless that would cost the largest stratum over half of its share.
stratum_sizes <- function(counts, size) {
  sizes <- diff(round(c(0, cumsum(counts)) / sum(counts) * size))
  fair <- pmin(pmax(sizes, 1), pmax(counts - 1, 0))
  largest <- which.max(counts)
  fair[largest] <- fair[largest] + size - sum(fair)
  if (fair[largest] >= sizes[largest] / 2 && fair[largest] < counts[largest]) fair else sizes
}

# Which of the kept rows a share holds out. Groups stay whole. With an `outcome`, each class, or the
# events, gets its share; a group counts as its rarest.
draw_hold_out <- function(share, part, kept, seed, outcome = NULL) {
  cluster <- part$cluster
  units <- if (!is.null(part$groups)) match(part$groups[kept], unique(part$groups[kept]))
  count <- max(units %||% length(kept), 0)
  size <- max(1, round(share * joined_count(cluster, count)))
  strata <- if (!is.null(outcome)) rarity_ranks(part, kept, outcome)
  held <- if (is.null(strata)) {
    draw_rows(count, size, seed, cluster)
  } else {
    if (!is.null(units)) strata <- vapply(split(strata, units), min, 0L, USE.NAMES = FALSE)
    levels <- as.character(seq_len(max(unlist(from_ranks(cluster, max(strata, 0))))))
    members <- split(seq_len(count), structure(strata, levels = levels, class = "factor"))
    sizes <- stratum_sizes(Reduce(`+`, from_ranks(cluster, lengths(members))), size)
    sort(unlist(lapply(which(sizes > 0), function(k) {
      members[[k]][draw_rows(length(members[[k]]), sizes[k], seed, cluster)]
    }), use.names = FALSE))
  }
  if (is.null(units)) held else which(units %in% held)
}

# `draw` has the `seed` of a share, and whether to `stratify` it.
split_rows <- function(part, validation, draw, outcome) {
  if (is.null(validation) || is.list(validation)) return(list(training = part$kept))
  cluster <- part$cluster
  kept <- part$kept %||% seq_len(part$rows)
  held <- if (is.double(validation)) {
    draw_hold_out(validation, part, kept, draw$seed, if (draw$stratify) outcome)
  } else {
    which((kept + as.integer(count_before(cluster, part$rows))) %in% validation)
  }
  if (!anywhere(cluster, length(held) > 0)) {
    abort("`validation` holds out no row with an outcome and some weight.")
  }
  if (!anywhere(cluster, length(held) < length(kept))) {
    abort("`validation` leaves no rows to train on.")
  }
  list(training = without(kept, held), validation = kept[held])
}

validation_outcome <- function(x, input) {
  if (is.null(input$response)) abort("`validation` needs its outcome: give `list(x =, y =)`.")
  data <- formula_data(x, "`validation`")
  find_columns(free_variables(input$response), names(data), "`validation`")
  evaluate_response(input$response, data, input$env)
}

read_validation_part <- function(outcome, rows, input, given) {
  given$y <- conform_outcome(given$y, input)
  given$class_weights <- input$class_weights
  labels <- c(y = "outcome", weights = "weights", offset = "offset", groups = "groups")
  read_part(outcome, given, rows, lapply(labels, sprintf, fmt = "The %s of `validation`"),
            input$cluster)
}

# What a data frame or a list leaves out is read from its columns, as it was for training.
separate_validation <- function(validation, input, model) {
  if (is_binned(validation)) return(binned_validation(validation, input, model))
  given <- if (is.data.frame(validation)) list(x = validation) else validation
  parts <- c("x", "y", "weights", "offset", "groups")
  if (!"x" %in% names(given) || !all(names(given) %in% parts)) {
    abort("As a list, `validation` takes ", listed(ticked(parts)), ", by name.")
  }
  x <- check_table(given$x, "`validation`")
  if (!anywhere(input$cluster, nrow(x) > 0)) abort("`validation` has no rows.")
  given$y <- given$y %||% validation_outcome(x, input)
  given$weights <- given$weights %||% column_argument_in(input$weights, x)
  given$groups <- given$groups %||% column_argument_in(input$groups, x)
  given$offset <- offset_for(model, x, given$offset %||% column_argument_in(input$offset, x),
                             input$env, "`validation`")
  given$strata <- strata_in(model$schema, x, input$env, "`validation`")
  part <- read_validation_part(model$outcome, nrow(x), input, given)
  table <- match_table(model$schema, x, "`validation`", input$env, part$kept)
  list(set = native_dataset(table, part), unobserved = part$unobserved)
}
