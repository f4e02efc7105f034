predict.gbt <- function(object, newdata, type = c("response", "link", "class", "prob", "leaf"), ...,
                        trees = NULL, offset = NULL, strict_shape = FALSE,
                        device = c("auto", "cpu", "cuda"), threads = NULL) {
  refuse_unknown(dot_names(...), "predict", names(formals(predict.gbt)))
  check_model(object)
  type <- check_option(type, "type", c("response", "link", "class", "prob", "leaf"))
  if (type %in% c("class", "prob") && !has_classes(object$outcome)) {
    abort("`type = ", quoted(type), "` needs a model of classes. This one was trained on numbers; ",
          "use `type = \"response\"`, or train on a factor.")
  }
  if (check_flag(strict_shape, "strict_shape") && type != "leaf") {
    abort("`strict_shape` is for `type = \"leaf\"`: other predictions always keep their shape.")
  }
  rounds <- check_number(trees %||% object$best_iter, "trees", count_rule(0, round_count(object)))
  if (missing(newdata)) abort("`newdata` is needed: a model does not keep its training data.")
  runtime <- check_runtime(device, threads)
  env <- parent.frame()
  newdata <- check_table(newdata, "`newdata`")
  rows <- list(table = match_table(object$schema, newdata, "`newdata`", env))
  if (type == "leaf") {
    leaves <- predict_natively(object, rows, "leaf", rounds, runtime)
    return(if (strict_shape) strict_leaves(object, leaves) else leaves)
  }
  given <- column_argument(substitute(offset), function() offset, newdata, env, "offset")$value
  rows$offset <- check_offset(offset_for(object, newdata, given, env, "`newdata`"), NULL,
                              "The offset")
  values <- predict_natively(object, rows, if (type == "link") type else "response", rounds,
                             runtime)
  shape_prediction(object$outcome, values, type)
}

# `rows` holds a native table, and perhaps an offset.
predict_natively <- function(model, rows, what, rounds, runtime) {
  trees <- as.double(rounds) * trees_per_round(model)
  count <- rows$table$rows
  inputs <- length(rows$table$places)
  runtime <- settle_device(runtime, cpu_seconds = count * trees * 1e-8,
                           gpu_seconds = count * (inputs * 5e-10 + trees * 5e-11))
  native(C_predict, list(
    what = what, objective = native_objective(model$outcome), table = rows$table,
                         offset = rows$offset,
    ensemble = model$ensemble, intercept = model$intercept, width = leaf_width(model),
                         trees = trees,
    levels = level_counts(model$schema), runtime = runtime
  ))$values
}
