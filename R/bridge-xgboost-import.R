#' Move a model from or to XGBoost
#'
#' @description
#' `gbt_from_xgboost()` reads a model from XGBoost, so that you can predict and explain with it
#' here. `gbt_to_xgboost()` writes a gbt model in that format, for a system that
#' runs XGBoost.
#'
#' ```r
#' fit <- gbt_train(mag ~ ., quakes, seed = 1)
#' path <- gbt_to_xgboost(fit, tempfile(fileext = ".json"))
#' max(abs(predict(gbt_from_xgboost(path), quakes) - predict(fit, quakes)))
#' ```
#'
#' The largest difference is below 1e-6: predictions agree to XGBoost's single precision, about 7
#' digits. Whatever cannot be carried over is an error or a warning that says what to do.
#'
#' @param path To read: a JSON or UBJSON file that XGBoost 1.7 to 3.4 saved, or an `xgb.Booster`.
#'   All but JSON need the \pkg{xgboost} package. To write: any path; a file there is replaced.
#' @param levels The labels of the model's factors: the training data frame, or a named list with
#'   each factor's labels in the order of their codes. Give it for a model from XGBoost's R package,
#'   which saves no labels.
#' @param object A model from [gbt_train()] or [gbt_forest()].
#' @param sparse Whether XGBoost will be given sparse matrices; see Writing. The default writes what
#'   `FALSE` does, and warns if the model can take a sparse matrix and XGBoost would differ on it.
#'
#' @section Reading:
#' Categorical splits, several outputs, vector leaves, parallel trees and DART are all read. The
#' model predicts and explains on the CPU or a GPU, but cannot be an `init` or a `reference`. Its
#' classes are `"0"`, `"1"` and so on, unless it is the result of `xgboost()`. It reads new data as
#' XGBoost does:
#' * The entries that a sparse matrix leaves out are missing values, not zeros. To see their effect
#'   in [gbt_partial()], put `NA` in its `grid`.
#' * An `offset` is XGBoost's `base_margin`, and replaces the intercept. The file does not say
#'   whether training had one, so give it whenever you would give it to XGBoost.
#' * Prediction stops at the best iteration, as XGBoost's does in R and scikit-learn. Python's
#'   `Booster.predict` uses every round; to match it, set `trees = object$settings$trees`.
#'
#' If XGBoost was told that a value such as -999 means `missing`, replace that value with `NA` in
#' new data. Only the scikit-learn interface before version 2 saves that value, and then gbt warns.
#'
#' Without labels, a factor is matched by the order of its levels, and a number is taken as a code
#' from 0. Python saves labels from version 3.1, and they are used in the file's order. If a pandas
#' column has labels that are not ASCII, XGBoost cuts off the last ones, and gbt warns. Then give
#' the column's `cat.categories` in `levels`.
#'
#' @section Writing:
#' The rounds up to the best are written, with a scalar tree for each output. The intercept is in
#' the first trees, so you can give XGBoost an offset as `base_margin`. A loss with the identity
#' link becomes `"reg:squarederror"`. So does a forest, whose targets are then its means or shares.
#' Quantile forests, and boosted models of several factors, cannot be written.
#'
#' Take care with these when you give XGBoost its data:
#' * **Factors.** XGBoost knows a level by its code, so give it the training data's levels in the
#'   same order, unused ones included. Levels added after those are treated as missing, as they are
#'   here. Text has no such order, and neither have batches that declare different levels, or a
#'   model saved in format 1. Their codes are those of the sorted labels in `object$schema$levels`.
#'   The warning says which order each column needs.
#' * **Sparse matrices.** XGBoost takes the zeros that they leave out for missing values. With
#'   `sparse = TRUE`, the file sends missing numbers where zero goes, so it agrees on sparse
#'   matrices and on complete dense ones, but not on `NA`. With `FALSE`, it agrees on dense data,
#'   `NA` included.
#' * **Dates and times.** Give dates as days, and date-times and time differences as seconds.
#' * **Large numbers.** XGBoost rounds its input to single precision, so a value very close to a
#'   threshold may go the other way. gbt warns if that is likely, as it is for date-times. Subtract
#'   a constant from such a column before training.
#' * **Names.** Python's `DMatrix` refuses names that hold `[`, `]` or `<`. They are written as they
#'   are, with a warning; R and Python's `inplace_predict` accept them.
#' * **Quantiles.** XGBoost does not sort them or keep them within the outcome's range, so they may
#'   differ from gbt's where they cross or pass its ends.
#'
#' @returns `gbt_from_xgboost()` gives a model. `gbt_to_xgboost()` gives the path, invisibly.
#' @seealso `vignette("from-xgboost")`
#' @examples
#' fit <- gbt_train(mag ~ ., quakes, seed = 1)
#' path <- gbt_to_xgboost(fit, tempfile(fileext = ".json"))
#' imported <- gbt_from_xgboost(path)
#' max(abs(predict(imported, quakes) - predict(fit, quakes)))
#' gbt_importance(imported)
#' unlink(path)
#' @order 1
#' @export
gbt_from_xgboost <- function(path, levels = NULL) {
  source <- if (is_booster(path)) "The booster" else
    paste("The file", quoted(check_path(path, "path")))
  learner <- read_xgboost_json(xgboost_json(path, source), source)
  is_dart <- identical(learner$gradient_booster$name, "dart")
  booster <- if (is_dart) learner$gradient_booster$gbtree else learner$gradient_booster
  if (!identical(booster$name, "gbtree")) {
    abort(source, " holds a booster of type ", described(booster$name),
          ". Only trees can be read.")
  }
  refuse <- function(error) {
    if (inherits(error, "gbt_error")) return()
    abort(source, " is damaged: ", conditionMessage(error))
  }
  withCallingHandlers(error = refuse, {
    weights <- learner$gradient_booster$weight_drop %||% booster$model$weight_drop
    model <- imported_model(learner, booster$model, unlist(weights), levels)
    check_model(model)
    native("node_sums", list(model = native_model(model)))
    warn_missing_value(learner$attributes$scikit_learn)
  })
  # xgboost() keeps the classes of a factor beside its booster.
  classes <- attr(path, "metadata")$y_levels
  if (model$outcome$kind == "classes" && length(classes) == length(model$outcome$levels[[1]])) {
    model$outcome$levels[[1]] <- enc2utf8(as.character(classes))
  }
  model
}

# Before version 2, the scikit-learn interface kept its `missing` among its own settings.
warn_missing_value <- function(settings) {
  value <- unlist(regmatches(settings, regexec("\"missing\": *(-?[0-9][^,}]*)", settings)))[2]
  if (!is.null(value) && !is.na(value)) {
    warn("XGBoost took ", value, " for a missing value. Replace it with NA in new data.")
  }
}

is_booster <- function(value) inherits(value, "xgb.Booster")

# The bytes of a model's JSON. XGBoost's package turns a booster, or binary UBJSON, into that.
xgboost_json <- function(path, source) {
  if (!is_booster(path)) {
    if (!utils::file_test("-f", path)) abort(source, " does not exist.")
    bytes <- readBin(path, "raw", file.size(path))
    if (!any(bytes == 0)) return(bytes)
    if (bytes[1] != charToRaw("{")) abort(source, " is not UTF-8 text or UBJSON.")
  }
  need_package("xgboost", paste0(source, if (!is_booster(path)) " is UBJSON, which"))
  tryCatch(
    xgboost::xgb.save.raw(if (is_booster(path)) path else xgboost::xgb.load.raw(bytes), "json"),
    error = function(error) {
      abort(source, " could not be read by XGBoost: ", sub("\n.*", "", conditionMessage(error)))
    }
  )
}

read_xgboost_json <- function(bytes, file) {
  # XGBoost writes these bare, which JSON forbids.
  outside_strings <- r"("(?:[^"\\]|\\.)*+"(*SKIP)(*FAIL)|)"
  text <- gsub(paste0(outside_strings, "NaN"), "null", rawToChar(bytes), perl = TRUE,
               useBytes = TRUE)
  text <- gsub(paste0(outside_strings, "Infinity"), "1e39", text, perl = TRUE, useBytes = TRUE)
  Encoding(text) <- "UTF-8"
  json <- tryCatch(jsonlite::parse_json(text), error = function(error) {
    problem <- sub("\n.*", "", conditionMessage(error), useBytes = TRUE)
    abort(file, if (grepl("EOF", problem)) " is empty, or has been cut short" else " is not JSON",
          " (", problem, ").")
  })
  learner <- if (is.list(json)) json[["learner"]]
  if (!is.list(learner) || !is.list(learner$gradient_booster) ||
        is.null(learner$learner_model_param)) {
    abort(file, " is JSON, but not an XGBoost model. Write it with `xgb.save()` or `save_model()`.")
  }
  if (is.null(learner$gradient_booster$model %||% learner$gradient_booster$gbtree$model)) {
    abort(file, " holds XGBoost's settings, but no model. ",
          "Write it with `xgb.save()` or `save_model()`.")
  }
  learner
}

# Parameters are strings, of one number or a list of them.
parameter_numbers <- function(text) as.double(strsplit(gsub("[][() ]", "", text), ",")[[1]])

xgboost_losses <- c(
  `reg:squarederror` = "squared", `reg:linear` = "squared", `reg:squaredlogerror` = "squared",
  `binary:logitraw` = "squared", `binary:hinge` = "squared", `reg:absoluteerror` = "absolute",
  `reg:pseudohubererror` = "huber", `reg:quantileerror` = "quantile",
  `binary:logistic` = "logistic",
  `reg:logistic` = "logistic", `multi:softprob` = "multinomial", `multi:softmax` = "multinomial",
  `count:poisson` = "poisson", `reg:gamma` = "gamma", `reg:tweedie` = "tweedie",
  `survival:cox` = "cox", `survival:aft` = "aft", `rank:ndcg` = "rank", `rank:pairwise` = "rank",
  `rank:map` = "rank", `reg:expectileerror` = "expectile"
)

imported_loss <- function(objective) {
  name <- unname(xgboost_losses[objective$name])
  if (is.na(name)) abort("XGBoost's objective ", quoted(objective$name), " has no match in gbt.")
  if (objective$name == "binary:hinge") {
    warn("The model's predictions are XGBoost's margins. Compare them with 0 for its classes.")
  }
  aft <- objective$aft_loss_param
  parameters <- list(slope = objective$pseudo_huber_param$huber_slope,
                     scale = aft$aft_loss_distribution_scale,
                     power = objective$tweedie_regression_param$tweedie_variance_power)
  parameters$level <- objective$expectile_loss_param$expectile_alpha
  parameters <- lapply(Filter(length, parameters), parameter_numbers)
  if (length(parameters$level) > 1) abort("gbt has no model of several expectiles.")
  loss <- gbt_loss(name)
  parameters <- c(parameters, distribution = aft$aft_loss_distribution)
  loss$parameters[names(parameters)] <- parameters
  loss
}

# Learnt from an outcome of the right kind, with no rows.
imported_outcome <- function(objective, outputs) {
  loss <- imported_loss(objective)
  quantiles <-
    if (loss$name == "quantile") parameter_numbers(objective$quantile_loss_param$quantile_alpha)
  if (is.unsorted(quantiles)) abort("The model's quantile levels must be in rising order.")
  if (length(quantiles) > 1) {
    warn("gbt sorts each row's quantiles, which XGBoost may let cross. `type = \"link\"` does not.")
  }
  y <- if (outputs > max(1, length(quantiles))) matrix(0, 0, outputs) else numeric()
  if (objective$name == "binary:logistic") y <- if (outputs > 1) y > 0 else factor(y, 0:1)
  if (loss$name == "multinomial") y <- factor(numeric(), seq_len(outputs) - 1)
  if (loss$name %in% c("cox", "aft")) y <- structure(y, type = "right", class = "Surv")
  learn_outcome(y, loss, quantiles, "the file")
}

# As XGBoost computes it: kept off 0 and 1, and in single precision, which shows near 1.
single_logit <- function(share) {
  share <- nearest_floats(pmin(pmax(share, 1e-6), 1 - 1e-6))
  -log(nearest_floats(1 / share) - 1)
}

imported_model <- function(learner, trees, weights, levels) {
  shape <- lapply(learner$learner_model_param, parameter_numbers)
  check_limit(shape$num_feature, "predictors", "The model")
  outputs <- max(1, shape$num_class, shape$num_target)
  check_limit(outputs, "outputs", "The model")
  outcome <- imported_outcome(learner$objective, outputs)
  ensemble <- imported_ensemble(trees, weights)
  splitters <- ensemble$variable[ensemble$variable >= 0] + 1
  highest <- integer(shape$num_feature)
  rising <- order(ensemble$levels)
  highest[rep(splitters, pmax(ensemble$level_count, 0))[rising]] <- ensemble$levels[rising]
  check_limit(max(highest), "levels", "A column")
  if (any(unlist(learner$feature_types)[splitters[ensemble$level_count < 0]] == "c")) {
    abort("The model splits categories as if they were numbers, which gbt cannot.")
  }
  width <- length(ensemble$value) / length(ensemble$cover)
  if (!width %in% c(1, outputs)) {
    abort("The model mixes vector and scalar leaves, which gbt cannot.")
  }
  parallel <- as.double(trees$gbtree_model_param$num_parallel_tree %||% 1)
  rounds <- length(ensemble$tree_size) %/% (parallel * outputs / width)
  stopifnot(identical(ensemble$tree_output,
                      rep(seq_len(outputs / width) - 1L, rounds, each = parallel)))
  unlink <- switch(outcome$link, log = log, logit = single_logit, identity)
  structure(list(
    format_version = format_version,
    settings = list(loss = outcome$loss, trees = rounds,
                    leaves = if (width > 1) "vector" else "scalar",
                    parallel_trees = parallel),
    schema = imported_schema(learner, trees, highest, levels), outcome = outcome,
    intercept = rep_len(unlink(shape$base_score), outputs), ensemble = ensemble,
    history = data.frame(iter = integer(), set = character(), metric = character(),
                         value = numeric()),
    best_iter = as.integer(min(rounds, as.double(learner$attributes$best_iteration) + 1)),
    rows = NA_integer_
  ), class = "gbt")
}

# It has no cuts, as it was not trained here.
is_imported <- function(model) !is_forest(model) && identical(model$rows, NA_integer_)
