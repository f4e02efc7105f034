column <- function(x) cbind(x = x)

# One full step of the plain algorithm, whose results can be worked out by hand.
plain_fit <- function(x, y, ..., trees = 1, learn_rate = 1, l2 = 0, min_child_weight = 0) {
  gbt_train(x, y, ..., preset = "xgboost", trees = trees, learn_rate = learn_rate, l2 = l2,
            min_child_weight = min_child_weight, seed = 1, verbose = FALSE)
}

# Only uniform numbers and arithmetic are used, so that every platform draws the same bits.
mixed_data <- function(rows, seed = 1, wide_levels = 300) {
  withr::local_seed(seed, .rng_kind = "Mersenne-Twister")
  codes <- function(levels) floor(runif(rows) * levels) + 1
  labels <- function(codes) factor(sprintf("L%03d", codes))
  with_gaps <- function(values, share) replace(values, runif(rows) < share, NA)
  smooth <- runif(rows)
  skewed <- 1 / (runif(rows) + 0.01)
  few <- codes(3)
  some <- codes(12)
  many <- codes(wide_levels)
  count <- codes(9)
  first <- 4 * smooth * (1 - smooth) + (some %% 3) / 2 + (few == 2) + runif(rows)
  second <- skewed / 30 - (many %% 5) / 3 + count / 5 * (some > 6) + runif(rows)
  list(
    x = data.frame(smooth, skewed = with_gaps(skewed, 0.2), few = with_gaps(labels(few), 0.1),
                   some = with_gaps(labels(some), 0.05), many = labels(many),
                   count = as.integer(count), flag = runif(rows) < 0.3),
    weights = 0.2 + 2 * runif(rows),
    number = first + second,
    targets = cbind(a = first, b = second, c = first * second),
    binary = factor(first + second > 2.6),
    classes = factor(1 + (first > 2) + 2 * (second > 0.3))
  )
}

# Every loss with every kind of leaf.
tasks <- list(
  squared = list(outcome = "number", leaves = "scalar"),
  targets_scalar = list(outcome = "targets", leaves = "scalar"),
  targets_vector = list(outcome = "targets", leaves = "vector"),
  logistic = list(outcome = "binary", leaves = "scalar"),
  classes_scalar = list(outcome = "classes", leaves = "scalar"),
  classes_vector = list(outcome = "classes", leaves = "vector")
)

# A fit that uses weights, both kinds of sampling, factors, missing values and validation.
busy_fit <- function(data, task, ..., trees = 4, tree_depth = 5) {
  gbt_train(data$x, data[[task$outcome]], ..., preset = "xgboost", leaves = task$leaves,
            trees = trees, tree_depth = tree_depth, weights = data$weights, sample_size = 0.7,
            mtry = 5, l1 = 0.1, validation = 0.2, seed = 7, verbose = FALSE)
}

hash_of <- function(...) {
  path <- withr::local_tempfile()
  writeBin(as.double(unlist(list(...), use.names = FALSE)), path, endian = "little")
  unname(tools::md5sum(path))
}

# The request that gbt_train() would send, for the probes of single units.
fit_request <- function(x, y, device = "cpu", weights = NULL, ..., loss = NULL, groups = NULL) {
  input <- read_input(list(x = x, y = y),
                      list(weights = list(value = weights), groups = list(value = groups)))
  plan_fit(input, list(given = list(seed = 1, ...), preset = "xgboost", loss = check_loss(loss),
                       runtime = check_runtime(device, 2)))$request
}

# `arguments` and `...` may also hold those of gbt_control().
train_with <- function(arguments, ...) {
  arguments[names(list(...))] <- list(...)
  is_control <- names(arguments) %in% names(formals(gbt_control))
  do.call(gbt_train,
          c(arguments[!is_control], list(control = do.call(gbt_control, arguments[is_control]))))
}
