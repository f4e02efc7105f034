# Several validation sets. Native code scores the first, which may stop the fit. The others are only
# watched, so they are scored afterwards, round by round.

is_list_of_sets <- function(validation) {
  is.list(validation) && !is.object(validation) && length(validation) > 0 &&
    !"x" %in% names(validation) && all(vapply(validation, is.list, NA))
}

# Gives the `validation` of a call, with its `validation_name` and the `watched` sets.
sort_validation <- function(validation) {
  if (!is_list_of_sets(validation)) return(list(validation = validation))
  names <- names(validation)
  if (is.null(names) || any(names %in% c("", NA, "train")) || anyDuplicated(names) > 0) {
    abort("Each set in `validation` needs a name of its own, other than \"train\".")
  }
  list(validation = validation[[1]], validation_name = names[1], watched = validation[-1])
}

with_watched_sets <- function(plan, input, call) {
  plan$validation_name <- call$validation_name
  plan$watched <- lapply(call$watched, function(given) {
    read <- separate_validation(given, input, plan)
    warn_unobserved(read$unobserved)
    read$set
  })
  check_metrics_fit(plan$settings$metric, plan$outcome, plan$watched, input$y_label)
  plan
}

watched_history <- function(model, set, name, plan, call) {
  history <- model$history
  earlier <- if (!is.null(call$init)) round_count(call$init)
  done <- max(0L, history$iter[history$set == name], earlier)
  rounds <- done + seq_len(round_count(model) - done)
  scorer <- set_scorer(set, plan, call, plan$settings$metric)
  set$offset <- predict_natively(model, set, "link", done, call$runtime)
  count <- trees_per_round(model)
  values <- lapply(rounds, function(round) {
    one_round <- replace(model, c("intercept", "ensemble"),
                         list(0 * model$intercept, some_trees(model, (round - 1) * count, count)))
    set$offset <<- predict_natively(one_round, set, "link", 1, call$runtime)
    scorer$score(join_rows(set$cluster, set$offset))
  })
  metrics <- names(plan$settings$metric)
  data.frame(iter = rep(rounds, each = length(metrics)), set = rep(name, length(unlist(values))),
             metric = rep(metrics, length(rounds)), value = as.double(unlist(values)))
}

with_watched_history <- function(model, plan, call) {
  if (length(plan$watched) == 0 || length(plan$settings$metric) == 0) return(model)
  added <- Map(watched_history, list(model), plan$watched, names(plan$watched), list(plan),
               list(call))
  history <- do.call(rbind, c(list(model$history), added))
  replace(model, "history", list(list2DF(lapply(history, `[`, order(history$iter)))))
}
