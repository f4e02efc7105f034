# What the plots share: colours, labels and margins.

hue <- c(blue = "#0072B2", orange = "#D55E00", grey = "#999999")

series_colours <- function(count) {
  if (count <= 2) unname(hue[seq_len(count)]) else grDevices::hcl.colors(count, "Dark 3")
}

# The two ends of a long label tell more than its start.
shortened <- function(labels, most = 30) {
  labels <- encodeString(as.character(labels))
  is_long <- nchar(labels) > most
  long <- labels[is_long]
  labels[is_long] <- paste0(substr(long, 1, most %/% 2), "..",
                            substring(long, nchar(long) - most %/% 2 + 3))
  labels
}

of_output <- function(name) if (!is.null(name)) paste(" of", shortened(name))

# `output` is a name, a number, or NULL for the first.
output_place <- function(output, outputs) {
  if (is.character(output) && !is.null(outputs)) {
    return(match(check_choice(output, "output", outputs), outputs))
  }
  check_number(output %||% 1, "output", count_rule(1, max(1, length(outputs))))
}

label_lines <- function(labels, cex = 0.85) {
  max(0, graphics::strwidth(labels, "inches", cex)) / graphics::par("csi")
}

# Starts a plot, with margins for labels on the left, below, and in a legend on the right. Gives the
# settings to restore. `...` are the user's, and overrule `defaults`.
open_canvas <- function(defaults, ..., left = NULL, below = NULL, right = NULL) {
  most <- graphics::par("fin")[c(2, 1, 2, 1)] / graphics::par("csi") * c(0.4, 0.5, 0.2, 0.35)
  margins <- c(max(4.5, label_lines(below) + 3), max(4.5, label_lines(left) + 1.5), 2.5,
               if (is.null(right)) 1.5 else label_lines(right) * legend_columns(right) + 4)
  old <- graphics::par(mar = pmin(margins, most))
  frame <- list(x = NA, bty = "l", xlab = "", ylab = "")
  do.call(graphics::plot, utils::modifyList(c(frame[!names(frame) %in% names(defaults)], defaults),
                                            list(...)), quote = TRUE)
  old
}

label_axis <- function(side, labels, at = seq_along(labels)) {
  graphics::axis(side, at, labels, las = 2, tick = FALSE, cex.axis = 0.85, line = -0.6)
}

legend_columns <- function(labels) ceiling(length(labels) / 18)

side_legend <- function(labels, ...) {
  corner <- graphics::par("usr")[c(2, 4)]
  graphics::legend(corner[1], corner[2], labels, ..., bty = "n", xpd = NA, cex = 0.8,
                   ncol = legend_columns(labels))
}

# Starts a plot whose x axis holds a variable's values, and gives their places.
open_over <- function(values, defaults, ..., left = NULL, right = NULL) {
  labels <- if (is.factor(values)) shortened(levels(values), 20)
  at <- as.double(unclass(values))
  defaults$xlim <- if (is.factor(values)) c(0.5, length(labels) + 0.5) else finite_range(at)
  old <- open_canvas(c(defaults, xaxt = "n"), ..., left = left, below = labels, right = right)
  if (is.factor(values)) label_axis(1, labels) else graphics::Axis(values[is.finite(at)], side = 1)
  list(old = old, at = at)
}

finite_range <- function(values) if (any(is.finite(values))) range(values, finite = TRUE) else 0:1
