# Checks of single arguments. Each returns the value in one form, so that 1L and 1 give one model.

is_string <- function(value) is.character(value) && length(value) == 1 && !is.na(value)

is_number <- function(value) {
  is.numeric(value) && !is.object(value) && length(value) == 1 && !is.na(value)
}

# A range of numbers. `above` leaves out the lowest; `unlimited` lets Inf stand for no limit.
number_rule <- function(lowest = 0, highest = Inf, whole = FALSE, above = FALSE,
                        unlimited = FALSE) {
  list(lowest = lowest, highest = highest, whole = whole, above = above, unlimited = unlimited)
}

count_rule <- function(lowest = 1, highest = .Machine$integer.max, unlimited = FALSE) {
  number_rule(lowest, highest, whole = TRUE, unlimited = unlimited)
}

follows_rule <- function(value, rule) {
  if (is.infinite(value)) return(rule$unlimited && value > 0)
  all(value >= rule$lowest, value <= rule$highest, value > rule$lowest | !rule$above,
      value == round(value) | !rule$whole)
}

check_number <- function(value, name, rule) {
  if (is_number(value) && follows_rule(value, rule)) return(as.double(value))
  is_capped <- rule$highest < .Machine$integer.max || (is_number(value) && value > rule$highest)
  abort(ticked(name), " must be a ", if (rule$whole) "whole ", "number ",
        if (rule$above) "above " else "of at least ", plain_number(rule$lowest),
        if (is_capped && is.finite(rule$highest)) paste(" and at most", plain_number(rule$highest)),
        if (rule$unlimited) ", or Inf", ", not ", described(value), ".")
}

check_choice <- function(value, name, choices) {
  if (is_string(value) && value %in% choices) return(as.vector(value))
  abort(ticked(name), " must be ", listed(quoted(choices), "or", Inf), ", not ", described(value),
        ".", if (is_string(value)) suggestion(value, choices, quoted))
}

# For an argument whose default lists its choices.
check_option <- function(value, name, choices) {
  if (identical(value, choices)) choices[1] else check_choice(value, name, choices)
}

check_flag <- function(value, name) {
  if (isTRUE(value) || isFALSE(value)) return(isTRUE(value))
  abort(ticked(name), " must be TRUE or FALSE, not ", described(value), ".")
}

check_function <- function(value, name, form) {
  if (is.function(value)) return(value)
  abort(ticked(name), " must be a `", form, "`, not ", described(value), ".")
}

# What other libraries call our arguments.
foreign_names <- c(
  nrounds = "trees", n_estimators = "trees", num_iterations = "trees", iterations = "trees",
  eta = "learn_rate", learning_rate = "learn_rate", max_depth = "tree_depth", depth = "tree_depth",
  subsample = "sample_size", colsample_bynode = "mtry_prop", lambda = "l2", reg_lambda = "l2",
  alpha = "l1", reg_alpha = "l1", gamma = "loss_reduction", objective = "loss", label = "y",
  nthread = "threads", nthreads = "threads", early_stopping_rounds = "stop_iter",
  num_leaves = "max_leaves", eval_metric = "metric", num_parallel_tree = "parallel_trees",
  monotone_constraints = "monotone", interaction_constraints = "interactions",
  base_margin = "offset", max_delta_step = "max_step", base_score = "intercept",
  new_data = "newdata", num.trees = "trees", ntree = "trees", min.node.size = "min_n",
  nodesize = "min_n", max.depth = "tree_depth", sample.fraction = "sample_size",
  case.weights = "weights", num.threads = "threads", quantreg = "quantiles"
)

# The names of `...`, without evaluating it: a misspelt `weights` may name a column.
dot_names <- function(...) ...names() %||% character(...length())

# `elsewhere` lists, under the name of each other function, the arguments that belong there.
refuse_unknown <- function(given, caller, known, elsewhere = list()) {
  if (length(given) == 0) return(invisible())
  name <- given[1]
  if (is.na(name) || name == "") {
    abort("`", caller, "()` was given an argument with no name. Settings must be named.")
  }
  all_known <- setdiff(c(known, unlist(elsewhere)), "...")
  meant <- if (foreign_names[name] %in% all_known) foreign_names[[name]] else name
  home <- names(Filter(function(arguments) meant %in% arguments, elsewhere))
  mend <- if (length(home) > 0) {
    paste0(" Give ", ticked(meant), " to `", home[1], "()`.")
  } else {
    suggestion(meant, all_known)
  }
  abort("`", caller, "()` has no argument ", ticked(name), ".", mend)
}
