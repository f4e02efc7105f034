# Calibrates each quantile so that the right share of held-out rows lies below it.

# The point below which a new value falls with the chance `level`.
weighted_quantile <- function(values, weights, level) {
  order <- order(values)
  share <- min(1, (level * (length(values) + 1) - 0.5) / length(values))
  sums <- cumsum(weights[order])
  values[order[which(sums >= share * sums[length(sums)])[1]]]
}

pinball_loss <- function(labels, predicted, level) {
  (level - (labels < predicted)) * (labels - predicted)
}

# These two give the shift and the scale that put the share `level` of the labels below.
fit_shift <- function(held) {
  c(weighted_quantile(held$labels - held$predicted, held$weights, held$level), 1)
}

fit_scale <- function(held, edge, side) {
  distance <- side * (held$predicted - edge)
  ratio <- ifelse(distance > 0, (held$labels - edge) / distance,
                  ifelse(held$labels > held$predicted, Inf, -Inf))
  scale <- side * weighted_quantile(ratio, held$weights, held$level)
  if (is.finite(scale) && scale > 0) c(edge * (1 - scale), scale) else c(0, 1)
}

# The errors of a skewed outcome grow with the distance from its edge, such as 0 for costs, and a
# shift would cross that edge. So quantiles are scaled about the edge, unless a shift has a lower
# pinball loss by more than a standard error.
choose_adjustment <- function(held, edges) {
  is_edge <- is.finite(edges)
  if (sum(is_edge) != 1) return(fit_shift)
  about_edge <- function(held) fit_scale(held, edges[is_edge], c(1, -1)[is_edge])
  loss <- function(step) pinball_loss(held$labels, step[1] + step[2] * held$predicted, held$level)
  excess <- held$weights * (loss(about_edge(held)) - loss(fit_shift(held)))
  if (sum(excess) > sqrt(sum((excess - mean(excess))^2))) fit_shift else about_edge
}

# From the validation rows of each plan, and its uncalibrated model. NULL if they are too few to
# have one beyond the outermost level. A change alters how quantiles sort, so it takes a few passes.
calibrate_quantiles <- function(models, rounds, plans, runtime) {
  sets <- lapply(plans, function(plan) plan$sets$validation)
  joined <- lapply(sets, joined_labels)
  labels <- do.call(rbind, lapply(joined, function(set) as.matrix(set$labels)))
  weights <- unlist(lapply(joined, function(set) set$weights %||% rep(1, NROW(set$labels))))
  levels <- plans[[1]]$outcome$quantiles
  if ((min(colSums(!is.na(labels))) + 1) * min(levels, 1 - levels) < 1) return(NULL)
  targets <- rep(seq_len(ncol(labels)), each = length(levels))
  # Scaling the trees would not scale an offset.
  edges <- if (is.null(sets[[1]]$offset)) plans[[1]]$label_summary[c("lower_edge", "upper_edge")]
  calibration <- list(shift = 0 * targets, scale = 1 + 0 * targets, rounds = as.double(rounds))
  adjustments <- list()
  for (pass in 1:3) {
    predicted <- do.call(rbind, Map(function(model, set) {
      join_rows(set$cluster, predict_natively(calibrated(model, calibration), set, "response",
                                              rounds, runtime))
    }, models, sets))
    for (k in seq_along(targets)) {
      rows <- !is.na(labels[, targets[k]])
      held <- list(labels = labels[rows, targets[k]], predicted = predicted[rows, k],
                   weights = weights[rows], level = rep_len(levels, k)[k])
      own_edges <- unlist(edges[targets[k], ], use.names = FALSE)
      if (pass == 1) adjustments[[k]] <- choose_adjustment(held, own_edges)
      step <- adjustments[[k]](held)
      calibration$shift[k] <- step[1] + step[2] * calibration$shift[k]
      calibration$scale[k] <- step[2] * calibration$scale[k]
    }
  }
  calibration
}
