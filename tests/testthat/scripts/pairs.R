# The outcomes and features of boosting, and the arguments that ask for a pair of them.

rows <- 3000
data <- mixed_data(rows, wide_levels = 40)
groups <- rep_len(1:150, rows)
size <- abs(data$number) + 0.1
# Enough cells that several threads get work, in columns that a sparse matrix keeps sparse.
rare <- withr::with_seed(1, matrix(rbinom(rows * 25, 2, 0.02), rows,
                                   dimnames = list(NULL, paste0("r", 1:25))))
frame <- cbind(data$x, rare * size %/% 2)
masked <- replace(data$targets, seq(1, 2 * rows, by = 7), NA)
timed <- structure(cbind(time = size, status = !data$x$flag), type = "right", class = "Surv")
half_steps <- function(score, y) list(gradient = score - y, hessian = 2)

outcomes <- list(
  squared = list(y = size), absolute = list(y = size, loss = "absolute"),
  huber = list(y = size, loss = "huber"),
  expectile = list(y = size, loss = gbt_loss("expectile", level = 0.7)),
  poisson = list(y = floor(size), loss = "poisson"),
  gamma = list(y = size, loss = "gamma"), tweedie = list(y = abs(masked), loss = "tweedie"),
  logistic = list(y = data$binary),
  multinomial = list(y = data$classes), targets = list(y = data$targets), masked = list(y = masked),
  labels = list(y = masked > 1), quantiles = list(y = masked[, 2:3], quantiles = c(0.45, 0.55)),
  factors = list(y = data.frame(a = replace(data$classes, 1:99, NA), b = data$binary)),
  cox = list(y = timed),
  aft = list(y = timed, loss = "aft"), rank = list(y = floor(size), loss = "rank", groups = groups),
  distribution = list(y = masked[, 2:3], loss = gbt_loss("distribution", family = "student")),
  custom = list(y = data$targets, metric = "mae", loss = gbt_loss(gradient = half_steps))
)

features <- list(
  vector = list(leaves = "vector"), scalar = list(leaves = "scalar"), sketch = list(sketch = 2),
  weights = list(weights = groups %% 3), offset = list(offset = TRUE),
  groups = list(groups = groups),
  monotone = list(monotone = c(smooth = 1, r1 = -1)),
  interactions = list(interactions = list(c("smooth", "count", "r2"))),
  max_leaves = list(max_leaves = 6), mtry = list(mtry_prop = 0.5, mtry_by = "level"),
  sample = list(sample_size = 0.6),
  gradient = list(sample_size = 0.4, sampling = "gradient"), parallel = list(parallel_trees = 2),
  penalties = list(l1 = 0.5, max_step = 0.4, loss_reduction = 0.01, min_n = 50),
  cache = list(max_cached_nodes = 1),
  bins = list(max_bins = 400, max_onehot = 20, cat_smooth = 5),
  stopping = list(validation = 0.2, stop_iter = 2),
  metric = list(metric = list("loss", function(y, prediction, weights) max(unlist(prediction)))),
  sparse = list(x = Matrix::Matrix(data.matrix(frame), sparse = TRUE)), init = list(init = TRUE),
  checkpoint = list(checkpoint = TRUE),
  refinements = list(split_noise = 1, level_cost = 0.3, leaf_smooth = 40),
  linear = list(linear_leaves = TRUE)
)

refused <- c("scalar + sketch" = "`sketch`", "custom + metric" = "built-in loss",
             "monotone + linear" = "`linear_leaves`")

pairs <- c(
  asplit(unname(as.matrix(expand.grid(names(outcomes), names(features)))), 1),
  utils::combn(names(features), 2, simplify = FALSE)
)

arguments_of <- function(pair) {
  arguments <- list(x = frame, y = masked, trees = 2, tree_depth = 4, preset = "xgboost", seed = 1,
                    verbose = FALSE)
  for (part in c(outcomes, features)[pair]) arguments[names(part)] <- part
  if (!is.null(arguments$offset)) {
    outcome <- learn_outcome(arguments$y, check_loss(arguments[["loss"]]), arguments$quantiles, "y")
    arguments$offset <- outer(data$weights, seq_len(output_count(outcome)) / 9)
  }
  arguments
}
