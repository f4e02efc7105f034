gbt_cv <- function(x, y, ..., folds = 5) {
  frame_of <- gbt_train
  body(frame_of) <- quote(environment())
  frame <- frame_of(x, y, ...)
  job <- eval(bquote(read_job(.(frame), .(parent.frame()), "gbt_cv", ...)), frame)
  call <- job$call
  refused <- c(validation = !is.null(call$validation), init = !is.null(call$init),
               checkpoint = !is.null(call$given[["checkpoint"]]))
  if (any(refused)) {
    abort("`gbt_cv()` takes no ", ticked(names(which(refused))[1]), ": each fold is trained ",
          "afresh, and validated on its own rows.")
  }
  call$given$seed <- call$given[["seed"]] %||% draw_seed()
  input <- job$input
  outcome <- learn_outcome(input$y, call$loss, call$given[["quantiles"]], input$y_label)
  part <- training_part(input, outcome)
  warn_unobserved(part$unobserved)
  fold <- assign_folds(folds, part, outcome, call$given$seed)
  run <- cross_validate(plan_folds(input, call, fold), call)

  predictions <- matrix(NA_real_, part$rows, output_count(outcome))
  for (k in seq_along(run$models)) {
    table <- replace(run$plans[[k]]$sets$validation$table, "selected", list(which(fold == k)))
    rows <- list(table = table, offset = take_rows(part$offset, table$selected))
    predictions[table$selected, ] <- predict_natively(run$models[[k]], rows, "response",
                                                      run$best_iter, call$runtime)
  }
  settings <- run$settings
  settings[c("validation", "stop_iter", "intercept")] <- NULL
  structure(list(history = run$history, best_iter = run$best_iter,
                 predictions = shape_prediction(outcome, predictions, "response"), folds = fold,
                 settings = replace(settings, "trees", as.double(run$best_iter))),
            class = "gbt_cv")
}

check_fold_ids <- function(ids, part) {
  if (!is.atomic(ids) || !is.null(dim(ids))) {
    abort("`folds` must be a count, or a vector with each row's fold, not ", described(ids), ".")
  }
  check_rows(ids, part$rows, "`folds`")
  refuse_row(is.na(ids), ids, "`folds`", "known")
  fold <- match(ids, sort(unique(ids), method = "radix"))
  if (max(fold) < 2) abort("`folds` must name at least two folds.")
  if (length(unique(take_rows(fold, part$kept))) < max(fold)) {
    abort("One of `folds` has no row with an outcome and some weight.")
  }
  parted <- which(fold != fold[match(part$groups, part$groups)])
  if (!is.null(part$groups) && length(parted) > 0) {
    abort("`folds` must keep `groups` whole, but row ", parted[1], " is apart from its group.")
  }
  fold
}

# What each fold should get its share of: classes, or events.
strata_of <- function(part, outcome) {
  labels <- as.matrix(part$labels)
  if (outcome$kind == "survival") return(list(is.finite(labels[, 2])))
  if (has_classes(outcome) || outcome$link == "logit") asplit(round(labels), 2)
}

# Each row's fold, from 1. Rows, or whole groups, are shuffled and then dealt out stratum by
# stratum, or largest first. Those that take no part come last, so that they change nothing.
assign_folds <- function(folds, part, outcome, seed) {
  if (length(folds) != 1) return(check_fold_ids(folds, part))
  count <- as.integer(check_number(folds, "folds", count_rule(2)))
  kept <- part$kept %||% seq_len(part$rows)
  ids <- part$groups %||% seq_len(part$rows)
  units <- unique(ids[kept])
  if (count > length(units)) {
    abort("`folds` is ", count, ", but there are only ",
          counted(length(units), if (is.null(part$groups)) "row" else "group"), " to train on.")
  }
  strata <- if (is.null(part$groups)) {
    lapply(strata_of(part, outcome), `[`, kept)
  } else {
    list(-tabulate(match(ids[kept], units)))
  }
  luck <- native(C_shuffle, list(rows = length(units), draw = 0, seed = seed))$order
  dealt <- unique(c(units[do.call(order, c(unname(strata), list(luck)))], ids))
  rep_len(c(seq_len(count), if (!is.null(part$groups)) count:1), length(dealt))[match(ids, dealt)]
}

# Each fold learns its levels, cuts and intercept from its own training rows.
plan_folds <- function(input, call, fold) {
  lapply(seq_len(max(fold)), function(k) {
    call$validation <- fold == k
    suppressWarnings(plan_fit(input, call), classes = "gbt_warning")
  })
}

grow_fold <- function(plan, base, rounds) {
  plan$base <- base
  request <- if (is.null(base)) plan$request else resume_request(plan$request, base)
  request$settings[c("trees", "stop_iter")] <- list(rounds, NULL)
  new_model(plan, native(C_train, request)$fit)
}

mean_history <- function(models) {
  values <- do.call(cbind, lapply(models, function(model) model$history$value))
  history <- models[[1]]$history
  history$value <- rowMeans(values)
  history$sd <- sqrt(rowSums((values - history$value)^2) / (ncol(values) - 1))
  history
}

# The best round and the last, if the fit ended after `patience` rounds with no better value.
judge_rounds <- function(history, metrics, patience) {
  watched <- history$value[history$set == "validation" & history$metric == names(metrics)[1]]
  if (is_reward(metrics[1])) watched <- -watched
  rounds <- seq_along(watched)
  best <- cummax(rounds * (watched < c(Inf, cummin(watched))[rounds]))
  last <- c(which(rounds - best >= patience), length(rounds))[1]
  list(best = max(1L, best[last]), last = last, has_stopped = last - best[last] >= patience)
}

# The folds go on in step, in ever longer stretches. They end as if judged after every round.
cross_validate <- function(plans, call) {
  settings <- plans[[1]]$settings
  if (length(settings$metric) == 0) abort("With a custom loss, `gbt_cv()` needs a `metric`.")
  patience <- settings$stop_iter %||% Inf
  callback <- call$given[["callback"]]
  report <- if (call$verbose) tree_reporter(settings$trees, environment(), "Round")
  models <- vector("list", length(plans))
  verdict <- list(best = 0, last = 0, has_stopped = FALSE)
  while (!verdict$has_stopped && (done <- verdict$last) < settings$trees) {
    soonest <- if (is.null(callback) && !call$verbose) verdict$best + patience else done + 10
    rounds <- min(settings$trees, max(soonest, ceiling(1.25 * done)))
    models <- Map(grow_fold, plans, models, rounds)
    history <- mean_history(models)
    verdict <- judge_rounds(history, settings$metric, patience)
    for (round in if (!is.null(callback)) (done + 1):verdict$last) {
      seen <- history[history$iter <= round, ]
      if (!identical(callback(round, seen), "stop")) next
      verdict <- replace(judge_rounds(seen, settings$metric, patience), "has_stopped", TRUE)
      break
    }
    if (call$verbose) report(verdict$last)
  }
  list(plans = plans, models = models, settings = settings, best_iter = verdict$best,
       history = history[history$iter <= verdict$last, ])
}

print.gbt_cv <- function(x, ...) {
  best <- x$history[x$history$iter == x$best_iter, ]
  write_fields(paste0("Cross-validated boosted trees, ", x$settings$loss, " loss"), c(
    Data = paste(counted(length(x$folds), "row"), "in", counted(max(x$folds), "fold")),
    Rounds = paste0(max(x$history$iter), "; the best is ", x$best_iter),
    Score = paste0(best$set, " ", best$metric, " ", signif(best$value, 5), " (sd ",
                   signif(best$sd, 2), ")", collapse = ", ")
  ))
  invisible(x)
}
