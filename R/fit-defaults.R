# The defaults that depend on the data, for the table of settings. docs/benchmarks.md says what
# those of `preset = "auto"` are worth.

# The power of two nearest the weights' geometric mean. Whole logarithms add up alike in any order.
weight_unit <- function(set) {
  if (is.null(set$weights)) return(1)
  total <- joined_count(set$cluster, sum(floor(log2(set$weights) + 0.5)))
  2^floor(total / set$joined_rows + 0.5)
}

# With the log link, hessians may grow with the outcome. This is that of a small count or cost.
hessian_unit <- function(outcome, summary) {
  loss <- losses[[outcome$loss]]
  power <- if (loss$link == "log") loss$hessian_power(outcome$parameters) else 0
  if (power == 0 || all(is.na(summary$small_positive))) return(1)
  # Rounding hides the last bits, in which platforms' powers differ.
  signif(min(summary$small_positive, na.rm = TRUE)^power, 3)
}

# What a default may depend on. `prepared` is from prepare_sets().
data_facts <- function(given, outcome, prepared) {
  list(given = given, outcome = outcome, loss = outcome$loss, summary = prepared$label_summary,
       rows = prepared$sets$train$joined_rows, columns = length(prepared$schema$names))
}

plain_leaves <- function(data) {
  is_vector <- (data$given[["sketch"]] %||% 0) > 0 || identical(data$loss, "distribution")
  if (is_vector) "vector" else "scalar"
}

# Only a loss with the log link has a limit.
loss_max_step <- function(data, preset) {
  min(Inf, if (!is.null(data$loss)) losses[[data$loss]]$max_step[preset])
}

plain_max_step <- function(data) loss_max_step(data, "xgboost")

auto_max_step <- function(data) loss_max_step(data, "auto")

# With vector leaves, a target of far more spread would choose every split.
auto_leaves <- function(data) {
  if (length(target_scales(data$summary)) > 1) plain_leaves(data) else "vector"
}

auto_trees <- function(data) if (is.null(data$given[["stop_iter"]])) 300 else 3000

# It rises in small steps, so that a few more rows never cost much accuracy.
auto_learn_rate <- function(data) {
  steps <- findInterval(data$rows, c(3000, 6000, 12000, 40000, 80000, 160000, 320000))
  rate <- c(0.03, 0.035, 0.04, 0.05, 0.06, 0.07, 0.08, 0.1)[steps + 1]
  if (data$loss == "quantile") return(max(rate, 0.05))
  if (data$outcome$link != "softmax") return(rate)
  # Many classes share each step, and their hessians are doubled.
  min(0.3, signif(rate * max(target_widths(data$outcome))^0.6, 2))
}

auto_tree_depth <- function(data) {
  if (is.finite(data$given[["max_leaves"]] %||% Inf)) return(Inf)
  6 + findInterval(data$rows, c(50000, 200000))
}

auto_min_n <- function(data) if (data$rows < 100) 5 else 10

# The quantile of a few rows is noise.
auto_min_child_weight <- function(data) {
  if (data$loss == "quantile") min(10, max(1, data$rows / 100)) else 0.01
}

auto_mtry <- function(data) {
  min(data$columns, ceiling(max(3 * sqrt(data$columns), data$columns / 5)))
}

auto_cat_smooth <- function(data) if (has_classes(data$outcome)) 2 else 10

# The gradients of a quantile are little more than signs.
auto_split_noise <- function(data) if (data$loss == "quantile") 0 else 1

auto_leaf_smooth <- function(data) min(40, ceiling(data$rows / 10))

total_losses <- c("poisson", "gamma", "tweedie")

auto_match_total <- function(data) data$loss %in% total_losses && is.null(data$given[["intercept"]])

# Numbers want more columns than classes and survival times do.
forest_mtry <- function(data) {
  columns <- data$columns
  mtry <- if (data$outcome$link == "logit") 1.2 * sqrt(columns) else 1.5 * sqrt(columns)
  if (data$outcome$link == "identity") mtry <- max(sqrt(columns), ceiling(columns / 3))
  min(round(mtry), columns)
}

# Two classes want larger leaves than several, whose shares a large leaf blurs. Censored times
# are noisier still.
forest_min_n <- function(data) switch(data$outcome$link, logit = 10, log = 30, 5)

forest_sample_size <- function(data) if (data$given$replace) 1 else 0.632

# The slope of the Huber loss is in the outcome's units, so one number cannot serve all outcomes.
auto_parameters <- function(outcome, loss, summary) {
  if (outcome$loss != "huber" || !"slope" %in% loss$defaulted) return(outcome$parameters)
  list(slope = ifelse(is.na(summary$residual), 1, summary$residual / 2))
}
