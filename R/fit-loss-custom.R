# A loss that is written in R.

# The labels in the shape of the scores: classes become columns of 0 and 1.
score_shaped_labels <- function(outcome, set) {
  if (outcome$kind == "survival") return(set$surv)
  labels <- as.matrix(set$labels)
  if (outcome$link == "softmax") {
    widths <- target_widths(outcome)
    labels <- labels[, rep(seq_along(widths), widths), drop = FALSE]
    labels <- (labels == rep(sequence(widths) - 1, each = nrow(labels))) + 0
  }
  shape_scores(outcome, labels)
}

check_derivative <- function(result, name, scores, is_masked) {
  values <- if (is.list(result)) result[[name]]
  label <- paste0("The `", name, "` of the custom loss")
  if (!is.numeric(values) || !length(values) %in% c(if (name == "hessian") 1, length(scores)) ||
        (is.matrix(values) && nrow(values) != nrow(scores))) {
    abort("A custom loss must return `list(gradient =, hessian =)`, each shaped like `score`. Its ",
          ticked(name), " is ", described(values), ".")
  }
  values <- matrix(as.double(values), nrow(scores), ncol(scores))
  values[is_masked] <- 0
  refuse_row(!is.finite(values), values, label, "finite")
  if (name == "gradient") return(values)
  refuse_row(values < 0, values, label, "0 or more")
  # Trees take a hessian of zero to mean that a row is absent.
  replace(values, values == 0 & !is_masked, 1e-16)
}

# Gives the function from which native code gets all the weighted planes.
custom_gradients <- function(gradient, outcome, set) {
  y <- score_shaped_labels(outcome, set)
  is_masked <- if (set$has_masks) is.na(y) else FALSE
  function(scores) {
    if (length(scores) == 0) return(numeric())
    result <- gradient(shape_scores(outcome, scores), y)
    planes <- lapply(c("gradient", "hessian"), check_derivative, result = result, scores, is_masked)
    unlist(planes) * as.vector(set$weights %||% 1)
  }
}
