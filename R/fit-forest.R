gbt_forest <- function(x, y, ..., trees = 500, mtry = NULL, mtry_prop = NULL, min_n = NULL,
                       tree_depth = Inf, sample_size = NULL, replace = TRUE, quantiles = NULL,
                       importance = FALSE, weights = NULL, seed = NULL,
                       device = c("auto", "cpu", "cuda"), threads = NULL, verbose = interactive(),
                       control = gbt_control()) {
  frame <- environment()
  env <- parent.frame()
  cluster <- control_cluster(control)
  together(cluster, {
    known <- c(names(formals(gbt_forest)), "formula", "data")
    refuse_unknown(setdiff(dot_names(...), known), "gbt_forest", known,
                   list(gbt_control = names(formals(gbt_control)),
                        gbt_train = setdiff(names(formals(gbt_train)), known)))
    given <- c(check_settings(mget(intersect(known, settings_of("gbt_train")), frame)),
               Map(check_setting, mget(settings_of("gbt_forest"), frame), settings_of("gbt_forest")),
               check_forest_control(control))
    call <- list(given = given, runtime = check_runtime(device, threads, cluster),
                 verbose = check_flag(verbose, "verbose") && is_first_rank(cluster),
                 cluster = cluster)

    data <- sort_inputs(c(if (!missing(x)) list(x = x), if (!missing(y)) list(y = y), list(...)),
                        "gbt_forest")
    input <- read_input(data, column_arguments(frame, data[["x"]], env), cluster)
    grow_forest(join_input(input, call), call)
  })
}

forest_controls <- function() {
  intersect(settings_of("gbt_control"), c(names(setting_column("forest")), settings_with("forest")))
}

# A setting of boosting may be given at the value that turns it off.
check_forest_control <- function(control) {
  control <- check_control(control)
  usual <- default_settings("xgboost")
  for (name in setdiff(names(control), forest_controls())) {
    if (identical(control[[name]], usual[[name]])) next
    abort(ticked(name), " is for boosting. Of `gbt_control()`, a forest takes ",
          listed(ticked(forest_controls()), most = Inf), ".")
  }
  control[names(control) %in% forest_controls()]
}

forest_outcome <- function(input, quantiles) {
  if (length(data_offsets(input)) > 0) abort("A forest takes no `offset()`. Use `gbt_train()`.")
  kind <- outcome_kind(input$y, input$y_label)
  if (kind == "survival") abort("A forest cannot fit survival times. Use `gbt_train()`.")
  if (!is.null(quantiles) && !kind %in% losses$quantile$kinds) {
    abort("`quantiles` needs a numeric outcome, but ", input$y_label, " holds ",
          outcome_descriptions[[kind]], ".")
  }
  input_outcome(input, NULL, quantiles)
}

# What the leaves average. Quantiles are read from them afterwards.
leaf_outcome <- function(outcome) {
  if (outcome$loss != "quantile") return(outcome)
  outcome$quantiles <- NULL
  outcome$loss <- "squared"
  outcome
}

forest_settings <- function(given, data) {
  rows <- data$rows
  settings <- default_settings("forest", data)
  obeyed <- setdiff(names(given), c("mtry_prop", unrecorded_settings))
  settings[obeyed] <- given[obeyed]
  settings$mtry <- resolve_mtry(settings$mtry, given[["mtry_prop"]], data$columns)
  if (settings$sample_size * rows < 0.5) {
    abort("`sample_size` is ", format(settings$sample_size), ", which is less than one of the ",
          counted(rows, "row"), ".")
  }
  if (settings$importance && !has_out_of_bag(settings)) {
    abort("`importance` needs rows out of bag. Lower `sample_size`, or set `replace = TRUE`.")
  }
  settings[intersect(c(names(formals(gbt_forest)), forest_controls()), names(settings))]
}

has_out_of_bag <- function(settings) settings$replace || settings$sample_size < 1

forest_request <- function(plan, call) {
  settings <- plan$settings
  set <- plan$sets$train
  rows <- NROW(set$labels)
  trees <- ceiling(settings$trees * ((call$cluster$rank %||% 0) + 0:1) / call$cluster$size %||% 1)
  visits <- diff(trees) * rows * settings$sample_size * settings$mtry *
    min(settings$tree_depth, log2(rows) + 4) * max(1, length(plan$outcome$names))
  list(
    training = set, objective = native_objective(leaf_outcome(plan$outcome)),
    settings = native_settings(settings, call$given),
    first_tree = trees[1], end_tree = trees[2], cluster = call$cluster,
    levels = level_counts(plan$schema), subtree_rows = getOption("gbt.subtree_rows", -1),
    runtime = settle_device(call$runtime, cpu_seconds = visits * 2e-9,
                            gpu_seconds = 0.1 + visits * 2e-11)
  )
}

grow_forest <- function(input, call) {
  if (!is.null(input$binned)) {
    call$given$max_bins <- check_own_bins(call$given[["max_bins"]], input$binned)
  }
  outcome <- forest_outcome(input, call$given[["quantiles"]])
  plan <- c(prepare_sets(input, outcome, NULL, NULL), list(outcome = outcome))
  call$given$seed <- call$given[["seed"]] %||% draw_seed(call$cluster)
  plan$settings <- forest_settings(call$given, data_facts(call$given, outcome, plan))
  cuts <- input$binned$cuts
  if (!is.null(call$cluster)) {
    cuts <- cuts %||% plan_cuts(plan, call)
    plan$sets$train <- gather_set(plan$sets$train, list(schema = plan$schema, cuts = cuts), call)
    on.exit(if (!is.null(plan$sets$train$owner)) remove_file(plan$sets$train$owner))
  }
  request <- c(forest_request(plan, call), list(cuts = cuts))
  if (call$verbose) request$after_batch <- tree_reporter(request$end_tree, environment())
  fit <- native("forest", request)
  if (is.null(call$given[["cat_smooth"]])) {
    plan$settings$cat_smooth <- stats::setNames(fit$cat_smooth,
                                                plan$schema$names)[request$levels > 0]
  }
  model <- new_forest(plan, fit)
  model$oob <- out_of_bag_rows(model, fit$oob, plan$sets$train$table, request$runtime)
  model
}

# No tree drew the rows with no weight or no outcome, so all trees predict them.
out_of_bag_rows <- function(model, predictions, table, runtime) {
  if (anyNA(predictions)) {
    predictions[is.na(predictions)] <- NA
    if (has_out_of_bag(model$settings)) {
      warn("No tree left out ", counted(sum(is.na(predictions[, 1])), "row"), ", whose out-of-bag ",
           "predictions are NA. Raise `trees` to cover all rows.")
    }
  }
  kept <- table$selected
  if (length(kept) %in% c(0, table$rows)) return(predictions)
  all_rows <- matrix(NA_real_, table$rows, ncol(predictions))
  all_rows[kept, ] <- predictions
  table$selected <- seq_len(table$rows)[-kept]
  all_rows[-kept, ] <- predict_natively(model, list(table = table), "response",
                                        round_count(model), runtime)
  all_rows
}
