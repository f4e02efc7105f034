# A fit's plan for each split of the rows, and the predictions of the rows that the fits left out.

# How many times each of this rank's rows is among `numbers` of the joined rows.
times_listed <- function(numbers, part) {
  tabulate(numbers - as.integer(count_before(part$cluster, part$rows)), part$rows)
}

# For each side of a split, the `places` of its rows among this rank's kept ones, and if it repeats
# any row, the `repeats` of each.
own_sides <- function(split, part) {
  lapply(list(train = split$train, validation = split$test), function(numbers) {
    repeats <- take_rows(times_listed(numbers, part), part$kept)
    places <- which(repeats > 0)
    list(places = places, repeats = if (is.unsorted(numbers, strictly = TRUE)) repeats[places])
  })
}

# Native code takes each row once, so repeats become weight.
with_repeats <- function(set, repeats) {
  if (!is.null(repeats)) set$weights <- (set$weights %||% 1) * repeats
  set
}

in_fold <- function(label, code) {
  tryCatch(code, gbt_error = function(error) abort("In ", label, ": ", conditionMessage(error)))
}

# As prepare_sets() gives them.
fold_sets <- function(input, part, outcome, split, label) {
  sides <- own_sides(split, part)
  rows <- lapply(sides, function(side) part$kept[side$places] %||% side$places)
  read <- predictor_table(input, rows$train, NULL)
  sets <- Map(function(rows, side) {
    with_repeats(native_dataset(replace(read$table, "selected", list(rows)), part), side$repeats)
  }, rows, sides)
  in_fold(label, check_trainable(sets$train, outcome, input$y_label))
  list(schema = read$schema, sets = sets)
}

# Each fold learns its levels, cuts and intercept from its own training rows. `call` has a seed.
plan_folds <- function(input, call, splits,
                       outcome = input_outcome(input, call$loss, call$given[["quantiles"]]),
                       part = training_part(input, outcome)) {
  call <- with_own_bins(call, input)
  input <- with_readable_predictors(input)
  plans <- lapply(seq_along(splits), function(k) {
    label <- fold_label(splits, k)
    prepared <- suppressWarnings(fold_sets(input, part, outcome, splits[[k]], label),
                                 classes = "gbt_warning")
    plan <- plan_prepared(prepared, outcome, call, input$y_label)
    plan <- with_request(plan, call, input$binned$cuts %||% plan_cuts(plan, call))
    with_estimated_scale(plan, call)
  })
  if (length(plans[[1]]$settings$metric) == 0) {
    abort("With a custom loss, cross-validation needs a `metric`.")
  }
  plans
}

# A matrix of this rank's rows by outputs: NA where no fold tests a row, and the last fold's where
# several do. `type` is "response" or "link".
fold_predictions <- function(run, plans, splits, part, runtime, type, rounds = run$best_iter) {
  outcome <- plans[[1]]$outcome
  if (type == "response") outcome <- response_outcome(outcome)
  predictions <- matrix(NA_real_, part$rows, output_count(outcome))
  for (k in seq_along(splits)) {
    tested <- which(times_listed(splits[[k]]$test, part) > 0)
    rows <- list(table = replace(plans[[k]]$sets$validation$table, "selected", list(tested)),
                 offset = take_rows(part$offset, tested))
    model <- with_matched_total(replace(run$models[[k]], "best_iter", rounds),
                                plans[[k]]$sets$train, runtime)
    predictions[tested, ] <- predict_natively(model, rows, type, rounds, runtime)
  }
  predictions
}
