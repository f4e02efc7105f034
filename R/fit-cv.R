gbt_cv <- function(x, y, ..., folds = 5) {
  frame_of <- gbt_train
  body(frame_of) <- quote(environment())
  frame <- frame_of(x, y, ...)
  env <- parent.frame()
  together(control_cluster(frame$control), {
    job <- eval(bquote(read_job(.(frame), .(env), "gbt_cv", ...)), frame)
    cross_validate(job$input, job$call, folds)
  })
}

cross_validate <- function(input, call, folds) {
  refused <- c(validation = !is.null(call$validation), init = !is.null(call$init),
               checkpoint = !is.null(call$given[["checkpoint"]]))
  if (any(refused)) {
    abort("`gbt_cv()` takes no ", ticked(names(which(refused))[1]), ": each fold is trained ",
          "afresh, and validated on its own rows.")
  }
  call$given$seed <- call$given[["seed"]] %||% draw_seed(call$cluster)
  outcome <- input_outcome(input, call$loss, call$given[["quantiles"]])
  part <- training_part(input, outcome)
  warn_unobserved(part$unobserved)
  all_folds <- joined_folds(folds, part, outcome, call$given$seed)
  fold <- own_rows(call$cluster, all_folds, part$rows)
  if (call$preset == "auto" && is.null(call$given[["trees"]])) {
    call$given$stop_iter <- call$given[["stop_iter"]] %||% 50
  }
  plans <- plan_folds(input, call, fold, max(all_folds))
  warn_of_labels(plans[[1]], input$y_label)
  run <- train_folds(plans, call)

  predictions <- matrix(NA_real_, part$rows, output_count(outcome))
  for (k in seq_along(run$models)) {
    table <- replace(plans[[k]]$sets$validation$table, "selected", list(which(fold == k)))
    rows <- list(table = table, offset = take_rows(part$offset, table$selected))
    predictions[table$selected, ] <- predict_natively(run$models[[k]], rows, "response",
                                                      run$best_iter, call$runtime)
  }
  predictions <- shape_prediction(outcome, join_rows(call$cluster, predictions), "response")
  settings <- plans[[1]]$settings
  settings[c("validation", "stop_iter", "intercept")] <- NULL
  structure(list(history = run$history, best_iter = run$best_iter,
                 predictions = predictions, folds = all_folds,
                 settings = replace(settings, "trees", as.double(run$best_iter))),
            class = "gbt_cv")
}

# Each fold learns its levels, cuts and intercept from its own training rows.
plan_folds <- function(input, call, fold, count) {
  plans <- lapply(seq_len(count), function(k) {
    call$validation <- fold == k
    suppressWarnings(plan_fit(input, call), classes = "gbt_warning")
  })
  if (length(plans[[1]]$settings$metric) == 0) {
    abort("With a custom loss, `gbt_cv()` needs a `metric`.")
  }
  plans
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
