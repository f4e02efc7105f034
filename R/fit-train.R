#' Train gradient-boosted trees
#'
#' @description
#' Fits a model that predicts an outcome from other columns. Boosting adds small trees, one round
#' at a time, and each corrects the errors that the earlier ones left. Unlike [lm()], it finds
#' curves and interactions by itself, and keeps rows with missing predictors.
#'
#' ```r
#' fit <- gbt_train(mag ~ ., quakes, validation = 0.2, stop_iter = 50, seed = 1)
#' fit
#' ```
#'
#' This holds out a fifth of the earthquakes, and stops when 50 rounds in a row have not predicted
#' them better. The printed `validation rmse`, about 0.19, is the typical error in magnitude on
#' those rows; guessing the mean would give 0.40. The `train rmse` is lower, and says little about
#' new data.
#'
#' Start with `gbt_train(y ~ ., data)` and no settings. To improve on that, give the same to
#' [gbt_tune()].
#'
#' @param x,y The data, in one of these forms:
#'   * a formula and a data frame, in either order, so `data |> gbt_train(y ~ .)` works;
#'   * predictors and their outcome. The predictors are a data frame, a numeric or logical matrix,
#'     or a sparse matrix from \pkg{Matrix}. The outcome may also be the name of a column;
#'   * a [gbt_data()], which holds both.
#'
#'   See Outcomes below, and [gbt_data_types] for how columns and formulas are read.
#' @param ... `formula` and `data`, if you give them by name. Any other name is an error, which
#'   tells you gbt's name for an argument of XGBoost, LightGBM or CatBoost.
#' @param loss What the model minimises: a name such as `"poisson"`, or a [gbt_loss()]. By default
#'   it follows from the outcome. Change it for counts, costs, rankings or an outcome with outliers.
#' @param quantiles Levels between 0 and 1, to predict those quantiles instead of the mean.
#'   `c(0.1, 0.9)` gives an 80% prediction interval. See Quantiles.
#' @param preset The defaults for every setting that you leave `NULL`. `"auto"` chooses them for
#'   accuracy, from the size and kind of the data, and may improve between releases. `"xgboost"` is
#'   the plain algorithm at XGBoost's defaults: use it to compare with XGBoost, or to move from it.
#'   A setting that you give is always obeyed.
#' @param trees The number of boosting rounds. Too few underfit, and too many overfit. Under
#'   `"auto"` it is found for you (see The number of rounds); under `"xgboost"` it is 100. Give it
#'   when you know a good value, to save that search.
#' @param learn_rate The factor by which each tree's leaves are multiplied. Under `"auto"` it rises
#'   in small steps from 0.03, under 3,000 rows, to 0.1, from 320,000. Quantiles have at least 0.05,
#'   and with *k* > 2 classes it is multiplied by \eqn{k^{0.6}}{k^0.6}, up to 0.3. Under `"xgboost"`
#'   it is 0.3. Halving it needs about twice the rounds, for a small gain in accuracy.
#' @param tree_depth The most splits from a tree's root to a leaf, or `Inf`. Under `"auto"` it is 6,
#'   7 from 50,000 rows, 8 from 200,000, and `Inf` with `max_leaves`, unless the pilots choose
#'   another. Under `"xgboost"` it is 6. Try 3 or 4 for a noisy outcome with few interactions, and 8
#'   to 10 for strong interactions.
#' @param max_leaves The most leaves of a tree; by default there is no limit. If given, the leaf
#'   with the best gain is split first, as in LightGBM, and `tree_depth` still applies. Use it for
#'   trees that are deep only where the data needs it.
#' @param min_n The number of rows that a node needs to be split. Under `"auto"` it is 10, or 5
#'   with under 100 rows; under `"xgboost"` it is 2. Raise it if the model overfits.
#' @param min_child_weight The sum of hessians (see Units), averaged over outputs, that each side
#'   of a split needs. Under `"auto"` it is 0.01, or for quantiles a hundredth of the rows, kept
#'   from 1 to 10; under `"xgboost"` it is 1. Raise it to forbid small leaves.
#' @param loss_reduction The gain (see Units) that a split needs; XGBoost's `gamma`. It is 0 in
#'   both presets. Raise it for smaller trees; `as.data.frame(fit)$gain` shows the usual sizes.
#' @param l2 A ridge penalty on the leaves' values, as a sum of hessians; XGBoost's `lambda`. A
#'   leaf with that much hessian is shrunk by half. It is 0.3 under `"auto"`, and 1 under
#'   `"xgboost"`. Raise it if small leaves overfit.
#' @param l1 A lasso penalty on the leaves' values, as a sum of gradients; XGBoost's `alpha`. A
#'   leaf whose gradients add up to less gets the value 0. It is 0 in both presets. Raise it to
#'   ignore weak effects.
#' @param sample_size The chance, above 0 and at most 1, that a row is used for a tree; XGBoost's
#'   `subsample`. It is 0.9 under `"auto"`, and 1 under `"xgboost"`. Lower it for noisy data.
#' @param mtry,mtry_prop How many predictors are drawn at random for each node to choose from, as a
#'   count (`Inf` for all) or as a share. Give at most one of the two. Of *p* predictors, `"auto"`
#'   takes \eqn{3 \sqrt{p}}{3 sqrt(p)} or *p* / 5, whichever is more; `"xgboost"` takes all. Lower
#'   it if many predictors are alike, and raise it if only a few of many matter.
#' @param leaves For a model of several outputs, such as classes or targets. `"vector"` grows one
#'   tree in each round for all outputs, which is faster; `"scalar"` grows one for each, which suits
#'   unrelated outputs. `"auto"` takes `"vector"`, unless one numeric target has over four times the
#'   spread of another. `"xgboost"` takes `"scalar"`.
#' @param monotone Directions that the model must respect. With `c(area = 1, age = -1)`, every raw
#'   score can only rise with `area` and only fall with `age`. The predictors must be numeric or
#'   ordered. Missing values have no place in that order.
#' @param interactions Which predictors may interact. With `list(c("a", "b"), c("c", "d"))`, the
#'   predictors on a path from root to leaf must all lie in one of these groups. A predictor in no
#'   group interacts with nothing. By default any may interact.
#' @param weights Case weights, 0 or more. A row of weight zero has no effect. As in `lm()`,
#'   `weights`, `offset` and `groups` are looked up in the data frame first; one string names a
#'   column. A column that they read is left out of `.` and of `x`.
#' @param offset A known part of the raw score, as in [glm()]: `log(exposure)` for a Poisson model.
#'   It is a vector, or has a column for each output. `offset()` in a formula works too, and its
#'   columns are also left out of `.`.
#' @param groups Each row's group: the query for `loss = "rank"`, or a unit such as a patient whose
#'   rows must be held out together.
#' @param validation Rows that are scored after each round, and not trained on. One of:
#'   * a share such as 0.2, drawn at random. It keeps `groups` whole, and takes that share of each
#'     class (see `stratify` in [gbt_control()]);
#'   * row numbers, or a logical vector: for example the latest rows of a time series;
#'   * a data frame that holds the outcome, or a `gbt_data`;
#'   * `list(x =, y =)`, perhaps with `weights`, `offset` and `groups`;
#'   * a named list of the last two kinds, as in `list(june = a, july = b)`. `history` has each
#'     by its name. `stop_iter` and a `callback` see only the first.
#' @param metric One or more scores to record after each round; see Metrics. `stop_iter` watches
#'   the first. The default is the loss's own.
#' @param stop_iter Stop after this many rounds with no better validation score; XGBoost's
#'   `early_stopping_rounds`. It needs `validation`, and is off by default. Allow more rounds at a
#'   lower `learn_rate`.
#' @param init A model to go on training; see Adding rounds to a model.
#' @param seed A whole number that fixes every random draw. By default it is drawn from R's
#'   generator, so [set.seed()] works. With one seed, the model is [identical()] on any device and
#'   number of threads.
#' @param device `"auto"` takes a GPU if one is usable and the job is large enough to gain from it.
#'   `"cpu"` never does. `"cuda"`, or `"cuda:1"` for the second GPU, is an error without one. See
#'   [gbt_info()].
#' @param threads The number of CPU threads. The default is `getOption("gbt.threads")`, or else the
#'   cores that this process may use, up to \env{OMP_NUM_THREADS} and \env{OMP_THREAD_LIMIT}. A
#'   forked child always uses one. Lower it when you run several fits at once.
#' @param verbose Whether to show a progress bar.
#' @param control Rarer settings, from [gbt_control()].
#' @param event The class that `"pr_auc"` scores and that plots show, as in `event = "fraud"`. Of
#'   two classes it is the second by default. The raw score is its log odds, so SHAP values,
#'   `offset` and `monotone` speak of it too.
#' @param class_weights Factors for the `weights` of each class's rows, as in `c(fraud = 20)`. A
#'   class that is not named has 1. `"balanced"` gives every class the same total. Probabilities
#'   and metrics are then those of the weighted data, so a class that is weighted up is predicted
#'   too often. [gbt_calibrate()] undoes that.
#' @param folds The rows that the pilot fits hold out to find the number of rounds: a count, each
#'   row's fold, a list of `list(train =, test =)` row numbers, or an \pkg{rsample} `rset`, as in
#'   [gbt_cv()]. By default they are drawn at random. Give it for a time series, so that no pilot is
#'   trained on rows later than those it is scored on. The model itself still uses all the rows.
#'
#' @section Outcomes:
#' | Outcome | Default loss |
#' |---|---|
#' | A numeric vector, matrix or data frame | `"squared"`; `"quantile"` with `quantiles` |
#' | A factor, character or logical vector | `"logistic"` for two classes, else `"multinomial"` |
#' | A logical matrix or data frame (multi-label) | `"logistic"` |
#' | A data frame of factors | `"multinomial"` |
#' | A [survival::Surv()] object | `"aft"` if left- or interval-censored, else `"cox"` |
#'
#' A column of 0 and 1 is numeric: make it a factor to classify. For several targets, write
#' `cbind(a, b) ~ .`. A row that lacks one of them still counts for the others. Rows with no
#' outcome at all are left out, with a warning.
#'
#' Under `"auto"`, a loss that fits a mean warns of a few outcome values that lie very far from all
#' the others, such as 99999 for missing. Make them `NA`, or use `loss = "huber"`.
#'
#' @section The number of rounds:
#' Under `"auto"`, with neither `trees` nor `stop_iter`, quicker pilot fits hold rows out to find
#' the round at which the error stops falling. The model is then fitted on all the training rows.
#'
#' The pilots also try shallower, deeper and more random trees, and the model takes the best. They
#' do not if you give `tree_depth`, `max_leaves`, `min_n`, `l2`, `sample_size`, `mtry`, a
#' constraint, `split_noise`, `leaf_smooth` or `sampling`, or fit quantiles.
#'
#' With a custom loss, or under 20 rows, there are no pilots and the fit has 300 rounds. With
#' `stop_iter` and no `trees`, it has at most 3,000. `vignette("auto")` has the details.
#'
#' The row numbers in `folds` are those of the data as you gave it. Rows in `validation` take no
#' part in any fold. Where there are no pilots, `folds` has no effect, and gives a warning.
#'
#' @section Quantiles:
#' Fitted quantiles lie too close together for new rows. So `"auto"` calibrates them: it shifts or
#' scales each until the right share of held-out rows lies below it. Those rows are the pilots', or
#' with `stop_iter` the validation rows. There is no calibration with `trees` alone, with a given
#' `intercept`, or with too few held-out rows for the outermost level. Printing the model says
#' whether it was calibrated. Its `history` has the scores from before the calibration.
#'
#' @section Units:
#' The *raw score* is the sum of the intercept, any offset and the trees, like the linear predictor
#' of [glm()]: the outcome itself for the squared loss, log odds for two classes, and a log mean for
#' counts.
#'
#' A row's *gradient* and *hessian* are the first and second derivatives of its loss by that score,
#' times its weight. For the squared loss they are minus the residual, and 1, so a sum of hessians
#' is a number of rows. For two classes the hessian is *p*(1 - *p*), which is at most 0.25.
#'
#' The *gain* of a split measures how much it lowers the loss. For the squared loss with no
#' penalties, it is the fall in the residual sum of squares.
#'
#' Under `"auto"`, the defaults of `min_child_weight`, `l2` and `cat_smooth` are scaled to the size
#' of `weights`, and for the Poisson and Tweedie losses to that of the outcome. If the pilots find
#' duplicated rows, those three, `min_n`, `level_cost` and `leaf_smooth` are multiplied by the
#' number of copies. `fit$settings` has the values that were used.
#'
#' @section Metrics:
#' All of them use the weights. Lower is better, unless it says otherwise.
#'
#' * `"loss"`: the mean loss; see [gbt_loss()].
#' * `"rmse"`, `"mae"`: the root mean squared error and the mean absolute error of the response,
#'   over all observed cells.
#' * `"log_loss"`, `"error"`: for classes, the mean negative log probability of the true class, and
#'   the share that is misclassified.
#' * `"auc"`, `"pr_auc"`: the area under the ROC curve, and the average precision, which suits a
#'   rare class. With more classes or labels, each is scored against the rest and the scores are
#'   averaged, unless `event` names one for `"pr_auc"`. Higher is better.
#' * `"brier"`: the mean squared error of the probability, added over the classes if there are more
#'   than two.
#' * `"gini"`: how well the predictions rank an outcome of 0 or more, such as claims. It is the area
#'   between the Lorenz curve and the diagonal, as a share of a perfect ranking's. Higher is better.
#' * `"crps"`: for the distribution loss, the continuous ranked probability score, which is in the
#'   outcome's units.
#' * `"ndcg"`: the quality of the ranking within whole `groups`, with the gain \eqn{2^y - 1}. A
#'   group with nothing relevant scores 1. Higher is better.
#' * `"concordance"`: Harrell's C, for survival times, within any strata. Higher is better.
#' * A `function(y, prediction, weights)` that returns one number. `prediction` is the response.
#'   Put it in a named list to name it in the history.
#'
#' @section Adding rounds to a model:
#' `gbt_train(y ~ ., data, init = fit, trees = 50)` returns a new model, with 50 more rounds after
#' the last of `fit`. The bins, seed, validation split and every setting left `NULL` carry over, so
#' 5 rounds and 5 more give the same model as 10.
#'
#' Give again any custom loss or metric, and any separate validation data. The loss, predictors,
#' offset, `quantiles`, `leaves`, `seed`, `monotone`, `interactions`, `max_bins`, `intercept`,
#' `event`, `parallel_trees`, `stratify`, `linear_leaves` and `match_total` cannot change.
#'
#' @section Errors and warnings:
#' Bad arguments and data are errors of class `gbt_error`, raised before training. Warnings have
#' class `gbt_warning`.
#'
#' @returns A plain list of class `gbt`, which [saveRDS()] saves whole. You may read these parts:
#' * `settings`: the settings as they were used. `trees` counts those of `init` too.
#' * `history`: a data frame of `iter`, `set` (`"train"` or `"validation"`), `metric` and `value`.
#' * `best_iter`: the round up to which [predict.gbt()] goes. It is the best one with `stop_iter`,
#'   and otherwise the last.
#' @seealso [predict.gbt()], [plot.gbt()], [gbt_importance()], `vignette("gbt")`
#' @examples
#' # A number, with early stopping
#' fit <- gbt_train(mag ~ ., quakes, validation = 0.2, stop_iter = 50, seed = 1)
#' fit
#' predict(fit, head(quakes))
#'
#' # Classes, with every setting chosen for you
#' flowers <- gbt_train(Species ~ ., iris, seed = 1)
#' predict(flowers, iris[c(1, 51, 101), ], type = "class")
#'
#' # An 80% interval that can only rise with the number of stations
#' bands <- gbt_train(mag ~ ., quakes, quantiles = c(0.1, 0.9),
#'                    monotone = c(stations = 1), seed = 1)
#' predict(bands, head(quakes))
#'
#' # Two targets, from a matrix
#' x <- as.matrix(mtcars[c("cyl", "disp", "hp", "wt")])
#' gbt_train(x, mtcars[c("mpg", "qsec")], trees = 50, seed = 1)
#' @export
gbt_train <- function(x, y, ..., loss = NULL, quantiles = NULL, preset = c("auto", "xgboost"),
                      trees = NULL, learn_rate = NULL, tree_depth = NULL, max_leaves = NULL,
                      min_n = NULL, min_child_weight = NULL, loss_reduction = NULL, l2 = NULL,
                      l1 = NULL, sample_size = NULL, mtry = NULL, mtry_prop = NULL, leaves = NULL,
                      monotone = NULL, interactions = NULL, weights = NULL, offset = NULL,
                      groups = NULL, validation = NULL, metric = NULL, stop_iter = NULL,
                      init = NULL, seed = NULL, device = c("auto", "cpu", "cuda"), threads = NULL,
                      verbose = interactive(), control = gbt_control(), event = NULL,
                      folds = NULL, class_weights = NULL) {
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
    monotone = .frame$monotone, interactions = .frame$interactions,
    folds = .frame$folds, runtime = check_runtime(.frame$device, .frame$threads, cluster),
    cluster = cluster, verbose = check_verbose(.frame$verbose) && is_first_rank(cluster)
  )
  call <- c(call, sort_validation(.frame$validation))
  call$init <- check_init(.frame$init, call)
  is_given <- !c(eval(quote(missing(x)), .frame), eval(quote(missing(y)), .frame))
  data <- sort_inputs(c(mget(c("x", "y")[is_given], .frame), list(...)), .caller)
  input <- read_input(data, column_arguments(.frame, data[["x"]], .env), cluster)
  with_class_weights(list(input = join_input(input, call), call = call))
}

run_fit <- function(input, call) {
  path <- call$given[["checkpoint"]]
  saved <- from_rank(call$cluster, 0, read_checkpoint(path))
  writes <- !is.null(path) && is_first_rank(call$cluster)
  call$resumed <- resumed_choices(saved, call)
  plan <- plan_fit(input, call)
  warn_of_labels(plan, input$y_label)
  folds <- given_pilot_folds(input, plan, call)
  plan <- with_estimated_scale(plan, call, folds)
  has_pilots <- is.null(saved) && is.null(why_no_pilots(plan, call))
  if (has_pilots) plan <- choose_by_pilots(plan, call, folds)
  fingerprint <- if (!is.null(path)) call_fingerprint(plan, call, folds)
  if (!is.null(saved)) {
    check_same_call(saved, fingerprint, path)
    if (has_ended(saved, call)) return(saved$model)
  }

  base <- saved$model %||% call$init
  if (!is.null(base)) plan <- resume_plan(plan, base, saved$patience_from)
  callback <- call$given[["callback"]]
  fit <- do.call(train_request_alone, c(
    list(plan$request, stride = report_stride(plan, call, call$verbose, !is.null(path)),
         after_rounds = round_reporter(plan, call$verbose, callback, environment())),
    if (writes) checkpoint_hooks(path, fingerprint, plan)
  ))
  model <- with_watched_history(new_model(plan, fit), plan, call)
  if (!is.null(plan$settings$stop_iter) && may_calibrate(plan, call)) {
    plan$calibration <- held_out_calibration(list(model), model$best_iter, list(plan), call)
  }
  model <- finished(model, plan, call$runtime)
  if (writes) write_checkpoint(path, fingerprint, model, fit, TRUE)
  model
}

warn_of_labels <- function(plan, label) {
  warn_of_majority_event(plan)
  warn_of_outliers(plan, label)
}
