# Every setting of a fit. `tools/generate` writes the native struct `Settings` from this table, and
# `gbt_control()` takes its arguments from it. Each setting needs a `@param` line at its function.

# `check` is a number's rule, a vector of choices, "flag", or a function(value).
# `xgboost`, `auto` and `forest` are the defaults of the two presets and of a forest: a value, or a
# function of what `data_facts()` gives. NULL leaves the setting unset.
# `older` is for a setting that is added: the value that stands for how earlier models were trained.
# `native` is the type of its field in `Settings`: "number", "count", "flag", "seed" or "choice".
# `of` is the function that takes it, and `usage` its default there. `traits` may hold:
# - "forest": a forest takes it, although it has no default;
# - "unrecorded": it changes only the time, or is a function, so a model does not hold it;
# - "fixed": it cannot change when a fit goes on from `init`;
# - "weight": it is a sum of hessians, so its default under "auto" follows their unit;
# - "per_copy": under "auto" it is multiplied by the number of copies of each row.
setting <- function(check, xgboost = NULL, auto = xgboost, forest = NULL, older = NULL,
                    native = NULL, of = "gbt_control", usage = NULL, traits = character()) {
  as.list(environment())
}

train_setting <- function(...) setting(..., of = "gbt_train")

choice_setting <- function(choices) {
  setting(choices, choices[1], native = "choice", usage = as.call(c(quote(c), as.list(choices))))
}

setting_table <- list(
  quantiles = train_setting(function(value) check_quantiles(value), traits = "fixed"),
  trees = train_setting(count_rule(), 100, auto_trees, 500, native = "count"),
  learn_rate = train_setting(number_rule(above = TRUE), 0.3, auto_learn_rate, native = "number"),
  tree_depth = train_setting(count_rule(unlimited = TRUE), 6, auto_tree_depth, Inf,
                             native = "count"),
  max_leaves = train_setting(count_rule(2, unlimited = TRUE), native = "count"),
  min_n = train_setting(count_rule(), 2, auto_min_n, forest_min_n, native = "count",
                        traits = "per_copy"),
  min_child_weight = train_setting(number_rule(), 1, auto_min_child_weight, native = "number",
                                   traits = c("weight", "per_copy")),
  loss_reduction = train_setting(number_rule(), 0, native = "number"),
  l2 = train_setting(number_rule(), 1, 0.3, native = "number", traits = c("weight", "per_copy")),
  l1 = train_setting(number_rule(), 0, native = "number"),
  sample_size = train_setting(number_rule(highest = 1, above = TRUE), 1, 0.9, forest_sample_size,
                              native = "number"),
  mtry = train_setting(count_rule(unlimited = TRUE), Inf, auto_mtry, forest_mtry, native = "count"),
  # A model records it as `mtry`.
  mtry_prop = train_setting(number_rule(highest = 1, above = TRUE)),
  leaves = train_setting(c("vector", "scalar"), plain_leaves, auto_leaves, native = "choice",
                         traits = "fixed"),
  stop_iter = train_setting(count_rule(unlimited = TRUE), native = "count"),
  seed = train_setting(count_rule(-2^53, 2^53), native = "seed", traits = "fixed"),
  event = train_setting(function(value) event_label(value), traits = "fixed"),
  class_weights = train_setting(function(value) check_class_weights(value)),
  replace = setting("flag", native = "flag", of = "gbt_forest"),
  importance = setting("flag", of = "gbt_forest"),

  max_bins = setting(count_rule(2, 65535), 255, forest = 255, native = "count", traits = "fixed"),
  max_onehot = setting(count_rule(0, unlimited = TRUE), 3, forest = 3, native = "count"),
  max_cat_group = setting(count_rule(2, unlimited = TRUE), 64, Inf, Inf, native = "count"),
  # A forest estimates it for each factor.
  cat_smooth = setting(number_rule(), 0, auto_cat_smooth, NA_real_, native = "number",
                       traits = c("weight", "per_copy")),
  level_cost = setting(number_rule(), 0, 0.3, native = "number", traits = "per_copy"),
  split_noise = setting(number_rule(highest = 1000), 0, auto_split_noise, native = "number"),
  leaf_smooth = setting(number_rule(), 0, auto_leaf_smooth, native = "number", traits = "per_copy"),
  max_step = setting(number_rule(above = TRUE, unlimited = TRUE), plain_max_step, auto_max_step,
                     native = "number"),
  intercept = setting(function(value) check_finite(value, "intercept"), traits = "fixed"),
  parallel_trees = setting(count_rule(1, 10000), 1, native = "count", usage = 1, traits = "fixed"),
  sampling = choice_setting(c("uniform", "gradient")),
  mtry_by = choice_setting(c("node", "level", "tree")),
  sketch = setting(count_rule(0), 0, native = "count"),
  max_cached_nodes = setting(count_rule(), native = "count", traits = c("forest", "unrecorded")),
  concat_pages = setting("flag", native = "flag", usage = FALSE,
                         traits = c("forest", "unrecorded")),
  device_memory = setting(number_rule(unlimited = TRUE), native = "number",
                          traits = c("forest", "unrecorded")),
  callback = setting(function(value) check_function(value, "callback", "function(iter, history)"),
                     traits = "unrecorded"),
  checkpoint = setting(function(value) check_path(value, "checkpoint"), traits = "unrecorded"),
  cluster = setting(function(value) check_cluster(value), traits = c("forest", "unrecorded")),
  stratify = setting("flag", TRUE, older = FALSE, traits = "fixed"),
  linear_leaves = setting("flag", FALSE, older = FALSE, native = "flag", traits = "fixed"),
  slope_smooth = setting(number_rule(), 10, older = 10, native = "number", traits = "per_copy"),
  match_total = setting("flag", FALSE, auto_match_total, older = FALSE, traits = "fixed")
)

# The settings that have something in that column of the table, with what they have.
setting_column <- function(column) setting_columns[[column]]

setting_columns <- sapply(unique(unlist(lapply(setting_table, names))), function(column) {
  Filter(Negate(is.null), lapply(setting_table, `[[`, column))
}, simplify = FALSE)

settings_with <- function(trait) {
  names(Filter(function(traits) trait %in% traits, setting_column("traits")))
}

settings_of <- function(caller) names(which(setting_column("of") == caller))
