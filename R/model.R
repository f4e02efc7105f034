# A model is a plain list. docs/model-format.md describes it.

format_version <- 1L

new_model <- function(plan, trained) {
  settings <- plan$request$settings
  settings$intercept <- trained$intercept
  losses <- trained[c("train", "validation")]
  history <- data.frame(
    iter = sequence(lengths(losses)), set = rep(names(losses), lengths(losses)),
    metric = metric_name(settings$loss), value = unlist(losses, use.names = FALSE)
  )
  structure(
    list(format_version = format_version, settings = settings, schema = plan$schema,
         outcome = plan$outcome, intercept = trained$intercept, ensemble = trained$ensemble,
         history = history, best_iter = trained$best_iter, rows = plan$rows),
    class = "gbt"
  )
}

leaf_width <- function(model) if (model$settings$leaves == "vector") length(model$intercept) else 1L

trees_per_round <- function(model) length(model$intercept) %/% leaf_width(model)

# Native code checks the trees. This checks what leads to them.
check_model <- function(model) {
  version <- if (is.list(model)) model$format_version
  if (is_number(version) && version > format_version) {
    abort("This model has format ", version, ", from a newer gbt. Update the package to use it.")
  }
  holds <- function(condition) isTRUE(tryCatch(condition, error = function(error) FALSE))
  is_sound <- c(
    format_version = holds(version == format_version),
    outcome = holds(model$outcome$kind %in% c("number", "targets", "classes") &&
                      model$outcome$loss %in% loss_names),
    intercept = holds(is.double(model$intercept) &&
                        length(model$intercept) == output_count(model$outcome)),
    settings = holds(model$settings$leaves %in% setting_choices$leaves),
    schema = holds(is_sound_schema(model$schema)),
    best_iter = holds(is_number(model$best_iter) && model$best_iter >= 1)
  )
  if (!all(is_sound)) {
    abort("The model is damaged: its ", ticked(names(which(!is_sound))[1]), " is not valid.")
  }
}

nobs.gbt <- function(object, ...) object$rows

outcome_summary <- function(outcome) {
  count <- length(outcome$names)
  switch(outcome$kind,
    number = "one numeric target",
    targets = paste0(counted(count, "target"), ": ", listed(outcome$names)),
    classes = paste0(count, " classes: ", listed(outcome$names))
  )
}

print.gbt <- function(x, ...) {
  check_model(x)
  trees <- length(x$ensemble$tree_size)
  best <- x$history[x$history$iter == x$best_iter, ]
  shown <- x$settings[c("learn_rate", "tree_depth", "min_n", "l2", "sample_size", "mtry", "seed")]
  factors <- sum(x$schema$kinds == "factor")
  writeLines(c(
    paste0("Gradient-boosted trees, ", x$outcome$loss, " loss"),
    paste0("  Outcome:  ", outcome_summary(x$outcome)),
    paste0("  Data:     ", counted(x$rows, "row"), ", ",
           counted(length(x$schema$names), "predictor"),
           if (factors > 0) paste0(" (", counted(factors, "factor"), ")")),
    paste0("  Trees:    ", plain_number(trees), " in ", counted(max(x$history$iter), "round"),
           if (leaf_width(x) > 1) ", with vector leaves",
           if (!is.null(x$settings$stop_iter)) paste("; predictions stop at the best,",
                                                     x$best_iter)),
    paste0("  Settings: ", paste(names(shown), "=", vapply(shown, format, ""), collapse = ", ")),
    paste0("  Score:    ",
           paste(best$set, best$metric, format(best$value, digits = 5), collapse = ", "))
  ))
  invisible(x)
}

plot.gbt <- function(x, ..., xlab = "Round", ylab = x$history$metric[1],
                     col = c("#0072B2", "#D55E00"), lty = 1, lwd = 2) {
  check_model(x)
  curves <- do.call(cbind, split(x$history$value, x$history$set))
  graphics::matplot(curves, type = if (nrow(curves) > 1) "l" else "p", pch = 19, xlab = xlab,
                    ylab = ylab, col = col, lty = lty, lwd = lwd, ...)
  if (!is.null(x$settings$stop_iter)) graphics::abline(v = x$best_iter, lty = 3)
  graphics::legend("topright", colnames(curves), col = col, lty = lty, lwd = lwd, bg = "white",
                   box.lty = 0, inset = 0.02)
  invisible(x)
}
