# The shape of each term of a model.

#' @rdname gbt_terms
#' @export
plot.gbt_terms <- function(x, ..., terms = NULL, output = NULL) {
  if (length(x) == 0) abort("The model has no terms to plot: none of its trees splits.")
  outputs <- names(attr(x, "constant"))
  shown <- if (is.null(outputs)) attr(x, "event") else
    outputs[output_place(output %||% attr(x, "event"), outputs)]
  tables <- if (is.null(outputs)) x else lapply(x, function(table) table[table$output == shown, ])
  sizes <- vapply(tables, function(table) {
    stats::weighted.mean(abs(table$effect), replace(table$cover, is.na(table$cover), 1))
  }, 0)
  terms <- vapply(terms %||% names(x)[utils::head(order(-sizes), 6)], check_choice, "", "terms",
                  names(x))
  if (length(terms) > 1) {
    old <- graphics::par(c("mfrow", "cex"))
    on.exit(graphics::par(old))
    graphics::par(mfrow = rev(grDevices::n2mfrow(length(terms))))
  }
  for (name in terms) {
    variables <- attr(x[[name]], "variables")
    draw <- if (length(variables) == 1) plot_main_effect else plot_pair_effect
    draw(tables[[name]], variables, paste(c("Effect", shortened(shown)), collapse = " on "), ...)
  }
  invisible(x)
}

# Where a variable's cells begin and end on its axis. The open ends get a twentieth of its length.
cell_spans <- function(table, suffix = "") {
  levels <- table[[paste0("level", suffix)]]
  if (!is.null(levels)) {
    return(list(from = as.integer(levels) - 0.5, to = as.integer(levels) + 0.5, axis = levels))
  }
  lower <- table[[paste0("lower", suffix)]]
  ends <- finite_range(unclass(lower))
  ends <- ends + c(-1, 1) * if (diff(ends) > 0) diff(ends) / 20 else 0.5
  list(from = pmax(as.double(lower), ends[1]),
       to = pmin(as.double(table[[paste0("upper", suffix)]]), ends[2]),
       axis = `attributes<-`(ends, attributes(lower)))
}

plot_main_effect <- function(table, variable, title, ...) {
  spans <- cell_spans(table)
  is_missing <- is.na(spans$from)
  has_missing <- !isTRUE(table$cover[is_missing] == 0)
  limits <- range(0, table$effect[!is_missing | has_missing])
  canvas <- open_over(spans$axis, list(ylim = limits, ylab = title, main = shortened(variable)),
                      ...)
  on.exit(graphics::par(canvas$old))
  graphics::abline(h = 0, col = hue[["grey"]])
  if (is.factor(spans$axis)) {
    graphics::rect(spans$from + 0.15, 0, spans$to - 0.15, table$effect, col = hue[["blue"]],
                   border = NA)
  } else {
    graphics::lines(c(rbind(spans$from, spans$to)), rep(table$effect, each = 2), lwd = 2,
                    col = hue[["blue"]])
  }
  if (!has_missing) return(invisible())
  graphics::abline(h = table$effect[is_missing], col = hue[["orange"]], lty = 2)
  graphics::text(graphics::par("usr")[2], table$effect[is_missing], "missing", adj = c(1, -0.4),
                 col = hue[["orange"]], cex = 0.8, xpd = NA)
}

# Missing values are left out.
plot_pair_effect <- function(table, variables, title, ...) {
  across <- cell_spans(table, 1)
  up <- cell_spans(table, 2)
  is_drawn <- !is.na(across$from + up$from)
  reach <- max(abs(table$effect[is_drawn]), .Machine$double.xmin)
  colours <- grDevices::hcl.colors(41, "Blue-Red 3")
  legend <- format(signif(reach * c(1, 0.5, 0, -0.5, -1), 2))
  labels <- if (is.factor(up$axis)) shortened(levels(up$axis), 12)
  canvas <- open_over(across$axis, list(
    ylim = range(up$from, up$to, na.rm = TRUE), yaxt = "n", yaxs = "i", xaxs = "i",
    main = shortened(paste(variables, collapse = " by "), 36),
    xlab = if (!is.factor(across$axis)) shortened(variables[1]) else "",
    ylab = if (is.null(labels)) shortened(variables[2]) else ""
  ), ..., left = labels, right = c(legend, title))
  on.exit(graphics::par(canvas$old))
  if (is.null(labels)) graphics::Axis(up$axis, side = 2) else label_axis(2, labels)
  shades <- colours[round(21 + 20 * pmax(-1, pmin(1, table$effect / reach)))]
  graphics::rect(across$from, up$from, across$to, up$to, col = shades, border = shades)
  side_legend(legend, fill = colours[c(41, 31, 21, 11, 1)], border = NA, title = title)
}
