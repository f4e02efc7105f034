# The metrics of a fit. A model records them as their kinds, named as in its history.

# Each of these gives what a metric needs in words, if the outcome lacks it.
needs_responses <- function(outcome) {
  if (outcome$kind == "survival" || outcome$link == "softmax") "a numeric or two-class outcome"
}

needs_classifier <- function(outcome) if (!outcome$link %in% c("logit", "softmax")) "classes"

needs_class_scores <- function(outcome) {
  if (outcome$kind == "survival" || outcome$loss %in% c("quantile", "distribution")) "classes"
}

check_shares <- function(set, outcome, label) {
  if (has_classes(outcome)) return(invisible())
  check_range(set$labels, losses$logistic$labels, label, "the area under a curve")
}

# An entry for each line of the list in src/boost/metrics.h. check_native_tables() requires `needs`,
# `higher_is_better`, and `sorts_rows`: whether it needs one order of all the rows, which a cluster
# cannot give. It may have `check_set`, which is called with the training and validation sets.
metric_table <- list(
  loss = list(needs = function(outcome) if (outcome$loss == "custom") "a built-in loss",
              higher_is_better = FALSE, sorts_rows = FALSE),
  rmse = list(needs = needs_responses, higher_is_better = FALSE, sorts_rows = FALSE),
  mae = list(needs = needs_responses, higher_is_better = FALSE, sorts_rows = FALSE),
  log_loss = list(needs = needs_classifier, higher_is_better = FALSE, sorts_rows = FALSE),
  error = list(needs = needs_classifier, higher_is_better = FALSE, sorts_rows = FALSE),
  auc = list(needs = needs_class_scores, higher_is_better = TRUE, sorts_rows = TRUE,
             check_set = check_shares),
  pr_auc = list(needs = needs_class_scores, higher_is_better = TRUE, sorts_rows = TRUE,
                check_set = check_shares),
  ndcg = list(
    needs = function(outcome) {
      if (outcome$kind == "survival" || output_count(outcome) > 1) "one numeric outcome"
    },
    higher_is_better = TRUE, sorts_rows = FALSE,
    check_set = function(set, outcome, label) {
      check_groups(set, "`metric = \"ndcg\"`")
      check_range(set$labels, relevance, label, "NDCG")
    }
  ),
  concordance = list(needs = function(outcome) if (outcome$kind != "survival") "a `Surv` outcome",
                     higher_is_better = TRUE, sorts_rows = TRUE),
  brier = list(needs = needs_classifier, higher_is_better = FALSE, sorts_rows = FALSE),
  gini = list(
    needs = function(outcome) {
      if (outcome$kind == "survival" || output_count(outcome) > 1) "one numeric or two-class output"
    },
    higher_is_better = TRUE, sorts_rows = TRUE,
    check_set = function(set, outcome, label) check_range(set$labels, not_negative, label, "`gini`")
  ),
  crps = list(needs = function(outcome) if (outcome$link != "family") "the distribution loss",
              higher_is_better = FALSE, sorts_rows = FALSE),
  custom = list(needs = function(outcome) NULL, higher_is_better = FALSE, sorts_rows = FALSE)
)

metric_names <- setdiff(names(metric_table), "custom")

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

check_groups <- function(set, purpose) {
  if (is.null(set$groups)) {
    abort(purpose, " needs `groups`, for the training rows and for any `validation`.")
  }
  if (!is.null(set$weights) && any(set$weights != set$weights[match(set$groups, set$groups)])) {
    abort(purpose, " weighs whole groups, so `weights` must be the same within each.")
  }
}

check_metrics_fit <- function(kinds, outcome, sets, label) {
  for (kind in kinds) {
    need <- metric_table[[kind]]$needs(outcome)
    if (!is.null(need)) abort("`metric = ", quoted(kind), "` needs ", need, ".")
  }
  for (set in sets) {
    if (outcome$loss == "rank") check_groups(set, "`loss = \"rank\"`")
    for (entry in metric_table[kinds]) {
      if (!is.null(entry$check_set)) entry$check_set(set, outcome, label)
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
  if (is.null(event_classes(outcome)) || outcome$link %in% c("log", "family")) {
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
    responses <- join_rows(cluster, response_columns(outcome, responses))
    value <- metrics[[index]](ys[[set]], shape_prediction(outcome, responses, "response"),
                              weights[[set]])
    if (!is_number(value)) {
      abort("The metric ", ticked(names(metrics)[index]), " must return one number, not ",
            described(value), ".")
    }
    as.double(value)
  }
}

is_higher_better <- function(kind) metric_table[[kind]]$higher_is_better

# Metrics of a set's raw scores, which are passed as the offset of a fit with no trees. `...` may
# hold a request's `event` and `custom_metric`. An `intercept` of NULL is fitted.
score_natively <- function(outcome, set, scores, metrics, runtime, ...,
                           intercept = numeric(output_count(outcome))) {
  set$table <- matrix_table(logical(NROW(scores)))
  set$offset <- in_training_units(scores, outcome)
  native("score", list(
    training = set, objective = native_objective(outcome), metrics = metrics, levels = 0L, ...,
    intercept = intercept, runtime = runtime[c("threads", "instruction_set")],
    settings = c(list(leaves = "vector", tree_depth = 1, seed = 0), default_settings("xgboost"))
  ))$values
}

# Gives a function of a set's raw scores, of the joined rows, and the set's weight in a mean.
set_scorer <- function(own, plan, call, metrics = plan$settings$metric[1]) {
  set <- c(joined_labels(own), own[c("has_masks", "joined_rows")])
  custom <- if ("custom" %in% metrics) custom_metric(call$metrics, plan$outcome, list(set))
  score <- function(scores) {
    score_natively(plan$outcome, set, scores, metrics, call$runtime, event = plan$request$event,
                   custom_metric = custom)
  }
  list(score = score, weight = sum((set$weights %||% 1) * !is.na(set$labels)))
}
