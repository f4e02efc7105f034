# Plots of learning curves and importance.

#' Look at a model
#'
#' @description
#' `print()` describes a model's data, settings and scores, and `summary()` adds the sizes of its
#' trees and its main variables. `plot()` draws its learning curves, a forest's importance, or one
#' tree. `nobs()` counts the rows that it was trained on.
#'
#' ```r
#' fit <- gbt_train(mag ~ ., quakes, validation = 0.2, stop_iter = 50, seed = 1)
#' plot(fit)
#' ```
#'
#' The training error keeps falling, while the validation error levels off. The dotted line marks
#' the best round, at which predictions stop. If the validation curve is still falling at the right
#' edge, allow more `trees`.
#'
#' For a model from [gbt_tune()], `plot()` draws the trials' scores against the six settings that
#' mattered most. Each title has that setting's rough share in what set the trials apart. Give
#' `metric` to get the learning curve instead.
#'
#' `plot(fit, newdata = test)` draws a classifier's calibration: how often a class came true among
#' rows with like probabilities, with 95% intervals. Points near the diagonal can be taken at their
#' word. A model from [gbt_calibrate()] draws that by default, for the rows that calibrated it.
#'
#' @param x,object A model from [gbt_train()], [gbt_tune()] or [gbt_forest()], or its summary.
#' @param ... Graphical parameters, for `plot()`.
#' @param metric The name of the metric in the history to draw; by default the first.
#' @param tree The number of a tree, to draw that instead. Rows for which a node's condition holds
#'   go up, and missing values follow the dashed line. A leaf of more than three outputs shows its
#'   two largest.
#' @param depth How many levels of that tree to draw, from 1 to 10.
#' @param newdata,y Held-out rows and their outcome, as in [gbt_calibrate()], to draw the
#'   calibration of a model of classes on them.
#' @param top How many variables to print.
#' @returns `summary()` gives a list of the `model`, `leaves` and `importance`, and `nobs()` a
#'   count. The others return `x` invisibly.
#' @examples
#' fit <- gbt_train(mag ~ ., quakes, validation = 0.2, stop_iter = 50, seed = 1)
#' summary(fit)
#' plot(fit)
#' plot(fit, tree = 1, depth = 2)
#' nobs(fit)
#' @order 1
#' @export
plot.gbt <- function(x, y = NULL, ..., metric = NULL, tree = NULL, depth = 4, newdata = NULL) {
  check_model(x)
  if (!is.null(tree)) {
    plot_tree(x, tree, depth, ...)
  } else if (!is.null(newdata)) {
    plot_calibration(x, newdata, y, parent.frame(), ...)
  } else if (is.null(metric) && has_calibrated_probabilities(x)) {
    plot_reliability(x$conformal$reliability, ...)
  } else if (is.null(metric) && NROW(x$tuning) > 1) {
    plot_tuning(x, ...)
  } else if (is_forest(x)) {
    plot(gbt_importance(x), ...)
  } else {
    refuse_blend(x, "A blend has no learning curve")
    if (nrow(x$history) == 0) abort("The model has no history to plot. Train it with a `metric`.")
    is_chosen <- !is.null(x$settings$stop_iter)
    plot_curves(x$history, metric %||% names(x$settings$metric), if (is_chosen) x$best_iter, ...)
  }
  invisible(x)
}

#' @rdname gbt_cv
#' @export
plot.gbt_cv <- function(x, ..., metric = NULL) {
  plot_curves(x$history, metric %||% names(x$settings$metric), x$best_iter, ...)
  invisible(x)
}

plot_curves <- function(history, metric, best, ..., col = NULL, lty = 1, lwd = 2) {
  metric <- check_choice(c(metric, history$metric)[1], "metric", unique(history$metric))
  history <- history[history$metric == metric, ]
  spread <- history[["sd"]] %||% 0
  spread[is.na(spread)] <- 0
  history <- cbind(history, low = history$value - spread, high = history$value + spread)
  curves <- split(history, factor(history$set, unique(history$set)))
  col <- col %||% series_colours(length(curves))
  old <- open_canvas(list(xlim = range(history$iter), xlab = "Round", ylab = metric,
                          ylim = finite_range(c(history$low, history$high))), ...)
  on.exit(graphics::par(old))
  style <- lapply(list(col = col, lty = lty, lwd = lwd), rep_len, length(curves))
  for (i in seq_along(curves)) {
    curve <- curves[[i]]
    graphics::polygon(c(curve$iter, rev(curve$iter)), c(curve$low, rev(curve$high)), border = NA,
                      col = grDevices::adjustcolor(style$col[i], 0.2))
    graphics::lines(curve$iter, curve$value, type = if (nrow(curve) > 1) "l" else "p", pch = 19,
                    col = style$col[i], lty = style$lty[i], lwd = style$lwd[i])
  }
  graphics::abline(v = best, lty = 3)
  is_rising <- isTRUE(utils::tail(curves[[1]]$value, 1) > curves[[1]]$value[1])
  graphics::legend(if (is_rising) "bottomright" else "topright", names(curves), col = style$col,
                   lty = style$lty, lwd = style$lwd, bg = "white", box.lty = 0, inset = 0.02)
}

importance_titles <- c(gain = "Gain", permutation = "Rise in error when shuffled",
                       shap = "Mean absolute SHAP value")

#' @rdname gbt_importance
#' @export
plot.gbt_importance <- function(x, ..., top = 20) {
  top <- check_number(top, "top", count_rule(unlimited = TRUE))
  outputs <- x[["output"]] %||% character(nrow(x))
  parts <- tapply(x$importance, list(outputs, x$variable), sum, default = 0)
  parts <- parts[, rev(utils::head(order(-colSums(parts)), top)), drop = FALSE]
  labels <- shortened(colnames(parts))
  legend <- if (nrow(parts) > 1) shortened(rownames(parts), 16)
  old <- open_canvas(list(xlim = range(0, colSums(parts)), ylim = c(0.5, ncol(parts) + 0.5),
                          yaxt = "n", xlab = importance_titles[attr(x, "type")]),
                     ..., left = labels, right = legend)
  on.exit(graphics::par(old))
  ends <- apply(parts, 2, cumsum)
  colours <- series_colours(nrow(parts))
  graphics::rect(ends - parts, col(parts) - 0.4, ends, col(parts) + 0.4, col = colours,
                 border = "white", lwd = 0.5)
  label_axis(2, labels)
  if (!is.null(legend)) side_legend(legend, fill = colours, border = NA)
  invisible(x)
}
