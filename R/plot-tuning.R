# Each trial's score against each setting that varied, from the one that mattered most.

varied_settings <- function(tuning) {
  settings <- tuning[setdiff(names(tuning), c("trees", "value", "sd", "share"))]
  varied <- Filter(function(values) length(unique(values)) > 1, settings)
  # Unless it is all that differs, the number of rounds is a result.
  if (length(varied) > 0) varied else tuning["trees"]
}

# Each setting's share of the gain in a small model of the trials' ranks. Unlike one setting's
# means, that allows for the others, and a few very bad trials cannot decide it.
setting_importance <- function(settings, values) {
  x <- list2DF(lapply(settings, function(column) if (is.numeric(column)) column else paste(column)))
  fit <- gbt_train(x, rank(values), preset = "xgboost", trees = 30, learn_rate = 0.1,
                   tree_depth = 2, seed = 1, device = "cpu", threads = 1, verbose = FALSE)
  gain <- gain_importance(fit)
  stats::setNames(gain / max(sum(gain), .Machine$double.xmin), names(settings))
}

plot_tuning <- function(model, ..., main = NULL) {
  tuning <- model$tuning
  settings <- varied_settings(tuning)
  importance <- sort(setting_importance(settings, tuning$value), decreasing = TRUE)
  shown <- utils::head(names(importance), 6)
  columns <- if (length(shown) == 4) 2 else min(3, length(shown))
  old <- graphics::par(c("mfrow", "cex", "mar", "oma", "mgp"))
  on.exit(graphics::par(old))
  graphics::par(mfrow = c(ceiling(length(shown) / columns), columns), mar = c(2.2, 4.2, 2.2, 0.8),
                oma = c(2, 0, if (is.null(main)) 0 else 2, 0), mgp = c(2.6, 0.7, 0))
  for (name in shown) {
    title <- sprintf("%s: %.0f%%", name, 100 * importance[[name]])
    labels <- list(main = title, ylab = names(model$settings$metric)[1])
    plot_trials(settings[[name]], tuning, labels, ...)
  }
  graphics::mtext("Each dot is a trial; orange ones are in the model. The line joins medians.", 1,
                  0.5, outer = TRUE, cex = 0.8)
  if (!is.null(main)) graphics::title(main, outer = TRUE)
}

# The values that were tried are evenly spaced, as they may be factors, or span powers of ten.
plot_trials <- function(values, tuning, labels, ...) {
  tried <- sort(unique(values))
  at <- match(values, tried)
  frame <- c(labels, list(x = NA, xlim = c(0.5, length(tried) + 0.5), xlab = "", xaxt = "n",
                          ylim = finite_range(tuning$value), bty = "l", font.main = 1))
  do.call(graphics::plot, utils::modifyList(frame, list(...)), quote = TRUE)
  graphics::axis(1, seq_along(tried), if (is.numeric(tried)) signif(tried, 3) else tried,
                 gap.axis = 0.5)
  graphics::points(at, tuning$value, pch = 19, col = grDevices::adjustcolor(hue[["grey"]], 0.6))
  graphics::lines(tapply(tuning$value, at, stats::median), col = hue[["blue"]], lwd = 2)
  is_used <- tuning$share > 0
  graphics::points(at[is_used], tuning$value[is_used], pch = 19, col = hue[["orange"]])
}
