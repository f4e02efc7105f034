#' Find the variables that matter most
#'
#' @description
#' Ranks a model's predictors by how much it relies on each.
#'
#' ```r
#' air <- subset(airquality, !is.na(Ozone))
#' fit <- gbt_train(Ozone ~ ., air, seed = 1)
#' gbt_importance(fit)
#' ```
#'
#' Wind and temperature come first, with about four fifths of the total between them. Importance has
#' no sign: [gbt_partial()] shows the direction of an effect. Correlated predictors share their
#' importance, so each may look weaker than it is.
#'
#' @section Which type to use:
#' * `"gain"` adds up the gains of a variable's splits: over the rounds up to the best, or for a
#'   forest's average tree. It needs no data, but favours variables with many values.
#' * `"permutation"` is how much worse the model does when the variable is shuffled. On held-out
#'   rows it shows what truly helps to predict. For boosting, its unit is the model's first built-in
#'   metric. For a forest it is the mean squared error, added over targets and classes; of two
#'   classes, one counts. Without `newdata`, a forest that was grown with `importance = TRUE` gives
#'   the mean over its trees, each on its out-of-bag rows.
#' * `"shap"` is the mean absolute [gbt_shap()] value, for each output: how far the variable moves a
#'   raw score on average. It needs `newdata`, but no outcome.
#'
#' @param object A model from [gbt_train()] or [gbt_forest()].
#' @param type The measure; see Which type to use.
#' @param newdata The rows to measure on, as in [predict.gbt()]. Held-out rows are best.
#' @param y Their outcome, or the name of its column. By default it comes from the model's formula.
#' @param ... Must be empty, except for graphical parameters in `plot()`.
#' @param weights,offset,groups Those of `newdata`, as in [gbt_train()].
#' @param repeats How many shuffles are averaged. Raise it if `newdata` has few rows. The shuffles
#'   follow from the model's seed.
#' @param x A result of `gbt_importance()`.
#' @param top How many variables to draw.
#' @inheritParams gbt_train
#' @returns A data frame of `variable` and `importance`, the most important first. For the SHAP
#'   values of several outputs it also has `output`. A variable that no tree splits has 0.
#' @examples
#' air <- subset(airquality, !is.na(Ozone))
#' held_out <- seq(1, nrow(air), by = 4)
#' fit <- gbt_train(Ozone ~ ., air[-held_out, ], seed = 1)
#' gbt_importance(fit)
#'
#' # The rise in RMSE, in ppb of ozone, when each column is shuffled
#' plot(gbt_importance(fit, "permutation", air[held_out, ], repeats = 10))
#' @order 1
#' @export
gbt_importance <- function(object, type = c("gain", "permutation", "shap"), newdata = NULL,
                           y = NULL, ..., weights = NULL, offset = NULL, groups = NULL, repeats = 3,
                           device = c("auto", "cpu", "cuda"), threads = NULL) {
  refuse_unknown(dot_names(...), "gbt_importance", names(formals(gbt_importance)))
  check_object(object)
  type <- check_option(type, "type", c("gain", "permutation", "shap"))
  repeats <- check_number(repeats, "repeats", count_rule())
  runtime <- check_runtime(device, threads)
  if (type == "gain") return(importance_frame(object, type, gain_importance(object)))
  if (type == "permutation" && is.null(newdata)) {
    return(importance_frame(object, type, stored_importance(object)))
  }
  env <- parent.frame()
  table <- newdata_table(object, newdata <- check_newdata(newdata, object), env)
  if (table$rows == 0) abort("`newdata` has no rows.")
  given <- lapply(column_arguments(environment(), newdata, env), `[[`, "value")
  if (is_binned(newdata)) {
    given$weights <- given$weights %||% newdata$weights$value
    given$groups <- given$groups %||% newdata$groups$value
  }
  if (type == "shap") {
    weights <- check_weights(given$weights, table$rows, "`weights`")
    return(importance_frame(object, type, shap_importance(object, table, weights, runtime)))
  }
  given$y <- newdata_outcome(object, newdata, y, env)
  given$offset <- newdata_offset(object, newdata, given$offset, env)
  given$strata <- strata_in(object$schema, newdata, env, "`newdata`")
  importance_frame(object, type, permutation_importance(object, table, given, repeats, runtime))
}

# `importance` has a column for each output, if it is by output.
importance_frame <- function(model, type, importance) {
  variables <- model$schema$names
  frame <- data.frame(variable = rep(variables, NCOL(importance)), importance = c(importance))
  if (NCOL(importance) > 1) {
    frame$output <- rep(output_names(link_outcome(model)), each = length(variables))
  }
  frame <- frame[order(frame$importance, decreasing = TRUE), ]
  structure(frame, row.names = seq_len(nrow(frame)), type = type,
            class = c("gbt_importance", "data.frame"))
}

gain_importance <- function(model) {
  gain <- native("node_sums", list(model = native_model(model, model$best_iter)))$gain
  # A leading zero for the leaves and each variable lists them all.
  variables <- c(-1L, seq_along(model$schema$names) - 1L)
  totals <- rowsum(c(numeric(length(variables)), gain),
                   c(variables, model$ensemble$variable[seq_along(gain)]))[-1]
  if (is_forest(model)) totals / round_count(model) else totals
}

stored_importance <- function(model) {
  if (is.null(model$importance)) {
    abort("`type = \"permutation\"` needs `newdata`, or a forest from ",
          "`gbt_forest(importance = TRUE)`.")
  }
  refuse_damaged("The model", importance = is.double(model$importance) &&
                   length(model$importance) == length(model$schema$names))
  model$importance
}

# Rows are explained in parts of this many values.
shap_part_cells <- 2^24

shap_importance <- function(model, table, weights, runtime) {
  weights <- as.vector(weights %||% rep(1, table$rows))
  cells <- length(table$places) * length(model$intercept)
  rows <- seq_len(table$rows)
  totals <- 0
  for (part in split(rows, (rows - 1L) %/% as.integer(ceiling(shap_part_cells / cells)))) {
    table$selected <- part
    values <- shap_natively(model, table, model$best_iter, FALSE, runtime)$values
    totals <- totals + colSums(matrix(abs(values) * weights[part], length(part)))
  }
  matrix(totals / sum(weights), length(table$places))
}

newdata_outcome <- function(model, newdata, y, env) {
  if (is_string(y) && is.data.frame(newdata) && (nrow(newdata) > 1 || y %in% names(newdata))) {
    return(newdata[[find_columns(y, names(newdata), "`newdata`")]])
  }
  y <- y %||% if (is_binned(newdata)) newdata[["y"]]
  response <- model$schema$recipe$response
  if (!is.null(y)) return(y)
  if (is.null(response) || !all(free_variables(response) %in% colnames(newdata))) {
    abort("`y` is needed: give the outcome of `newdata`, or the name of its column.")
  }
  evaluate_response(response, formula_data(newdata, "`newdata`"), env)
}

part_labels <- list(y = "`y`", weights = "`weights`", offset = "`offset`", groups = "`groups`")

permutation_importance <- function(model, table, given, repeats, runtime) {
  part <- read_part(model$outcome, given, table$rows, part_labels)
  warn_unobserved(part$unobserved)
  table$selected <- part$kept
  set <- native_dataset(table, part)
  error <- error_measure(model, set, runtime)
  error_of <- function(table) {
    error(predict_natively(model, list(table = table, offset = set$offset), "link",
                           model$best_iter, runtime))
  }
  kept <- part$kept %||% seq_len(table$rows)
  orders <- lapply(seq_len(repeats), function(draw) {
    native("shuffle", list(rows = length(kept), draw = draw, seed = model$settings$seed %||%
                             0))$order
  })
  before <- error_of(table)
  importance <- numeric(length(table$places))
  for (column in setdiff(model$ensemble$variable + 1L, 0)) {
    values <- column_values(table, column, runtime)
    importance[column] <- mean(vapply(orders, function(order) {
      shuffled <- replace(numeric(table$rows), kept, values[order])
      table$swaps <- list(list(column = column, values = shuffled))
      error_of(table) - before
    }, 0))
  }
  importance
}

column_values <- function(table, column, runtime) {
  c(native("table_values", list(table = table, runtime = runtime, column = column))$values)
}

# Gives a function of raw scores, for which smaller is better.
error_measure <- function(model, set, runtime) {
  if (is_forest(model) && model$outcome$kind != "survival") {
    labels <- score_shaped_labels(link_outcome(model), set)
    weights <- as.vector(set$weights %||% rep(1, NROW(labels)))
    return(function(scores) sum((scores - c(labels))^2 * weights, na.rm = TRUE) / sum(weights))
  }
  outcome <- model$outcome
  metric <- c(if (is_forest(model)) "concordance", setdiff(model$settings$metric, "custom"),
              losses[[outcome$loss]]$metric, if (has_classes(outcome)) "log_loss" else "rmse")[1]
  check_metrics_fit(metric, outcome, list(set), "`y`")
  event <- match(model$settings$event, event_classes(outcome))
  sign <- if (is_higher_better(metric)) -1 else 1
  function(scores) sign * score_natively(outcome, set, scores, metric, runtime, event = event)
}
