# The engine "gbt" of parsnip's boost_tree() and rand_forest().

#' @param formula,data,weights The data, with any case weights.
#' @param ... Arguments of [gbt_train()], [gbt_forest()] and [gbt_control()].
#' @param most_mtry parsnip's `mtry`. If it is above the number of predictors, it is lowered to that
#'   with a warning.
#' @param forest Whether to grow a forest instead of boosted trees.
#' @param event_level `"first"` or `"second"`: which of two classes is the `event` of `gbt_train()`.
#'   By default it is the second, but \pkg{yardstick} takes the first, so give `"first"` to
#'   `set_engine()` when you stop on `"pr_auc"`. It changes nothing in a forest.
#' @returns `gbt_engine_fit()` gives a model, as `gbt_train()` or `gbt_forest()` does.
#' @rdname gbt_integrations
#' @export
gbt_engine_fit <- function(formula, data, weights = NULL, ..., most_mtry = NULL, forest = FALSE,
                           event_level = NULL) {
  settings <- list(...)
  given <- sparse_input(formula, data, settings) %||% list(x = data, formula = formula)
  if (!is.null(most_mtry)) {
    count <- length(read_input(given, list())$raw$names)
    if (is.finite(check_setting(most_mtry, "mtry")) && most_mtry > count) {
      warn("`mtry` is ", most_mtry, ", so all ", counted(count, "predictor"), " are used.")
    }
    settings$mtry <- min(most_mtry, count)
  }
  if (!is.null(event_level)) {
    if (!is.null(settings[["event"]])) abort("Give `event` or `event_level`, not both.")
    event <- event_at(event_level, read_input(given, list())$y)
    if (!forest) settings$event <- event
  }
  fit_by_list(given[[1]], given[[2]], weights, settings, forest)
}

event_at <- function(event_level, y) {
  places <- c("first", "second")
  place <- match(check_choice(event_level, "event_level", places), places)
  if (nlevels(y) == 2) return(levels(y)[place])
  warn("`event_level` is ignored, as the outcome is not a factor of two classes.")
  NULL
}

# parsnip turns a sparse matrix into a data frame of sparse vectors, which reading would fill in.
has_sparse_columns <- function(data) {
  is.data.frame(data) && isNamespaceLoaded("sparsevctrs") && sparsevctrs::has_sparse_elements(data)
}

fits_sparse_matrix <- function(columns) {
  is_plain <- function(column) is.numeric(column) && !is.object(column) && is.null(dim(column))
  has_sparse_columns(columns) && all(vapply(columns, is_plain, NA))
}

# `x` and `y`, unless the formula or a setting needs a data frame to look up columns in.
sparse_input <- function(formula, data, settings) {
  if (!has_sparse_columns(data) || !identical(as.list(formula)[-(1:2)], list(quote(.))) ||
        !is.null(c(settings[["offset"]], settings[["groups"]])) ||
        is.list(settings[["validation"]])) {
    return(NULL)
  }
  is_outcome <- names(data) == term_label(formula[[2]])
  if (sum(is_outcome) == 1 && fits_sparse_matrix(data[!is_outcome])) {
    list(x = sparsevctrs::coerce_to_sparse_matrix(data[!is_outcome]), y = data[[which(is_outcome)]])
  }
}

# parsnip makes a sparse matrix of any new data that has a sparse column, and fails on a factor.
parsnip_new_data <- function(model, new_data) {
  if (!has_sparse_columns(new_data)) return(new_data)
  predictors <- new_data[names(new_data) %in% model$schema$names]
  if (is.null(model$schema$recipe) && fits_sparse_matrix(predictors)) return(predictors)
  is_sparse <- vapply(new_data, sparsevctrs::is_sparse_vector, NA)
  replace(new_data, is_sparse, lapply(new_data[is_sparse], `[`))
}

register_predict_method <- function(name) {
  method <- function(object, new_data, ...) {
    class(object) <- class(object)[-1]
    asNamespace("parsnip")[[name]](object, parsnip_new_data(object$fit, new_data), ...)
  }
  for (class in c("_gbt", "_gbt_forest")) {
    registerS3method(name, class, method, asNamespace("parsnip"))
  }
}

# Values go in the call, so that a predictor called `weights` is not taken for the case weights.
fit_by_list <- function(x, y, weights, settings, forest = FALSE) {
  if (!is.null(settings[["stop_iter"]])) settings$validation <- settings[["validation"]] %||% 0.1
  settings$verbose <- settings[["verbose"]] %||% FALSE
  is_control <- names(settings) %in% names(formals(gbt_control))
  control <- c(unclass(settings[["control"]]), settings[is_control])
  settings <- replace(settings[!is_control], "control", list(do.call(gbt_control, control)))
  do.call(if (forest) "gbt_forest" else "gbt_train", c(list(x, y, weights = weights), settings))
}

# Each is tuned by the dials function of its name, unless `fun` says otherwise.
parsnip_arguments <- list(
  boost_tree = list(
    trees = list(), tree_depth = list(range = c(2L, 10L)), learn_rate = list(range = c(-2.5, -0.5)),
    mtry = list(), min_n = list(), loss_reduction = list(), stop_iter = list(),
    sample_size = list(fun = "sample_prop", range = c(0.5, 1)), l2 = list(fun = "penalty_L2"),
    l1 = list(fun = "penalty_L1"), max_leaves = list(fun = "num_leaves"), mtry_prop = list()
  ),
  rand_forest = list(trees = list(), mtry = list(), min_n = list(), mtry_prop = list(),
                     tree_depth = list(),
                     sample_size = list(fun = "sample_prop", range = c(0.5, 1)))
)

parsnip_types <- list(classification = c("class", "prob", "raw"),
                      regression = c("numeric", "raw", "pred_int", "quantile"),
                      `quantile regression` = c("quantile", "raw"),
                      `censored regression` = c("time", "survival", "linear_pred", "raw"))

# Beside the model and the new data, what predict() is given for each of parsnip's types.
parsnip_predict_arguments <- list(
  class = list(type = "class"), pred_int = list(type = "interval", level = quote(level)),
  quantile = list(type = "quantile", quantiles = quote(object$spec$quantile_levels)),
  survival = list(type = "survival", times = quote(eval_time)), linear_pred = list(type = "link"),
  time = list(type = quote(if (object$fit$outcome$loss == "aft") "response" else "survival"),
              times = quote(c(object$fit$baseline$time, object$fit$points$values[-(1:2)])))
)

# The mean time up to the last event.
restricted_mean <- function(curves, times) {
  first <- which(!duplicated(times))
  first <- first[order(times[first])]
  c(cbind(1, curves[, first, drop = FALSE]) %*% c(diff(c(0, times[first])), 0))
}

parsnip_curves <- function(curves, times) {
  tibble::tibble(.pred = lapply(seq_len(nrow(curves)), function(i) {
    tibble::tibble(.eval_time = times, .pred_survival = unname(curves[i, ]))
  }))
}

# Gives the function that puts a prediction into parsnip's shape.
parsnip_shaper <- function(type) {
  force(type)
  function(values, object) {
    times <- if (type %in% c("survival", "time")) as.double(substring(colnames(values), 2))
    switch(type,
      quantile = parsnip::matrix_to_quantile_pred(values, object),
      pred_int = stats::setNames(tibble::as_tibble(values), c(".pred_lower", ".pred_upper")),
      survival = parsnip_curves(values, times),
      time = if (length(times) == 0) values else restricted_mean(values, times),
      # parsnip's rises with the time.
      linear_pred = if (object$fit$outcome$loss == "aft") values else -values,
      if (is.matrix(values)) tibble::as_tibble(values) else values
    )
  }
}

# parsnip's own engines take one thread too, as tuning may run a fit on every core.
parsnip_threads <- list(threads = quote(getOption("gbt.threads", 1)))

register_engine <- function(model, mode) {
  parsnip::set_model_mode(model, mode)
  parsnip::set_model_engine(model, mode, "gbt")
  parsnip::set_dependency(model, "gbt", "gbt", mode)
  parsnip::set_fit(model, mode, "gbt", list(
    # For any other interface, parsnip drops the rows that have a missing value.
    interface = "formula", protect = c("formula", "data", "weights"),
    func = c(pkg = "gbt", fun = "gbt_engine_fit"),
    defaults = c(parsnip_threads, if (model == "rand_forest") list(forest = TRUE),
                 if (mode == "quantile regression") list(quantiles = quote(quantile_levels)))
  ))
  parsnip::set_encoding(model, mode, "gbt",
                        list(predictor_indicators = "none", compute_intercept = FALSE,
                             remove_intercept = FALSE, allow_sparse_x = TRUE))
  for (type in parsnip_types[[mode]]) {
    parsnip::set_pred(model, mode, "gbt", type, list(
      pre = NULL, post = if (type != "raw") parsnip_shaper(type), func = c(fun = "predict"),
      args = c(list(object = quote(object$fit), newdata = quote(new_data)),
               parsnip_predict_arguments[[type]], if (type != "raw") parsnip_threads)
    ))
  }
}

register_parsnip <- function(...) {
  for (type in c("class", "classprob", "numeric", "quantile", "raw", "predint", "time",
                 "survival", "linear_pred")) {
    register_predict_method(paste0("predict_", type))
  }
  for (model in names(parsnip_arguments)) {
    if ("gbt" %in% parsnip::get_from_env(model)$engine) next
    for (mode in names(parsnip_types)) register_engine(model, mode)
    for (name in names(parsnip_arguments[[model]])) {
      tuner <- utils::modifyList(list(pkg = "dials", fun = name),
                                 parsnip_arguments[[model]][[name]])
      # set_engine() drops an argument whose name is one of the originals.
      is_main <- name %in% names(formals(getExportedValue("parsnip", model)))
      original <- if (is_main) name else paste0("engine_", name)
      if (name == "mtry") original <- "most_mtry"
      parsnip::set_model_arg(model, "gbt", name, original, tuner, model == "boost_tree" &&
                               name == "trees")
    }
  }
}

#' @rawNamespace S3method(parsnip::multi_predict, "_gbt", multi_predict_gbt)
#' @rawNamespace S3method(parsnip::multi_predict, "_gbt_forest", multi_predict_gbt)
multi_predict_gbt <- function(object, new_data, type = NULL, trees = NULL, ...) {
  type <- check_choice(type %||% parsnip_types[[object$spec$mode]][1], "type",
                       setdiff(parsnip_types[[object$spec$mode]], "raw"))
  grown <- object$fit$best_iter
  # With early stopping, a fit of fewer `trees` would have stopped no later.
  most <- if (is.null(object$fit$settings$stop_iter)) Inf else grown
  parts <- lapply(sort(trees %||% grown), function(count) {
    object$fit$best_iter <- check_rounds(min(count, most), object$fit)
    tibble::tibble(trees = count, stats::predict(object, new_data, type = type))
  })
  rows <- rep(seq_len(nrow(parts[[1]])), length(parts))
  tibble::tibble(.pred = unname(split(do.call(rbind, parts), rows)))
}
