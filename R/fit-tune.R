#' Tune the settings, and get the best model
#'
#' @description
#' Cross-validates many settings, and returns a model of all the rows. That is the best trial's, or
#' an average of several trials' models where this predicts held-out rows better.
#'
#' ```r
#' fit <- gbt_tune(mag ~ ., quakes, seed = 1)
#' fit
#' plot(fit)
#' predict(fit, head(quakes))
#' ```
#'
#' The printed score is optimistic, because the same held-out rows chose the winners. To know the
#' error on new data, set some rows aside first. `vignette("tuning")` shows how.
#'
#' @param x,y The data, in any form that [gbt_train()] takes.
#' @param ... Other arguments of `gbt_train()`, except `validation`, `init` and a `checkpoint`.
#'   Every setting that you give is held fixed. The first `metric` ranks the trials. `stop_iter` and
#'   a `callback` watch each trial's mean over the folds, and not the final fit.
#' @param grid Your own trials: a data frame with a row for each, such as one from [expand.grid()]
#'   or \pkg{dials}. Its columns are settings of `gbt_train()` or [gbt_control()]. Each row is
#'   cross-validated in full, as by [gbt_cv()].
#' @param trials Without a `grid`, how many settings to try; see The search. The time grows in
#'   proportion. There are fewer if what you hold fixed leaves fewer to try.
#' @param folds How rows are held out, in any form that `gbt_cv()` takes. By default there are five
#'   folds up to 1,000 rows. Above that there are three, or if rows times outputs exceed 30,000, one
#'   hold-out of a quarter of the rows, and at most about 100,000. Unless you assign the rows
#'   yourself, duplicated rows are held out together, and so are `groups`. For a time series, give
#'   folds that test only on later rows.
#' @param blend The most trials to average. `1` takes the best alone. By default it is as many as
#'   help, up to six; see Blends.
#'
#' @section The search:
#' The first trial has the usual defaults of `gbt_train()`, and the next are the others that its
#' pilots try. Nearly half in all are those or drawn at random, and as many again lie near the best
#' so far. All but the first are quick: they have up to four times the
#' default `learn_rate`, and a few hundred rounds at most. The last tenth repeat the best quick
#' trials at the default rate, for up to 3,000 rounds.
#'
#' The search varies `tree_depth`, `mtry`, `sample_size`, `min_n`, `min_child_weight`, `l2`,
#' `split_noise` and `leaf_smooth`, and for factors `max_onehot`, `cat_smooth` and `level_cost`.
#' It tries `linear_leaves`, unless there is a constraint or the data is sparse. Give
#' `control = gbt_control(linear_leaves = FALSE)` if the model must go to [gbt_to_xgboost()].
#' Each trial stops at the round where its score stops improving.
#'
#' If you give `learn_rate` or `trees`, no trial is quick. With `trees`, the rate is searched too.
#' So it is under `preset = "xgboost"`, which keeps to 100 rounds at most and leaves the settings of
#' `gbt_control()` alone.
#'
#' The winners are then fitted on all the rows. With more rows they get more rounds, unless you
#' gave `trees` or fit quantiles. Under `"auto"`, quantiles are calibrated on the held-out rows.
#'
#' @section Blends:
#' The best few trials are blended if their average beats the best one on the held-out rows. The
#' best is fitted with `seed`, the next with `seed + 1`, and so on.
#'
#' A blend averages the raw scores of several models, so it keeps `monotone` and `interactions`. It
#' holds the trees of them all, and takes as long to predict as they would together. Use it as any
#' model, but it has no learning curve, and refuses `init` and `trees =`, as its rounds are in no
#' useful order. Trials of a `grid` are blended only if they have the best one's `leaves`,
#' `parallel_trees` and `max_bins`.
#'
#' @section Stopping early:
#' Ctrl-C (Esc in RStudio) ends the search. The best trial so far is fitted on all the rows, and
#' returned with a warning. A second Ctrl-C stops that fit too, and nothing is returned. Nor is
#' anything before the first trial has ended, or on an MPI cluster.
#'
#' @returns A model, as from `gbt_train()`. With one `seed` it is the same on any device and number
#'   of threads. Its `tuning` is a data frame with a row for each trial:
#' * the trial's settings;
#' * `trees`: its best round, or its last if you gave `trees` without `stop_iter`;
#' * `value`, `sd`: the mean of the first metric over the folds at that round, and its spread
#'   between them, which is `NA` for one fold;
#' * `share`: its part in the model. Blended trials have equal shares, which add up to 1.
#'
#' A blend's `settings` are those of the best trial, but `trees` is the total.
#' @seealso [plot.gbt()] draws which settings mattered.
#' @examples
#' fit <- gbt_tune(mpg ~ ., mtcars, trials = 10, seed = 1)
#' fit
#' plot(fit)
#' predict(fit, head(mtcars))
#'
#' # Your own grid, at a fixed rate, and no blend
#' grid <- expand.grid(tree_depth = c(1, 3), min_n = c(2, 10))
#' best <- gbt_tune(mpg ~ ., mtcars, grid = grid, learn_rate = 0.1, blend = 1, seed = 1)
#' best$tuning
#' @export
gbt_tune <- function(x, y, ..., grid = NULL, trials = 50, folds = NULL, blend = NULL) {
  frame_of <- gbt_train
  body(frame_of) <- quote(environment())
  frame <- frame_of(x, y, ...)
  env <- parent.frame()
  together(control_cluster(frame$control), {
    job <- eval(bquote(read_job(.(frame), .(env), "gbt_tune", ...)), frame)
    search <- check_search(grid, trials, blend, job$call, !missing(trials))
    tune(job$input, job$call, search, folds)
  })
}

check_search <- function(grid, trials, blend, call, has_trials) {
  if (!is.null(call$validation)) {
    abort("`gbt_tune()` takes no `validation`: its model is of all the rows. Use `folds` to say ",
          "how the trials hold rows out.")
  }
  refused <- c(init = !is.null(call$init), checkpoint = !is.null(call$given[["checkpoint"]]))
  if (any(refused)) {
    abort("`gbt_tune()` takes no ", ticked(names(which(refused))[1]), ": each trial is trained ",
          "afresh.")
  }
  trials <- check_number(trials, "trials", count_rule(1, 1e5))
  rows <- if (!is.null(grid)) grid_trials(grid, call$given)
  blend <- check_number(blend %||% default_blend, "blend", count_rule(unlimited = TRUE))
  search <- list(grid = rows, trials = if (is.null(rows)) trials else length(rows), blend = blend)
  if (has_trials && search$trials != trials) {
    abort("`trials` is ", plain_number(trials), ", but `grid` has ", counted(length(rows), "row"),
          ", and all are tried. Leave one of them out.")
  }
  check_agreement(from_ranks(call$cluster, stats::setNames(search, ticked(names(search)))))
  search
}

tune <- function(input, call, search, folds) {
  call$given$seed <- call$given[["seed"]] %||% draw_seed(call$cluster)
  input <- with_readable_predictors(input)
  plan <- plan_whole(input, call)
  warn_of_labels(plan, input$y_label)
  copies <- find_copies(plan, plan$request$cuts, call$runtime)
  scale <- if (call$preset == "auto") copies$count %||% 1 else 1
  plan$settings <- settings_for_copies(plan$settings, call$given, scale)
  part <- training_part(input, plan$outcome)
  tuner <- new_tuner(input, replace(call, "verbose", FALSE), plan,
                     tuning_splits(folds, plan, part, copies$keys), part, search$blend)
  if (call$verbose) tuner$advance <- tuning_reporter(tuner, search$trials, environment())

  model <- unless_interrupted(tuner, {
    if (is.null(search$grid)) search_own(tuner, search$trials, scale) else
      search_grid(tuner, search$grid)
    tuner$advance(NA)
    final_model(tuner, search$blend)
  })
  if (!is.null(model)) return(model)
  if (call$verbose) cli::cli_alert_info("Fitting the best trial so far. Interrupt again to stop.")
  model <- final_model(tuner, 1)
  warn("Tuning was interrupted after ", nrow(model$tuning), " of ", counted(search$trials, "trial"),
       ". This model is the best of those, fitted on all the rows.")
  model
}

# NULL after an interrupt that leaves a trial to fit. Other ranks would not know of one.
unless_interrupted <- function(tuner, code) {
  withRestarts(keep_best_trial = function() NULL, {
    withCallingHandlers(code, interrupt = function(signal) {
      if (length(tuner$ended$best) > 0 && is.null(tuner$call$cluster)) {
        invokeRestart("keep_best_trial")
      }
    })
  })
}
