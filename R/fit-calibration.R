# A calibration shifts and scales each raw score, as part of the leaves and the intercept. It widens
# quantiles and distributions, which are too narrow for new rows, or matches a total.

calibrated <- function(model, calibration) {
  if (is.null(calibration)) return(model)
  is_scaled <- any(calibration$scale != 1)
  model$settings$calibration <- calibration$shift
  model$calibration <- c(list(scale = calibration$scale, rounds = calibration$rounds,
                              intercept = model$intercept),
                         if (is_scaled) leaf_arrays(model$ensemble))
  model$intercept <- calibration$shift + calibration$scale * model$intercept
  if (is_scaled) model$ensemble <- scaled_leaves(model, calibration$scale)
  model
}

# A model of format 1 has only shifts.
calibration_of <- function(model) {
  shift <- model$settings$calibration
  if (is.null(shift)) return(NULL)
  list(shift = shift, scale = model$calibration$scale %||% rep(1, length(shift)),
       rounds = model$calibration$rounds %||% model$settings$trees)
}

# The model as its training left it, from which a fit can go on.
uncalibrated <- function(model) {
  shift <- model$settings$calibration
  if (is.null(shift)) return(model)
  model$intercept <- model$calibration$intercept %||% (model$intercept - shift)
  unscaled <- Filter(length, leaf_arrays(model$calibration))
  model$ensemble[names(unscaled)] <- unscaled
  model$settings$calibration <- model$calibration <- NULL
  model
}

is_valid_calibration <- function(model) {
  calibration <- calibration_of(model)
  if (is.null(calibration)) return(TRUE)
  raw <- uncalibrated(model)
  parts <- list(calibration$shift, calibration$scale, raw$intercept)
  all(vapply(parts, is.double, NA), lengths(parts) == length(model$intercept),
      is_number(calibration$rounds))
}

# A given `intercept` is obeyed, so it is not calibrated.
may_calibrate <- function(plan, call) {
  init <- call$init
  was_uncalibrated <- !is.null(init$settings$stop_iter) && is.null(init$settings$calibration)
  plan$settings$preset == "auto" && plan$outcome$loss %in% c("quantile", "distribution") &&
    is.null(call$given[["intercept"]]) && !was_uncalibrated
}

# From the validation rows of each plan, and its uncalibrated model.
held_out_calibration <- function(models, rounds, plans, call) {
  if (plans[[1]]$outcome$loss != "quantile") return(calibrate_spreads(models, rounds, plans, call))
  calibrate_quantiles(models, rounds, plans, call$runtime)
}

# Each score of a distribution but its location is moved about its mean, to the greatest likelihood.
# A weak prior keeps a few rows from moving it far.
calibrate_spreads <- function(models, rounds, plans, call) {
  scorers <- lapply(plans, function(plan) set_scorer(plan$sets$validation, plan, call, "loss"))
  scores <- held_out_scores(list(models = models, trees = rounds), plans, call$runtime)
  all_scores <- do.call(rbind, scores)
  centres <- apply(all_scores, 2, exact_sum) / nrow(all_scores)
  weights <- vapply(scorers, `[[`, 0, "weight")
  # Scaling the trees would not scale an offset.
  is_first <- is_first_output(plans[[1]]$outcome)
  offset <- plans[[1]]$sets$train$offset
  has_offset <- !is.null(offset) && anywhere(call$cluster, any(offset[, !is_first] != 0))
  moves <- rbind(shift = 0 * centres, slope = 0)
  calibration <- function(moves) {
    list(shift = moves[1, ] - moves[2, ] * centres, scale = 1 + moves[2, ],
         rounds = as.double(rounds))
  }
  cost <- function(moves) {
    own <- calibration(moves)
    values <- Map(function(scorer, scores) scorer$score(t(t(scores) * own$scale + own$shift)),
                  scorers, scores)
    weighted_sum(values, weights / exact_sum(weights)) + exact_sum(moves^2) / nrow(all_scores)
  }
  for (k in which(!is_first)) for (move in if (has_offset) 1 else c(1, 2, 1)) {
    ends <- list(c(-4, 4), c(-1, 0.5))[[move]]
    moved <- function(size) cost(`[<-`(moves, move, k, size))
    moves[move, k] <- minimum_of(moved, ends[1], ends[2], 0.02)
  }
  calibration(moves)
}

calibration_summary <- function(model) {
  if (!model$outcome$loss %in% c("quantile", "distribution") || is_imported(model)) return(NULL)
  rounds <- calibration_of(model)$rounds
  if (identical(rounds, as.double(model$best_iter))) return("on held-out rows")
  paste0("not calibrated", if (!is.null(rounds)) paste0(" for these rounds, but for ", rounds),
         "; intervals may cover too few new rows")
}
