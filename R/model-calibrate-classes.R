# Calibrated probabilities, and conformal sets.

# A forest's share of 0 has no log.
least_share <- 1e-4

has_calibrated_probabilities <- function(model) !is.null(model$conformal$slope)

# What the link would take to give the uncalibrated probabilities.
class_logits <- function(model, scores) {
  if (!is_forest(model)) return(in_training_units(scores, model$outcome))
  logs <- exact_log(scores + least_share)
  if (model$outcome$link == "logit") logs - exact_log((1 - scores) + least_share) else logs
}

calibrated_logits <- function(model, scores) {
  by_output <- function(values) rep(values, each = nrow(scores))
  class_logits(model, scores) * by_output(model$conformal$slope) + by_output(model$conformal$shift)
}

# For each target, its columns of `values`, with `first(values)` before the one of two classes.
target_columns <- function(outcome, values, first) {
  lapply(unname(split(seq_len(ncol(values)), cumsum(is_first_output(outcome)))), function(own) {
    own <- values[, own, drop = FALSE]
    if (outcome$link == "logit") cbind(first(own), own) else own
  })
}

class_shares <- function(job) {
  target_columns(job$model$outcome, job_values(job, "response"), function(second) 1 - second)
}

# The slope, and then each class's shift, of the greatest likelihood under a weak normal prior about
# no change. It is rounded, as platforms differ in the last bits of these functions.
fit_logits <- function(logits, classes) {
  cells <- cbind(seq_along(classes), classes)
  start <- c(1, numeric(ncol(logits)))
  precision <- c(1, rep(0.25, ncol(logits)))
  at <- function(point) {
    moved <- t(t(logits) * point[1] + point[-1])
    moved <- moved - moved[cbind(seq_along(classes), max.col(moved, "first"))]
    logs <- moved - log(rowSums(exp(moved)))
    list(point = point, shares = exp(logs),
         cost = sum(precision * (point - start)^2) / 2 - sum(logs[cells]))
  }
  now <- at(start)
  for (round in 1:100) {
    shares <- now$shares
    centred <- logits - rowSums(shares * logits)
    gradient <- c(-sum(centred[cells]), colSums(shares) - tabulate(classes, ncol(logits)))
    mixed <- colSums(shares * centred)
    hessian <- rbind(c(sum(shares * centred^2), mixed),
                     cbind(mixed, diag(colSums(shares)) - crossprod(shares)))
    step <- solve(hessian + diag(precision), gradient + precision * (now$point - start), tol = 0)
    while ((tried <- at(now$point - step))$cost > now$cost + 1e-9 * abs(now$cost)) step <- step / 2
    now <- tried
    if (max(abs(step)) < 1e-11) break
  }
  round(unname(now$point), 5)
}

# Each class's share against the rest, of the first target: its mean and how often it came true,
# in up to ten groups of like shares. Of two classes only one is shown.
reliability <- function(job) {
  outcome <- job$model$outcome
  classes <- outcome$levels[[1]] %||% paste0(c("not ", ""), outcome$names[1])
  event <- job$model$settings$event %||% if (length(classes) == 2) classes[2]
  is_known <- !is.na(job$labels[, 1])
  shares <- class_shares(job)[[1]][is_known, , drop = FALSE]
  do.call(rbind, lapply(match(event %||% utils::head(classes, 8), classes), function(k) {
    ranks <- rank(shares[, k], ties.method = "min")
    groups <- ceiling(ranks / length(ranks) * min(10, ceiling(length(ranks) / 20)))
    rows <- tabulate(factor(groups))
    means <- function(values) vapply(unname(split(values, groups)), exact_sum, 0) / rows
    data.frame(class = classes[k], predicted = means(shares[, k]),
               observed = means(job$labels[is_known, 1] == k - 1), rows = rows)
  }))
}

# The scores are the uncalibrated shares of the true classes. Calibrated ones have seen these rows,
# which would spoil the coverage.
calibrate_classes <- function(job) {
  outcome <- job$model$outcome
  classes <- matrix_columns(job$labels + 1)
  empty <- colSums(!is.na(job$labels)) == 0
  if (any(empty)) abort("Target ", ticked(outcome$names[empty][1]), " is missing in every row.")
  logits <- target_columns(outcome, class_logits(job$model, job_values(job, "link")), function(x) 0)
  fits <- Map(function(logits, classes) {
    fit_logits(logits[!is.na(classes), , drop = FALSE], classes[!is.na(classes)])
  }, logits, classes)
  shifts <- lapply(fits, function(fit) if (outcome$link == "logit") fit[3] - fit[2] else fit[-1])
  learnt <- list(
    scores = Map(function(shares, classes) sort(shares[cbind(seq_along(classes), classes)]),
                 class_shares(job), classes),
    slope = rep(vapply(fits, `[`, 0, 1), lengths(shifts)), shift = unlist(shifts)
  )
  before <- reliability(job)
  job$model$conformal <- learnt
  c(learnt, list(reliability = list(before = before, after = reliability(job))))
}

predict_set <- function(job, level) {
  outcome <- job$model$outcome
  scores <- job$model$conformal$scores
  if (is.null(scores) || outcome$kind == "labels") {
    abort("`type = \"set\"` needs a model of a factor that has been through `gbt_calibrate()`.")
  }
  job$model$conformal <- NULL
  shares <- class_shares(job)
  by_factor(outcome, as_frame = FALSE, function(k) {
    least <- rev(scores[[k]])[conformal_rank(length(scores[[k]]), level, asked_level(level))]
    with_axes(shares[[k]] >= least, outcome$levels[k])
  })
}
