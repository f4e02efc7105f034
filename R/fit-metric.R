# The metrics of a fit. A model records them as their kinds, named as in its history.

metric_names <- c("loss", "rmse", "mae", "log_loss", "error", "auc", "pr_auc", "ndcg",
                  "concordance")

# Gives a named list of names and functions.
check_metrics <- function(metric) {
  if (is.null(metric)) return(NULL)
  metrics <- if (is.function(metric)) list(metric) else as.list(metric)
  if (length(metrics) == 0) abort("`metric` is empty. Leave it NULL for the loss's own.")
  is_name <- !vapply(metrics, is.function, NA)
  metrics[is_name] <- lapply(metrics[is_name], check_choice, "metric", metric_names)
  labels <- names(metrics) %||% character(length(metrics))
  names(metrics) <- make.unique(ifelse(labels == "", metric_kinds(metrics), labels), "_")
  metrics
}

metric_kinds <- function(metrics) {
  vapply(metrics, function(one) if (is.function(one)) "custom" else one, "")
}

# What a metric needs, if the outcome lacks it.
metric_need <- function(kind, outcome) {
  is_classifier <- outcome$link %in% c("logit", "softmax")
  is_timed <- outcome$kind == "survival"
  switch(kind,
    loss = if (outcome$loss == "custom") "a built-in loss",
    rmse = ,
    mae = if (is_timed || outcome$link == "softmax") "a numeric or two-class outcome",
    log_loss = ,
    error = if (!is_classifier) "classes",
    auc = ,
    pr_auc = if (is_timed || outcome$loss == "quantile") "classes",
    ndcg = if (is_timed || output_count(outcome) > 1) "one numeric outcome",
    concordance = if (!is_timed) "a `Surv` outcome"
  )
}

check_groups <- function(set, purpose) {
  if (is.null(set$groups)) {
    abort(purpose, " needs `groups`, for the training rows and for any `validation`.")
  }
  if (any(set$weights != set$weights[match(set$groups, set$groups)])) {
    abort(purpose, " weighs whole groups, so `weights` must be the same within each.")
  }
}

check_metrics_fit <- function(kinds, outcome, sets, label) {
  for (kind in kinds) {
    need <- metric_need(kind, outcome)
    if (!is.null(need)) abort("`metric = ", quoted(kind), "` needs ", need, ".")
  }
  for (set in sets) {
    if (outcome$loss == "rank") check_groups(set, "`loss = \"rank\"`")
    if ("ndcg" %in% kinds) {
      check_groups(set, "`metric = \"ndcg\"`")
      check_range(set$labels, relevance, label, "NDCG")
    }
    if (any(c("auc", "pr_auc") %in% kinds) && !has_classes(outcome)) {
      check_range(set$labels, losses$logistic$labels, label, "the area under a curve")
    }
  }
}

event_label <- function(event) {
  if (is.atomic(event) && length(event) == 1 && !is.na(event)) return(enc2utf8(as.character(event)))
  abort("`event` must be the name of one class, not ", described(event), ".")
}

# The classes that can be the event. A number between 0 and 1 is a share of the class 1.
event_classes <- function(outcome) {
  switch(outcome$kind, classes = outcome$levels[[1]], number = c("0", "1"))
}

check_event <- function(event, outcome) {
  if (is.null(event)) return(invisible())
  if (is.null(event_classes(outcome)) || outcome$link == "log") {
    abort("`event` needs an outcome that is one column of classes. Leave it out.")
  }
  check_choice(event, "event", event_classes(outcome))
}

# The precision of the common class is near 1 for any model.
warn_of_majority_event <- function(plan) {
  classes <- event_classes(plan$outcome)
  is_unasked <- "pr_auc" %in% plan$settings$metric && is.null(plan$settings$event)
  if (!is_unasked || length(classes) != 2) return(invisible())
  set <- plan$sets$train
  share <- stats::weighted.mean(set$labels, set$weights %||% rep(1, length(set$labels)))
  if (share <= 0.5) return(invisible())
  warn("`pr_auc` scores the class ", quoted(classes[2]), ", which is ", round(100 * share),
       "% of the rows. Give `event = ", quoted(classes[1]), "` to score the rarer class, or ",
       "`event = ", quoted(classes[2]), "` to keep this one.")
}

# Gives the function through which native code asks for one of the user's metrics.
custom_metric <- function(metrics, outcome, sets) {
  cluster <- sets$train$cluster
  sets <- lapply(sets, joined_labels)
  ys <- lapply(sets, shape_labels, outcome = outcome)
  weights <- lapply(sets, function(set) as.vector(set$weights %||% rep(1, NROW(set$labels))))
  function(index, set, responses) {
    responses <- join_rows(cluster, responses)
    value <- metrics[[index]](ys[[set]], shape_prediction(outcome, responses, "response"),
                              weights[[set]])
    if (!is_number(value)) {
      abort("The metric ", ticked(names(metrics)[index]), " must return one number, not ",
            described(value), ".")
    }
    as.double(value)
  }
}

is_reward <- function(kind) kind %in% c("auc", "pr_auc", "ndcg", "concordance")

# Built-in metrics of a set's raw scores, which ride as the offset of a fit with no trees.
score_natively <- function(outcome, set, scores, metrics, runtime) {
  set$table <- matrix_table(logical(NROW(scores)))
  set$offset <- scores
  native("score", list(
    training = set, objective = native_objective(outcome), metrics = metrics, levels = 0L,
    intercept = numeric(output_count(outcome)), runtime = runtime[c("threads", "instruction_set")],
    settings = c(list(leaves = "vector", tree_depth = 1, seed = 0), default_settings("xgboost"))
  ))$values
}
