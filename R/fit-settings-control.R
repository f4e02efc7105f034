# gbt_control(), whose arguments come from the table of settings. R sources files in the order of
# their names, so this one's must come after the table's.

#' Change the rarer settings of a fit
#'
#' @description
#' Collects settings for the `control` argument of [gbt_train()], [gbt_cv()] or [gbt_forest()]: how
#' numbers are binned and factors are split, how much memory is used, and how a long fit is saved.
#' Most fits need none of them.
#'
#' ```r
#' gbt_cv(mag ~ ., quakes, seed = 1)
#' gbt_cv(mag ~ ., quakes, seed = 1, control = gbt_control(max_bins = 4))
#' ```
#'
#' With only four bins for each predictor, the validation RMSE rises from about 0.185 to 0.235, so
#' four are too few here. Compare any other setting in the same way.
#'
#' @details
#' A default below holds for both presets of `gbt_train()`, unless it names one. That page also
#' explains the units: raw score, hessian and gain. [gbt_forest()] lists the settings that a forest
#' takes.
#'
#' @param ... Must be empty: give each setting by its full name.
#' @param max_bins The most intervals into which a numeric predictor is cut, from 2 to 65,535.
#'   Trees split only between them. The default, 255, is the most that fit in one byte. Raise it if
#'   fine differences in a predictor matter, and lower it for speed. A factor always has a bin for
#'   each level.
#' @param max_onehot A factor with at most this many levels, by default 3, is split one level
#'   against the rest. For a wider one, the levels are sorted by their effect in the node, and split
#'   into two groups. Raise it if such groups overfit.
#' @param max_cat_group When levels are split into two groups, the smaller has fewer levels than
#'   this. It is `Inf` under `"auto"` and in a forest, and 64 under `"xgboost"`. Lower it if a
#'   factor with thousands of levels overfits.
#' @param cat_smooth How much the effects of rare levels are shrunk before the levels are sorted,
#'   as a sum of hessians. A level with this much is shrunk halfway to its node's value, and one
#'   with less is not sorted at all. Under `"auto"` it is 10, or 2 for classes; under `"xgboost"` it
#'   is 0. Raise it if rare levels overfit. A forest counts it in rows of average weight, and by
#'   default estimates it for each factor.
#' @param level_cost A penalty on factors with many levels, which can fit noise and so would be
#'   chosen too often. When splits are compared, a factor's gain is lowered for each level in the
#'   node after the first, by this many times the gain that pure noise would give. It is 0.3 under
#'   `"auto"`, and 0 under `"xgboost"`. Raise it if a column such as a customer's ID takes most of
#'   the gain but does not help on held-out rows.
#' @param split_noise How much chance there is in the choice of a split, which makes the trees
#'   differ more. When splits are compared, each gain is multiplied by 1 plus this times a roughly
#'   exponential random number. It is 1 under `"auto"`, but 0 for quantiles and under `"xgboost"`.
#'   Try up to 4 for many correlated predictors, and 0 if the outcome follows a few sharp rules.
#' @param leaf_smooth How much small leaves are pulled toward their parent, in rows. A node of this
#'   many rows, of average hessian, gets a value halfway between its own and its parent's. Under
#'   `"auto"` it is 40, or a tenth of the rows if that is fewer; under `"xgboost"` it is 0. Raise it
#'   for a noisy outcome, and lower it if small groups of rows truly differ.
#' @param max_step The largest value of a leaf, as a raw score and before `learn_rate`; XGBoost's
#'   `max_delta_step`. It is `Inf`, but 0.7 for the Poisson loss, and under `"auto"` 2 for the
#'   gamma, Tweedie and AFT losses. Try 1 if the training loss jumps about.
#' @param intercept The raw score from which boosting starts: one value, or one for each output. By
#'   default it is fitted. Give 0 to start from the `offset` alone. If it is given, quantiles and
#'   distributions are not calibrated.
#' @param parallel_trees The number of trees in a round, for each output. They are grown from the
#'   same gradients, each on its own sample, and averaged. Raise it to boost small forests, at that
#'   many times the cost.
#' @param sampling How the `sample_size` of the rows is drawn. With `"uniform"`, the default, all
#'   have the same chance. With `"gradient"`, badly fitted rows are drawn more often, and count for
#'   less when they are. Use that with a small `sample_size`, such as 0.2; it needs one below 1.
#' @param mtry_by Whether the `mtry` predictors are drawn anew for each `"node"`, which is the
#'   default, each `"level"` of a tree, or each `"tree"`. Change it to match XGBoost's
#'   `colsample_bylevel` or `colsample_bytree`.
#' @param sketch Search for splits on this many random combinations of the outputs. The default, 0,
#'   searches on all the outputs. With dozens of classes or targets, try 5 to save time and memory.
#'   Leaves are still fitted on every output. It needs `leaves = "vector"`, and makes that the
#'   default. `l1`, `max_step` and `monotone` then hold for the leaves, but do not
#'   guide the search.
#' @param max_cached_nodes The most nodes whose histograms are kept, to speed up their children's.
#'   By default it is as many as fit in about 1 GB, or in up to 8 GB of a GPU's memory. Lower it if
#'   a deep fit runs out of memory. It never changes the model.
#' @param concat_pages Whether to copy each tree's sampled rows into one page, for a [gbt_data()]
#'   of several pages. A tree then takes two passes over the pages, whatever its depth. Use it when
#'   reading pages is slow. It needs a `sample_size` below 1, never changes the model, and does
#'   nothing for a sparse matrix.
#' @param device_memory The bytes of binned data that may stay on the GPU; by default, what is
#'   free. The rest is sent again for each level of each tree. Lower it to share a GPU. It never
#'   changes the model.
#' @param callback A `function(iter, history)` that is called after each round, with the round's
#'   number and the scores so far. If it returns `"stop"`, the fit ends. Use it for logging, or for
#'   your own stopping rule.
#' @param checkpoint The path of a file in which a long fit saves itself; see Resuming a fit. By
#'   default there is none.
#' @param cluster The result of [gbt_mpi()], to train on the rows of all the ranks of an MPI job.
#' @param stratify Whether a `validation` share holds out that share of each class, or of the
#'   events of a survival outcome. By default it does. `FALSE` draws a simple random sample.
#' @param linear_leaves Whether each leaf fits a straight line in the numeric predictors on its
#'   path, instead of a constant. By default it does not; see Linear leaves.
#' @param slope_smooth How much the slopes of linear leaves are shrunk, in rows. A leaf of this many
#'   rows, spread as widely as all the data, gets half of its own slope. It is 10. Raise it for a
#'   noisy outcome.
#' @param match_total Whether to scale the predictions of a Poisson, gamma or Tweedie fit so that on
#'   the training rows their weighted total is that of the outcome. `"auto"` does, unless
#'   `intercept` is given; `"xgboost"` does not. `history` has the scores from before.
#'
#' @section Linear leaves:
#' Trees fit a smooth curve by many small steps. With `linear_leaves = TRUE` they need fewer, which
#' helps with smooth outcomes and few rows. [gbt_tune()] tries both kinds of leaf.
#'
#' ```r
#' gbt_cv(depth ~ ., quakes, seed = 1, control = gbt_control(linear_leaves = TRUE))
#' ```
#'
#' A tree is grown as usual. Each leaf then gets a ridge regression on the last six numeric
#' predictors, at most, that were split on the way to it. [as.data.frame.gbt()] lists the slopes.
#'
#' A line reads the middle of each predictor's bin. So beyond the training range the prediction is
#' flat, and a wild value counts as no more than a large one. A missing value counts as one in the
#' middle of the leaf.
#'
#' Linear leaves cannot be combined with `monotone`, or written by [gbt_to_xgboost()]. They are
#' slower to predict, and to train on a GPU. A sparse matrix is then binned as a dense one, at a
#' byte for each cell.
#'
#' @section Resuming a fit:
#' With `checkpoint`, the model so far is saved after each round, or less often if saving would take
#' over a twentieth of the time. The old file stays until the new one is complete.
#'
#' If R is killed, run the same call again. It goes on from the file, and gives the model that an
#' unbroken run would have. If the fit had ended, it returns that model at once. A fit that a
#' `callback` stopped goes on, unless the callback stops it at that round again.
#'
#' A call with other data or settings is an error. R functions are compared by their code alone.
#'
#' @returns A list of class `gbt_control`, with the settings that you gave.
#' @examples
#' # Are four bins enough?
#' gbt_cv(mag ~ ., quakes, seed = 1)
#' gbt_cv(mag ~ ., quakes, seed = 1, control = gbt_control(max_bins = 4))
#'
#' # Stop at round 20, and later go on from there
#' path <- tempfile()
#' stop_at_20 <- function(iter, history) if (iter == 20) "stop"
#' gbt_train(mag ~ ., quakes, trees = 50, seed = 1,
#'           control = gbt_control(checkpoint = path, callback = stop_at_20))
#' gbt_train(mag ~ ., quakes, trees = 50, seed = 1,
#'           control = gbt_control(checkpoint = path))
#' unlink(path)
#' @export
gbt_control <- function(...) {
  known <- settings_of("gbt_control")
  refuse_unknown(dot_names(...), "gbt_control", known, list(gbt_train = names(formals(gbt_train))))
  # Only what was given, so that a default does not overrule `init`.
  given <- known[known %in% names(match.call())]
  structure(check_settings(mget(given, environment())), class = "gbt_control")
}
formals(gbt_control) <- c(formals(gbt_control),
                          lapply(setting_table[settings_of("gbt_control")], `[[`, "usage"))

check_control <- function(control) {
  if (!inherits(control, "gbt_control")) {
    abort("`control` must come from `gbt_control()`, not be ", described(control), ".")
  }
  unclass(do.call(gbt_control, unclass(control)))
}
