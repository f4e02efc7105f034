#' Calibrate a model on rows that it has not seen
#'
#' @description
#' Learns how far a model's predictions can be trusted, from rows that it was not trained on. A
#' model of numbers then gives prediction intervals. A model of classes gives calibrated
#' probabilities, and sets of likely classes.
#'
#' ```r
#' fit <- gbt_train(mag ~ ., quakes[1:600, ], seed = 1)
#' fit <- gbt_calibrate(fit, quakes[601:800, ])
#' predict(fit, quakes[801:803, ], type = "interval", level = 0.9)
#' ```
#'
#' Each interval holds its earthquake's magnitude with a chance of at least 90%, however good or
#' bad the model is. The method is split conformal prediction.
#'
#' @param object A model from [gbt_train()], [gbt_tune()] or [gbt_forest()].
#' @param newdata Rows that took no part in training, stopping or tuning the model. A few hundred
#'   are enough. Each counts once, whatever weights the model was trained with.
#' @inheritParams gbt_importance
#' @param ... Must be empty.
#' @param offset The offset of `newdata`, as in [predict.gbt()].
#'
#' @section What is promised:
#' If the calibration rows and a new row are drawn alike, an interval or set covers the new outcome
#' with a chance of at least `level`. Without ties it is at most 1 / (*n* + 1) more, for *n* rows.
#' That is an average over new rows and over calibration sets. It need not hold within a subgroup,
#' or for a time series that drifts.
#'
#' A `level` needs at least `level / (1 - level)` rows: 9 for 0.9, and 99 for 0.99. With fewer,
#' `predict()` gives an error.
#'
#' @section Numbers:
#' `type = "interval"` and `type = "quantile"` stretch the model's own band until it covers the
#' right share of the rows, so intervals are wide where the model's are. The band is:
#' * for the distribution loss, that from its 5% to its 95% quantile;
#' * for two or more `quantiles`, that between the outermost;
#' * for the Poisson, gamma and Tweedie losses, as wide as their standard deviation;
#' * for any other model, of one width everywhere.
#'
#' `type = "response"` does not change. Survival times and rankings cannot be calibrated.
#'
#' @section Classes:
#' The log odds, or the log probabilities, are multiplied by one number and shifted for each class,
#' to fit the rows. This also undoes the bias that `class_weights` give. `"response"`, `"prob"` and
#' `"class"` use the result, and `plot()` draws it beside the probabilities from before.
#'
#' `type = "set"` marks the classes whose uncalibrated probability reaches a threshold. A row that
#' is hard to classify gets several classes, or none.
#'
#' @returns The model, with a part `conformal`. Its raw scores and SHAP values do not change.
#'   Calibrating again replaces that part, and going on with `init` drops it.
#' @examples
#' fit <- gbt_train(mag ~ ., quakes[1:600, ], seed = 1)
#' fit <- gbt_calibrate(fit, quakes[601:800, ])
#' test <- quakes[801:1000, ]
#' band <- predict(fit, test, type = "interval", level = 0.9)
#' mean(band[, "lower"] <= test$mag & test$mag <= band[, "upper"])
#'
#' part <- seq_len(150) %% 3
#' flowers <- gbt_train(Species ~ Sepal.Length, iris[part == 0, ], seed = 1)
#' flowers <- gbt_calibrate(flowers, iris[part == 1, ])
#' predict(flowers, iris[c(2, 53, 131), ], type = "set", level = 0.9)
#' plot(flowers)
#' @export
gbt_calibrate <- function(object, newdata, y = NULL, ..., offset = NULL,
                          device = c("auto", "cpu", "cuda"), threads = NULL) {
  refuse_unknown(dot_names(...), "gbt_calibrate", names(formals(gbt_calibrate)))
  check_object(object)
  outcome <- object$outcome
  if (outcome$kind == "survival" || outcome$loss == "rank") {
    abort("`gbt_calibrate()` needs a model of numbers or classes, not of survival times or ranks.")
  }
  object$conformal <- NULL
  env <- parent.frame()
  newdata <- check_newdata(if (!missing(newdata)) newdata, object)
  given <- column_arguments(environment(), newdata, env)$offset$value
  job <- labelled_job(object, newdata, y, given, env, check_runtime(device, threads))
  learnt <- if (has_classes(outcome)) calibrate_classes(job) else calibrate_numbers(job)
  object$conformal <- c(list(rows = nrow(job$labels)), learnt)
  object
}

# A job, as for job_values(), on the rows that have an outcome. It also has their `labels`.
labelled_job <- function(model, newdata, y, offset, env, runtime) {
  table <- newdata_table(model, newdata, env)
  if (table$rows == 0) abort("`newdata` has no rows.")
  given <- list(y = newdata_outcome(model, newdata, y, env),
                offset = newdata_offset(model, newdata, offset, env))
  part <- read_part(model$outcome, given, table$rows, part_labels)
  warn_unobserved(part$unobserved)
  table$selected <- part$kept
  set <- native_dataset(table, part)
  list(model = model, rows = set, labels = as.matrix(set$labels), rounds = model$best_iter,
       runtime = runtime)
}

is_valid_conformal <- function(model) {
  learnt <- model$conformal
  if (is.null(learnt)) return(TRUE)
  counts <- c(length(target_widths(model$outcome)), output_count(model$outcome))
  numbers <- learnt[if (has_classes(model$outcome)) c("slope", "shift") else "least_width"]
  all(is_number(learnt$rows), length(learnt$scores) == counts[1],
      vapply(c(learnt$scores, numbers), is.double, NA), is.finite(unlist(numbers)),
      lengths(numbers) == counts[1 + has_classes(model$outcome)])
}

check_calibrated_rounds <- function(model, rounds) {
  if (is.null(model$conformal) || rounds == model$best_iter) return(invisible())
  abort("The model was calibrated for ", counted(model$best_iter, "round"), ", so this `type` ",
        "takes no other `trees`.")
}

# Of `count` scores, the rank that a new one does not exceed with a chance of at least `level`.
conformal_rank <- function(count, level, asked) {
  rank <- ceiling((count + 1) * level - 1e-9)
  if (rank <= count) return(max(rank, 1))
  abort(asked, " needs at least ", counted(ceiling(level / (1 - level) - 1e-9), "calibration row"),
        ", but there were ", plain_number(count), ". Calibrate on more rows, or ask for less.")
}

asked_level <- function(level) paste0("`level = ", level, "`")
