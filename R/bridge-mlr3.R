# mlr3's learners "classif.gbt" and "regr.gbt".

# Whether a setting's check is that of a number or of a choice.
is_tunable <- function(check) is.list(check) || length(check) > 1

mlr3_parameter <- function(name) {
  rule <- setting_table[[name]]$check
  if (is.character(rule)) return(paradox::p_fct(rule, tags = "train"))
  if (name == "trees") {
    return(paradox::p_int(
      1, tags = c("train", "internal_tuning"), disable_in_tune = list(stop_iter = NULL),
      aggr = function(values) as.integer(ceiling(mean(unlist(values)))),
      in_tune_fn = function(domain, param_vals) domain$upper
    ))
  }
  bounds <- pmax(-.Machine$integer.max,
                 pmin(c(rule$lowest, rule$highest), if (rule$whole) .Machine$integer.max else Inf))
  (if (rule$whole) paradox::p_int else paradox::p_dbl)(
    bounds[1], bounds[2], special_vals = if (rule$unlimited) list(Inf) else list(), tags = "train"
  )
}

mlr3_parameters <- function() {
  free <- c("loss", "metric", "monotone", "interactions", "class_weights", "linear_leaves")
  do.call(paradox::ps, c(
    Map(mlr3_parameter, names(Filter(is_tunable, setting_column("check")))),
    Map(function(name) paradox::p_uty(tags = "train"), free),
    list(preset = paradox::p_fct(c("auto", "xgboost"), tags = "train"),
         device = paradox::p_uty(tags = c("train", "predict")),
         threads = paradox::p_int(1, init = 1, tags = c("train", "predict", "threads")))
  ))
}

mlr3_features <- function(task) as.data.frame(task$data(cols = task$feature_names))

# mlr3 has a column for each class, or one for the log odds of the first, which is the positive
# and so the `event`.
mlr3_offset <- function(task) {
  if (!"offset" %in% task$properties) return(NULL)
  offset <- as.data.frame(task$offset)[-1]
  if ("multiclass" %in% task$properties) {
    return(offset[find_columns(paste0("offset_", task$class_names), names(offset), "The offset")])
  }
  offset[[1]]
}

mlr3_rows <- function(task, weights_of) {
  list(x = mlr3_features(task), y = task$truth(), weights = weights_of(task),
       offset = mlr3_offset(task), groups = task$groups$group)
}

mlr3_train <- function(learner, task, weights_of) {
  settings <- learner$param_set$get_values(tags = "train")
  held <- task$internal_valid_task
  if (is.null(held) && !is.null(settings$stop_iter)) {
    abort("`stop_iter` needs rows to watch. Set the learner's `validate`, for example to 0.2.")
  }
  if (!is.null(held)) settings$validation <- mlr3_rows(held, weights_of)
  if (learner$predict_type == "se") settings$loss <- settings$loss %||% "distribution"
  is_distribution <- identical(check_loss(settings$loss)$name, "distribution")
  if (learner$predict_type == "quantiles" && !is_distribution) {
    settings$quantiles <- learner$quantiles
  }
  if ("twoclass" %in% task$properties) settings$event <- task$positive
  rows <- mlr3_rows(task, weights_of)
  fit_by_list(rows$x, rows$y, rows$weights, c(settings, rows[c("offset", "groups")]))
}

mlr3_predict <- function(learner, task) {
  type <- learner$predict_type
  model <- learner$model
  predicted <- function(...) {
    do.call(stats::predict, c(
      list(model, mlr3_features(task), ...,
           offset = if (has_offset(model$schema)) mlr3_offset(task)),
      learner$param_set$get_values(tags = "predict")
    ))
  }
  switch(type,
    response = list(response = predicted(if (has_classes(model$outcome)) "class" else "response")),
    prob = list(prob = predicted()),
    se = {
      parameters <- matrix_columns(predicted("parameters"))
      list(response = predicted(), se = do.call(family_of(model$outcome)$sd, parameters))
    },
    quantiles = list(quantiles = structure(predicted("quantile", quantiles = learner$quantiles),
                                           probs = learner$quantiles,
                                           response = learner$quantile_response))
  )
}

mlr3_scores <- function(model) {
  best <- model$history[model$history$set == "validation" & model$history$iter == model$best_iter, ]
  stats::setNames(as.list(best$value), best$metric)
}

mlr3_learner <- function(kind) {
  self <- private <- super <- NULL
  is_classif <- kind == "classif"
  R6::R6Class(
    if (is_classif) "LearnerClassifGbt" else "LearnerRegrGbt",
    inherit = if (is_classif) mlr3::LearnerClassif else mlr3::LearnerRegr,
    public = list(
      initialize = function() {
        super$initialize(
          id = paste0(kind, ".gbt"), param_set = mlr3_parameters(), packages = "gbt",
          label = "Gradient-boosted trees", man = "gbt::gbt_integrations",
          predict_types = c("response", if (is_classif) "prob" else c("quantiles", "se")),
          feature_types = c("logical", "integer", "numeric", "character", "factor", "ordered",
                            "POSIXct", "Date"),
          properties = c("weights", "offset", "missings", "importance", "validation",
                         "internal_tuning", if (is_classif) c("twoclass", "multiclass"))
        )
      },
      importance = function() {
        if (is.null(self$model)) abort("No model stored. Train the learner first.")
        importance <- gbt_importance(self$model)
        stats::setNames(importance$importance, importance$variable)
      }
    ),
    active = list(
      validate = function(value) {
        if (!missing(value)) private$.validate <- mlr3::assert_validate(value)
        private$.validate
      },
      internal_valid_scores = function() self$state$internal_valid_scores,
      internal_tuned_values = function() self$state$internal_tuned_values
    ),
    private = list(
      .validate = NULL,
      .train = function(task) mlr3_train(self, task, private$.get_weights),
      .predict = function(task) mlr3_predict(self, task),
      .extract_internal_valid_scores = function() mlr3_scores(self$model),
      .extract_internal_tuned_values = function() {
        list(trees = self$model$best_iter)[!is.null(self$model$settings$stop_iter)]
      }
    )
  )
}

register_mlr3 <- function(...) {
  for (kind in c("classif", "regr")) mlr3::mlr_learners$add(paste0(kind, ".gbt"),
                                                            mlr3_learner(kind))
}
