gbt_train <- function(x, y, ..., loss = NULL, quantiles = NULL, preset = c("auto", "xgboost"),
                      trees = NULL, learn_rate = NULL, tree_depth = NULL, max_leaves = NULL,
                      min_n = NULL, min_child_weight = NULL, loss_reduction = NULL, l2 = NULL,
                      l1 = NULL, sample_size = NULL, mtry = NULL, mtry_prop = NULL, leaves = NULL,
                      monotone = NULL, interactions = NULL, weights = NULL, offset = NULL,
                      groups = NULL, validation = NULL, metric = NULL, stop_iter = NULL,
                      init = NULL, seed = NULL, device = c("auto", "cpu", "cuda"), threads = NULL,
                      verbose = interactive(), control = gbt_control(), event = NULL) {
  frame <- environment()
  env <- parent.frame()
  together(control_cluster(control), {
    job <- read_job(frame, env, "gbt_train", ...)
    run_fit(job$input, job$call)
  })
}

# Checks the arguments in a frame of gbt_train(). The dots keep these names from matching a user's.
read_job <- function(.frame, .env, .caller, ...) {
  known <- c(names(formals(gbt_train)), names(formals(.caller)), "formula", "data")
  refuse_unknown(setdiff(dot_names(...), known), .caller, known,
                 list(gbt_control = names(formals(gbt_control))))
  cluster <- control_cluster(.frame$control)
  call <- list(
    given = c(check_settings(mget(settings_of("gbt_train"), .frame)),
              check_control(.frame$control)),
    preset = check_option(.frame$preset, "preset", c("auto", "xgboost")),
    loss = check_loss(.frame$loss), metrics = check_metrics(.frame$metric),
    monotone = .frame$monotone, interactions = .frame$interactions, validation = .frame$validation,
    runtime = check_runtime(.frame$device, .frame$threads, cluster), cluster = cluster,
    verbose = check_flag(.frame$verbose, "verbose") && is_first_rank(cluster)
  )
  call$init <- check_init(.frame$init, call)
  is_given <- !c(eval(quote(missing(x)), .frame), eval(quote(missing(y)), .frame))
  data <- sort_inputs(c(mget(c("x", "y")[is_given], .frame), list(...)), .caller)
  input <- read_input(data, column_arguments(.frame, data[["x"]], .env), cluster)
  list(input = join_input(input, call), call = call)
}

run_fit <- function(input, call) {
  path <- call$given[["checkpoint"]]
  saved <- from_rank(call$cluster, 0, read_checkpoint(path))
  writes <- !is.null(path) && is_first_rank(call$cluster)
  call$resumed <- resumed_choices(saved, call)
  plan <- plan_fit(input, call)
  warn_of_labels(plan, input$y_label)
  if (is.null(saved) && chooses_rounds(plan, call)) plan <- choose_rounds(plan, call)
  fingerprint <- if (!is.null(path)) call_fingerprint(plan, call)
  if (!is.null(saved)) {
    check_same_call(saved, fingerprint, path)
    if (has_ended(saved, call)) return(saved$model)
  }

  base <- saved$model %||% call$init
  if (!is.null(base)) plan <- resume_plan(plan, base, saved$patience_from)
  request <- plan$request
  request$after_round <- round_reporter(plan, call$verbose, call$given[["callback"]], environment())
  if (writes) request <- c(request, checkpoint_hooks(path, fingerprint, plan))
  fit <- native("train", request)$fit
  model <- new_model(plan, fit)
  if (!is.null(plan$settings$stop_iter) && may_calibrate(plan, call)) {
    plan$calibration <- calibrate_quantiles(list(model), model$best_iter, list(plan), call$runtime)
  }
  model <- calibrated(model, plan$calibration)
  if (writes) write_checkpoint(path, fingerprint, model, fit, TRUE)
  model
}

warn_of_labels <- function(plan, label) {
  warn_of_majority_event(plan)
  warn_of_wild_labels(plan, label)
}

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

# Everything that is settled before training, with the request for native code.
plan_fit <- function(input, call) {
  init <- call$init
  if (!is.null(input$binned)) {
    call$given$max_bins <- check_own_bins(call$given[["max_bins"]], input$binned)
    if (!is.null(init)) check_same_bins(input$binned, init, input$x_label)
  }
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
  prepared$label_summary <- summarise_labels(prepared$sets$train, outcome)
  if (is.null(init) && call$preset == "auto") {
    outcome$parameters <- auto_parameters(outcome, call$loss, prepared$label_summary)
    outcome$parameters[names(call$resumed$parameters)] <- call$resumed$parameters
  }
  outcome$bounds <- quantile_bounds(outcome, prepared, init)
  settings <- resolve_settings(call, outcome, prepared)
  settings$validation <- if (!is.list(validation)) validation
  settings <- complete_settings(settings, call, prepared, outcome, input$y_label)
  plan <- c(prepared, list(outcome = outcome, settings = ordered_settings(settings)))
  cuts <- input$binned$cuts %||% if (!is.null(call$cluster) && is.null(init)) plan_cuts(plan, call)
  with_request(clip_farthest_labels(plan), call, cuts)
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
  rows <- NROW(sets$train$labels)
  is_custom <- outcome$loss == "custom"
  outputs <- output_count(outcome) * settings$parallel_trees
  own_cells <- table_cells(sets$train$table)
  cells <- (own_cells + 10 * rows) * outputs
  bins <- min(own_cells, length(plan$schema$names) * settings$max_bins) * outputs
  searched <- bins * min(2^settings$tree_depth, settings$max_leaves, rows / 8)
  round_seconds <- (cells + searched) * 3e-9
  runtime <- settle_device(call$runtime, settings$trees * round_seconds,
                           settings$trees * (4e-4 + cells * 1e-11), settings$trees * 1e-3)
  # A rank with no rows only searches the others' sums.
  if (rows == 0) runtime$gpu <- NULL
  list(
    training = sets$train, validation = sets$validation, round_seconds = round_seconds,
    objective = c(native_objective(outcome), native_label_scale(plan$label_summary, outcome)),
    runtime = runtime, cluster = call$cluster,
    settings = native_settings(settings, call$given),
    intercept = settings$intercept, metrics = settings$metric,
    event = match(settings$event, event_classes(outcome)), levels = level_counts(plan$schema),
    directions = native_directions(settings$monotone, plan$schema),
    interactions = native_interactions(settings$interactions, plan$schema),
    custom_gradients = if (is_custom) custom_gradients(call$loss$gradient, outcome, sets$train),
    custom_metric = if ("custom" %in% settings$metric) custom_metric(call$metrics, outcome, sets)
  )
}
