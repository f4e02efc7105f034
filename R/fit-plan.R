# Everything that is settled before a boosted fit starts, and its request for native code.

# The settings that can be checked only against the data.
complete_settings <- function(settings, call, prepared, outcome, label) {
  earlier <- call$init$settings
  settings$monotone <- check_monotone(call$monotone %||% earlier$monotone, prepared$schema)
  settings$interactions <- check_interactions(call$interactions %||% earlier$interactions,
                                              prepared$schema)
  own <- losses[[outcome$loss]]$metric
  metrics <- call$metrics %||% earlier$metric %||% structure(own, names = own)
  settings$metric <- metric_kinds(as.list(metrics))
  if (!is.null(call$cluster)) refuse_global_order(outcome, settings$metric)
  check_metrics_fit(settings$metric, outcome, prepared$sets, label)
  check_event(settings$event, outcome)
  if (!is.null(settings$stop_iter) && length(metrics) == 0) {
    abort("With a custom loss, `stop_iter` needs a `metric` to watch.")
  }
  is_offset <- !is.null(prepared$sets$train$offset)
  if (!is.null(earlier)) check_same_settings(settings, call$init, is_offset)
  settings
}

with_own_bins <- function(call, input) {
  if (is.null(input$binned)) return(call)
  call$given$max_bins <- check_own_bins(call$given[["max_bins"]], input$binned)
  if (!is.null(call$init)) check_same_bins(input$binned, call$init, input$x_label)
  call
}

# Everything that is settled before training, with the request for native code.
plan_fit <- function(input, call) {
  init <- call$init
  call <- with_own_bins(call, input)
  outcome <- init$outcome %||% input_outcome(input, call$loss, call$given[["quantiles"]])
  validation <- check_validation(call$validation %||% init$settings$validation, input$raw$rows,
                                 call$cluster)
  if (!is.null(call$given[["stop_iter"]] %||% init$settings$stop_iter) && is.null(validation)) {
    abort("`stop_iter` needs rows to watch. Set `validation`, for example to 0.2.")
  }
  # The split comes before the other settings, which depend on its rows.
  split <- c(call$given, init$settings, call$resumed$settings, setting_column("xgboost"))
  call$given$seed <- split[["seed"]] %||% draw_seed(call$cluster)
  prepared <- prepare_sets(input, outcome, validation,
                           list(seed = call$given$seed, stratify = split$stratify), init$schema)
  plan <- plan_prepared(prepared, outcome, call, input$y_label, validation)
  plan <- with_watched_sets(plan, input, call)
  cuts <- input$binned$cuts %||% if (!is.null(call$cluster) && is.null(init)) plan_cuts(plan, call)
  with_request(plan, call, cuts)
}

# Adds the outcome and the settings to a schema and its sets. The plan still lacks its request.
plan_prepared <- function(prepared, outcome, call, label, validation = NULL) {
  init <- call$init
  prepared$label_summary <- summarise_labels(prepared$sets$train, outcome)
  if (is.null(init)) {
    summary <- prepared$label_summary
    if (call$preset == "auto") outcome$parameters <- auto_parameters(outcome, call$loss, summary)
    outcome$parameters[names(call$resumed$parameters)] <- call$resumed$parameters
    outcome$units <- score_units(outcome, summary, call$given[["event"]])
  }
  outcome$bounds <- quantile_bounds(outcome, prepared, init)
  settings <- resolve_settings(call, outcome, prepared)
  settings$validation <- if (!is.list(validation)) validation
  settings <- complete_settings(settings, call, prepared, outcome, label)
  clip_farthest_labels(c(prepared, list(outcome = outcome, settings = ordered_settings(settings))))
}

with_request <- function(plan, call, cuts) {
  plan$request <- train_request(plan, call)
  plan$request$cuts <- cuts
  plan
}

train_request <- function(plan, call) {
  settings <- plan$settings
  sets <- plan$sets
  outcome <- plan$outcome
  is_custom <- outcome$loss == "custom"
  if (settings$linear_leaves && !is.null(settings$monotone)) {
    abort("`linear_leaves` cannot keep `monotone`: neighbouring leaves' lines may cross. Leave ",
          "one of them out.")
  }
  list(
    training = set_in_training_units(sets$train, outcome),
    validation = set_in_training_units(sets$validation, outcome),
    objective = c(native_objective(outcome), native_label_scale(plan$label_summary, outcome),
                  list(guesses = family_guesses(outcome, plan$label_summary))),
    runtime = call$runtime, cluster = call$cluster,
    settings = native_settings(settings, call$given),
    intercept = in_training_units(settings$intercept, outcome), metrics = settings$metric,
    event = match(settings$event, event_classes(outcome)), levels = level_counts(plan$schema),
    directions = native_directions(settings$monotone, plan$schema, outcome$units),
    interactions = native_interactions(settings$interactions, plan$schema),
    custom_gradients = if (is_custom) custom_gradients(call$loss$gradient, outcome, sets$train),
    custom_metric = if ("custom" %in% settings$metric) custom_metric(call$metrics, outcome, sets)
  )
}
