# From a user's grid to checked trials. A trial is a named list of settings.

# The others leave a model as it is, or change the folds or what a score means.
tunable_settings <- function() {
  setdiff(c(settings_of("gbt_train"), settings_of("gbt_control")),
          c(unrecorded_settings, "quantiles", "seed", "event", "stratify", "intercept",
            "class_weights", "match_total"))
}

check_grid_columns <- function(columns, given) {
  if (anyDuplicated(columns) > 0) {
    abort("`grid` has two columns called ", ticked(columns[anyDuplicated(columns)]), ".")
  }
  tunable <- tunable_settings()
  for (name in setdiff(columns, tunable)) {
    if (name %in% c(names(formals(gbt_train)), settings_of("gbt_control"))) {
      abort("`grid` has a column ", ticked(name), ", but that cannot vary between trials. Take it ",
            "out of `grid`.")
    }
    abort("`grid` has a column ", ticked(name), ", which is no setting of `gbt_train()` or ",
          "`gbt_control()`.", argument_advice(name, "gbt_tune", tunable, NULL))
  }
  for (name in columns) {
    clash <- intersect(names(given), same_setting(name))
    if (length(clash) == 0) next
    abort(ticked(clash), " is given, which holds it fixed, but `grid` has a column ", ticked(name),
          ". Leave one of them out.")
  }
}

# The names under which a setting can be given.
same_setting <- function(name) {
  if (name %in% c("mtry", "mtry_prop")) c("mtry", "mtry_prop") else name
}

in_grid_row <- function(row, code) {
  tryCatch(code, gbt_error = function(error) {
    abort("In row ", row, " of `grid`: ", conditionMessage(error))
  })
}

grid_trials <- function(grid, given) {
  if (!is.data.frame(grid)) {
    abort("`grid` must be a data frame with a column for each setting, not ", described(grid), ".",
          if (is.list(grid)) " `expand.grid()` makes one from a list.",
          if (is_number(grid)) " To say how many settings to try, give `trials`.")
  }
  if (nrow(grid) == 0) abort("`grid` has no rows. Give it one for each trial.")
  if (ncol(grid) == 0) abort("`grid` has no columns. Give it one for each setting to vary.")
  check_grid_columns(names(grid), given)
  columns <- Map(function(column, name) {
    if (!is.atomic(column) || !is.null(dim(column))) {
      abort("Column ", ticked(name), " of `grid` must be a vector, not ", described(column), ".")
    }
    if (is.factor(column)) as.character(column) else column
  }, as.list(grid), names(grid))
  lapply(seq_len(nrow(grid)), function(row) {
    in_grid_row(row, check_settings(lapply(columns, `[`, row)))
  })
}
