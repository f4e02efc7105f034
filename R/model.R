# A model is a plain list. docs/model-format.md describes it.

format_version <- 1L

# `plan$base` is the model that the fit went on from, if any.
new_model <- function(plan, fit) {
  base <- plan$base
  model <- structure(
    list(format_version = format_version, settings = plan$settings, schema = plan$schema,
         outcome = plan$outcome, intercept = base$intercept %||% fit$intercept,
         ensemble = fit$ensemble,
         cuts = list(values = fit$cuts, counts = fit$cut_counts),
         history = history_of(plan, fit$history, fit$rounds), best_iter = fit$best_iter,
         rows = NROW(plan$sets$train$labels)),
    class = "gbt"
  )
  model$settings <- ordered_settings(replace(model$settings, "intercept", list(model$intercept)))
  if (is.null(base)) return(model)
  model$ensemble <- join_ensembles(base$ensemble, fit$ensemble, leaf_width(base))
  model
}

leaf_width <- function(model) if (model$settings$leaves == "vector") length(model$intercept) else 1L

trees_per_round <- function(model) {
  length(model$intercept) %/% leaf_width(model) * as.integer(model$settings$parallel_trees)
}

round_count <- function(model) length(model$ensemble$tree_size) %/% trees_per_round(model)

is_sound_outcome <- function(outcome) {
  objective <- native_objective(outcome)
  outcome$kind %in% losses[[outcome$loss]]$kinds && !is.na(objective$link + objective$noise) &&
    all(objective$widths > 0) && is.double(objective$parameters)
}

is_sound_cuts <- function(cuts, columns) {
  is.double(cuts$values) && is.integer(cuts$counts) && length(cuts$counts) == columns &&
    all(cuts$counts >= 0 & cuts$counts < 65535) && sum(cuts$counts) == length(cuts$values)
}

# Native code checks the trees. This checks what leads to them.
check_model <- function(model) {
  version <- if (is.list(model)) model$format_version
  if (is_number(version) && version > format_version) {
    abort("This model has format ", version, ", from a newer gbt. Update the package to use it.")
  }
  holds <- function(condition) isTRUE(tryCatch(condition, error = function(error) FALSE))
  is_sound <- c(
    format_version = holds(version == format_version),
    outcome = holds(is_sound_outcome(model$outcome)),
    intercept = holds(is.double(model$intercept) &&
                        length(model$intercept) == output_count(model$outcome)),
    settings = holds(model$settings$leaves %in% setting_choices$leaves &&
                       trees_per_round(model) >= 1),
    cuts = holds(is_sound_cuts(model$cuts, length(model$schema$names))),
    schema = holds(is_sound_schema(model$schema)),
    best_iter = holds(model$best_iter %in% seq_len(round_count(model)))
  )
  if (!all(is_sound)) {
    abort("The model is damaged: its ", ticked(names(which(!is_sound))[1]), " is not valid.")
  }
}

nobs.gbt <- function(object, ...) object$rows
