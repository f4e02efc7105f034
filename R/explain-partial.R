#' See how predictions change with a variable
#'
#' @description
#' Computes partial dependence: it sets a variable to one value in every row, averages the
#' predictions, and repeats that for other values. The curve plays the part of a coefficient of
#' [lm()], but need not be straight.
#'
#' ```r
#' air <- subset(airquality, !is.na(Ozone))
#' fit <- gbt_train(Ozone ~ ., air, seed = 1)
#' gbt_partial(fit, air, "Temp", grid = list(Temp = c(60, 75, 90)))
#' ```
#'
#' The mean prediction is about 27 ppb of ozone at both 60 and 75 degrees, and about 77 at 90. So
#' temperature matters only on hot days. Take care with strongly correlated predictors: setting one
#' alone makes rows that could not occur.
#'
#' @param object A model from [gbt_train()] or [gbt_forest()].
#' @param newdata The rows to average over, as in [predict.gbt()]. All are predicted for each point
#'   of the grid, so give a sample of large data.
#' @param vars One name, or two to see an interaction. Each is a predictor, or a column from which
#'   the formula computes predictors.
#' @param grid The most values to try for a number, taken at even quantiles of `newdata`. Raise it
#'   for a finer curve. A factor gets all the levels that occur. Or give a named list of the values.
#' @param ... Must be empty, except for graphical parameters in `plot()`.
#' @param type Whether to average the `"response"`, such as a probability, or the raw score on the
#'   `"link"` scale.
#' @param offset The offset of `newdata`, as in `predict()`. It stays the same at every point.
#' @param individual For how many rows to keep their own curves, which `plot()` draws behind the
#'   mean. Curves that are not parallel show an interaction. It needs one variable.
#' @param x A result of `gbt_partial()`.
#' @param output The name or number of the output to draw. By default it is the model's `event`.
#'   Without one, all are drawn for the mean of one variable, and otherwise the first.
#' @inheritParams gbt_train
#' @returns A data frame with a column for each variable, `prediction`, and `output` if there are
#'   several. Two classes are one output: the probability of the `event`, by default the second.
#'   The attribute `"individual"` is a matrix with those rows, and a column for each kept curve.
#' @examples
#' air <- subset(airquality, !is.na(Ozone))
#' fit <- gbt_train(Ozone ~ ., air, seed = 1)
#' gbt_partial(fit, air, "Temp", grid = list(Temp = c(60, 75, 90)))
#' plot(gbt_partial(fit, air, "Temp", individual = 30))
#' plot(gbt_partial(fit, air, c("Temp", "Wind"), grid = 10))
#' @order 1
#' @export
gbt_partial <- function(object, newdata, vars, grid = 20, ..., type = c("response", "link"),
                        offset = NULL, device = c("auto", "cpu", "cuda"), threads = NULL,
                        individual = 0) {
  refuse_unknown(dot_names(...), "gbt_partial", names(formals(gbt_partial)))
  check_object(object)
  type <- check_option(type, "type", c("response", "link"))
  runtime <- check_runtime(device, threads)
  env <- parent.frame()
  newdata <- check_newdata(if (!missing(newdata)) newdata, object)
  if (nrow(newdata) == 0) abort("`newdata` has no rows.")
  if (!is.null(object$schema$recipe) && !is_binned(newdata)) {
    newdata <- formula_data(newdata, "`newdata`")
  }
  given <- column_arguments(environment(), newdata, env)$offset$value
  rows <- list(table = newdata_table(object, newdata, env),
               offset = newdata_offset(object, newdata, given, env))
  sources <- partial_sources(object$schema, newdata, if (!missing(vars)) vars)
  axes <- Map(partial_axis, sources, names(sources), check_grid(grid, names(sources)),
              MoreArgs = list(schema = object$schema, table = rows$table, runtime = runtime))
  points <- expand.grid(axes, KEEP.OUT.ATTRS = FALSE)
  kept <- individual_rows(individual, nrow(newdata), axes)
  outcome <- if (type == "link") link_outcome(object) else response_outcome(object$outcome)
  is_reversed <- type == "response" && identical(outcome$units, -1)
  results <- lapply(seq_len(nrow(points)), function(point) {
    rows$table <- table_at(object, newdata, rows$table, points[point, , drop = FALSE], sources, env)
    values <- predict_natively(object, rows, type, object$best_iter, runtime)
    if (is_reversed) values <- 1 - values
    rbind(colMeans(values), values[kept, , drop = FALSE])
  })
  # Points and outputs, by the mean and then each kept row.
  values <- matrix(aperm(array(unlist(results), c(dim(results[[1]]), nrow(points)))),
                   ncol = 1 + length(kept))
  structure(partial_frame(points, matrix(values[, 1], nrow(points)), outcome),
            individual = if (length(kept) > 0) `colnames<-`(values[, -1, drop = FALSE], kept),
            event = shown_output(object), title = partial_title(object, type))
}

partial_title <- function(model, type) {
  if (type == "link" && !is_forest(model)) return("Mean raw score")
  if (has_classes(model$outcome)) "Mean probability" else "Mean prediction"
}

# Evenly spaced.
individual_rows <- function(count, rows, axes) {
  count <- check_number(count, "individual", count_rule(0, unlimited = TRUE))
  if (count > 0 && length(axes) > 1) abort("`individual` curves need one variable in `vars`.")
  round(seq(1, rows, length.out = min(count, rows)))
}

# Each of `vars` is a column from which a formula computes predictors, or the place of a predictor.
partial_sources <- function(schema, newdata, vars) {
  if (!is.character(vars) || !length(vars) %in% 1:2 || anyNA(vars) || anyDuplicated(vars) > 0) {
    abort("`vars` must name one or two different variables, not be ", described(vars), ".")
  }
  inputs <- if (!is_binned(newdata)) unlist(lapply(schema$recipe$calls, value_names))
  inputs <- intersect(inputs, schema$recipe$inputs)
  find_columns(enc2utf8(vars), union(schema$names, inputs), "The model")
  Map(function(name) {
    if (name %in% inputs) list(column = newdata[[name]]) else list(place = match(name,
                                                                                 schema$names))
  }, enc2utf8(vars))
}

# For each variable, a count or its values.
check_grid <- function(grid, vars) {
  if (!is.list(grid)) return(list(check_number(grid, "grid", count_rule(2))))
  if (!all(vars %in% names(grid)) || any(lengths(grid) == 0)) {
    abort("As a list, `grid` must give values for ", listed(ticked(vars)), ".")
  }
  lapply(grid[vars], list)
}

# The inverse of how a predictor is read.
as_predictor <- function(values, kind, levels) {
  values[is.na(values)] <- NA
  column_kinds[[kind]]$restore(values, levels)
}

# Every level that occurs, or observed values at even quantiles.
partial_axis <- function(source, name, grid, schema, table, runtime) {
  if (is.list(grid)) return(grid[[1]])
  place <- source$place
  column <- source$column %||%
    as_predictor(column_values(table, place, runtime), schema$kinds[place], schema$levels[[place]])
  if (is.character(column)) column <- factor(column)
  column <- sort(column)
  if (length(column) == 0) abort("Column ", ticked(name), " of `newdata` has only missing values.")
  distinct <- column[!duplicated(column)]
  if (is.factor(column)) return(droplevels(distinct))
  if (length(distinct) <= grid) return(distinct)
  chosen <- column[round(seq(1, length(column), length.out = grid))]
  chosen[!duplicated(chosen)]
}

# The table with each variable set to its value at one point.
table_at <- function(model, newdata, table, point, sources, env) {
  places <- unlist(lapply(sources, `[[`, "place"))
  inputs <- setdiff(names(point), names(places))
  if (length(inputs) > 0) {
    newdata <- as.data.frame(newdata)
    newdata[inputs] <- lapply(point[inputs], rep, nrow(newdata))
    table <- suppressWarnings(newdata_table(model, newdata, env), classes = "gbt_warning")
  }
  if (length(places) == 0) return(table)
  own <- c(lapply(model$schema[c("names", "kinds", "levels")], `[`, places), is_named = TRUE)
  values <- table_values(match_raw(own, raw_table(point), "`grid`", NULL), check_runtime("cpu", 1))
  table$swaps <- Map(function(column, value) list(column = column, values = rep(value, table$rows)),
                     places, values)
  table
}

partial_frame <- function(points, means, outcome) {
  frame <- points[rep(seq_len(nrow(points)), ncol(means)), , drop = FALSE]
  added <- list(prediction = c(means),
                output = if (ncol(means) > 1) rep(output_names(outcome), each = nrow(points)))
  frame <- c(as.list(frame), Filter(length, added))
  # A variable called `prediction` or `output` is the one that gets a suffix.
  names(frame) <- rev(make.unique(rev(names(frame))))
  structure(list2DF(frame), class = c("gbt_partial", "data.frame"))
}
