# A model in words.

outcome_summary <- function(outcome) {
  several <- function(items, ...) paste0(counted(length(items), ...), ": ", listed(items))
  summary <- switch(outcome$kind,
    number = "one numeric target",
    survival = "survival times",
    classes = several(outcome$levels[[1]], "class", "classes"),
    several(outcome$names, sub("s$", "", outcome$kind))
  )
  if (is.null(outcome$quantiles)) return(summary)
  paste0(summary, "; ", several(outcome$quantiles, "quantile"))
}

named_values <- function(values) {
  shown <- vapply(values, function(value) listed(format(value)), "")
  paste(names(values), "=", shown, collapse = ", ")
}

data_summary <- function(model) {
  factors <- sum(model$schema$kinds == "factor")
  paste0(if (is.na(model$rows)) "imported" else counted(model$rows, "row"), ", ",
         counted(length(model$schema$names), "predictor"),
         if (factors > 0) paste0(" (", counted(factors, "factor"), ")"))
}

conformal_summary <- function(model) {
  if (!is.null(model$conformal)) paste("calibrated on", counted(model$conformal$rows, "row"))
}

class_weights_summary <- function(model) {
  weights <- model$settings$class_weights
  if (!is.null(weights)) listed(paste(names(weights), "=", signif(weights, 3)))
}

# Names and labels may hold line breaks, or bytes that are not characters.
write_fields <- function(title, fields) {
  labels <- format(paste0(encodeString(names(fields)), ":"))
  writeLines(c(title, paste0("  ", labels, " ", encodeString(fields))))
}

#' @export
print.gbt_forest <- function(x, ...) {
  check_model(x)
  shown <- c("mtry", "min_n", "tree_depth", "sample_size", "replace", "seed")
  leaves <- round(mean(x$ensemble$tree_size + 1) / 2)
  write_fields("Random forest", c(
    Outcome = outcome_summary(x$outcome), Data = data_summary(x),
    Trees = paste0(plain_number(round_count(x)), ", of about ", counted(leaves, "leaf", "leaves")),
    Settings = named_values(x$settings[shown]),
    Conformal = conformal_summary(x), `Class weights` = class_weights_summary(x),
    `Out of bag` = if (!is.na(x$oob_error)) paste(x$history$metric, signif(x$oob_error, 5))
  ))
  invisible(x)
}

#' @rdname plot.gbt
#' @export
print.gbt <- function(x, ...) {
  check_model(x)
  best <- x$history[x$history$iter == x$best_iter, ]
  shown <- c("learn_rate", "tree_depth", "max_leaves", "min_n", "min_child_weight", "l2",
             "sample_size", "mtry", "seed")
  refinements <- Filter(function(value) isTRUE(value > 0),
                        x$settings[c("cat_smooth", "level_cost", "split_noise", "leaf_smooth")])
  kinds <- c(if (has_linear_leaves(x)) "linear", if (leaf_width(x) > 1) "vector")
  stops_early <- !is.null(x$settings$stop_iter)
  has_settings <- !is_imported(x) && !is_blend(x)
  lines <- c(
    Outcome = outcome_summary(x$outcome),
    Data = data_summary(x),
    Trees = paste0(plain_number(length(x$ensemble$tree_size)), " in ",
                   counted(round_count(x), "round"),
                   if (length(kinds) > 0) paste(", with", paste(kinds, collapse = " "), "leaves"),
                   if (stops_early) paste("; predictions stop at the best,", x$best_iter)),
    Settings = if (has_settings) named_values(x$settings[intersect(shown, names(x$settings))]),
    Refinements = if (has_settings && length(refinements) > 0) named_values(refinements),
    Calibration = calibration_summary(x),
    Conformal = conformal_summary(x), Event = x$settings$event,
    `Class weights` = class_weights_summary(x),
    Strata = if (!is.null(x$baseline$strata)) listed(x$baseline$strata),
    Monotone = if (!is.null(x$settings$monotone)) named_values(x$settings$monotone),
    Score = if (nrow(best) > 0) paste(best$set, best$metric, signif(best$value, 5), collapse = ", ")
  )
  parameters <- x$outcome$parameters
  write_fields(paste0("Gradient-boosted trees, ", x$outcome$loss, " loss",
                      if (length(parameters) > 0) paste0(" (", named_values(parameters), ")")),
               c(lines, tuning_summary(x)))
  if (!is.null(x$tuning)) {
    writeLines(c("The tuned score is optimistic: the same held-out rows chose the winners.",
                 "To know the error on new data, test on rows that gbt_tune() never saw."))
  }
  invisible(x)
}

tuning_summary <- function(model) {
  tuning <- model$tuning
  if (is.null(tuning)) return(NULL)
  winners <- rownames(tuning)[tuning$share > 0]
  c(Tuning = paste(counted(nrow(tuning), "trial"), "on", counted(model$search$folds, "fold")),
    Chosen = paste(if (length(winners) > 1) "a blend of trials" else "trial", listed(winners)),
    `Tuned score` = paste0("validation ", names(model$settings$metric)[1], " ",
                           signif(model$search$value, 5), if (nrow(tuning) > 1) {
                             paste0("; trial ", rownames(tuning)[1], " had ",
                                    signif(tuning$value[1], 5))
                           }))
}

#' @rdname plot.gbt
#' @export
summary.gbt <- function(object, ...) {
  check_model(object)
  leaves <- (object$ensemble$tree_size + 1) / 2
  importance <- gbt_importance(object)
  importance$share <- importance$importance / max(sum(importance$importance), .Machine$double.xmin)
  structure(list(model = object, leaves = summary(leaves), importance = importance),
            class = "summary.gbt")
}

#' @rdname plot.gbt
#' @export
print.summary.gbt <- function(x, ..., top = 10) {
  print(x$model)
  cat("\nLeaves of a tree\n")
  print(x$leaves)
  shown <- utils::head(x$importance, top)
  write_fields("\nShare of the gain",
               stats::setNames(sprintf("%5.1f%%", 100 * shown$share), shown$variable))
  others <- nrow(x$importance) - nrow(shown)
  if (others > 0) cat("  and", counted(others, "more variable"), "\n")
  invisible(x)
}
