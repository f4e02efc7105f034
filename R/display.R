# A model in words, and as learning curves.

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
  paste(names(values), "=", vapply(values, format, ""), collapse = ", ")
}

data_summary <- function(model) {
  factors <- sum(model$schema$kinds == "factor")
  paste0(counted(model$rows, "row"), ", ", counted(length(model$schema$names), "predictor"),
         if (factors > 0) paste0(" (", counted(factors, "factor"), ")"))
}

write_fields <- function(title, fields) {
  writeLines(c(title, paste0("  ", format(paste0(names(fields), ":")), " ", fields)))
}

print.gbt_forest <- function(x, ...) {
  check_model(x)
  shown <- c("mtry", "min_n", "tree_depth", "sample_size", "replace", "seed")
  leaves <- round(mean(x$ensemble$tree_size + 1) / 2)
  write_fields("Random forest", c(
    Outcome = outcome_summary(x$outcome), Data = data_summary(x),
    Trees = paste0(plain_number(round_count(x)), ", of about ", counted(leaves, "leaf", "leaves")),
    Settings = named_values(x$settings[shown]),
    `Out of bag` = if (!is.na(x$oob_error)) paste(x$history$metric, signif(x$oob_error, 5))
  ))
  invisible(x)
}

print.gbt <- function(x, ...) {
  check_model(x)
  best <- x$history[x$history$iter == x$best_iter, ]
  shown <- c("learn_rate", "tree_depth", "max_leaves", "min_n", "l2", "sample_size", "mtry", "seed")
  stops_early <- !is.null(x$settings$stop_iter)
  lines <- c(
    Outcome = outcome_summary(x$outcome),
    Data = data_summary(x),
    Trees = paste0(plain_number(length(x$ensemble$tree_size)), " in ",
                   counted(round_count(x), "round"),
                   if (leaf_width(x) > 1) ", with vector leaves",
                   if (stops_early) paste("; predictions stop at the best,", x$best_iter)),
    Settings = named_values(x$settings[intersect(shown, names(x$settings))]),
    Monotone = if (!is.null(x$settings$monotone)) named_values(x$settings$monotone),
    Score = if (nrow(best) > 0) paste(best$set, best$metric, signif(best$value, 5), collapse = ", ")
  )
  parameters <- x$outcome$parameters
  write_fields(paste0("Gradient-boosted trees, ", x$outcome$loss, " loss",
                      if (length(parameters) > 0) paste0(" (", named_values(parameters), ")")),
               lines)
  invisible(x)
}

plot.gbt <- function(x, ..., metric = NULL, xlab = "Round", ylab = metric,
                     col = c("#0072B2", "#D55E00"), lty = 1, lwd = 2) {
  check_model(x)
  if (nrow(x$history) == 0) abort("The model has no history to plot. Train it with a `metric`.")
  metric <- check_choice(metric %||% c(names(x$settings$metric), x$history$metric)[1], "metric",
                         unique(x$history$metric))
  history <- x$history[x$history$metric == metric, ]
  curves <- tapply(history$value, history[c("iter", "set")], identity)
  graphics::matplot(unique(history$iter), curves, type = if (nrow(curves) > 1) "l" else "p",
                    pch = 19, xlab = xlab,
                    ylab = ylab, col = col, lty = lty, lwd = lwd, ...)
  if (!is.null(x$settings$stop_iter)) graphics::abline(v = x$best_iter, lty = 3)
  is_rising <- isTRUE(curves[nrow(curves), 1] > curves[1, 1])
  graphics::legend(if (is_rising) "bottomright" else "topright", colnames(curves), col = col,
                   lty = lty, lwd = lwd,
                   bg = "white", box.lty = 0, inset = 0.02)
  invisible(x)
}
