#' Boosted trees and random forests: where to start
#'
#' @description
#' gbt predicts a number, a class, a count, a quantile, a survival time or a ranking from a table
#' of data. You call it as you call [lm()]. Factors, text and missing values need no preparation.
#'
#' ```r
#' fit <- gbt_train(mag ~ ., quakes, seed = 1)
#' predict(fit, head(quakes))
#' ```
#'
#' This learns the magnitude of an earthquake from the other four columns, and predicts it for six
#' rows. The number of trees and the other settings are chosen for you, and printing `fit` shows
#' them. With one `seed`, you get exactly the same model on any CPU, GPU or number of threads.
#'
#' @section What do you want to do?:
#' | Task | Page |
#' |---|---|
#' | Fit boosted trees, or a random forest | [gbt_train()], [gbt_forest()] |
#' | Predict for new rows | [predict.gbt()] |
#' | Estimate the error on new rows, or compare settings | [gbt_cv()] |
#' | Search for the best settings | [gbt_tune()] |
#' | Model counts, costs, survival times or rankings | [gbt_loss()] |
#' | Get intervals, or probabilities that can be trusted | [gbt_calibrate()] |
#' | Turn a model into tables | [gbt_terms()] |
#' | See which variables matter, and how | [gbt_importance()], [gbt_partial()] |
#' | Explain one prediction | [gbt_shap()] |
#' | Look at learning curves and trees | [plot.gbt()], [as.data.frame.gbt()] |
#' | Change the rarer settings | [gbt_control()] |
#' | Check how a column or a formula is read | [gbt_data_types] |
#' | Train on data that is larger than memory | [gbt_data()] |
#' | Run a model without R: C, SQL or ONNX | [gbt_export()] |
#' | Use a GPU, or several machines | [gbt_info()], [gbt_mpi()] |
#' | Use tidymodels, mlr3 or XGBoost's files | [gbt_integrations], [gbt_from_xgboost()] |
#'
#' Save a model with [saveRDS()]. Every later release of gbt can read it.
#' @seealso `vignette("gbt")` for a tour, and `vignette("from-xgboost")` for XGBoost's names.
#' @useDynLib gbt, .registration = TRUE, .fixes = "C_"
#' @importFrom stats fitted formula nobs predict residuals update variable.names
"_PACKAGE"
