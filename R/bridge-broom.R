# Methods for the generics of the tidyverse's modelling packages.

# The generics package is there if these are called, but tibble may not be.
as_tidy <- function(columns, rows) {
  structure(c(columns), row.names = .set_row_names(rows), class = c("tbl_df", "tbl", "data.frame"))
}

#' @rawNamespace S3method(generics::tidy, gbt, tidy_gbt)
tidy_gbt <- function(x, ...) {
  importance <- gbt_importance(x, ...)
  as_tidy(importance, nrow(importance))
}

#' @rawNamespace S3method(generics::glance, gbt, glance_gbt)
glance_gbt <- function(x, ...) {
  check_model(x)
  best <- x$history[x$history$iter == x$best_iter, ]
  as_tidy(rows = 1L, c(
    list(loss = x$outcome$loss, trees = round_count(x), best_iter = x$best_iter,
         predictors = length(x$schema$names), nobs = x$rows),
    stats::setNames(as.list(best$value), paste(best$set, best$metric, sep = "_", recycle0 = TRUE))
  ))
}

#' @rawNamespace S3method(generics::augment, gbt, augment_gbt)
augment_gbt <- function(x, newdata = data, ..., data = NULL) {
  check_model(x)
  newdata <- check_newdata(newdata, x)
  if (is_binned(newdata) || isS4(newdata)) {
    abort("`newdata` must be a data frame or a dense matrix.")
  }
  outcome <- response_outcome(x$outcome)
  # What a formula could not save is looked up from where predict() is called.
  predict_there <- function(...) stats::predict(...)
  environment(predict_there) <- parent.frame()
  values <- predict_there(x, newdata, ...)
  names <- if (outcome$kind == "classes") outcome$levels[[1]] else output_names(outcome)
  values <- matrix(unlist(values), nrow(newdata), max(1, length(names)))
  added <- stats::setNames(matrix_columns(values), if (is.null(names)) ".pred" else paste0(".pred_",
                                                                                           names))
  if (outcome$kind == "classes") {
    added <- c(list(.pred_class = predict_there(x, newdata, "class", ...)), added)
  }
  response <- x$schema$recipe$response
  is_known <- !is.null(response) && all(free_variables(response) %in% colnames(newdata))
  if (is_known && outcome$kind == "number" && is.null(names)) {
    added$.resid <- as_doubles(newdata_outcome(x, newdata, NULL, parent.frame())) - added$.pred
  }
  columns <- as.list(formula_data(newdata, "`newdata`"))
  as_tidy(c(columns[!names(columns) %in% names(added)], added), nrow(newdata))
}
