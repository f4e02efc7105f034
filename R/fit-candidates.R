# The unlike settings among which the pilots choose, and from which gbt_tune() starts. No one of
# them is best on most data. docs/benchmarks.md says what the choice is worth.

candidate_settings <- c("tree_depth", "split_noise", "mtry", "sample_size", "leaf_smooth", "min_n",
                        "l2")

# Each is what it changes in the defaults, which come first. `columns` counts the predictors.
default_candidates <- function(settings, outcome, columns) {
  random <- list(mtry = min(settings$mtry, max(1, floor(0.4 * columns))), sample_size = 0.7)
  depth <- settings$tree_depth
  candidates <- list(
    usual = list(),
    shallow = c(random, tree_depth = depth - 2, split_noise = 10),
    deep = c(random, tree_depth = max(9, depth + 2), split_noise = 30,
             leaf_smooth = settings$leaf_smooth / 4, min_n = ceiling(settings$min_n * 2 / 5)),
    sharp = list(mtry = min(columns, 2 * settings$mtry), tree_depth = depth - 1, split_noise = 0.3,
                 leaf_smooth = settings$leaf_smooth / 16, min_n = ceiling(settings$min_n / 5),
                 l2 = settings$l2 / 4)
  )
  # With so little smoothing, the steps of a small hessian can run away.
  if (outcome$loss == "squared") candidates else candidates[names(candidates) != "sharp"]
}

# A user who shapes the trees gets those trees. Quantiles keep their own defaults.
may_choose_settings <- function(plan, call) {
  shaping <- c(candidate_settings, "mtry_prop", "max_leaves", "sampling")
  call$preset == "auto" && !any(shaping %in% names(call$given)) &&
    is.null(c(plan$settings$monotone, plan$settings$interactions)) &&
    plan$outcome$loss != "quantile"
}

plan_candidates <- function(plan, call) {
  if (!may_choose_settings(plan, call)) return(list(list()))
  default_candidates(plan$settings, plan$outcome, length(plan$schema$names))
}
