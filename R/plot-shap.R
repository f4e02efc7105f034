# Plots of SHAP values.

#' @rdname gbt_shap
#' @export
plot.gbt_shap <- function(x, type = c("beeswarm", "dependence", "waterfall"), ..., variable = NULL,
                          row = NULL, output = NULL, top = 15) {
  if (missing(type)) type <- c("beeswarm", "dependence", "waterfall")[
    max(1, 2 * !is.null(variable), 3 * !is.null(row))
  ]
  type <- check_choice(type, "type", c("beeswarm", "dependence", "waterfall"))
  top <- check_number(top, "top", count_rule(unlimited = TRUE))
  if (nrow(x) == 0) abort("There are no rows to plot.")
  shap <- one_output(x, output)
  ranked <- order(-colMeans(abs(shap$values)))
  variables <- colnames(shap$values)
  switch(type,
    beeswarm = plot_beeswarm(shap, rev(utils::head(ranked, top)), ...),
    dependence = plot_dependence(shap, match(
      check_choice(variable %||% variables[ranked[1]], "variable", variables), variables
    ), ...),
    waterfall = plot_waterfall(shap, check_number(row %||% 1, "row", count_rule(1, nrow(x))), top,
                               ...)
  )
  invisible(x)
}

# Rows x variables for one output, with any interactions summed.
one_output <- function(x, output) {
  baseline <- attr(x, "baseline")
  outputs <- names(baseline)
  k <- if (is.character(output) && !is.null(outputs)) {
    match(check_choice(output, "output", outputs), outputs)
  } else {
    check_number(output %||% 1, "output", count_rule(1, length(baseline)))
  }
  cells <- length(x) / length(baseline)
  values <- rowSums(matrix(x[(k - 1) * cells + seq_len(cells)], nrow(x) * ncol(x)))
  predictors <- attr(x, "predictors")
  list(values = matrix(values, nrow(x), dimnames = dimnames(x)[1:2]), baseline = baseline[[k]],
       of = if (!is.null(outputs)) paste(" of", shortened(outputs[k])),
       predictor = function(j) {
         as_predictor(predictors$values[, j], predictors$kinds[j], predictors$levels[[j]])
       })
}

# Spreads points that lie close together to either side, by at most 0.4.
swarm <- function(values, span) {
  cell <- round(values / max(span, .Machine$double.xmin) * 100)
  nth <- stats::ave(seq_along(cell), cell, FUN = seq_along) - 1
  0.4 * ceiling(nth / 2) * (-1)^nth / max(4, ceiling(nth / 2))
}

plot_beeswarm <- function(shap, columns, ...) {
  labels <- shortened(colnames(shap$values)[columns])
  limits <- range(shap$values[, columns])
  legend <- c("high", "low", "level or NA")
  old <- open_canvas(list(xlim = limits, ylim = c(0.5, length(columns) + 0.5), yaxt = "n",
                          xlab = paste0("SHAP value", shap$of)), ..., left = labels, right = legend)
  on.exit(graphics::par(old))
  graphics::abline(v = 0, col = hue[["grey"]])
  shades <- grDevices::colorRampPalette(c(hue[["blue"]], "#B07AA1", hue[["orange"]]))(50)
  for (i in seq_along(columns)) {
    predictor <- shap$predictor(columns[i])
    ranks <- rank(unclass(predictor), na.last = "keep")
    colours <- shades[ceiling(50 * (ranks - 0.5) / sum(!is.na(ranks)))]
    colours[is.na(colours) | identical(class(predictor), "factor")] <- hue[["grey"]]
    values <- shap$values[, columns[i]]
    graphics::points(values, i + swarm(values, diff(limits)), pch = 16, cex = 0.55, col = colours)
  }
  label_axis(2, labels)
  side_legend(legend, pch = 16, col = hue[c("orange", "blue", "grey")])
}

plot_dependence <- function(shap, column, ...) {
  predictor <- shap$predictor(column)
  values <- shap$values[, column]
  name <- shortened(colnames(shap$values)[column], 60)
  if (is.factor(predictor)) predictor <- addNA(droplevels(predictor), ifany = TRUE)
  canvas <- open_over(predictor, list(ylim = range(values), ylab = paste0("SHAP value", shap$of),
                                      xlab = if (is.factor(predictor)) "" else name,
                                      main = if (is.factor(predictor)) name), ...)
  on.exit(graphics::par(canvas$old))
  graphics::abline(h = 0, col = hue[["grey"]])
  at <- canvas$at
  if (is.factor(predictor)) {
    at <- at + stats::ave(values, at, FUN = function(own) swarm(own, diff(range(values))))
  }
  graphics::points(at, values, pch = 16, cex = 0.7,
                   col = grDevices::adjustcolor(hue[["blue"]], 0.6))
  if (anyNA(at)) graphics::rug(values[is.na(at)], side = 2, col = hue[["orange"]])
}

plot_waterfall <- function(shap, row, top, ...) {
  values <- shap$values[row, ]
  shown <- rev(utils::head(order(-abs(values)), top))
  cells <- vapply(shown, function(j) value_labels(shap$predictor(j)[row]), "")
  labels <- paste(shortened(colnames(shap$values)[shown], 24), "=", cells)
  steps <- values[shown]
  if (length(shown) < length(values)) {
    labels <- c(counted(length(values) - length(shown), "other"), labels)
    steps <- c(sum(values[-shown]), steps)
  }
  ends <- shap$baseline + cumsum(steps)
  marks <- c(baseline = shap$baseline, score = ends[[length(ends)]])
  old <- open_canvas(list(xlim = grDevices::extendrange(c(marks, ends), f = c(0.02, 0.18)),
                          ylim = c(0.5, length(steps) + 0.5), yaxt = "n", cex.main = 1,
                          xlab = paste0("Raw score", shap$of),
                          main = paste0("Row ", row, ": ", named_values(signif(marks, 4)))),
                     ..., left = labels)
  on.exit(graphics::par(old))
  at <- seq_along(steps)
  graphics::abline(v = marks, lty = 3:2, col = hue[["grey"]])
  graphics::rect(ends - steps, at - 0.35, ends, at + 0.35, col = hue[1 + (steps > 0)], border = NA)
  graphics::text(pmax(ends, ends - steps), at, sprintf("%+.3g", steps), pos = 4, cex = 0.75,
                 xpd = NA)
  label_axis(2, labels)
}
