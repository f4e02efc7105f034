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

permutation_importance <- function(model, table, given, repeats, runtime) {
  labels <- lapply(c(y = "y", weights = "weights", offset = "offset", groups = "groups"), ticked)
  part <- read_part(model$outcome, given, table$rows, labels)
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
  if (is_forest(model)) {
    labels <- score_shaped_labels(link_outcome(model), set)
    weights <- as.vector(set$weights %||% rep(1, NROW(labels)))
    return(function(scores) sum((scores - c(labels))^2 * weights, na.rm = TRUE) / sum(weights))
  }
  outcome <- model$outcome
  metric <- c(setdiff(model$settings$metric, "custom"), losses[[outcome$loss]]$metric,
              if (has_classes(outcome)) "log_loss" else "rmse")[1]
  check_metrics_fit(metric, outcome, list(set), "`y`")
  function(scores) {
    score_natively(outcome, set, scores, metric, runtime) * if (is_reward(metric)) -1 else 1
  }
}
