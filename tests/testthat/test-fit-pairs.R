# Every pair of features is fitted together. Each must keep its invariant, and give the same bits on
# other threads and on the GPU; or the pair must be one that is known to be refused.
skip_if_not_installed("Matrix")

source(test_path("scripts", "pairs.R"), local = TRUE)

# With `init` or `checkpoint`, the fit is made in two goes.
train_in_parts <- function(arguments, ...) {
  if (!is.null(arguments$checkpoint)) arguments$checkpoint <- withr::local_tempfile()
  if (!is.null(arguments$init)) {
    first <- train_with(arguments, ..., trees = 1, init = NULL, checkpoint = NULL)
    return(train_with(arguments, ..., trees = 1, init = first))
  }
  if (!is.null(arguments$checkpoint)) {
    tryCatch(train_with(arguments, ..., callback = function(...) stop("cut off")),
             simpleError = identity)
  }
  train_with(arguments, ...)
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
    plain <- train_with(arguments, device = "cpu", threads = 1, init = NULL, checkpoint = NULL,
                        max_cached_nodes = NULL,
                        x = if (isS4(arguments$x)) Matrix::as.matrix(arguments$x) else arguments$x)
    broken <- c(broken_invariants(fit, arguments), if (!identical(fit, plain)) "same bits")
    faults <- c(faults, sprintf("%s: %s", name, broken))
  }
  expect_equal(faults, character())
})
