# Where a numeric outcome lies and how far it spreads, in measures that outliers do not move.

summarised_rows <- 4096

# Labels are outliers if they lie beyond this many spreads from the median, and this many times as
# far out as any other label.
outlier_ratio <- 10

# Beyond this many spreads, one label's loss would round away the others'.
farthest_spreads <- 2^30

has_units <- function(outcome) identical(losses[[outcome$loss]]$kinds, numeric_outcomes)

is_robust <- function(outcome) losses[[outcome$loss]]$is_robust

# The value at a share of rising values; NA if there are none.
value_at <- function(sorted, share) sorted[max(1, ceiling(share * length(sorted)))]

# The distances from the median, without those of a mass of labels at it.
deviations <- function(values) {
  distances <- sort(abs(values - value_at(sort(values), 0.5)))
  distances[distances > 0]
}

# The least value if the others pile up against it, as costs do against 0; else -Inf.
lower_edge <- function(sorted, spread) {
  low <- value_at(sorted, 0.25)
  least <- sorted[sorted >= low - 2 * spread][1]
  if (isTRUE(low - least <= (value_at(sorted, 0.75) - low) * 2 / 3)) least else -Inf
}

# Whether a hundredth of the values, and several, equal the first.
has_mass <- function(sorted) isTRUE(sorted[1] == sorted[max(3, length(sorted) / 100)])

summarise_target <- function(labels, offset) {
  sorted <- sort(labels)
  distances <- deviations(labels)
  spread <- value_at(distances, 0.9)
  c(median = value_at(sorted, 0.5), spread = spread, count = length(distances),
    lower_edge = lower_edge(sorted, spread), upper_edge = -lower_edge(-rev(sorted), spread),
    has_lowest_mass = has_mass(sorted), has_highest_mass = has_mass(rev(sorted)),
    residual = value_at(deviations(labels - offset), 0.5),
    small_positive = value_at(sorted[sorted > 0], 0.25))
}

# A row for each target, from the same sample however the rows are sharded. What the sample cannot
# tell is NA.
summarise_labels <- function(set, outcome) {
  if (!has_units(outcome)) return(NULL)
  rows <- draw_rows(NROW(set$labels), min(summarised_rows, set$joined_rows), 0, set$cluster)
  sampled <- function(values) as.matrix(join_rows(set$cluster, take_rows(values, rows)))
  offsets <- if (outcome$loss == "huber" && !is.null(set$offset)) sampled(set$offset) else matrix(0)
  labels <- sampled(set$labels)
  if (has_family(outcome, "lognormal")) labels <- exact_log(labels)
  as.data.frame(t(mapply(summarise_target, unname(matrix_columns(labels)),
                         matrix_columns(offsets))))
}

# The labels of a set that lie over some spreads from their median. Ten labels tell too little.
far_labels <- function(set, summary, spreads) {
  reach <- ifelse(summary$count > 10, spreads * summary$spread, Inf)
  found <- label_range(set$labels)
  farthest <- pmax(found$highest - summary$median, summary$median - found$lowest)
  if (!any(farthest > reach, na.rm = TRUE)) return(NULL)
  by_cell <- function(values) rep(values, each = NROW(set$labels))
  cells <- which(abs(set$labels - by_cell(summary$median)) > by_cell(reach))
  target <- (cells - 1) %/% NROW(set$labels) + 1
  far <- data.frame(cell = cells, label = set$labels[cells], median = summary$median[target],
                    spread = summary$spread[target])
  far$distance <- (far$label - far$median) / far$spread
  far
}

# A robust loss has the same gradient for a label however far out it is.
clip_farthest_labels <- function(plan) {
  if (!is_robust(plan$outcome)) return(plan)
  for (name in names(plan$sets)) {
    far <- far_labels(plan$sets[[name]], plan$label_summary, farthest_spreads)
    plan$clipped_labels <- c(plan$clipped_labels, far$label)
    if (NROW(far) == 0) next
    plan$sets[[name]]$labels[far$cell] <-
      far$median + sign(far$distance) * farthest_spreads * far$spread
  }
  plan
}

# Those that were clipped, or that would dominate a default fit of a mean.
outlying_labels <- function(plan) {
  cluster <- plan$sets$train$cluster
  if (is_robust(plan$outcome)) return(unlist(from_ranks(cluster, plan$clipped_labels)))
  if (is.null(plan$label_summary) || plan$settings$preset != "auto") return(NULL)
  if (has_family(plan$outcome, c("lognormal", "student"))) return(NULL)
  own <- do.call(rbind, lapply(plan$sets, far_labels, plan$label_summary, outlier_ratio))
  far <- do.call(rbind, from_ranks(cluster, own))
  distances <- c(outlier_ratio, sort(abs(as.double(far$distance))))
  gap <- which(distances[-1] >= outlier_ratio * distances[-length(distances)])[1]
  if (!is.na(gap)) far$label[abs(far$distance) > distances[gap]]
}

warn_of_outliers <- function(plan, label) {
  outliers <- outlying_labels(plan)
  if (length(outliers) == 0) return(invisible())
  warn(label, " has ", counted(length(outliers), "value"), " far from all the others, such as ",
       format(outliers[which.max(abs(outliers))]), ". ",
       if (is_robust(plan$outcome)) {
         "The fit is not affected, but its metrics count them as a billion spreads away. "
       } else {
         paste0("The ", plan$outcome$loss, " loss fits a mean, which such values dominate; ",
                "`loss = \"huber\"` resists them. ")
       },
       "If they are codes for missing, make them NA.")
}

# A power of two near the spread of each numeric target; 1 unless they differ much.
target_scales <- function(summary) {
  spreads <- summary$spread
  is_known <- is.finite(spreads)
  is_even <- !any(is_known) || max(spreads[is_known]) <= 4 * min(spreads[is_known])
  if (is_even) 1 else ifelse(is_known, 2^round(log2(spreads)), 1)
}

# Where many labels equal the least or the greatest, as claims equal 0, a fitted quantile falls on
# both sides of it. Predictions are kept within these bounds: a row for each target; NULL for none.
quantile_bounds <- function(outcome, prepared, init) {
  set <- prepared$sets$train
  if (outcome$loss != "quantile" || !is.null(set$offset)) return(NULL)
  has_masses <- if (!is.null(init)) is.finite(init$outcome$bounds) else
    as.matrix(prepared$label_summary[c("has_lowest_mass", "has_highest_mass")]) > 0
  if (!any(has_masses)) return(NULL)
  ranges <- t(vapply(matrix_columns(as.matrix(set$labels)), function(labels) {
    unlist(label_range(labels), use.names = FALSE)
  }, numeric(2), USE.NAMES = FALSE))
  widest <- function(one, other) cbind(pmin(one[, 1], other[, 1]), pmax(one[, 2], other[, 2]))
  bounds <- Reduce(widest, from_ranks(set$cluster, ranges), init$outcome$bounds %||% ranges)
  replace(bounds, !has_masses, c(-Inf, Inf)[col(bounds)][!has_masses])
}

# For the smoothing of the robust losses: see CellRule in src/maths/cell_loss.h.
native_label_scale <- function(summary, outcome) {
  if (!is_robust(outcome)) return(NULL)
  cap <- ifelse(is.finite(summary$spread), 4 * summary$spread, Inf)
  targets <- rep(seq_along(cap), target_widths(outcome))
  list(residual_cap = cap[targets],
       edges = c(summary$lower_edge[targets], summary$upper_edge[targets]))
}
