# The rows that take part in a fit, with their labels, weights, offsets and groups.

check_rows <- function(value, rows, label) {
  if (NROW(value) != rows) {
    abort(label, " has ", counted(NROW(value), if (is.null(dim(value))) "value" else "row"),
          ", but the predictors have ", counted(rows, "row"), ".")
  }
}

check_weights <- function(weights, rows, label, may_all_be_zero = FALSE, cluster = NULL) {
  if (is.null(weights)) return(NULL)
  if (!(is_plain_numeric(weights) || is.logical(weights)) || NCOL(weights) != 1) {
    abort(label, " must be a numeric vector, not ", described(weights), ".")
  }
  check_rows(weights, rows, label)
  weights <- as_doubles(weights)
  if (!is.finite(sum(weights)) || min(weights, 0) < 0) {
    refuse_row(!is.finite(weights) | weights < 0, weights, label, "finite and not negative")
  }
  if (!may_all_be_zero && !anywhere(cluster, max(weights, 0) > 0)) abort(label, " are all zero.")
  weights
}

group_codes <- function(groups, rows, label, cluster) {
  if (is.null(groups)) return(NULL)
  if (!is.atomic(groups) || NCOL(groups) != 1) {
    abort(label, " must be a vector that gives each row's group, not ", described(groups), ".")
  }
  check_rows(groups, rows, label)
  refuse_row(is.na(groups), groups, label, "known")
  if (inherits(groups, "integer64")) groups <- as.character(groups)
  joined_group_codes(cluster, groups, label)
}

# `given` has `y`, and perhaps `weights`, `offset`, `groups`, `strata` and `class_weights`; `labels`
# names them in messages.
# `kept` lists the rows with an outcome and some weight; it is NULL if all rows have both.
read_part <- function(outcome, given, rows, labels, cluster = NULL) {
  extras <- c("weights", "offset", "groups")
  widths <- lapply(given[extras], function(value) if (is.null(value)) 0L else NCOL(value))
  names(widths) <- paste("how many columns there are in", tolower(unlist(labels)[extras]))
  check_agreement(from_ranks(cluster, widths))
  outcome_kind(given$y, labels$y)
  check_rows(given$y, rows, labels$y)
  check_strata_fit(given$strata, outcome)
  strata <- if (!is.null(given$strata)) sort(unique(given$strata), method = "radix")
  part <- list(labels = outcome_labels(outcome, given$y, labels$y,
                                       if (!is.null(strata)) match(given$strata, strata)),
               weights = check_weights(given$weights, rows, labels$weights, cluster = cluster),
               groups = group_codes(given$groups, rows, labels$groups, cluster), cluster = cluster,
               surv = if (outcome$kind == "survival") given$y, rows = rows, unobserved = 0,
               strata = strata)
  part$weights <- times_class_weights(part, given$class_weights)
  has_zeros <- !is.null(part$weights) && min(part$weights, Inf) == 0
  part$has_gaps <- anyNA(part$labels)
  if (has_zeros || part$has_gaps) {
    has_weight <- if (has_zeros) part$weights > 0 else TRUE
    is_observed <- rowSums(!is.na(as.matrix(part$labels))) > 0
    part$unobserved <- sum(has_weight & !is_observed)
    part$kept <- which(has_weight & is_observed, useNames = FALSE)
  }
  if (!anywhere(cluster, length(part$kept %||% seq_len(rows)) > 0)) {
    abort(labels$y, " is missing in every row that has any weight.")
  }
  part$unobserved <- joined_count(cluster, part$unobserved)
  part$offset <- check_offset(given$offset, part$kept, labels$offset)
  part
}

take_rows <- function(value, rows) {
  if (is.null(rows)) return(value)
  if (length(dim(value)) == 2) value[rows, , drop = FALSE] else value[rows]
}

# Unlike a negative index, this keeps all for no `places`.
without <- function(values, places) if (length(places) == 0) values else values[-places]

native_dataset <- function(table, part) {
  set <- lapply(part[intersect(names(part), c("labels", "weights", "offset", "groups", "surv"))],
                take_rows, table$selected)
  cluster <- part$cluster
  c(set, list(table = table, has_masks = anywhere(cluster, part$has_gaps && anyNA(set$labels)),
              joined_rows = joined_count(cluster, NROW(set$labels)), cluster = cluster,
              strata = part$strata))
}

has_labels <- function(set) anywhere(set$cluster, colSums(!is.na(as.matrix(set$labels))) > 0)

lacks_events <- function(set, outcome) {
  outcome$kind == "survival" && !anywhere(set$cluster, any(is.finite(set$labels[, 2])))
}

check_trainable <- function(set, outcome, label) {
  check_magnitudes(set, label)
  if (set$has_masks) {
    empty <- which(!has_labels(set))
    if (length(empty) > 0) {
      abort("Target ", ticked(outcome$names[empty[1]]), " is missing in every training row.")
    }
  }
  if (lacks_events(set, outcome)) abort(label, " has no event in the training rows.")
}

# Checks and converts the columns, which many fits of one input need only once.
with_readable_predictors <- function(input) {
  if (!is.null(input$binned) || !is.null(input[["kinds"]])) return(input)
  input$kinds <- check_predictors(input$raw, input$x_label)
  input$raw <- readable_table(input$raw, seq_along(input$kinds))
  input
}

# Gives the native table of the selected rows, and their schema unless there is an earlier one.
predictor_table <- function(input, selected, schema) {
  if (!is.null(input$binned)) {
    table <- binned_table(input$binned, selected)
    if (is.null(schema)) schema <- replace_offset(input$binned$schema, input$offset)
  } else if (is.null(schema)) {
    input <- with_readable_predictors(input)
    kinds <- input$kinds
    raw <- input$raw
    schema <- learn_schema(raw, kinds, selected, input$recipe)
    if (is.null(input$cluster)) {
      table <- native_table(schema, raw, seq_along(kinds), selected)
    } else {
      schema <- joined_schema(input$cluster, schema, raw)
      table <- match_raw(schema, raw, input$x_label, selected)
    }
    schema <- replace_offset(schema, input$offset)
  } else if (is.null(schema$recipe)) {
    table <- match_raw(schema, input$raw, input$x_label, selected)
  } else {
    # Terms such as scale(x) must keep the earlier model's constants.
    table <- match_table(schema, input$data, input$x_label, input$env, selected)
  }
  list(schema = schema, table = table)
}

replace_offset <- function(schema, argument) {
  schema$offset <- remember_offset(argument)
  schema
}

training_part <- function(input, outcome) {
  rows <- input$raw$rows
  given <- list(y = input$y, weights = input$weights$value, groups = input$groups$value,
                strata = input$strata, class_weights = input$class_weights,
                offset = total_offset(c(input$offsets, list(input$offset$value)), outcome, rows,
                                      "`offset`"))
  read_part(outcome, given, rows, replace(part_labels, "y", input$y_label), input$cluster)
}

# Gives the schema and the native sets. `schema` is given for a fit that goes on from a model.
prepare_sets <- function(input, outcome, validation, draw, schema = NULL) {
  part <- training_part(input, outcome)
  split <- split_rows(part, validation, draw, outcome)
  if (!is.null(schema)) check_same_as_init(input, schema)
  read <- predictor_table(input, split$training, schema)
  schema <- read$schema
  table <- read$table
  sets <- list(train = native_dataset(table, part))
  check_trainable(sets$train, outcome, input$y_label)
  unobserved <- part$unobserved
  if (is.list(validation)) {
    separate <- separate_validation(validation, input, list(schema = schema, outcome = outcome))
    sets$validation <- separate$set
    unobserved <- unobserved + separate$unobserved
  } else if (!is.null(validation)) {
    table$selected <- split$validation
    sets$validation <- native_dataset(table, part)
  }
  warn_unobserved(unobserved)
  list(schema = schema, sets = sets)
}

warn_unobserved <- function(count) {
  if (count > 0) warn("Left out ", counted(count, "row"), " with a missing outcome.")
}
