# From the settings that a user gives to those that a fit uses, by the table of settings.

unrecorded_settings <- settings_with("unrecorded")

# One order, so that models are identical however they came by their settings.
ordered_settings <- function(settings) {
  order <- c("preset", names(formals(gbt_train)), settings_of("gbt_control"), "calibration")
  settings[intersect(order, names(settings))]
}

check_setting <- function(value, name) {
  check <- setting_table[[name]]$check
  if (is.function(check)) return(check(value))
  if (is.list(check)) return(check_number(value, name, check))
  if (identical(check, "flag")) check_flag(value, name) else check_option(value, name, check)
}

# Keeps the settings that were given.
check_settings <- function(settings) {
  given <- Filter(Negate(is.null), settings)
  if (all(c("mtry", "mtry_prop") %in% names(given))) abort("Give `mtry` or `mtry_prop`, not both.")
  Map(check_setting, given, names(given))
}

# Adds the settings that a saved model lacks, with the values that it was trained with.
upgraded_settings <- function(settings) {
  older <- setting_column("older")
  ordered_settings(c(settings, older[!names(older) %in% names(settings)]))
}

# Checks a saved model's settings, before native code trains with them.
are_valid_settings <- function(settings) {
  settings <- upgraded_settings(settings)
  checked <- intersect(names(settings), names(setting_table))
  all(c(names(setting_column("xgboost")), "seed") %in% checked) &&
    all(settings$metric %in% c(metric_names, "custom")) &&
    identical(check_settings(settings[checked]), settings[checked])
}

# `column` is "xgboost", "auto" or "forest", and `data` is from data_facts().
default_settings <- function(column, data = list()) {
  lapply(setting_column(column), function(value) if (is.function(value)) value(data) else value)
}

# Otherwise, with weights that add up to 1, the penalties would dwarf the sums of hessians.
penalty_unit <- function(outcome, prepared) {
  weight_unit(prepared$sets$train) * hessian_unit(outcome, prepared$label_summary)
}

preset_settings <- function(preset, given, outcome, prepared) {
  settings <- default_settings(preset, data_facts(given, outcome, prepared))
  if (preset == "auto") {
    unit <- penalty_unit(outcome, prepared)
    settings[settings_with("weight")] <- lapply(settings[settings_with("weight")], `*`, unit)
  }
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
  if (settings$match_total && !settings$loss %in% total_losses) {
    abort("`match_total` is for the losses ", listed(quoted(total_losses)), ".")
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

# Adds the settings that a model does not record to those that it does.
native_settings <- function(settings, given) {
  if (isTRUE(given[["concat_pages"]]) && settings$sample_size == 1) {
    abort("`concat_pages` needs a `sample_size` below 1.")
  }
  c(settings, given[names(given) %in% unrecorded_settings])
}
