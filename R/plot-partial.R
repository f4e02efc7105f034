# Plots of partial dependence.

#' @rdname gbt_partial
#' @export
plot.gbt_partial <- function(x, ..., output = NULL) {
  vars <- setdiff(names(x), c("prediction", "output"))
  shown <- x
  individual <- attr(x, "individual")
  if (is.null(x[["output"]])) {
    output <- attr(x, "event")
  } else if (length(vars) == 2 || !is.null(c(output, attr(x, "event"), individual))) {
    outputs <- unique(x$output)
    output <- outputs[output_place(output %||% attr(x, "event"), outputs)]
    shown <- x[x$output == output, c(vars, "prediction")]
    individual <- individual[x$output == output, , drop = FALSE]
  }
  shown[vars] <- lapply(shown[vars], function(v) if (is.character(v)) factor(v, unique(v)) else v)
  title <- paste0(attr(x, "title") %||% "Mean prediction", of_output(output))
  # Of two variables, the one with fewer values gets a curve for each, if that is few enough.
  counts <- vapply(shown[vars], function(values) length(unique(values)), 0)
  vars <- vars[order(-counts)]
  if (length(vars) == 2 && min(counts) > 8) {
    plot_surface(shown, vars, title, ...)
  } else {
    plot_profiles(shown, vars[1], c(vars, "output")[2], title, individual, ...)
  }
  invisible(x)
}

value_labels <- function(values) {
  shortened(if (is.numeric(values)) signif(values, 4) else format(values, justify = "none"), 20)
}

plot_profiles <- function(frame, along, by, title, individual, ...) {
  series <- frame[[by]] %||% logical(nrow(frame))
  curves <- split(seq_along(series), match(series, unique(series)))
  legend <- if (length(curves) > 1) value_labels(unique(series))
  limits <- finite_range(c(frame$prediction, individual))
  canvas <- open_over(frame[[along]], list(ylim = limits, ylab = title,
                                           xlab = if (!is.factor(frame[[along]])) along else "",
                                           main = if (is.factor(frame[[along]])) shortened(along)),
                      ..., right = if (!is.null(legend)) c(legend, shortened(by, 20)))
  on.exit(graphics::par(canvas$old))
  if (!is.null(individual)) {
    graphics::matlines(canvas$at, individual, lty = 1,
                       col = grDevices::adjustcolor(hue[["grey"]], 0.4))
  }
  colours <- series_colours(length(curves))
  for (i in seq_along(curves)) {
    graphics::lines(canvas$at[curves[[i]]], frame$prediction[curves[[i]]], col = colours[i],
                    lwd = 2,
                    type = if (is.factor(frame[[along]])) "p" else "o", pch = 20)
  }
  if (!is.null(legend)) side_legend(legend, col = colours, pch = 19, title = shortened(by, 20))
}

# Each point of the grid gets an equal tile.
plot_surface <- function(frame, vars, title, ...) {
  axes <- lapply(frame[vars], function(values) sort(unique(values)))
  at <- Map(match, frame[vars], axes)
  labels <- lapply(axes, value_labels)
  breaks <- pretty(frame$prediction, 10)
  colours <- grDevices::hcl.colors(max(1, length(breaks) - 1))
  old <- open_canvas(list(xlim = range(at[[1]]) + c(-0.5, 0.5), ylim = range(at[[2]]) +
                            c(-0.5, 0.5),
                          axes = FALSE, xaxs = "i", yaxs = "i", main = title),
                     ..., left = paste(labels[[2]], "     "), below = labels[[1]],
                     right = format(breaks))
  on.exit(graphics::par(old))
  graphics::rect(at[[1]] - 0.5, at[[2]] - 0.5, at[[1]] + 0.5, at[[2]] + 0.5, border = NA,
                 col = colours[findInterval(frame$prediction, breaks, all.inside = TRUE)])
  for (side in 1:2) {
    label_axis(side, labels[[side]])
    graphics::mtext(shortened(vars[side], 60), side, graphics::par("mar")[side] - 1.3)
  }
  side_legend(rev(format(breaks[seq_along(colours)])), fill = rev(colours), border = NA)
}
