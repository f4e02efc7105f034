# Going on from an earlier model, as if its fit had never stopped.

check_init <- function(init, call) {
  if (is.null(init)) return(NULL)
  if (!inherits(init, "gbt") || is_forest(init) || is_imported(init)) {
    abort("`init` must be a model from `gbt_train()`, not ", described_model(init), ".")
  }
  check_model(init)
  refuse_blend(init, "`init` cannot be a blend")
  refuse_damaged("The model", settings = are_valid_settings(init$settings),
                 history = is.data.frame(init$history) &&
                   identical(names(init$history), c("iter", "set", "metric", "value")))
  loss <- call$loss
  if (is.null(loss) && init$outcome$loss == "custom") {
    abort("A model does not store its custom loss. Give `loss` again with `init`.")
  }
  if (!is.null(loss) && !is_same_loss(loss, init$outcome)) {
    abort("`loss` differs from that of `init`. Leave it out.")
  }
  if (is.null(call$metrics) && "custom" %in% init$settings$metric) {
    abort("A model does not store its custom metric. Give `metric` again with `init`.")
  }
  init$settings <- upgraded_settings(init$settings)
  init
}

is_same_loss <- function(loss, outcome) {
  given <- given_parameters(loss)
  loss$name == outcome$loss && all(mapply(identical, given, outcome$parameters[names(given)]))
}

check_same_settings <- function(settings, init, is_offset) {
  for (name in c(settings_with("fixed"), "monotone", "interactions")) {
    if (!identical(settings[[name]], init$settings[[name]])) {
      abort(ticked(name), " differs from that of `init`, and cannot change. Leave it out.")
    }
  }
  had_offset <- has_offset(init$schema)
  if (is_offset != had_offset) {
    abort("`init` was trained ", if (had_offset) "with" else "without",
          " an offset, and this fit must be too.")
  }
}

# The earlier model's scores take the place of the intercept and the offset.
resume_plan <- function(plan, base, patience_from = NULL) {
  plan$calibration <- calibration_of(base)
  plan$base <- model <- uncalibrated(base)
  request <- plan$request
  for (name in names(plan$sets)) {
    set <- plan$sets[[name]]
    scores <- predict_natively(model, set, "link", round_count(model), request$runtime)
    request[[if (name == "train") "training" else name]]$offset <-
      in_training_units(scores, plan$outcome)
  }
  history <- model$history
  watched <- history[history$set %in% set_names(plan)[2] &
                       history$metric == names(request$metrics)[1], ]
  watched_at <- function(iter) watched$value[match(iter, watched$iter)]
  # Without early stopping, `best_iter` is just the last round, so its score is no record to beat.
  is_comparable <- !is.null(model$settings$stop_iter)
  request$resumed <- list(rounds = round_count(model), best_iter = model$best_iter,
                          best_value = watched_at(model$best_iter), patience_from = patience_from,
                          last_value = if (is_comparable) watched_at(round_count(model)) else NA)
  request$intercept <- numeric(length(model$intercept))
  request$cuts <- model$cuts
  replace(plan, "request", list(request))
}
