#' Estimate the error on new data by cross-validation
#'
#' @description
#' Splits the rows into folds, trains on all but one fold in turn, and scores each round on the
#' fold that was left out. Use it to learn how well [gbt_train()] will predict, to choose the number
#' of rounds, or to compare settings.
#'
#' ```r
#' cv <- gbt_cv(mag ~ ., quakes, seed = 1)
#' cv
#' ```
#'
#' The `validation rmse`, about 0.185, is the error to expect for the magnitude of a new earthquake.
#' Its `sd` shows how much that varies between folds. To compare settings, keep the `seed`, so that
#' the folds stay the same.
#'
#' @details
#' The result holds no model. To get one, call `gbt_train()` with the same settings and
#' `trees = cv$best_iter`.
#'
#' Each fit learns everything from its own rows. The exception is the bins and levels of a
#' [gbt_data()], which do not depend on the outcome's values. All folds stop at one round, which is
#' chosen on the same scores, so the best score is slightly optimistic.
#'
#' @param x,y The data, in any form that [gbt_train()] takes. For `plot()` and `print()`, `x` is a
#'   result of `gbt_cv()`.
#' @param ... Other arguments of `gbt_train()`, except `validation`, `init` and a `checkpoint`.
#'   `stop_iter` and a `callback` watch the mean over the folds. Under `preset = "auto"` with no
#'   `trees`, `stop_iter` is 50 by default. For `plot()`, graphical parameters.
#' @param folds Which rows each fit trains on, and which it is scored on; see Folds.
#' @param metric The name of the metric to draw; by default the first.
#' @section Folds:
#' `folds` is one of:
#' * A count. More folds train on more of the rows, and take longer. `groups` stay whole; without
#'   groups, each fold gets its share of every class, or of the events.
#' * A vector with each row's fold. Each fold is predicted from all the others.
#' * A list with a `list(train =, test =)` of row numbers for each fold. Test sets may overlap or
#'   leave rows out, and a fold need not use every row.
#' * An `rset` from \pkg{rsample}, such as `rolling_origin()` or `group_vfold_cv()`. Make it from
#'   the same rows as the data, in the same order.
#'
#' Random folds give too good a score if rows are related or duplicated. Give `groups` for rows that
#' belong together. For a time series, train each fold on rows that come before its test rows, as
#' in the last example.
#'
#' A row that a fold lists several times, as a bootstrap does, has its weight multiplied by that
#' number. No row or group may be on both sides of a fold. On a cluster, row numbers count through
#' the rows of all the ranks, and each rank gives the same list; a vector has the rank's own rows.
#' @returns A list of class `gbt_cv`:
#' * `history`: as a model's, with the mean `value` over the folds and its `sd`. Each fold counts by
#'   the weight of its rows. With one fold, `sd` is `NA`.
#' * `best_iter`: the round with the best mean of the first metric.
#' * `predictions`: each row's prediction at that round, from the fit that left it out, shaped as by
#'   [predict.gbt()]. It is `NA` if no fold tests the row, and the last fold's if several do.
#' * `folds`: each row's fold, from 1; or for a list or an `rset`, the list of `train` and `test`
#'   rows. Give it as `folds` to use the same ones again.
#' * `settings`: those used for the first fold, with `best_iter` for `trees`.
#' @examples
#' cv <- gbt_cv(mag ~ ., quakes, seed = 1)
#' cv
#' plot(cv)
#' plot(cv$predictions, quakes$mag)
#'
#' # Are shallower trees better?
#' gbt_cv(mag ~ ., quakes, tree_depth = 3, seed = 1)
#'
#' fit <- gbt_train(mag ~ ., quakes, trees = cv$best_iter, seed = 1)
#'
#' # A time series: predict July, August and September, each from the months before it
#' by_month <- lapply(7:9, function(month) {
#'   list(train = which(airquality$Month < month), test = which(airquality$Month == month))
#' })
#' gbt_cv(Temp ~ Wind + Ozone, airquality, folds = by_month, seed = 1)
#' @order 1
#' @export
gbt_cv <- function(x, y, ..., folds = 5) {
  frame_of <- gbt_train
  body(frame_of) <- quote(environment())
  frame <- frame_of(x, y, ...)
  env <- parent.frame()
  together(control_cluster(frame$control), {
    job <- eval(bquote(read_job(.(frame), .(env), "gbt_cv", ...)), frame)
    cross_validate(job$input, job$call, folds)
  })
}

cross_validate <- function(input, call, folds) {
  refused <- c(validation = !is.null(call$validation), init = !is.null(call$init),
               checkpoint = !is.null(call$given[["checkpoint"]]))
  if (any(refused)) {
    abort("`gbt_cv()` takes no ", ticked(names(which(refused))[1]), ": each fold is trained ",
          "afresh, and validated on its own rows.")
  }
  call$given$seed <- call$given[["seed"]] %||% draw_seed(call$cluster)
  outcome <- input_outcome(input, call$loss, call$given[["quantiles"]])
  part <- training_part(input, outcome)
  warn_unobserved(part$unobserved)
  splits <- resolve_folds(folds, part, outcome, call$given$seed)
  if (call$preset == "auto" && is.null(call$given[["trees"]])) {
    call$given$stop_iter <- call$given[["stop_iter"]] %||% 50
  }
  plans <- plan_folds(input, call, splits, outcome, part)
  warn_of_labels(plans[[1]], input$y_label)
  run <- train_batch(list(plans), call)[[1]]
  if (length(splits) == 1) run$history$sd <- NA_real_

  predictions <- fold_predictions(run, plans, splits, part, call$runtime, "response")
  predictions <- shape_prediction(outcome, join_rows(call$cluster, predictions), "response")
  settings <- plans[[1]]$settings
  settings[c("stop_iter", "intercept")] <- NULL
  structure(list(history = run$history, best_iter = run$best_iter,
                 predictions = predictions, folds = attr(splits, "ids") %||% splits,
                 settings = replace(settings, "trees", as.double(run$best_iter))),
            class = "gbt_cv")
}

#' @rdname gbt_cv
#' @export
print.gbt_cv <- function(x, ...) {
  best <- x$history[x$history$iter == x$best_iter, ]
  scores <- paste0(best$metric, " ", signif(best$value, 5),
                   ifelse(is.na(best$sd), "", paste0(" (sd ", signif(best$sd, 2), ")")))
  rows <- NROW(if (is.list(x$predictions)) x$predictions[[1]] else x$predictions)
  folds <- if (is.list(x$folds)) length(x$folds) else max(x$folds)
  write_fields(paste0("Cross-validated boosted trees, ", x$settings$loss, " loss"), c(
    Data = paste(counted(rows, "row"), "in", counted(folds, "fold")),
    Rounds = paste0(max(x$history$iter), "; the best is ", x$best_iter),
    Score = toString(paste("validation", scores[best$set == "validation"])),
    Training = toString(scores[best$set == "train"])
  ))
  invisible(x)
}
