# `preset = "auto"`: settings from the size and kind of the data.
# docs/benchmarks.md says what each is worth.

# The power of two nearest the weights' geometric mean. Whole logarithms add up alike in any order.
weight_unit <- function(set) {
  if (is.null(set$weights)) return(1)
  total <- joined_count(set$cluster, sum(floor(log2(set$weights) + 0.5)))
  2^floor(total / set$joined_rows + 0.5)
}

# The hessians of these losses grow with the outcome. This is that of a small count or cost.
hessian_unit <- function(outcome, summary) {
  power <- switch(outcome$loss, poisson = 1, tweedie = 2 - outcome$parameters$power, 0)
  if (power == 0 || all(is.na(summary$small_positive))) return(1)
  # Rounding hides the last bits, in which platforms' powers differ.
  signif(min(summary$small_positive, na.rm = TRUE)^power, 3)
}

auto_settings <- function(given, outcome, prepared) {
  set <- prepared$sets$train
  columns <- length(prepared$schema$names)
  rows <- set$joined_rows
  widest <- max(target_widths(outcome))
  is_softmax <- outcome$link == "softmax"
  rate <- if (rows < 5000) 0.03 else if (rows < 1e5) 0.05 else 0.1
  settings <- list(
    # Many classes share each step, and their hessians are doubled.
    learn_rate = if (is_softmax) min(0.3, signif(rate * widest^0.6, 2)) else rate,
    trees = if (is.null(given[["stop_iter"]])) 300 else 3000,
    tree_depth = if (is.finite(given[["max_leaves"]] %||% Inf)) Inf else if (rows < 1e5) 6 else 8,
    min_n = if (rows < 100) 5 else 10, min_child_weight = 0.01, l2 = 0.3, sample_size = 0.9,
    mtry = min(columns, ceiling(max(3 * sqrt(columns), columns / 5))),
    # With vector leaves, a target of far more spread would choose every split.
    leaves = if (length(target_scales(prepared$label_summary)) > 1) "scalar" else "vector",
    max_cat_group = Inf, cat_smooth = if (has_classes(outcome)) 2 else 10, level_cost = 0.3,
    split_noise = 1, leaf_smooth = min(40, ceiling(rows / 10))
  )
  # The gradients of a quantile are little more than signs, and its value for few rows is noise.
  if (outcome$loss == "quantile") {
    settings <- utils::modifyList(settings, list(min_child_weight = min(10, max(1, rows / 100)),
                                                 learn_rate = max(rate, 0.05), split_noise = 0))
  }
  # Newton's step on a log scale overshoots where a label is far below its prediction.
  if (outcome$loss %in% c("gamma", "tweedie")) settings$max_step <- 2
  # Or weights that add up to 1 would leave nothing to outweigh the penalties.
  weighed <- c("min_child_weight", "l2", "cat_smooth")
  unit <- weight_unit(set) * hessian_unit(outcome, prepared$label_summary)
  replace(settings, weighed, lapply(settings[weighed], `*`, unit))
}

# The slope of the Huber loss is in the outcome's units, so one number cannot serve all outcomes.
auto_parameters <- function(outcome, loss, summary) {
  if (outcome$loss != "huber" || !"slope" %in% loss$defaulted) return(outcome$parameters)
  list(slope = ifelse(is.na(summary$residual), 1, summary$residual / 2))
}
