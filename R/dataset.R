# The rows that take part in a fit, split into the training and validation sets.

check_rows <- function(value, rows, label) {
  if (NROW(value) != rows) {
    abort(label, " has ", counted(NROW(value), if (is.null(dim(value))) "value" else "row"),
          ", but the predictors have ", counted(rows, "row"), ".")
  }
}

check_weights <- function(weights, rows, label) {
  if (is.null(weights)) return(NULL)
  if (!(is_plain_numeric(weights) || is.logical(weights)) || NCOL(weights) != 1) {
    abort(label, " must be a numeric vector, not ", described(weights), ".")
  }
  check_rows(weights, rows, label)
  weights <- as_doubles(weights)
  if (!is.finite(sum(weights)) || min(weights) < 0) {
    refuse_row(!is.finite(weights) | weights < 0, weights, label, "finite and not negative")
  }
  if (max(weights) == 0) abort(label, " are all zero.")
  weights
}

has_outcome <- function(labels, label) {
  if (!is.matrix(labels)) return(!is.na(labels))
  absent <- rowSums(is.na(labels))
  partial <- which(absent > 0 & absent < ncol(labels))
  if (length(partial) > 0) {
    abort("Row ", partial[1], " of ", label, " has some targets missing. Give all or none.")
  }
  absent == 0
}

# `kept` lists the rows with an outcome and some weight; it is NULL if all rows have both.
weighted_outcome <- function(outcome, y, weights, rows, y_label, weights_label) {
  outcome_kind(y, y_label)
  check_rows(y, rows, y_label)
  part <- list(labels = outcome_labels(outcome, y, y_label),
               weights = check_weights(weights, rows, weights_label), rows = rows, unobserved = 0)
  has_zeros <- !is.null(weights) && min(part$weights) == 0
  if (!has_zeros && !anyNA(part$labels)) return(part)
  has_weight <- if (has_zeros) part$weights > 0 else TRUE
  is_observed <- has_outcome(part$labels, y_label)
  part$unobserved <- sum(has_weight & !is_observed)
  part$kept <- which(has_weight & is_observed, useNames = FALSE)
  if (length(part$kept) == 0) abort(y_label, " is missing in every row that has any weight.")
  part
}

native_dataset <- function(table, part) {
  rows <- table$selected
  if (is.null(rows)) return(list(table = table, labels = part$labels, weights = part$weights))
  labels <- if (is.matrix(part$labels)) part$labels[rows, , drop = FALSE] else part$labels[rows]
  list(table = table, labels = labels, weights = part$weights[rows])
}

# Which of the kept rows a share or a list of rows holds out.
held_out_places <- function(validation, kept, rows, seed) {
  if (is.logical(validation) && length(validation) == rows && !anyNA(validation)) {
    return(which(validation[kept]))
  }
  if (length(validation) == 1) {
    if (!is_number(validation) || validation <= 0 || validation >= 1) {
      abort("As a share, `validation` must lie between 0 and 1, not be ", described(validation),
            ".")
    }
    size <- max(1, round(validation * length(kept)))
    return(native(C_hold_out, list(rows = length(kept), size = size, seed = seed))$rows + 1L)
  }
  if (!is.numeric(validation) || !is.null(dim(validation))) {
    abort("`validation` must be a share, row numbers, a data frame or `list(x =, y =)`, not ",
          described(validation), ".")
  }
  wrong <- validation[!validation %in% seq_len(rows)]
  if (length(wrong) > 0) {
    abort("`validation` lists row ", wrong[1], ", but the rows are 1 to ", plain_number(rows), ".")
  }
  which(kept %in% validation)
}

split_rows <- function(part, validation, seed) {
  if (is.null(validation) || is.list(validation)) return(list(training = part$kept))
  kept <- part$kept %||% seq_len(part$rows)
  held <- held_out_places(validation, kept, part$rows, seed)
  if (length(held) == 0) abort("`validation` holds out no row with an outcome and some weight.")
  if (length(held) == length(kept)) abort("`validation` leaves no rows to train on.")
  list(training = kept[-held], validation = kept[held])
}

# A data frame or a list, as the list.
validation_parts <- function(validation, input) {
  parts <- if (is.data.frame(validation)) list(x = validation) else validation
  if (!"x" %in% names(parts) || !all(names(parts) %in% c("x", "y", "weights"))) {
    abort("As a list, `validation` takes `x`, `y` and perhaps `weights`, by name.")
  }
  check_table(parts$x, "`validation`")
  if (nrow(parts$x) == 0) abort("`validation` has no rows.")
  if (is.null(parts$y)) {
    if (is.null(input$response)) abort("`validation` needs its outcome: give `list(x =, y =)`.")
    data <- as.data.frame(parts$x)
    for (name in setdiff(free_variables(input$response), names(data))) {
      refuse_absent(name, names(data), "`validation`")
    }
    parts$y <- evaluate_term(input$response, data, input$env)
  }
  parts$weights <- parts$weights %||% column_argument_in(input$weights, parts$x)
  parts
}

# Gives the schema, and the two sets as native code takes them.
prepare_sets <- function(input, outcome, validation, seed) {
  kinds <- check_predictors(input$raw, input$x_label)
  places <- seq_along(kinds)
  raw <- readable_table(input$raw, places)
  part <- weighted_outcome(outcome, input$y, input$weights$value, raw$rows, input$y_label,
                           "`weights`")
  rows <- split_rows(part, validation, seed)
  schema <- learn_schema(raw, kinds, rows$training, input$recipe)
  own_rows <- function(selected) native_dataset(native_table(schema, raw, places, selected), part)
  sets <- list(schema = schema, training = own_rows(rows$training))
  unobserved <- part$unobserved
  if (is.list(validation)) {
    given <- validation_parts(validation, input)
    other <- weighted_outcome(outcome, given$y, given$weights, nrow(given$x),
                              "The outcome of `validation`", "The weights of `validation`")
    table <- match_table(schema, given$x, "`validation`", input$env, other$kept)
    sets$validation <- native_dataset(table, other)
    unobserved <- unobserved + other$unobserved
  } else if (!is.null(validation)) {
    sets$validation <- own_rows(rows$validation)
  }
  if (unobserved > 0) warn("Left out ", counted(unobserved, "row"), " with a missing outcome.")
  sets
}
