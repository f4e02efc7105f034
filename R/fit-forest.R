#' Grow a random forest
#'
#' @description
#' Grows many deep trees, each on a random draw of the rows, and averages them. A forest needs
#' little tuning, and estimates its own error without a validation set. [gbt_train()] is often more
#' accurate, and also fits counts, distributions and rankings.
#'
#' ```r
#' fit <- gbt_forest(Species ~ ., iris, seed = 1)
#' table(predict(fit, type = "class"), iris$Species)
#' ```
#'
#' Without new data, `predict()` works *out of bag*: each flower is classified only by the trees
#' that did not draw it. So the few flowers off the table's diagonal, about 4%, are a fair estimate
#' of the error on new ones.
#'
#' @param x,y,... The data, in any form that [gbt_train()] takes. The outcome may be numbers,
#'   classes, survival times, or several targets, labels or factors. A row that lacks one of several
#'   still counts for the others.
#' @param trees The number of trees. More give steadier predictions and do not overfit, but take
#'   more time and memory.
#' @param mtry,mtry_prop How many predictors are drawn for each node to choose from, as a count
#'   (`Inf` for all) or as a share. A node that none of them can split is a leaf. See Defaults. Tune
#'   this first: raise it if only a few of many predictors matter.
#' @param min_n The number of drawn rows, counting repeats, that a node needs to be split. See
#'   Defaults. Raise it for a noisy outcome, smoother probabilities or a smaller model.
#' @param tree_depth The most splits from a tree's root to a leaf. Limit it for a smaller model.
#' @param sample_size The expected number of draws for a tree, as a share of the rows: by default
#'   1, or 0.632 without replacement. Lower it for a faster fit on many rows.
#' @param replace Whether a tree may draw a row more than once.
#' @param quantiles Levels between 0 and 1, to predict those quantiles instead of the mean.
#'   `c(0.1, 0.9)` gives an 80% prediction interval. See Quantiles.
#' @param importance Whether to measure permutation importance on the out-of-bag rows, for
#'   [gbt_importance()]. It takes extra time.
#' @param weights Each row's weight in splits, leaves and the out-of-bag error. Weights do not
#'   change which rows are drawn. They are looked up in a data frame first.
#' @param control Rarer settings, from [gbt_control()]. A forest takes
#'   `r listed(ticked(forest_controls()), most = Inf)`.
#' @inheritParams gbt_train
#'
#' @section Defaults:
#' With *p* predictors, and `mtry` rounded to a whole number:
#'
#' | Outcome | `mtry` | `min_n` |
#' |---|---|---|
#' | Numbers | p / 3, and at least sqrt(p) | 5 |
#' | Two classes, or labels | 1.2 sqrt(p) | 10 |
#' | More classes, or several factors | 1.5 sqrt(p) | 5 |
#' | Survival times | 1.5 sqrt(p) | 30 |
#'
#' @section How the trees are grown:
#' Each row is drawn independently: a Poisson number of times with replacement, and once or not at
#' all without. So the number of draws varies a little between trees.
#'
#' A split lowers the weighted variance, or for classes the Gini impurity, as far as it can. These
#' are added over targets, so put several targets on similar scales first. A leaf holds means, or
#' the shares of the classes.
#'
#' A factor's levels are sorted by their outcome in the node, and split into two groups. Rare levels
#' would fit noise, so a level with fewer than `cat_smooth` draws is not sorted. By default that
#' number is estimated for each factor: from 0 if its levels explain the outcome fully, to 24 if
#' they explain nothing. `fit$settings$cat_smooth` shows it.
#'
#' @section Quantiles:
#' A quantile forest pools the training outcomes of the leaves that a row falls in, by Meinshausen's
#' method, so its quantiles never cross. The model keeps those outcomes, up to 255 evenly spaced
#' ones for a leaf. The pooled values spread too widely, so the levels at which they are read are
#' calibrated out of bag: an 80% interval then covers about 80% of new rows.
#' `predict(type = "link")` gives the mean, and `"quantile"` and `"interval"` any other level.
#'
#' @section Survival times:
#' The outcome is a right-censored `survival::Surv()`. The trees fit each row's log-rank score: its
#' event less the cumulative hazard of all the rows at its time. The response is the mean of those
#' scores, so higher means riskier. `predict(type = "survival", times =)` gives the Kaplan-Meier
#' curve of the training rows that share a row's leaves.
#'
#' @returns A list of classes `gbt_forest` and `gbt`, for [predict.gbt()] and the other functions
#'   that take a model. Save it with [saveRDS()].
#' * `predict(fit)` gives the out-of-bag predictions for the rows of `x`. They are `NA` for a row
#'   that every tree drew, with a warning when the forest is grown. A row with no weight or no
#'   outcome is predicted by all the trees.
#' * `fit$oob_error` is their weighted loss: the RMSE, the log loss with probabilities of at least
#'   1e-6, for quantiles the mean pinball loss, and for survival times 1 less the concordance.
#' * `fit$settings` holds the settings as they were used.
#' @seealso `vignette("from-ranger")`
#' @aliases print.gbt_forest
#' @examples
#' fit <- gbt_forest(Species ~ ., iris, importance = TRUE, seed = 1)
#' fit
#' table(predict(fit, type = "class"), iris$Species)
#' gbt_importance(fit, "permutation")
#'
#' # An 80% interval, and the share of out-of-bag rows that it covers
#' bands <- predict(gbt_forest(depth ~ ., quakes, quantiles = c(0.1, 0.9), seed = 1))
#' mean(quakes$depth >= bands[, "q0.1"] & quakes$depth <= bands[, "q0.9"])
#' @export
gbt_forest <- function(x, y, ..., trees = 500, mtry = NULL, mtry_prop = NULL, min_n = NULL,
                       tree_depth = Inf, sample_size = NULL, replace = TRUE, quantiles = NULL,
                       importance = FALSE, weights = NULL, seed = NULL,
                       device = c("auto", "cpu", "cuda"), threads = NULL, verbose = interactive(),
                       control = gbt_control(), class_weights = NULL) {
  frame <- environment()
  env <- parent.frame()
  cluster <- control_cluster(control)
  together(cluster, {
    known <- c(names(formals(gbt_forest)), "formula", "data")
    refuse_unknown(setdiff(dot_names(...), known), "gbt_forest", known,
                   list(gbt_control = names(formals(gbt_control)),
                        gbt_train = setdiff(names(formals(gbt_train)), known)))
    own <- settings_of("gbt_forest")
    given <- c(check_settings(mget(intersect(known, settings_of("gbt_train")), frame)),
               Map(check_setting, mget(own, frame), own), check_forest_control(control))
    call <- list(given = given, runtime = check_runtime(device, threads, cluster),
                 verbose = check_verbose(verbose) && is_first_rank(cluster),
                 cluster = cluster)

    data <- sort_inputs(c(if (!missing(x)) list(x = x), if (!missing(y)) list(y = y), list(...)),
                        "gbt_forest")
    input <- read_input(data, column_arguments(frame, data[["x"]], env), cluster)
    job <- with_class_weights(list(input = join_input(input, call), call = call))
    grow_forest(job$input, job$call)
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
  censoring <- if (kind == "survival") attr(input$y, "type")
  if (!is.null(input$strata) || any(censoring %in% c("left", "interval", "counting"))) {
    abort("A forest takes only right-censored times, with no start times or `strata()`. Use ",
          "`gbt_train()`.")
  }
  if (!is.null(quantiles) && !kind %in% losses$quantile$kinds) {
    abort("`quantiles` needs a numeric outcome, but ", input$y_label, " holds ",
          outcome_descriptions[[kind]], ".")
  }
  input_outcome(input, NULL, quantiles)
}

# What the leaves average. Quantiles and survival curves are read from them afterwards.
leaf_outcome <- function(outcome) {
  if (outcome$kind == "survival") return(list(kind = "number", loss = "squared", link = "identity"))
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
    runtime = settle_device(call$runtime, visits * 2e-9, gpu_cost(0.1, visits * 2e-11, 30 * visits))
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
  ranked <- if (outcome$kind == "survival") log_rank_labels(plan$sets$train)
  if (!is.null(ranked)) request$training$labels <- ranked$labels
  request$keeps_points <- !is.null(ranked) || !is.null(outcome$quantiles)
  if (call$verbose) request$after_batch <- tree_reporter(request$end_tree, environment())
  fit <- native("forest", request)
  if (is.null(call$given[["cat_smooth"]])) {
    plan$settings$cat_smooth <- stats::setNames(fit$cat_smooth,
                                                plan$schema$names)[request$levels > 0]
  }
  if (!is.null(ranked)) {
    fit$points <- timed_points(fit$points, ranked)
    fit$oob_error <- discordance(plan, c(fit$oob), call$runtime)
  }
  model <- with_row_facts(new_forest(plan, fit), plan$sets$train, call$runtime)
  model$oob <- out_of_bag_rows(model, fit$oob, plan$sets$train$table, request$runtime)
  model
}

# 1 less the concordance of the rows that have a risk; NA if no two of them can be compared.
discordance <- function(plan, risks, runtime) {
  rows <- which(!is.na(risks))
  if (length(rows) == 0) return(NA)
  set <- lapply(plan$sets$train[c("labels", "weights")], take_rows, rows)
  tryCatch(1 - score_natively(plan$outcome, set, risks[rows], "concordance", runtime),
           gbt_error = function(error) NA)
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
