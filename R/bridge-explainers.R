# Methods for the generics of DALEX and vip.

#' @rawNamespace S3method(DALEX::yhat, gbt, yhat_gbt)
yhat_gbt <- function(X.model, newdata, ...) { # nolint: object_name_linter.
  values <- stats::predict(X.model, newdata)
  column <- attr(X.model, "predict_function_target_column") %||% scored_class(X.model$outcome)
  if (is.null(column)) values else values[, column]
}

#' @rawNamespace S3method(DALEX::model_info, gbt, model_info_gbt)
model_info_gbt <- function(model, is_multiclass = FALSE, ...) {
  type <- if (!has_classes(model$outcome)) "regression" else
    if (is.null(scored_class(model$outcome))) "multiclass" else "classification"
  structure(list(package = "gbt", ver = format(utils::packageVersion("gbt")), type = type),
            class = "model_info")
}

#' @rawNamespace S3method(vip::vi_model, gbt, vi_model_gbt)
vi_model_gbt <- function(object, type = "gain", ...) {
  importance <- gbt_importance(object, type, ...)
  totals <- rowsum(importance$importance, importance$variable, reorder = FALSE)
  table <- as_tidy(list(Variable = rownames(totals), Importance = c(totals)), nrow(totals))
  structure(table, type = type, class = c("vi", class(table)))
}
