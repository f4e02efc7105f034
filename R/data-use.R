# A `gbt_data` in the place of raw data: for training, validation and prediction.

binned_table <- function(data, selected = NULL) {
  table <- data$sparse %||%
    list(store = native_store(data), places = seq_along(data$schema$names), rows = data$rows)
  replace(table, "selected", list(selected))
}

data_offsets <- function(data, given = NULL) {
  Filter(Negate(is.null), c(data$offsets, list(given %||% data$offset$value)))
}

# As read_input() gives it. A fit may add what the data lacks.
binned_input <- function(given, columns) {
  data <- check_data(given[["x"]])
  if (!is.null(given[["formula"]])) abort("Give the formula to `gbt_data()`, not with its result.")
  input <- c(unclass(data), list(binned = data, x_label = "The `gbt_data`",
                                 raw = list(rows = data$rows, names = data$schema$names)))
  env <- calling_env(columns)
  input <- with_env(input, env)
  for (name in c("weights", "offset", "groups")) input[[name]] <- with_env(input[[name]], env)
  added <- c(list(y = given[["y"]]), Filter(function(column) !is.null(column$value), columns))
  for (name in names(Filter(Negate(is.null), added))) {
    if (!is.null(if (name == "y") data[["y"]] else data[[name]]$value)) {
      abort("The `gbt_data` has its own ", ticked(name), ". Leave the other out.")
    }
    input[[name]] <- added[[name]]
  }
  if (is.null(input[["y"]])) abort("The `gbt_data` has no outcome. Give `y` to `gbt_data()`.")
  input
}

check_same_columns <- function(data, schema, label) {
  parts <- c("names", "kinds", "levels")
  if (identical(data$schema[parts], schema[parts]) &&
        are_same_terms(data$schema$recipe$calls, schema$recipe$calls)) {
    return(invisible())
  }
  abort(label, " was binned with other columns or levels. Give `gbt_data()` the training data or ",
        "its model as `reference`.")
}

refuse_other_cuts <- function(label) {
  abort(label, " was binned with other cuts. Give `gbt_data()` the training data or its model as ",
        "`reference`.")
}

check_same_bins <- function(data, earlier, label) {
  check_same_columns(data, earlier$schema, label)
  if (!identical(data$cuts, earlier$cuts)) refuse_other_cuts(label)
}

# Binned rows predict as their raw values would only if every threshold is one of the data's cuts.
check_thresholds <- function(data, model, label) {
  check_same_columns(data, model$schema, label)
  if (!is.null(data$sparse) || identical(data$cuts, model$cuts)) return(invisible())
  if (has_linear_leaves(model)) refuse_other_cuts(label)
  ensemble <- model$ensemble
  columns <- seq_along(data$cuts$counts)
  is_cut <- ensemble$level_count < 0 & ensemble$threshold > -Inf
  variable <- ensemble$variable[ensemble$variable >= 0] + 1L
  by_column <- function(values, column) {
    split(values, structure(column, levels = as.character(columns), class = "factor"))
  }
  are_among <- Map(`%in%`, lapply(by_column(ensemble$threshold[is_cut], variable[is_cut]), unique),
                   by_column(data$cuts$values, rep(columns, data$cuts$counts)))
  if (!all(unlist(are_among))) refuse_other_cuts(label)
}

binned_offset <- function(model, data, given, label) {
  offsets <- if (has_offset(model$schema)) data_offsets(data, given) else list(given)
  if (length(offsets) < length(model$schema$recipe$offsets) + !is.null(model$schema$offset)) {
    abort("The model was trained with an offset, so ", label, " needs an `offset` too.")
  }
  total_offset(offsets, model$outcome, data$rows, paste("The offset of", label))
}

binned_validation <- function(data, input, model) {
  label <- "`validation`"
  if (is.null(input$binned)) {
    abort(label, " can be a `gbt_data` only if the training data is one too, as its `reference`.")
  }
  check_same_bins(check_data(data), input$binned, label)
  if (is.null(data[["y"]])) abort(label, " has no outcome. Give `y` to `gbt_data()`.")
  part <- read_validation_part(model$outcome, data$rows, input, list(
    y = data$y, weights = data$weights$value, groups = data$groups$value,
    offset = binned_offset(model, data, NULL, label),
    strata = strata_in(model$schema, data, NULL, label)
  ))
  list(set = native_dataset(binned_table(data, part$kept), part), unobserved = part$unobserved)
}
