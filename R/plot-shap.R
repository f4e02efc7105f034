# Plots of SHAP values.

#' @rdname gbt_shap
#' @export
plot.gbt_shap <- function(x, type = c("beeswarm", "dependence", "waterfall"), ..., variable = NULL,
                          row = NULL, output = NULL, top = 15, by = NULL) {
  if (missing(type)) type <- c("beeswarm", "dependence", "waterfall")[
    max(1, 2 * !is.null(c(variable, by)), 3 * !is.null(row))
  ]
  type <- check_choice(type, "type", c("beeswarm", "dependence", "waterfall"))
  top <- check_number(top, "top", count_rule(unlimited = TRUE))
  if (nrow(x) == 0) abort("There are no rows to plot.")
  shap <- one_output(x, output)
  ranked <- order(-colMeans(abs(shap$values)))
  variables <- colnames(shap$values)
  place <- function(name, argument) match(check_choice(name, argument, variables), variables)
  switch(type,
    beeswarm = plot_beeswarm(shap, rev(utils::head(ranked, top)), ...),
    dependence = plot_dependence(shap, place(variable %||% variables[ranked[1]], "variable"),
                                 if (!is.null(by)) place(by, "by"), ...),
    waterfall = plot_waterfall(shap, check_number(row %||% 1, "row", count_rule(1, nrow(x))), top,
                               ...)
  )
  invisible(x)
}

# Rows x variables for one output, with any interactions summed.
one_output <- function(x, output) {
  baseline <- attr(x, "baseline")
  outputs <- names(baseline)
  event <- attr(x, "event")
  k <- output_place(output %||% if (!is.null(outputs)) event, outputs)
  cells <- length(x) / length(baseline)
  has_pairs <- length(dim(x)) - (length(baseline) > 1) > 2
  own <- array(x[(k - 1) * cells + seq_len(cells)], c(dim(x)[1:2], ncol(x)^has_pairs))
  predictors <- attr(x, "predictors")
  list(values = array(rowSums(own, dims = 2), dim(x)[1:2], dimnames(x)[1:2]),
       baseline = baseline[[k]], of = of_output(outputs[k] %||% event),
       pair = if (has_pairs) function(i, j) own[, i, j] * (1 + (i != j)),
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

value_shades <- grDevices::colorRampPalette(c("#0072B2", "#B07AA1", "#D55E00"))(50)
level_hues <- c("#009E73", "#E69F00", "#56B4E9", "#CC79A7", "#000000", "#8C564B")

# Each value's colour, and a `key` of colours named by what they stand for. Numbers are shaded by
# rank. The commonest levels get a colour each, and the others are grey, like missing values.
value_colours <- function(values) {
  if (is.factor(values) && !is.ordered(values)) {
    common <- utils::head(names(sort(-table(droplevels(values)))), length(level_hues))
    common <- intersect(levels(values), common)
    key <- stats::setNames(level_hues[seq_along(common)], shortened(common, 16))
    colours <- level_hues[match(values, common)]
  } else {
    ranks <- rank(unclass(values), na.last = "keep")
    colours <- value_shades[ceiling(50 * (ranks - 0.5) / sum(!is.na(ranks)))]
    marks <- order(-ranks, na.last = NA)
    marks <- marks[round(seq(1, length(marks), length.out = min(3, length(marks))))]
    marks <- marks[!duplicated(values[marks])]
    key <- stats::setNames(colours[marks], value_labels(values[marks]))
  }
  list(colours = replace(colours, is.na(colours), hue[["grey"]]),
       key = c(key, if (anyNA(colours)) c(`other or NA` = hue[["grey"]])))
}

# Each colour's level is written beside the variable's row.
label_levels <- function(key, row) {
  left <- graphics::par("usr")[2]
  for (k in seq_along(key)) {
    label <- paste0(" ", shortened(names(key)[k], 8))
    graphics::text(left, row, label, adj = 0, cex = 0.65, col = key[k], font = 2, xpd = NA)
    left <- left + graphics::strwidth(label, cex = 0.65, font = 2)
  }
}

plot_beeswarm <- function(shap, columns, ...) {
  labels <- shortened(colnames(shap$values)[columns])
  limits <- range(shap$values[, columns])
  predictors <- lapply(columns, shap$predictor)
  painted <- lapply(predictors, value_colours)
  keys <- Map(function(own, values) {
    if (identical(class(values), "factor")) own$key[own$key != hue[["grey"]]]
  }, painted, predictors)
  widest <- vapply(keys, function(key) paste(shortened(names(key), 8), collapse = ""), "")
  old <- open_canvas(list(xlim = limits, ylim = c(0.5, length(columns) + 0.5), yaxt = "n",
                          xlab = paste0("SHAP value", shap$of)), ..., left = labels,
                     right = if (any(nzchar(widest))) widest[which.max(nchar(widest))])
  on.exit(graphics::par(old))
  graphics::abline(v = 0, col = hue[["grey"]])
  for (i in seq_along(columns)) {
    values <- shap$values[, columns[i]]
    graphics::points(values, i + swarm(values, diff(limits)), pch = 16, cex = 0.55,
                     col = painted[[i]]$colours)
    label_levels(keys[[i]], i)
  }
  label_axis(2, labels)
  corner <- graphics::par("usr")
  graphics::legend(corner[2], corner[4], c("low", "high", "other or NA"), pch = 16, col = hue,
                   horiz = TRUE, xjust = 1, yjust = 0, bty = "n", xpd = NA, cex = 0.8)
}

plot_dependence <- function(shap, column, by, ...) {
  predictor <- shap$predictor(column)
  is_pair <- !is.null(by) && !is.null(shap$pair)
  values <- if (is_pair) shap$pair(column, by) else shap$values[, column]
  names <- shortened(colnames(shap$values)[c(column, by)], 30)
  painted <- if (!is.null(by)) value_colours(shap$predictor(by))
  if (is.factor(predictor)) predictor <- addNA(droplevels(predictor), ifany = TRUE)
  title <- paste0(if (is_pair) "SHAP interaction" else "SHAP value", shap$of)
  canvas <- open_over(predictor, list(ylim = range(values), ylab = title,
                                      xlab = if (is.factor(predictor)) "" else names[1],
                                      main = if (is.factor(predictor)) names[1]),
                      ..., right = if (!is.null(by)) c(names(painted$key), names[2]))
  on.exit(graphics::par(canvas$old))
  graphics::abline(h = 0, col = hue[["grey"]])
  at <- canvas$at
  if (is.factor(predictor)) {
    at <- at + stats::ave(values, at, FUN = function(own) swarm(own, diff(range(values))))
  }
  graphics::points(at, values, pch = 16, cex = 0.7,
                   col = grDevices::adjustcolor(painted$colours %||% hue[["blue"]], 0.7))
  if (anyNA(at)) graphics::rug(values[is.na(at)], side = 2, col = hue[["orange"]])
  if (length(painted$key) > 0) {
    side_legend(names(painted$key), pch = 16, col = painted$key, title = names[2])
  }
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
