# The settings that shape a model: their ranges, and the presets that fill those left NULL.

loss_names <- c("squared", "logistic", "multinomial")

setting_rules <- list(
  trees = count_rule(),
  learn_rate = number_rule(above = TRUE),
  tree_depth = count_rule(unlimited = TRUE),
  min_n = count_rule(),
  min_child_weight = number_rule(),
  loss_reduction = number_rule(),
  l2 = number_rule(),
  l1 = number_rule(),
  sample_size = number_rule(highest = 1, above = TRUE),
  mtry = count_rule(unlimited = TRUE),
  mtry_prop = number_rule(highest = 1, above = TRUE),
  stop_iter = count_rule(unlimited = TRUE),
  seed = count_rule(-2^53, 2^53),
  max_bins = count_rule(2, 65535),
  max_onehot = count_rule(0, unlimited = TRUE),
  max_cat_group = count_rule(2, unlimited = TRUE),
  max_step = number_rule(above = TRUE, unlimited = TRUE),
  max_cached_nodes = count_rule()
)

setting_choices <- list(loss = loss_names, leaves = c("vector", "scalar"))

check_setting <- function(value, name) {
  if (name %in% names(setting_rules)) return(check_number(value, name, setting_rules[[name]]))
  if (name %in% names(setting_choices)) return(check_choice(value, name, setting_choices[[name]]))
  if (!is.numeric(value) || length(value) == 0 || !all(is.finite(value))) {
    abort(ticked(name), " must be finite numbers, not ", described(value), ".")
  }
  as.double(value)
}

# Keeps the settings that were given.
check_settings <- function(settings) {
  given <- Filter(Negate(is.null), settings)
  if (all(c("mtry", "mtry_prop") %in% names(given))) abort("Give `mtry` or `mtry_prop`, not both.")
  Map(check_setting, given, names(given))
}

gbt_control <- function(..., max_bins = NULL, max_onehot = NULL, max_cat_group = NULL,
                        max_step = NULL, intercept = NULL, max_cached_nodes = NULL) {
  known <- setdiff(names(formals(gbt_control)), "...")
  refuse_unknown(dot_names(...), "gbt_control", known, list(gbt_train = names(formals(gbt_train))))
  structure(check_settings(mget(known, environment())), class = "gbt_control")
}

check_control <- function(control) {
  if (!inherits(control, "gbt_control")) {
    abort("`control` must come from `gbt_control()`, not be ", described(control), ".")
  }
  unclass(do.call(gbt_control, unclass(control)))
}

xgboost_preset <- list(
  trees = 100, learn_rate = 0.3, tree_depth = 6, min_n = 2, min_child_weight = 1,
  loss_reduction = 0, l2 = 1, l1 = 0, sample_size = 1, mtry = Inf, leaves = "scalar",
  max_bins = 255, max_onehot = 3, max_cat_group = 64, max_step = Inf
)

# Smaller steps on samples of the rows and columns generalise better.
auto_preset <- function(columns, stops_early) {
  utils::modifyList(xgboost_preset, list(
    trees = if (stops_early) 2000 else 300, learn_rate = 0.05, min_n = 10, sample_size = 0.8,
    mtry = ceiling(0.6 * columns), leaves = "vector"
  ))
}

check_intercept <- function(intercept, outputs) {
  if (!length(intercept) %in% c(1, outputs)) {
    abort("`intercept` has ", length(intercept), " values, but the model has ",
          counted(outputs, "output"), ". Give one value, or one for each output.")
  }
  rep_len(intercept, outputs)
}

# The settings as they are used, and as the model records them.
resolve_settings <- function(given, preset, loss, columns, outputs) {
  settings <- switch(preset,
    xgboost = xgboost_preset,
    auto = auto_preset(columns, !is.null(given[["stop_iter"]]))
  )
  obeyed <- intersect(names(settings), names(given))
  settings[obeyed] <- given[obeyed]
  if (!is.null(given[["mtry_prop"]])) {
    # The small excess keeps 0.29 * 100 from rounding down to 28.
    settings$mtry <- max(1, floor(given[["mtry_prop"]] * columns * (1 + 1e-12)))
  }
  if (is.finite(settings$mtry) && settings$mtry > columns) {
    abort("`mtry` is ", plain_number(settings$mtry), ", but the data has only ",
          counted(columns, "predictor"), ". `mtry = Inf` takes them all.")
  }
  settings$mtry <- min(settings$mtry, columns)
  settings$stop_iter <- given[["stop_iter"]]
  if (!is.null(given[["intercept"]])) {
    settings$intercept <- check_intercept(given[["intercept"]], outputs)
  }
  seed <- given[["seed"]] %||% as.double(sample.int(.Machine$integer.max, 1))
  c(list(preset = preset, loss = loss), settings, list(seed = seed))
}
