predict.gbt <- function(object, newdata, type = c("response", "link", "class", "prob", "leaf"), ...,
                        device = c("auto", "cpu", "cuda"), threads = NULL) {
  refuse_unknown(dot_names(...), "predict", names(formals(predict.gbt)))
  check_model(object)
  type <- check_option(type, "type", c("response", "link", "class", "prob", "leaf"))
  if (type %in% c("class", "prob") && object$outcome$kind != "classes") {
    abort("`type = ", quoted(type), "` needs a model of classes. This one was trained on numbers; ",
          "use `type = \"response\"`, or train on a factor.")
  }
  if (missing(newdata)) abort("`newdata` is needed: a model does not keep its training data.")
  runtime <- check_runtime(device, threads)
  table <- match_table(object$schema, newdata, "`newdata`", parent.frame())

  trees <- as.double(object$best_iter) * trees_per_round(object)
  runtime <- settle_device(runtime, cpu_seconds = table$rows * trees * 1e-8,
                           gpu_seconds = table$rows * (length(table$places) * 5e-10 + trees * 5e-11))
  values <- native(C_predict, list(
    what = if (type %in% c("link", "leaf")) type else "response", loss = object$outcome$loss,
    table = table, ensemble = object$ensemble, intercept = object$intercept,
    width = leaf_width(object), trees = trees, levels = level_counts(object$schema),
    runtime = runtime
  ))$values
  if (type == "leaf") values else shape_prediction(object$outcome, values, type)
}
