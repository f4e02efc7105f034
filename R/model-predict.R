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
#'
#' The other types are:
#' * `"prob"`: the same, for classes, labels and factors only.
#' * `"class"`: a factor with the training levels, a data frame of such factors, or a logical matrix
#'   of labels.
#' * `"link"`: the raw scores, with any offset. For two classes that is one log odds for each row.
#'   Those of quantiles are not yet sorted. A forest's are its means or shares.
#' * `"leaf"`: an integer matrix of rows by trees, which holds the `node` numbers of
#'   [as.data.frame.gbt()]. With `strict_shape`, it is an array of row by round by target by class
#'   or quantile by parallel tree. That is `NA` where a factor has fewer classes, and an axis that
#'   vector leaves span has length 1.
#' @examples
#' held_out <- seq(1, 150, by = 5)
#' fit <- gbt_train(Species ~ ., iris[-held_out, ], seed = 1)
#' head(predict(fit, iris[held_out, ]))
#' table(predict(fit, iris[held_out, ], type = "class"), iris$Species[held_out])
#' @export
predict.gbt <- function(object, newdata, type = c("response", "link", "class", "prob", "leaf"), ...,
                        trees = NULL, offset = NULL, strict_shape = FALSE,
                        device = c("auto", "cpu", "cuda"), threads = NULL) {
  if (...length() > 0) refuse_unknown(dot_names(...), "predict", names(formals(predict.gbt)))
  check_model(object)
  type <- check_type(type, object, strict_shape)
  rounds <- check_rounds(trees, object)
  runtime <- check_runtime(device, threads)
  if (missing(newdata)) {
    if (!is_forest(object) || !is.null(substitute(offset))) check_newdata(NULL)
    return(predict_out_of_bag(object, type, rounds))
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
  outcome <- if (type == "link") link_outcome(object) else object$outcome
  is_binary <- type != "link" && outcome$link == "logit" && outcome$kind == "classes"
  shape_prediction(outcome, predict_natively(object, rows, if (type == "link") type else "response",
                                             rounds, runtime, is_binary), type)
}

check_type <- function(type, model, strict_shape) {
  type <- check_option(type, "type", c("response", "link", "class", "prob", "leaf"))
  if (type %in% c("class", "prob") && !has_classes(model$outcome)) {
    abort("`type = ", quoted(type), "` needs a model of classes. This one was trained on numbers; ",
          "use `type = \"response\"`, or train on a factor.")
  }
  if (check_flag(strict_shape, "strict_shape") && type != "leaf") {
    abort("`strict_shape` is for `type = \"leaf\"`: other predictions always keep their shape.")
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

predict_out_of_bag <- function(model, type, rounds) {
  is_kept <- type != "leaf" && !(type == "link" && model$outcome$loss == "quantile")
  if (!is_kept || rounds != round_count(model)) {
    abort("`newdata` is needed for ", if (is_kept) "fewer `trees`" else "this `type`",
          ": a forest keeps only the out-of-bag predictions of all its trees.")
  }
  if (!is.double(model$oob) || !identical(ncol(model$oob), output_count(model$outcome))) {
    abort("The model is damaged: its `oob` is not valid.")
  }
  shape_prediction(model$outcome, model$oob, type)
}

# `rows` holds a native table, and perhaps an offset.
predict_natively <- function(model, rows, what, rounds, runtime, has_complement = FALSE) {
  # XGBoost's base margin takes the place of its intercept.
  if (!is.null(rows$offset) && is_imported(model)) model$intercept[] <- 0
  request <- list(what = what, model = native_model(model, rounds), table = rows$table,
                  offset = rows$offset, has_complement = has_complement)
  if (!is_forest(model)) {
    if (what == "response") request$objective <- native_objective(model$outcome)
  } else if (what != "leaf") {
    request$what <- "votes"
    request$quantiles <- if (what == "response") model$outcome$quantiles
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
