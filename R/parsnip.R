# The engine "gbt" of parsnip's boost_tree() and rand_forest().

gbt_engine_fit <- function(formula, data, weights = NULL, ..., most_mtry = NULL, forest = FALSE) {
  settings <- list(...)
  if (!is.null(most_mtry)) {
    count <- length(read_input(list(x = data, formula = formula), list())$raw$names)
    if (is.finite(check_setting(most_mtry, "mtry")) && most_mtry > count) {
      warn("`mtry` is ", most_mtry, ", so all ", counted(count, "predictor"), " are used.")
    }
    settings$mtry <- min(most_mtry, count)
  }
  fit_by_list(data, formula, weights, settings, forest)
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

parsnip_types <- list(classification = c("class", "prob", "raw"), regression = c("numeric", "raw"),
                      `quantile regression` = c("quantile", "raw"))

parsnip_prediction <- function(values, object) {
  if (!is.null(object$spec$quantile_levels)) {
    return(parsnip::matrix_to_quantile_pred(values, object))
  }
  if (is.matrix(values)) tibble::as_tibble(values) else values
}

register_engine <- function(model, mode) {
  parsnip::set_model_mode(model, mode)
  parsnip::set_model_engine(model, mode, "gbt")
  parsnip::set_dependency(model, "gbt", "gbt", mode)
  parsnip::set_fit(model, mode, "gbt", list(
    # For any other interface, parsnip drops the rows that have a missing value.
    interface = "formula", protect = c("formula", "data", "weights"),
    func = c(pkg = "gbt", fun = "gbt_engine_fit"),
    defaults = c(list(), if (model == "rand_forest") list(forest = TRUE),
                 if (mode == "quantile regression") list(quantiles = quote(quantile_levels)))
  ))
  parsnip::set_encoding(model, mode, "gbt",
                        list(predictor_indicators = "none", compute_intercept = FALSE,
                                                 remove_intercept = FALSE, allow_sparse_x = FALSE))
  for (type in parsnip_types[[mode]]) {
    parsnip::set_pred(model, mode, "gbt", type, list(
      pre = NULL, post = if (type != "raw") parsnip_prediction, func = c(fun = "predict"),
      args = c(list(object = quote(object$fit), newdata = quote(new_data)),
               if (type == "class") list(type = "class"))
    ))
  }
}

register_parsnip <- function(...) {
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
