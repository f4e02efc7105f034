#' @rdname gbt_from_xgboost
#' @export
gbt_to_xgboost <- function(object, path, sparse = NULL) {
  check_object(object)
  check_path(path, "path")
  if (!is.null(sparse)) check_flag(sparse, "sparse")
  native("node_sums", list(model = native_model(object)))
  objective <- exported_objective(object)
  warn_differences(object, sparse)
  if (isTRUE(sparse) && !is_imported(object)) object <- with_missing_as_zero(object)
  schema <- object$schema
  outputs <- length(object$intercept)
  rounds <- if (is_forest(object)) 1 else object$best_iter
  trees <- exported_trees(object)
  text <- function(number) sprintf("%.0f", number)
  is_labelled <- is_labelled_kind(schema$kinds)
  is_softmax <- objective$name == "multi:softprob"
  learner <- list(
    attributes = structure(list(), names = character()),
    feature_names = I(if (schema$is_named) schema$names else character()),
    feature_types = I(if (any(is_labelled)) ifelse(is_labelled, "c", "float") else character()),
    gradient_booster = list(name = "gbtree", model = list(
      gbtree_model_param = list(num_parallel_tree = text(length(trees) / rounds / outputs),
                                num_trees = text(length(trees)), size_leaf_vector = "0"),
      iteration_indptr = I(as.integer(0:rounds * length(trees) / rounds)),
      tree_info = I(rep(seq_len(outputs) - 1L, rounds, each = length(trees) / rounds / outputs)),
      trees = trees
    )),
    learner_model_param = list(
      base_score = exported_base_score(object),
      boost_from_average = "0", num_class = text(is_softmax * outputs),
      num_feature = text(length(schema$names)), num_target = text(if (is_softmax) 1 else outputs)
    ),
    objective = objective
  )
  json <- jsonlite::toJSON(list(learner = learner, version = c(2L, 0L, 0L)), auto_unbox = TRUE,
                           json_verbatim = TRUE)
  replace_file(path, "The file", function(draft) writeLines(enc2utf8(json), draft, useBytes = TRUE))
  invisible(path)
}

exported_objective <- function(model) {
  outcome <- model$outcome
  if (is_forest(model) && outcome$loss == "quantile") {
    abort("XGBoost has no quantile forest. Export one that was grown without `quantiles`.")
  }
  if (outcome$link == "family" || has_calibrated_probabilities(model)) {
    lacking <- if (outcome$link == "family") "distribution loss" else "calibrated probabilities"
    abort("XGBoost has no ", lacking, ". Use `gbt_export()`.")
  }
  if (has_linear_leaves(model)) {
    abort("XGBoost has no linear leaves. Use `gbt_export()`, or train or tune with ",
          "`control = gbt_control(linear_leaves = FALSE)`.")
  }
  if (!is_forest(model) && outcome$link == "softmax" && length(outcome$levels) > 1) {
    abort("XGBoost has no model of several factors. Train one for each.")
  }
  own <- lapply(outcome$parameters,
                function(value) if (is.numeric(value)) sprintf("%.9g", value) else value)
  plain <- list(reg_loss_param = list(scale_pos_weight = "1"))
  # Prediction needs only the link of any other loss.
  is_named <- outcome$loss %in% c("gamma", "tweedie", "cox", "aft")
  classes <- list(num_class = as.character(length(model$intercept)))
  switch(if (is_forest(model)) "" else if (is_named) outcome$loss else outcome$link,
    softmax = list(name = "multi:softprob", softmax_multiclass_param = classes),
    logit = c(name = "binary:logistic", plain),
    log = list(name = "count:poisson", poisson_regression_param = list(max_delta_step = "0.7")),
    gamma = c(name = "reg:gamma", plain),
    tweedie = list(name = "reg:tweedie",
                   tweedie_regression_param = list(tweedie_variance_power = own$power)),
    cox = list(name = "survival:cox"),
    aft = list(name = "survival:aft", aft_loss_param = list(
      aft_loss_distribution = own$distribution, aft_loss_distribution_scale = own$scale
    )),
    c(name = "reg:squarederror", plain)
  )
}

# What XGBoost starts from, and an offset replaces. An offset adds to the intercept of a model that
# was trained here, so that one goes into the first trees.
base_margin <- function(model) if (is_imported(model)) model$intercept else 0

exported_base_score <- function(model) {
  margin <- base_margin(model)
  if (all(margin == margin[1])) margin <- margin[1]
  invert <- switch(if (is_forest(model)) "" else model$outcome$link, logit = stats::plogis,
                   log = exp, identity)
  text <- paste(sprintf("%.8E", invert(margin)), collapse = ",")
  if (length(margin) > 1) paste0("[", text, "]") else text
}

# XGBoost sends a sparse matrix's absent entries the way of missing values.
with_missing_as_zero <- function(model) {
  ensemble <- model$ensemble
  is_number <- !is_labelled_kind(model$schema$kinds)[ensemble$variable[ensemble$variable >= 0] + 1]
  model$ensemble$missing_left[is_number] <- as.raw(ensemble$threshold[is_number] > 0)
  model
}

# Each factor's labels, in the order of XGBoost's codes.
exported_levels <- function(schema) {
  places <- match(names(schema$declared_levels), schema$names)
  replace(schema$levels, places, Map(union, schema$declared_levels, schema$levels[places]))
}

# XGBoost tells floats from integers by their exponent, and reads too large a one as infinite.
json_floats <- function(values) {
  if (any(abs(values) > 3.4028235e38 & values != -Inf)) {
    abort("The model has values too large for XGBoost's single precision.")
  }
  text <- sprintf("%.8E", pmax(values, -1e39))
  structure(paste0("[", paste(text, collapse = ","), "]"), class = "json")
}

# Every output gets a scalar tree, which all versions can read and explain.
exported_trees <- function(model) {
  nodes <- node_table(model)
  nodes$column <- match(nodes$variable, model$schema$names)
  per_round <- trees_per_round(model)
  count <- model$best_iter * per_round
  trees <- split(nodes[nodes$tree <= count, ], nodes$tree[nodes$tree <= count])
  parts <- expand.grid(within = seq_len(leaf_width(model)), tree = seq_len(count))
  parts$output <- model$ensemble$tree_output[parts$tree] + parts$within
  parts <- parts[order(if (is_forest(model)) 0 * parts$tree else (parts$tree - 1) %/% per_round,
                       parts$output), ]
  intercept <- (model$intercept - base_margin(model))[parts$output] * !duplicated(parts$output)
  shapes <- lapply(trees, exported_shape, model, exported_levels(model$schema))
  lapply(seq_len(nrow(parts)), function(i) {
    shape <- shapes[[parts$tree[i]]]
    value <- as.matrix(trees[[parts$tree[i]]]$value)[shape$order, parts$within[i]]
    value <- intercept[i] + value / if (is_forest(model)) count else 1
    c(shape$arrays, list(id = i - 1L, base_weights = json_floats(replace(value, is.na(value), 0)),
                         split_conditions = json_floats(ifelse(is.na(value), shape$threshold,
                                                               value))))
  })
}

# XGBoost sends the codes that a split lists right, and all others left. So the side without missing
# values is listed, and levels that training did not see go with them. Where that is our left, the
# children change places. An imported split lists what it did before.
exported_shape <- function(nodes, model, levels) {
  schema <- model$schema
  children <- rbind(nodes$left, nodes$right)
  is_set <- is_labelled_kind(schema$kinds)[nodes$column] %in% TRUE
  is_swapped <- is_set & (is_imported(model) | nodes$missing %in% "right")
  children[, is_swapped] <- children[2:1, is_swapped]
  order <- breadth_first(replace(children, is.na(children), 0))
  nodes <- nodes[order, ]
  is_set <- is_set[order]
  is_split <- !is.na(nodes$column)
  sets <- Map(function(left, column, lists_left) {
    labels <- if (lists_left) left else setdiff(schema$levels[[column]], left)
    which(levels[[column]] %in% labels) - 1L
  }, nodes$levels[is_set], nodes$column[is_set], is_swapped[order][is_set])
  integers <- list(
    left_children = ifelse(is_split, 2 * cumsum(is_split) - 1, -1),
    right_children = ifelse(is_split, 2 * cumsum(is_split), -1),
    parents = c(.Machine$integer.max, rep(which(is_split) - 1, each = 2)),
    split_indices = replace(nodes$column - 1, !is_split, 0), split_type = is_set,
    default_left = is_split & xor(nodes$missing %in% "left", is_swapped[order]),
    categories = unlist(sets),
    categories_nodes = which(is_set) - 1,
    categories_segments = cumsum(lengths(sets)) - lengths(sets),
    categories_sizes = lengths(sets)
  )
  floats <- list(loss_changes = pmin(replace(nodes$gain, !is_split, 0), 3e38),
                 sum_hessian = nodes$cover)
  sizes <- list(num_deleted = "0", num_feature = sprintf("%d", length(schema$names)),
                num_nodes = sprintf("%d", nrow(nodes)), size_leaf_vector = "0")
  threshold <- replace(nodes$threshold, is_set | !is_split, 0)
  list(order = order, threshold = replace(nearest_floats(threshold), threshold == -Inf, -Inf),
       arrays = c(lapply(integers, function(values) I(as.integer(values))),
                  lapply(floats, json_floats), list(tree_param = sizes)))
}
