# Every pair of features is fitted together. Each must keep its invariant, and give the same bits on
# other threads and on the GPU; or the pair must be one that is known to be refused.
skip_if_not_installed("Matrix")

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
  sparse = list(x = methods::as(data.matrix(frame), "CsparseMatrix")), init = list(init = TRUE),
  checkpoint = list(checkpoint = TRUE),
  refinements = list(split_noise = 1, level_cost = 0.3, leaf_smooth = 40)
)

refused <- c("scalar + sketch" = "`sketch`", "custom + metric" = "built-in loss")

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

train <- function(arguments, ...) {
  arguments[names(list(...))] <- list(...)
  is_control <- names(arguments) %in% names(formals(gbt_control))
  do.call(gbt_train,
          c(arguments[!is_control], list(control = do.call(gbt_control, arguments[is_control]))))
}

# With `init` or `checkpoint`, the fit is made in two goes.
train_in_parts <- function(arguments, ...) {
  if (!is.null(arguments$checkpoint)) arguments$checkpoint <- withr::local_tempfile()
  if (!is.null(arguments$init)) {
    return(train(arguments, ..., trees = 1,
                 init = train(arguments, ..., trees = 1, init = NULL, checkpoint = NULL)))
  }
  if (!is.null(arguments$checkpoint)) {
    tryCatch(train(arguments, ..., callback = function(...) stop("cut off")),
             simpleError = identity)
  }
  train(arguments, ...)
}

broken_invariants <- function(fit, arguments) {
  x <- arguments$x[1:20, ]
  response <- predict(fit, x, offset = arguments$offset[1:20, ])
  paths <- if (!is.null(arguments$interactions)) tree_paths(fit)
  history <- fit$history
  train_loss <- history$value[history$set == "train" & history$metric == history$metric[1]]
  is_allowed <- function(path) length(path) < 2 || all(path %in% arguments$interactions[[1]])
  holds <- c(
    finite = all(is.finite(unlist(response))),
    splits = min(fit$ensemble$tree_size) > 1,
    learns = diff(train_loss) * (if (fit$history$metric[1] == "ndcg") -1 else 1) < 0,
    monotone = is.null(arguments$monotone) || is_monotone(fit, x, "smooth", 1,
                                                          arguments$offset[rep(1, 500), ]),
    interactions = all(vapply(paths, is_allowed, NA)),
    max_leaves = max(fit$ensemble$tree_size) < 2 * (arguments$max_leaves %||% Inf),
    uncrossed = is.null(arguments$quantiles) || all(response[, 1, ] <= response[, 2, ])
  )
  names(which(!holds))
}

test_on_devices("every pair of features works together, or is refused", function(device) {
  faults <- character()
  for (pair in pairs) {
    name <- paste(pair, collapse = " + ")
    arguments <- arguments_of(pair)
    if (name %in% names(refused)) {
      expect_refusal(train_in_parts(arguments, device = device), refused[[name]])
      next
    }
    fit <- train_in_parts(arguments, device = device, threads = 2)
    plain <- train(arguments, device = "cpu", threads = 1, init = NULL, checkpoint = NULL,
                   max_cached_nodes = NULL,
                   x = if (isS4(arguments$x)) Matrix::as.matrix(arguments$x) else arguments$x)
    broken <- c(broken_invariants(fit, arguments), if (!identical(fit, plain)) "same bits")
    faults <- c(faults, sprintf("%s: %s", name, broken))
  }
  expect_equal(faults, character())
})

test_on_devices("every loss has its pinned hash", function(device) {
  hashes <- vapply(names(outcomes), function(outcome) {
    arguments <- arguments_of(c(outcome, "weights", "offset", "gradient", "sketch", "max_leaves",
                                "stopping"))
    fit <- train(arguments, device = device)
    hash_of(fit$ensemble, fit$history$value,
            predict(fit, frame, offset = arguments$offset, device = device))
  }, "")
  expect_identical(hash_of(utf8ToInt(paste(hashes, collapse = ""))),
                   "29ea832073e39baa6a5cba762144b67e")
})
