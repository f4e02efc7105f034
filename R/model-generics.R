#' Refit a model, and R's other habits
#'
#' @description
#' `update()` trains a model again with other data, terms or settings. A model holds neither its
#' call nor its data, so give the data each time.
#'
#' ```r
#' fit <- gbt_train(mag ~ ., quakes, seed = 1)
#' update(fit, . ~ . - stations, quakes)
#' ```
#'
#' This is the same fit without `stations`. `formula()` gives a model's formula with `.` written
#' out, and `variable.names()` its predictors.
#'
#' @section What `update()` keeps:
#' It keeps the loss and the settings as they were used, the seed and the chosen number of rounds
#' among them. Give `trees = NULL` to have the rounds chosen again. Calibrated quantiles and
#' distributions always choose again. The intercept is fitted anew.
#'
#' Give again any weights, groups, functions, separate validation data, `folds`, or offset that was
#' a vector. A blend from [gbt_tune()] cannot be updated.
#'
#' @section Fitted values and residuals:
#' `fitted()` and `residuals()` need `newdata`. On the training rows they are far too good: use
#' `gbt_cv()$predictions` for honest ones. Without `newdata`, `fitted()` gives a forest's out-of-bag
#' predictions.
#'
#' @param object,x A model from [gbt_train()], [gbt_tune()] or [gbt_forest()].
#' @param formula. Changes to the formula, as in [update.formula()].
#' @param data The data to train on.
#' @param y The outcome, if the model was not trained with a formula.
#' @param newdata The rows, as in [predict.gbt()].
#' @param ... For `update()`, arguments of `gbt_train()` or `gbt_forest()`. For `fitted()` and
#'   `residuals()`, those of `predict()`.
#' @returns `update()` gives a new model. `residuals()` gives a numeric outcome less its prediction.
#' @examples
#' fit <- gbt_train(mag ~ ., quakes, trees = 50, seed = 1)
#' formula(fit)
#' variable.names(fit)
#' update(fit, . ~ . - stations, quakes, tree_depth = 3)
#' summary(residuals(fit, quakes))
#' @name gbt_generics
NULL

#' @rdname gbt_generics
#' @export
variable.names.gbt <- function(object, ...) {
  check_model(object)
  object$schema$names
}

# `env` is where its functions are looked up.
model_formula <- function(model, env) {
  recipe <- model$schema$recipe
  if (is.null(recipe)) {
    abort("The model was not trained with a formula. `variable.names()` gives its predictors.")
  }
  terms <- lapply(recipe$labels, function(label) {
    if (label %in% names(recipe$calls)) str2lang(label) else as.name(label)
  })
  offsets <- lapply(recipe$offsets, function(term) call("offset", unscoped(term)))
  strata <- lapply(recipe$strata, function(term) call("strata", unscoped(term)))
  stats::as.formula(call("~", unscoped(recipe$response), sum_of(c(terms, offsets, strata))), env)
}

#' @rdname gbt_generics
#' @export
formula.gbt <- function(x, ...) {
  check_model(x)
  model_formula(x, parent.frame())
}

#' @rdname gbt_generics
#' @export
fitted.gbt <- function(object, newdata, ...) {
  if (missing(newdata) && !is_forest(object)) {
    abort("A model does not keep its training data. Call `predict(fit, data)`, or for predictions ",
          "of rows that it has not seen, `gbt_cv()`.")
  }
  call <- match.call()
  call[[1]] <- quote(stats::predict)
  call$object <- object
  eval(call, parent.frame())
}

#' @rdname gbt_generics
#' @export
residuals.gbt <- function(object, newdata, y = NULL, ...) {
  check_model(object)
  outcome <- object$outcome
  if (!outcome$kind %in% numeric_outcomes || outcome$loss %in% c("quantile", "rank")) {
    abort("Residuals need a model of a number's mean or median. Compare `predict(fit, data)` ",
          "with the outcome instead.")
  }
  if (missing(newdata)) {
    abort("A model does not keep its training data. Call `residuals(fit, data)`",
          if (is_forest(object)) ", or take `predict(fit)` from the outcome to be out of bag", ".")
  }
  newdata <- check_newdata(newdata, object)
  y <- newdata_outcome(object, newdata, y, parent.frame())
  check_rows(y, nrow(newdata), "`y`")
  call <- match.call()
  call[[1]] <- quote(stats::predict)
  call[c("object", "newdata")] <- list(object, newdata)
  call$y <- NULL
  predicted <- eval(call, parent.frame())
  `attributes<-`(c(outcome_labels(outcome, y, "`y`")) - c(predicted), attributes(predicted))
}

# The arguments that would train the model again.
training_arguments <- function(model) {
  settings <- if (is_forest(model)) model$settings else upgraded_settings(model$settings)
  outcome <- model$outcome
  if (is_forest(model) && !is.null(names(settings$cat_smooth))) settings$cat_smooth <- NULL
  had_pilots <- !is.null(settings$calibration) && is.null(settings$stop_iter) &&
    !settings$match_total
  settings[c("intercept", "calibration", "loss", if (had_pilots) "trees")] <- NULL
  if (!is_forest(model) && outcome$loss != "custom") {
    # Each target may have a Huber slope of its own, which is then chosen again.
    parameters <- outcome$parameters[lengths(outcome$parameters) == 1]
    settings$loss <- do.call(gbt_loss, c(list(outcome$loss), parameters))
  }
  settings$offset <- model$schema$offset$expression
  Filter(function(value) is.list(value) || length(value) > 0, settings)
}

# What a model was trained with, and does not hold.
unkept_arguments <- function(model) {
  settings <- model$settings
  c(model$trained_with, if (model$outcome$loss == "custom") "loss",
    if ("custom" %in% settings$metric) "metric",
    if (!is.null(settings$stop_iter) && is.null(settings$validation)) "validation",
    if (!is.null(model$schema$offset) && is.null(model$schema$offset$expression)) "offset")
}

#' @rdname gbt_generics
#' @export
update.gbt <- function(object, formula. = NULL, data, y = NULL, ...) { # nolint: object_name_linter.
  check_model(object)
  refuse_blend(object, "A blend cannot be updated")
  if (is_imported(object)) abort("A model from XGBoost has no settings to train with.")
  env <- parent.frame()
  changes <- formula.
  if (missing(data) && !is_formula(changes)) {
    data <- changes
    changes <- NULL
  }
  if (missing(data) || is.null(data)) {
    abort("A model holds no data. Give it, as in `update(fit, data = train)`.")
  }
  given <- as.list(match.call(expand.dots = FALSE)$...)
  held <- Filter(function(name) is_binned(data) && !is.null(data[[name]]$value),
                 c("weights", "offset", "groups"))
  lacking <- setdiff(unkept_arguments(object), c(names(given), held))
  if (length(lacking) > 0) {
    abort("The model does not keep its ", ticked(lacking[1]), ". Give it again, or NULL for none.")
  }
  if (is.null(y) && !is_binned(data)) {
    y <- model_formula(object, env)
    if (!is.null(changes)) y <- stats::update(y, changes)
  }
  inputs <- Filter(Negate(is.null), list(data, y))
  eval(as.call(c(if (is_forest(object)) quote(gbt::gbt_forest) else quote(gbt::gbt_train), inputs,
                 updated_arguments(object, given, inputs, env))), env)
}

updated_arguments <- function(model, given, inputs, env) {
  kept <- training_arguments(model)
  names(inputs) <- c("x", "y")[seq_along(inputs)]
  count <- length(suppressWarnings(read_input(sort_inputs(inputs, "update"), list()))$raw$names)
  if (kept$mtry >= min(count, length(model$schema$names))) kept$mtry <- Inf
  if ("loss" %in% names(given)) kept[c("metric", "quantiles", "match_total", "max_step")] <- NULL
  kept[unlist(lapply(names(given), same_setting))] <- NULL
  is_control <- names(kept) %in% settings_of("gbt_control")
  changed <- check_control(eval(given[["control"]], env) %||% gbt_control())
  control <- do.call(gbt_control, utils::modifyList(kept[is_control], changed))
  c(kept[!is_control], given[names(given) != "control"], list(control = control))
}
