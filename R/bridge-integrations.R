#' Use gbt from tidymodels and mlr3
#'
#' @description
#' Loading gbt adds the engine `"gbt"` to \pkg{parsnip} and two learners to \pkg{mlr3}, whether they
#' are loaded before or after it. You can then resample and tune gbt like any other model there.
#'
#' ```r
#' library(parsnip)
#' spec <- boost_tree(mode = "regression", tree_depth = 4) |> set_engine("gbt", seed = 1)
#' fitted <- fit(spec, mag ~ ., quakes)
#' predict(fitted, head(quakes))
#' ```
#'
#' The result is a tibble with each earthquake's predicted magnitude in `.pred`. Settings that you
#' leave out, here `trees` among them, get the defaults of [gbt_train()]. `fitted$fit` is an
#' ordinary gbt model, which you can give to [gbt_shap()].
#'
#' @section parsnip:
#' The engine serves `boost_tree()` and `rand_forest()`, for classification, regression, quantile
#' regression and censored regression. It takes case weights, and has `multi_predict()` over
#' `trees`. Factors and missing values are passed as they are, so a recipe needs no dummy or
#' imputation step.
#'
#' With `set_engine("gbt", loss = "distribution")`, a regression also predicts `"pred_int"` and
#' `"quantile"`. Censored regression predicts `"survival"`, `"linear_pred"` and `"time"`, which for
#' Cox models and forests is the mean up to the last event.
#'
#' Give other settings to `set_engine()`. Of those, `l1`, `l2`, `max_leaves` and `mtry_prop` can be
#' tuned, and a forest's `tree_depth` and `sample_size`. `stop_iter` holds out a tenth of the rows,
#' unless `validation` is given.
#'
#' The engine uses one thread, so that parallel tuning does not overload the machine. For more, set
#' `options(gbt.threads =)`, or give `threads` to `set_engine()`, which affects only training.
#'
#' A sparse matrix, sparse tibble or sparse recipe stays sparse if every predictor is numeric and
#' any formula is `y ~ .`. Otherwise it is filled in with zeros, which gives the same model.
#'
#' parsnip calls `gbt_engine_fit()` to train. You need not call it yourself.
#'
#' @section mlr3:
#' Use `lrn("classif.gbt")` or `lrn("regr.gbt")`. They take weights, offsets, groups and missing
#' values, in validation rows too, and give importance and quantiles. `predict_type = "se"` fits the
#' distribution loss, and gives its standard deviation. A model that was trained with
#' an offset needs it to predict. The task's positive class is the `event`. With `validate` and
#' `stop_iter`, `trees` is tuned internally. They use one thread unless `threads` is set.
#'
#' @section DALEX and vip:
#' `DALEX::explain(fit, data, y)` needs no `predict_function`. Of two classes it explains the
#' probability of the `event`, so give `y` as 1 for that class and 0 for the other. `vip::vip(fit)`
#' draws [gbt_importance()], and passes on its arguments.
#'
#' @section tidy, glance and augment:
#' * `tidy(fit)` gives [gbt_importance()], and takes its arguments.
#' * `glance(fit)` gives one row of sizes and scores.
#' * `augment(fit, newdata)` adds `.pred` columns to the data, with `.pred_class` for classes, and
#'   `.resid` if the data has the formula's numeric outcome.
#' @examples
#' if (requireNamespace("parsnip", quietly = TRUE)) {
#'   spec <- parsnip::boost_tree(mode = "regression", tree_depth = 4) |>
#'     parsnip::set_engine("gbt", seed = 1)
#'   predict(parsnip::fit(spec, mag ~ ., quakes), head(quakes))
#' }
#'
#' if (requireNamespace("mlr3", quietly = TRUE)) {
#'   task <- mlr3::as_task_regr(quakes, target = "mag")
#'   mlr3::lrn("regr.gbt", seed = 1)$train(task)$importance()
#' }
#'
#' if (requireNamespace("generics", quietly = TRUE)) {
#'   generics::glance(gbt_train(mag ~ ., quakes, seed = 1))
#' }
#' @name gbt_integrations
NULL
