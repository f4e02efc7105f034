# From the best trials to one model of all the rows.

# More rows can take more rounds before they overfit. Calibrated quantiles keep their folds' rounds,
# so that their errors are like the folds'.
final_rounds <- function(run, plan, folds, call) {
  if (has_fixed_rounds(call$given) || may_calibrate(plan, call)) return(run$trees)
  growth <- given_folds_growth(lapply(folds, `[[`, "sets"), plan$sets$train$joined_rows)
  # The default rate can be higher for all the rows than it was for a fold's.
  slowing <- mean(vapply(run$models, function(model) model$settings$learn_rate, 0)) /
    plan$settings$learn_rate
  min(ceiling(signif(run$trees * growth * slowing, 9)), call$given[["trees"]])
}

# Members of a blend that draw different rows and columns cancel more of each other's errors.
plan_final <- function(run, rank, tuner) {
  trial <- tuner$trials[[run$index]]
  call <- with_given(tuner$call, c(trial, seed = tuner$plan$settings$seed + (rank - 1)))
  plans <- base_plans(tuner, trial)
  call$given$trees <- as.double(final_rounds(run, replanned(plans$whole, call), plans$folds, call))
  call$given$stop_iter <- NULL
  replanned(plans$whole, call)
}

train_whole <- function(plans, call) {
  train_batch(lapply(plans, list), call, on_end = function(index, run) run$models[[1]])
}

# The trees of a blend must be laid out alike, on the same bins.
blendable_runs <- function(runs) {
  layout <- function(run) run$models[[1]]$settings[c("leaves", "parallel_trees", "max_bins")]
  Filter(function(run) identical(layout(run), layout(runs[[1]])), runs)
}

# From the blend of each fold's models, on the rows that the fold held out.
blend_calibration <- function(runs, shares, plans, call) {
  rounds <- vapply(runs, `[[`, 0L, "trees")
  models <- lapply(seq_along(plans), function(k) {
    blended(lapply(runs, function(run) run$models[[k]]), shares, rounds)
  })
  held_out_calibration(models, sum(rounds), plans, call)
}

# A row for each trial that ended.
tuning_table <- function(tuner, shares) {
  scores <- tuner$ended$scores
  ended <- which(lengths(scores) > 0)
  column <- function(name, rows) unlist(lapply(rows[ended], `[[`, name), use.names = FALSE)
  settings <- setdiff(names(tuner$trials[[1]]), "trees")
  table <- list2DF(c(sapply(settings, column, tuner$trials, simplify = FALSE),
                     sapply(c("trees", "value", "sd"), column, scores, simplify = FALSE),
                     list(share = shares[ended])))
  if (length(ended) < length(tuner$trials)) rownames(table) <- ended
  table
}

# A blend of at most `most` trials.
final_model <- function(tuner, most) {
  call <- tuner$call
  call$given$callback <- NULL
  runs <- blendable_runs(tuner$ended$best[seq_along(tuner$ended$best) <= most])
  folds <- base_plans(tuner, tuner$trials[[runs[[1]]$index]])$folds
  values <- blend_values(runs, folds, call)
  size <- blend_size(metric_sign(tuner$plan$settings) * values)
  runs <- runs[seq_len(size)]
  shares <- rep(1 / size, size)
  plans <- Map(plan_final, runs, seq_len(size), list(tuner))
  models <- train_whole(plans, call)
  model <- if (length(runs) == 1) models[[1]] else blended(models, shares)
  plan <- plans[[1]]
  if (may_calibrate(plan, call)) plan$calibration <- blend_calibration(runs, shares, folds, call)
  model <- finished(model, plan, call$runtime)
  all_shares <- replace(numeric(length(tuner$trials)), vapply(runs, `[[`, 0, "index"), shares)
  model$tuning <- tuning_table(tuner, all_shares)
  model$search <- list(folds = length(folds),
                       value = if (size == 1) runs[[1]]$value else values[size])
  model
}
