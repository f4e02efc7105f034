#' Predict for new rows
#'
#' @description
#' Applies boosted trees or a forest to new data. The result is the same on any device.
#'
#' ```r
#' fit <- gbt_train(Species ~ ., iris, seed = 1)
#' predict(fit, iris[c(1, 71), ])
#' ```
#'
#' Each row holds one flower's probabilities, with a column for each species. The first is almost
#' surely a setosa; the second is likely a versicolor, but may be a virginica. Add `type = "class"`
#' to get the likeliest species. Unlike [predict.glm()], the default is the response, not the link.
#'
#' @param object A model from [gbt_train()], [gbt_tune()], [gbt_forest()] or [gbt_from_xgboost()].
#' @param newdata The rows to predict: a data frame, a dense or sparse matrix, or a [gbt_data()]
#'   with the training data as its `reference`. A model does not keep its training data, so only a
#'   forest can do without `newdata`: it then gives its out-of-bag predictions. See How new data is
#'   matched.
#' @param type What to predict; see Value.
#' @param ... Must be empty.
#' @param trees The number of rounds, or of a forest's trees, to use; by default
#'   `object$best_iter`. Lower it to see what a shorter fit would have predicted. A blend from
#'   [gbt_tune()] refuses it.
#' @param offset The offset of the new rows, as a raw score. A model that was trained with an offset
#'   needs one, unless that came from columns which `newdata` has too. It is looked up in `newdata`
#'   first. It is added to the intercept, but replaces that of a model from [gbt_from_xgboost()].
#' @param strict_shape For `type = "leaf"`: whether to give an array of five dimensions.
#' @param level For `"interval"` and `"set"`: the share of new outcomes to cover.
#' @param quantiles For `"quantile"`: the levels, which come out in rising order. By default they
#'   are the model's own, or 0.1, 0.5 and 0.9.
#' @param times For `"survival"`: the times.
#' @inheritParams gbt_train
#'
#' @section How new data is matched:
#' Columns are matched by name, and extra ones are ignored. If the training data had no names,
#' `newdata` must have as many columns, in the same order.
#'
#' Levels are matched by label. One that training did not see counts as missing, with a warning.
#'
#' The entries that a sparse matrix leaves out are zeros, but are missing values to a model from
#' `gbt_from_xgboost()`. [gbt_data_types] has the other rules.
#'
#' @returns The shape depends only on the model and `type`, so one row or no rows keep every
#'   dimension. `type = "response"` gives:
#'
#' | Outcome | Prediction |
#' |---|---|
#' | A number | A vector |
#' | Classes | A matrix of probabilities with a column for each level, even for two |
#' | Several targets or labels | A matrix with a column for each |
#' | Several factors | A list of matrices of probabilities |
#' | Quantiles | Rows by quantiles, and by targets if there are several; they never cross |
#' | Survival times | A time for `"aft"`, and a relative risk for `"cox"` |
#' | A distribution | Its mean |
#'
#' The other types are:
#' * `"prob"`: the same, for classes, labels and factors only.
#' * `"class"`: a factor with the training levels, a data frame of such factors, or a logical matrix
#'   of labels.
#' * `"link"`: the raw scores, with any offset. For two classes that is the log odds of the `event`.
#'   Those of quantiles are not yet sorted. A forest's are its means or shares.
#' * `"leaf"`: an integer matrix of rows by trees, which holds the `node` numbers of
#'   [as.data.frame.gbt()]. With `strict_shape`, it is an array of row by round by target by class
#'   or quantile by parallel tree. That is `NA` where a factor has fewer classes, and an axis that
#'   vector leaves span has length 1.
#'
#' Some types need a certain kind of model. Several targets add a last dimension.
#'
#' | `type` | Model | Columns |
#' |---|---|---|
#' | `"parameters"` | The distribution loss | Its parameters; see [gbt_loss()] |
#' | `"quantile"` | A distribution, AFT, quantiles, or calibrated numbers | `q0.1` and so on |
#' | `"interval"` | The same; boosted quantiles must hold both ends | `lower`, `upper` |
#' | `"set"` | Classes, after [gbt_calibrate()] | Whether each class is in the set |
#' | `"survival"` | Cox, AFT, or a survival forest | The chance of no event by each time |
#' | `"terms"` | One that has [gbt_terms()] | Each term's effect, and any `(offset)` |
#'
#' The terms and their attribute `"constant"` add up to the raw score. The curve of a Cox model or a
#' forest stays level after the last event in training. Cox's takes the predictors as constant.
#' @examples
#' held_out <- seq(1, 150, by = 5)
#' fit <- gbt_train(Species ~ ., iris[-held_out, ], seed = 1)
#' head(predict(fit, iris[held_out, ]))
#' table(predict(fit, iris[held_out, ], type = "class"), iris$Species[held_out])
#' @export
predict.gbt <- function(object, newdata, type = c("response", "link", "class", "prob", "leaf"), ...,
                        trees = NULL, offset = NULL, strict_shape = FALSE,
                        device = c("auto", "cpu", "cuda"), threads = NULL, level = 0.9,
                        quantiles = NULL, times = NULL) {
  if (...length() > 0) refuse_unknown(dot_names(...), "predict", names(formals(predict.gbt)))
  check_model(object)
  type <- check_type(type, object, c(strict_shape = check_flag(strict_shape, "strict_shape"),
                                     level = !missing(level), quantiles = !is.null(quantiles),
                                     times = !is.null(times)))
  rounds <- check_rounds(trees, object)
  if (!type %in% c("link", "leaf", "terms")) check_calibrated_rounds(object, rounds)
  runtime <- check_runtime(device, threads)
  if (missing(newdata)) {
    if (!is_forest(object) || !is.null(substitute(offset))) check_newdata(NULL)
    return(predict_out_of_bag(object, type, rounds, runtime))
  }
  env <- parent.frame()
  newdata <- check_newdata(newdata, object)
  rows <- list(table = newdata_table(object, newdata, env))
  if (type == "leaf") {
    leaves <- predict_natively(object, rows, "leaf", rounds, runtime)
    return(if (strict_shape) strict_leaves(object, leaves) else leaves)
  }
  given <- if (!missing(offset)) column_arguments(environment(), newdata, env)$offset$value
  rows$offset <- newdata_offset(object, newdata, given, env)
  job <- list(model = object, rows = rows, rounds = rounds, runtime = runtime)
  switch(type,
    parameters = predict_parameters(job),
    quantile = predict_quantiles(job, quantiles),
    interval = predict_interval(job, check_between(level, "level", 0, 1)),
    set = predict_set(job, check_between(level, "level", 0, 1)),
    survival = predict_survival(job, times, strata_in(object$schema, newdata, env, "`newdata`")),
    terms = predict_terms(job),
    link = shape_prediction(link_outcome(object), job_values(job, "link"), type),
    {
      is_binary <- !is.null(scored_class(object$outcome))
      shape_prediction(object$outcome, job_values(job, "response", is_binary), type)
    }
  )
}

# A `job` is a model, with the rows, rounds and runtime of a prediction.
job_values <- function(job, what, has_complement = FALSE, ...) {
  predict_natively(job$model, job$rows, what, job$rounds, job$runtime, has_complement, ...)
}

usual_types <- c("response", "link", "class", "prob", "leaf")
further_types <- c("parameters", "quantile", "interval", "set", "survival", "terms")

# The types that read each argument.
type_arguments <- list(strict_shape = "leaf", level = c("interval", "set"), quantiles = "quantile",
                       times = "survival")

# `is_given` says which of those arguments are.
check_type <- function(type, model, is_given) {
  type <- if (identical(type, usual_types)) type[1] else
    check_choice(type, "type", c(usual_types, further_types))
  if (type %in% c("class", "prob", "set") && !has_classes(model$outcome)) {
    abort("`type = ", quoted(type), "` needs a model of classes. This one was trained on numbers; ",
          "use `type = \"response\"`, or train on a factor.")
  }
  for (name in names(is_given)[is_given]) {
    if (type %in% type_arguments[[name]]) next
    readers <- paste0("`type = ", quoted(type_arguments[[name]]), "`")
    abort(ticked(name), " is for ", listed(readers, "or"), ", and not ", quoted(type), ".")
  }
  type
}

check_rounds <- function(trees, model) {
  if (is.null(trees)) return(model$best_iter)
  refuse_blend(model, "A blend takes no `trees`")
  check_number(trees, "trees", count_rule(as.integer(is_forest(model)), round_count(model)))
}

check_newdata <- function(newdata, model) {
  if (is.null(newdata)) abort("`newdata` is needed: a model does not keep its training data.")
  if (!is_binned(newdata)) return(check_table(newdata, "`newdata`"))
  check_thresholds(check_data(newdata), model, "`newdata`")
  newdata
}

newdata_table <- function(model, newdata, env) {
  table <- if (is_binned(newdata)) binned_table(newdata) else
    match_table(model$schema, newdata, "`newdata`", env)
  # XGBoost's trees were grown with a sparse matrix's absent entries as missing values.
  c(table, absent_is_missing = is_imported(model))
}

newdata_offset <- function(model, newdata, given, env) {
  if (is.null(given) && !has_offset(model$schema)) return(NULL)
  if (is_forest(model)) abort("A forest takes no `offset`.")
  check_offset(offset_for(model, newdata, given, env, "`newdata`"), NULL, "The offset")
}

predict_out_of_bag <- function(model, type, rounds, runtime) {
  is_kept <- type %in% c("response", "class", "prob", if (model$outcome$loss != "quantile") "link")
  if (!is_kept || rounds != round_count(model)) {
    abort("`newdata` is needed for ", if (is_kept) "fewer `trees`" else "this `type`",
          ": a forest keeps only the out-of-bag predictions of all its trees.")
  }
  if (!is.double(model$oob) || !identical(ncol(model$oob), output_count(model$outcome))) {
    abort("The model is damaged: its `oob` is not valid.")
  }
  is_adjusted <- type != "link" && has_calibrated_probabilities(model)
  values <- if (is_adjusted) responses_of(model, model$oob, runtime) else model$oob
  shape_prediction(model$outcome, values, type)
}

# From raw scores that the link cannot take as they are.
responses_of <- function(model, scores, runtime) {
  outcome <- model$outcome
  scores <- if (has_calibrated_probabilities(model)) calibrated_logits(model, scores) else
    in_training_units(scores, outcome)
  response_columns(outcome, native("responses", list(
    scores = scores, objective = native_objective(outcome), runtime = runtime
  ))$values)
}

# `rows` holds a native table, and perhaps an offset. A survival forest can give its curves at
# rising `times`.
predict_natively <- function(model, rows, what, rounds, runtime, has_complement = FALSE,
                             times = NULL) {
  is_adjusted <- !is.null(model$outcome$units) || model$outcome$link == "family" ||
    has_calibrated_probabilities(model)
  if (what == "response" && is_adjusted) {
    return(responses_of(model, predict_natively(model, rows, "link", rounds, runtime), runtime))
  }
  # XGBoost's base margin takes the place of its intercept.
  if (!is.null(rows$offset) && is_imported(model)) model$intercept[] <- 0
  request <- list(what = what, model = native_model(model, rounds), table = rows$table,
                  offset = rows$offset, has_complement = has_complement)
  if (!is_forest(model)) {
    if (what == "response") request$objective <- native_objective(model$outcome)
  } else if (what != "leaf") {
    request$what <- "votes"
    request$quantiles <- if (what == "response") model$outcome$quantiles
    request$times <- times
    request$points <- model$points
  }
  count <- rows$table$rows
  walks <- request$model$trees * if (is_forest(model)) 15 else 1
  inputs <- length(rows$table$places)
  request$runtime <- settle_device(
    runtime, count * (walks + inputs) * 4e-9,
    gpu_cost(count * inputs * 5e-10, count * walks * 2e-11, count * (walks + 8 * inputs))
  )
  native("predict", request)$values
}
