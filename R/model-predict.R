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
  walks <- request$model$trees * if (is_forest(model)) 6 else 1
  request$runtime <- settle_device(
    runtime, cpu_seconds = count * walks * 1e-8,
    gpu_seconds = count * (length(rows$table$places) * 5e-10 + walks * 5e-11)
  )
  native("predict", request)$values
}
