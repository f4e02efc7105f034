# Pilot fits, which hold rows out to choose the settings and rounds, and to calibrate.

# With more scores than this, the pilot holds out one set of rows instead of each fold in turn.
most_folded_scores <- 30000
fewest_pilot_rows <- 20

# NULL if there are pilots.
why_no_pilots <- function(plan, call) {
  given <- c(init = !is.null(call$init), trees = !is.null(call$given[["trees"]]),
             stop_iter = !is.null(call$given[["stop_iter"]]))
  if (any(given)) return(paste("when", ticked(names(which(given))[1]), "is given"))
  if (call$preset != "auto") return(paste0("under `preset = ", quoted(call$preset), "`"))
  if (plan$outcome$loss == "custom") return("with a custom loss")
  if (plan$sets$train$joined_rows < fewest_pilot_rows) paste("under", fewest_pilot_rows, "rows")
}

# Each row's fold, which rows with the same key share; NULL if nothing can be held out.
pilot_folds <- function(set, outcome, seed, keys, count) {
  part <- c(joined_labels(set), list(rows = set$joined_rows))
  first <- seq_len(part$rows)
  if (!is.null(keys)) {
    keys <- join_rows(set$cluster, keys)
    first <- match(keys, keys)
    part$kept <- unique(first)
  }
  units <- length(unique(part$groups[first] %||% first))
  if (units < 2) return(NULL)
  if (!is.null(part$groups)) part[c("groups", "kept")] <- list(part$groups[first], NULL)
  assign_folds(min(count, units), part, outcome, seed)[first]
}

# The rows that each pilot holds out. `count` is NULL unless a number of folds was given.
pilot_hold_outs <- function(set, outcome, seed, keys, count) {
  # Calibration needs every row that it can get.
  scores <- set$joined_rows * if (outcome$loss == "quantile") 1 else output_count(outcome)
  if (!is.null(count) || scores <= most_folded_scores) {
    fold <- pilot_folds(set, outcome, seed, keys, count %||% 4)
    own <- own_rows(set$cluster, fold, NROW(set$labels))
    return(lapply(sort(unique(fold)), function(k) which(own == k)))
  }
  share <- min(0.2, 1e5 / set$joined_rows)
  if (!is.null(keys)) return(list(which(keys < share)))
  list(draw_hold_out(share, set, seq_len(NROW(set$labels)), seed, outcome))
}

part_of_set <- function(set, rows) {
  table <- set$table
  table$selected <- rows
  part <- native_dataset(table, c(set, has_gaps = set$has_masks))
  part$table$selected <- set$table$selected[rows] %||% rows
  part
}

can_be_scored <- function(sets, outcome) {
  all(vapply(sets, function(set) all(has_labels(set)) && !lacks_events(set, outcome), NA))
}

# Copies are held out together, unless the `given` folds name their rows.
pilot_sets <- function(plan, keys, given = NULL) {
  set <- plan$sets$train
  sides <- given$sides %||% lapply(
    pilot_hold_outs(set, plan$outcome, plan$settings$seed, keys, given$count),
    function(held) {
      list(train = list(places = without(seq_len(NROW(set$labels)), held)),
           validation = list(places = held))
    }
  )
  folds <- lapply(sides, lapply, function(side) {
    with_repeats(part_of_set(set, side$places), side$repeats)
  })
  if (is.null(given)) return(Filter(function(sets) can_be_scored(sets, plan$outcome), folds))
  if (length(folds) == 0) warn_of_unused_folds("when all groups are copies of one")
  for (k in seq_along(folds)) check_scorable(folds[[k]], plan$outcome, fold_label(given$splits, k))
  folds
}

# Each target must count alike in the pilots' loss, so all are brought to the scale of the least.
rescale_targets <- function(plan) {
  scales <- target_scales(plan$label_summary)
  plan$output_scales <- 1
  if (length(scales) == 1 || plan$outcome$link == "family") return(plan)
  scales <- scales / min(scales)
  plan$output_scales <- rep(scales, target_widths(plan$outcome))
  rescaled <- function(scores) {
    by_output <- rep(plan$output_scales, each = length(scores) / length(plan$output_scales))
    if (plan$outcome$link == "log") scores - log(by_output) else scores / by_output
  }
  set <- plan$sets$train
  set$labels <- sweep(set$labels, 2, scales, `/`)
  if (!is.null(set$offset) && plan$outcome$link != "log") {
    set$offset <- rescaled(matrix(set$offset, nrow(set$labels), length(plan$output_scales)))
  }
  plan$sets$train <- set
  if (!is.null(plan$outcome$bounds)) plan$outcome$bounds <- plan$outcome$bounds / scales
  plan$label_summary <- summarise_labels(set, plan$outcome)
  intercept <- plan$settings$intercept
  if (!is.null(intercept)) plan$settings$intercept <- rescaled(intercept)
  if (plan$outcome$loss == "huber") {
    plan$outcome$parameters$slope <- plan$outcome$parameters$slope / scales
  }
  plan
}

# The pilots' learning rate over the fit's. Pilots that calibrate quantiles keep the fit's rate, so
# that their errors are like its own.
pilot_speedup <- function(plan) {
  if (plan$outcome$loss == "quantile") return(1)
  max(1, min(4, (if (plan$outcome$link == "softmax") 0.8 else 0.4) / plan$settings$learn_rate))
}

# A distribution's likelihood falls while its mean still improves, as the spread gets too narrow.
# Calibration mends that, so pilots watch the CRPS, unless wild values or its cost rule that out.
pilot_metric <- function(outcome) {
  is_suited <- has_family(outcome, c("normal", "lognormal", "gamma")) && length(outcome$names) < 2
  if (is_suited) "crps" else "loss"
}

# Pilots and trials stop when their score improves by less than this share. A share of a log density
# would depend on the outcome's units.
least_gain_share <- function(plan) {
  if (plan$outcome$link == "family" && plan$settings$metric[1] == "loss") 0 else 3e-4
}

pilot_settings <- function(plan, folds) {
  settings <- plan$settings
  speedup <- pilot_speedup(plan)
  settings$metric <- c(loss = pilot_metric(plan$outcome))
  settings$learn_rate <- speedup * settings$learn_rate
  settings$trees <- ceiling((if (folds > 1) 2000 else 1000) / speedup)
  settings$stop_iter <- if (settings$loss == "quantile") 100 else
    min(100, max(10, ceiling(2 / settings$learn_rate)))
  settings
}

held_out_value <- function(run) {
  run$history$value[run$history$set == "validation"][run$best_iter]
}

# Cross-validates each of the `candidates`, which change the settings. Gives the best `run`, with
# its `changes` and `plans`. Of equals the earlier wins, in whatever order they end.
run_pilots <- function(plan, call, cuts, folds, candidates) {
  plan$settings <- pilot_settings(plan, length(folds))
  plans <- lapply(candidates, function(changes) {
    plan$settings[names(changes)] <- changes
    lapply(folds, function(sets) with_request(replace(plan, "sets", list(sets)), call, cuts))
  })
  progress <- if (call$verbose && length(plans) > 1) {
    tree_reporter(length(plans), environment(), "Pilot")
  }
  best <- NULL
  ended <- 0
  quiet <- call[c("verbose", "cluster")]
  train_batch(plans, quiet, least_gain = least_gain_share(plan), function(index, run) {
    value <- held_out_value(run)
    if (is.null(best) || order(c(value, best$value), c(index, best$index))[1] == 1) {
      best <<- list(run = run, value = value, index = index)
    }
    if (!is.null(progress)) progress(ended <<- ended + 1)
    NULL
  })
  list(run = best$run, changes = candidates[[best$index]], plans = plans[[best$index]])
}

# `given` is from given_pilot_folds().
choose_by_pilots <- function(plan, call, given) {
  cuts <- plan$request$cuts %||% plan_cuts(plan, call)
  copies <- find_copies(plan, cuts, call$runtime)
  plan$settings <- settings_for_copies(plan$settings, call$given, copies$count %||% 1)
  pilot <- rescale_targets(plan)
  folds <- pilot_sets(pilot, copies$keys, given)
  if (length(folds) == 0) return(with_request(plan, call, cuts))
  best <- run_pilots(pilot, call, cuts, folds, plan_candidates(plan, call))
  plan$settings[names(best$changes)] <- best$changes
  # The final fit has more rows, so it can take more rounds before it overfits.
  rows <- plan$sets$train$joined_rows
  growth <- if (is.null(given)) rows / folds[[1]]$train$joined_rows else
    given_folds_growth(folds, rows)
  # A distribution would narrow in those rounds, and its calibration would no longer hold.
  if (plan$outcome$link == "family") growth <- 1
  plan$settings$trees <- ceiling(best$run$best_iter * pilot_speedup(plan) * growth)
  if (may_calibrate(plan, call)) {
    rounds <- best$run$best_iter
    if (plan$outcome$loss == "quantile") {
      plan$settings$trees <- rounds <- min(plan$settings$trees, max(best$run$history$iter))
    }
    plan$calibration <- held_out_calibration(best$run$models, rounds, best$plans, call)
    if (!is.null(plan$calibration)) {
      plan$calibration$shift <- plan$calibration$shift * pilot$output_scales
      plan$calibration$rounds <- as.double(plan$settings$trees)
    }
  }
  with_request(plan, call, cuts)
}
