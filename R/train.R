gbt_train <- function(x, y, ..., loss = NULL, preset = c("auto", "xgboost"), trees = NULL,
                      learn_rate = NULL, tree_depth = NULL, min_n = NULL, min_child_weight = NULL,
                      loss_reduction = NULL, l2 = NULL, l1 = NULL, sample_size = NULL, mtry = NULL,
                      mtry_prop = NULL, leaves = NULL, weights = NULL, validation = NULL,
                      stop_iter = NULL, seed = NULL, device = c("auto", "cpu", "cuda"),
                      threads = NULL, verbose = interactive(), control = gbt_control()) {
  known <- c(names(formals(gbt_train)), "formula", "data")
  refuse_unknown(setdiff(dot_names(...), known), "gbt_train", known,
                 list(gbt_control = names(formals(gbt_control))))
  tuned <- intersect(known, c(names(setting_rules), names(setting_choices)))
  given <- c(check_settings(mget(tuned, environment())), check_control(control))
  preset <- check_option(preset, "preset", c("auto", "xgboost"))
  verbose <- check_flag(verbose, "verbose")
  runtime <- check_runtime(device, threads)
  if (!is.null(stop_iter) && is.null(validation)) {
    abort("`stop_iter` needs rows to watch. Set `validation`, for example to 0.2.")
  }

  data <- sort_inputs(c(if (!missing(x)) list(x = x), if (!missing(y)) list(y = y), list(...)))
  weighting <- column_argument(substitute(weights), function() weights, data[["x"]], parent.frame(),
                               "weights")
  plan <- plan_fit(read_input(data, weighting), validation, given, preset, runtime)
  if (verbose) plan$request$progress <- progress_reporter(plan)
  new_model(plan, native(C_train, plan$request))
}

# Everything that is settled before training, with the request for native code.
plan_fit <- function(input, validation, given, preset, runtime) {
  outcome <- learn_outcome(input$y, given[["loss"]], input$y_label)
  outputs <- output_count(outcome)
  columns <- length(input$raw$names)
  settings <- resolve_settings(given, preset, outcome$loss, columns, outputs)
  sets <- prepare_sets(input, outcome, validation, settings$seed)
  rows <- NROW(sets$training$labels)
  cells <- as.double(rows) * (columns + 10) * outputs
  runtime <- settle_device(runtime, cpu_seconds = settings$trees * cells * 2e-9,
                           gpu_seconds = settings$trees * (4e-4 + cells * 1e-11))
  request <- list(training = sets$training, validation = sets$validation, runtime = runtime,
                  outputs = outputs, levels = level_counts(sets$schema), settings = settings,
                  max_cached_nodes = given[["max_cached_nodes"]])
  list(schema = sets$schema, outcome = outcome, rows = rows, request = request)
}

metric_name <- function(loss) if (loss == "squared") "rmse" else "log_loss"

# Gives the function that is called after each round. The bar ends with the caller's frame.
progress_reporter <- function(plan, frame = parent.frame()) {
  force(frame)
  settings <- plan$request$settings
  watched <- paste(if (is.null(plan$request$validation)) "train" else "validation",
                   metric_name(settings$loss))
  bar <- cli::cli_progress_bar(
    total = settings$trees, .envir = frame,
    format = paste("Round {cli::pb_current}/{cli::pb_total} {cli::pb_bar} {cli::pb_status}",
                   "| ETA {cli::pb_eta}")
  )
  is_first <- TRUE
  function(loss) {
    cli::cli_progress_update(status = sprintf("%s %.5g", watched, loss), id = bar, force = is_first,
                             .envir = frame)
    is_first <<- FALSE
  }
}
