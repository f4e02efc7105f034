# The settings that shape a model: their ranges, and the presets that fill those left NULL.

setting_rules <- list(
  trees = count_rule(),
  learn_rate = number_rule(above = TRUE),
  tree_depth = count_rule(unlimited = TRUE),
  max_leaves = count_rule(2, unlimited = TRUE),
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
  cat_smooth = number_rule(),
  level_cost = number_rule(),
  split_noise = number_rule(highest = 1000),
  leaf_smooth = number_rule(),
  max_step = number_rule(above = TRUE, unlimited = TRUE),
  parallel_trees = count_rule(1, 10000),
  sketch = count_rule(0),
  max_cached_nodes = count_rule(),
  device_memory = number_rule(unlimited = TRUE)
)

# These change only the time, or are functions.
unrecorded_settings <- c("max_cached_nodes", "concat_pages", "device_memory", "callback",
                         "checkpoint", "cluster")

setting_choices <- list(leaves = c("vector", "scalar"), sampling = c("uniform", "gradient"),
                        mtry_by = c("node", "level", "tree"))

# One order, so that models are identical however they came by their settings.
ordered_settings <- function(settings) {
  order <- c("preset", names(formals(gbt_train)), names(formals(gbt_control)), "calibration")
  settings[intersect(order, names(settings))]
}

check_setting <- function(value, name) {
  if (name %in% names(setting_rules)) return(check_number(value, name, setting_rules[[name]]))
  if (name %in% names(setting_choices)) return(check_option(value, name, setting_choices[[name]]))
  is_numbers <- is.numeric(value) && length(value) > 0 && all(is.finite(value))
  switch(name,
    quantiles = check_quantiles(value),
    event = event_label(value),
    stratify = ,
    concat_pages = check_flag(value, name),
    callback = check_function(value, name, "function(iter, history)"),
    cluster = check_cluster(value),
    checkpoint = if (is_string(value) && nzchar(value)) path.expand(value),
    intercept = if (is_numbers) as.double(value)
  ) %||% abort(ticked(name), " must be ", if (name == "intercept") "finite numbers" else "a path",
               ", not ", described(value), ".")
}

# Keeps the settings that were given.
check_settings <- function(settings) {
  given <- Filter(Negate(is.null), settings)
  if (all(c("mtry", "mtry_prop") %in% names(given))) abort("Give `mtry` or `mtry_prop`, not both.")
  Map(check_setting, given, names(given))
}

# Settings that older models lack, each with the value that stands for how those were trained.
older_settings <- list(stratify = FALSE)

upgraded_settings <- function(settings) {
  ordered_settings(c(settings, older_settings[!names(older_settings) %in% names(settings)]))
}

# Those of a saved model, before native code trains with them.
are_sound_settings <- function(settings) {
  checked <- intersect(names(settings), c(names(setting_rules), names(setting_choices),
                                          "intercept", "stratify"))
  all(c(names(xgboost_preset), "seed") %in% c(checked, names(older_settings))) &&
    all(settings$metric %in% c(metric_names, "custom")) &&
    identical(check_settings(settings[checked]), settings[checked])
}

gbt_control <- function(..., max_bins = NULL, max_onehot = NULL, max_cat_group = NULL,
                        cat_smooth = NULL, level_cost = NULL, split_noise = NULL,
                        leaf_smooth = NULL, max_step = NULL, intercept = NULL, parallel_trees = 1,
                        sampling = c("uniform", "gradient"), mtry_by = c("node", "level", "tree"),
                        sketch = NULL, max_cached_nodes = NULL, concat_pages = FALSE,
                        device_memory = NULL, callback = NULL, checkpoint = NULL, cluster = NULL,
                        stratify = NULL) {
  known <- setdiff(names(formals(gbt_control)), "...")
  refuse_unknown(dot_names(...), "gbt_control", known, list(gbt_train = names(formals(gbt_train))))
  # Only what was given, so that a default does not overrule `init`.
  given <- known[known %in% names(match.call())]
  structure(check_settings(mget(given, environment())), class = "gbt_control")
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
  max_bins = 255, max_onehot = 3, max_cat_group = 64, cat_smooth = 0, max_step = Inf,
  parallel_trees = 1, sampling = "uniform", mtry_by = "node", sketch = 0, level_cost = 0,
  split_noise = 0, leaf_smooth = 0, stratify = TRUE
)

preset_settings <- function(preset, given, outcome, prepared) {
  settings <- xgboost_preset
  if (preset == "auto") {
    settings <- utils::modifyList(settings, auto_settings(given, outcome, prepared))
  }
  # Newton's step for a count can overshoot by any amount.
  if (outcome$loss == "poisson") settings$max_step <- 0.7
  if ((given[["sketch"]] %||% 0) > 0) settings$leaves <- "vector"
  settings$quantiles <- outcome$quantiles
  c(settings, preset = preset, loss = outcome$loss)
}

draw_seed <- function(cluster) from_rank(cluster, 0, as.double(sample.int(.Machine$integer.max, 1)))

check_intercept <- function(intercept, outputs) {
  if (!length(intercept) %in% c(1, outputs)) {
    abort("`intercept` has ", length(intercept), " values, but the model has ",
          counted(outputs, "output"), ". Give one value, or one for each output.")
  }
  rep_len(intercept, outputs)
}

resolve_mtry <- function(mtry, share, columns) {
  # The small excess keeps 0.29 * 100 from rounding down to 28.
  if (!is.null(share)) return(max(1, floor(share * columns * (1 + 1e-12))))
  if (is.finite(mtry) && mtry > columns) {
    abort("`mtry` is ", plain_number(mtry), ", but the data has only ",
          counted(columns, "predictor"), ". `mtry = Inf` takes them all.")
  }
  min(mtry, columns)
}

check_combinations <- function(settings, outputs) {
  if (settings$sampling == "gradient" && settings$sample_size == 1) {
    abort("`sampling = \"gradient\"` needs a `sample_size` below 1.")
  }
  if (settings$sketch > 0 && settings$sketch < outputs && settings$leaves == "scalar") {
    abort("`sketch` finds one tree for all outputs, so it needs `leaves = \"vector\"`.")
  }
}

# The settings as they are used, and as the model records them. `trees` counts those of `init` too.
resolve_settings <- function(call, outcome, prepared) {
  given <- call$given
  init <- call$init
  columns <- length(prepared$schema$names)
  settings <- init$settings %||% preset_settings(call$preset, given, outcome, prepared)
  settings[names(call$resumed$settings)] <- call$resumed$settings
  settings$calibration <- NULL
  obeyed <- setdiff(names(given), c("mtry_prop", unrecorded_settings))
  settings[obeyed] <- given[obeyed]
  settings$mtry <- resolve_mtry(settings[["mtry"]], given[["mtry_prop"]], columns)
  if (!is.null(settings$intercept)) {
    settings$intercept <- check_intercept(settings$intercept, output_count(outcome))
  }
  if (!is.null(init)) settings$trees <- settings$trees + round_count(init)
  check_combinations(settings, output_count(outcome))
  settings
}

native_paging <- function(given, settings) {
  concat_pages <- isTRUE(given[["concat_pages"]])
  if (concat_pages && settings$sample_size == 1) {
    abort("`concat_pages` needs a `sample_size` below 1.")
  }
  list(concat_pages = concat_pages, device_memory = given[["device_memory"]] %||% NaN)
}
