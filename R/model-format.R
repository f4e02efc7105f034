# A model is a plain list. docs/model-format.md describes it.

format_version <- 2L

# Not yet calibrated. `plan$base` is the model that the fit went on from, if any.
new_model <- function(plan, fit) {
  base <- plan$base
  model <- structure(
    list(format_version = format_version, settings = plan$settings, schema = plan$schema,
         outcome = plan$outcome, intercept = base$intercept %||% fit$intercept,
         ensemble = fit$ensemble,
         cuts = list(values = fit$cuts, counts = fit$cut_counts),
         history = history_of(plan, fit$history, fit$rounds), best_iter = fit$best_iter,
         rows = as.integer(plan$sets$train$joined_rows)),
    class = "gbt"
  )
  units <- plan$outcome$units
  if (!is.null(units)) {
    model$ensemble <- scaled_leaves(model, units)
    model$intercept <- base$intercept %||% (fit$intercept * units)
  }
  model$settings <- ordered_settings(replace(model$settings, "intercept", list(model$intercept)))
  if (is.null(base)) return(model)
  model$ensemble <- joined_ensembles(list(base$ensemble, model$ensemble))
  model
}

new_forest <- function(plan, fit) {
  outcome <- plan$outcome
  metric <- c(squared = "rmse", quantile = "loss", logistic = "log_loss",
              multinomial = "log_loss", cox = "1 - concordance")[[outcome$loss]]
  error <- if (is.na(fit$oob_error)) NA_real_ else fit$oob_error
  trees <- as.integer(plan$settings$trees)
  model <- list(
    format_version = format_version, settings = plan$settings, schema = plan$schema,
    outcome = outcome, intercept = numeric(output_count(leaf_outcome(outcome))),
    ensemble = fit$ensemble, points = fit$points,
    history = list2DF(list(iter = trees, set = "oob", metric = metric, value = error)),
    best_iter = trees, rows = as.integer(plan$sets$train$joined_rows), oob_error = error,
    importance = fit$importance
  )
  structure(Filter(Negate(is.null), model), class = c("gbt_forest", "gbt"))
}

is_forest <- function(model) inherits(model, "gbt_forest")

# The outcome that a model's raw scores stand for.
link_outcome <- function(model) if (is_forest(model)) leaf_outcome(model$outcome) else model$outcome

leaf_width <- function(model) {
  if (is_forest(model) || model$settings$leaves == "vector") length(model$intercept) else 1L
}

parallel_trees <- function(model) {
  if (is_forest(model)) 1L else as.integer(model$settings$parallel_trees)
}

trees_per_round <- function(model) {
  length(model$intercept) %/% leaf_width(model) * parallel_trees(model)
}

# What native code needs to pack a model's first rounds.
native_model <- function(model, rounds = round_count(model)) {
  list(ensemble = model$ensemble, intercept = model$intercept, width = leaf_width(model),
       trees = as.double(rounds) * trees_per_round(model), levels = level_counts(model$schema),
       cuts = model$cuts)
}

round_count <- function(model) length(model$ensemble$tree_size) %/% trees_per_round(model)

are_valid_bounds <- function(bounds) is.null(bounds) || (is.double(bounds) && ncol(bounds) == 2)

is_valid_outcome <- function(outcome) {
  objective <- native_objective(outcome)
  any(outcome$kind == losses[[outcome$loss]]$kinds) && all(objective$widths > 0) &&
    !is.na(objective$link + objective$noise + objective$family) &&
    all(is.double(objective$parameters), are_valid_bounds(outcome$bounds),
        are_valid_units(outcome)) &&
    (outcome$loss == "custom" || outcome$link == losses[[outcome$loss]]$link)
}

is_valid_cuts <- function(cuts, columns) {
  is.double(cuts$values) && is.integer(cuts$counts) && length(cuts$counts) == columns &&
    all(cuts$counts >= 0 & cuts$counts < 65535) && sum(cuts$counts) == length(cuts$values)
}

is_valid_tuning <- function(model) {
  tuning <- model$tuning
  is.null(tuning) || all(is.data.frame(tuning), is.double(tuning$value), is.double(tuning$share),
                         is_number(model$search$folds), is_number(model$search$value))
}

checked_parts <- c("format_version", "outcome", "intercept", "settings", "cuts", "schema",
                   "best_iter", "rows", "calibration", "blend", "tuning", "search", "conformal")

# Native code checks the trees. This checks the rest of the model.
check_model <- function(model) {
  version <- if (is.list(model)) model$format_version
  # For one row the check would take longer than the prediction, so the last model's is remembered.
  checked <- if (is.list(model)) {
    list(class(model), .subset(model, checked_parts),
         length(.subset2(model, "ensemble")["tree_size"][[1]]))
  }
  if (!is.null(checked) && identical(checked, process$checked)) return(invisible())
  if (is_number(version) && version > format_version) {
    abort("This model has format ", version, ", from a newer gbt. Update the package to use it.")
  }
  refuse_damaged("The model",
    format_version = version %in% seq_len(format_version),
    outcome = is_valid_outcome(model$outcome),
    intercept = is.double(model$intercept) &&
                        length(model$intercept) == output_count(link_outcome(model)),
    settings = (is_forest(model) || model$settings$leaves %in% setting_table$leaves$check) &&
                       trees_per_round(model) >= 1,
    cuts = is_forest(model) || is_imported(model) || is_valid_cuts(model$cuts,
                                                                   length(model$schema$names)),
    schema = is_valid_schema(model$schema),
    calibration = is_valid_calibration(model),
    blend = is_valid_blend(model),
    tuning = is_valid_tuning(model),
    conformal = is_valid_conformal(model),
    best_iter = is_number(model$best_iter) && follows_rule(model$best_iter,
                                                           count_rule(1, round_count(model)))
  )
  process$checked <- checked
  invisible()
}

described_model <- function(value) {
  if (!inherits(value, "gbt")) return(described(value))
  if (is_forest(value)) "a forest" else "an imported one, which has no cuts"
}

check_object <- function(object) {
  if (!inherits(object, "gbt")) {
    abort("`object` must be a model from `gbt_train()` or `gbt_forest()`, not ", described(object),
          ".")
  }
  check_model(object)
}

#' @rdname plot.gbt
#' @export
nobs.gbt <- function(object, ...) object$rows
