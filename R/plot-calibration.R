# How often each class came true, against its predicted probability.

# `tables` are from reliability(). Any before the last are drawn faintly.
plot_reliability <- function(tables, ...) {
  shown <- tables[[length(tables)]]
  classes <- unique(shown$class)
  ends <- c(0, min(1, 1.1 * max(unlist(lapply(tables, `[`, c("predicted", "observed"))))))
  legend <- c(if (length(classes) > 1) shortened(classes, 16),
              if (length(tables) > 1) c("calibrated", "before"))
  of <- of_output(if (length(classes) == 1) classes)
  old <- open_canvas(list(xlim = ends, ylim = ends, xlab = paste0("Predicted probability", of),
                          ylab = paste0("Observed share", of)), ..., right = legend)
  on.exit(graphics::par(old))
  graphics::abline(0, 1, col = hue[["grey"]])
  colours <- series_colours(length(classes))
  for (k in seq_along(classes)) {
    for (before in tables[-length(tables)]) {
      graphics::lines(before[before$class == classes[k], c("predicted", "observed")], lty = 3,
                      col = colours[k])
    }
    own <- shown[shown$class == classes[k], ]
    # Wilson's interval, of 95%.
    middle <- (own$observed * own$rows + 1.92) / (own$rows + 3.84)
    half <- 1.96 * sqrt(own$observed * (1 - own$observed) * own$rows + 0.96) / (own$rows + 3.84)
    graphics::segments(own$predicted, middle - half, y1 = middle + half,
                       col = grDevices::adjustcolor(colours[k], 0.4))
    graphics::lines(own$predicted, own$observed, type = "o", pch = 19, lwd = 2, col = colours[k])
  }
  if (is.null(legend)) return(invisible())
  keys <- if (length(classes) > 1) c(colours, "black", "black") else rep(colours, 2)
  styles <- c(rep(1, length(legend) - 1), if (length(tables) > 1) 3 else 1)
  side_legend(legend, col = keys, lwd = 2, lty = styles)
}

plot_calibration <- function(model, newdata, y, env, ...) {
  if (!has_classes(model$outcome)) {
    abort("`newdata` draws the calibration of probabilities, so it needs a model of classes.")
  }
  newdata <- check_newdata(newdata, model)
  job <- labelled_job(model, newdata, y, NULL, env, check_runtime("cpu", NULL))
  plot_reliability(list(reliability(job)), ...)
}
