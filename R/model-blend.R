# A blend averages the raw scores of several models. It is one model that holds all their trees,
# with each leaf multiplied by its model's share, so whatever reads trees can read it.

is_blend <- function(model) !is.null(model[["blend"]])

# The arrays of a model's first rounds.
first_rounds <- function(model, rounds) {
  ensemble <- model$ensemble
  trees <- rounds * trees_per_round(model)
  splits <- sum(as.double(ensemble$tree_size[seq_len(trees)] %/% 2))
  counts <- c(tree_size = trees, tree_output = trees, variable = 2 * splits + trees,
              threshold = splits, missing_left = splits, level_count = splits, gain = splits,
              levels = sum(pmax(ensemble$level_count[seq_len(splits)], 0)), cover = splits + trees,
              value = (splits + trees) * leaf_width(model))
  Map(function(array, count) array[seq_len(count)], ensemble, counts[names(ensemble)])
}

# The models have the same rows, and agree in the settings that `init` cannot change. The blend
# keeps the first one's settings.
blended <- function(models, shares, rounds = vapply(models, `[[`, 0L, "best_iter")) {
  ensembles <- Map(function(model, share, rounds) {
    ensemble <- first_rounds(model, rounds)
    replace(ensemble, c("value", "gain"), list(share * ensemble$value, share * ensemble$gain))
  }, models, shares, rounds)
  blend <- models[[1]]
  blend$ensemble <- do.call(Map, c(list(c), unname(ensembles)))
  blend$intercept <- weighted_sum(lapply(models, `[[`, "intercept"), shares)
  blend$settings[c("intercept", "trees")] <- list(blend$intercept, as.double(sum(rounds)))
  blend$history <- blend$history[0, ]
  blend$best_iter <- as.integer(sum(rounds))
  blend$blend <- list(share = shares, rounds = as.integer(rounds))
  blend
}

# The terms are added in turn, as sum() rounds differently on some processors.
weighted_sum <- function(terms, weights) Reduce(`+`, Map(`*`, terms, weights))

is_valid_blend <- function(model) {
  blend <- model[["blend"]]
  is.null(blend) || (length(blend$share) == length(blend$rounds) &&
                       all(sum(blend$rounds) == c(round_count(model), model$best_iter)))
}

refuse_blend <- function(model, refusal) {
  if (!is_blend(model)) return(invisible())
  abort(refusal, ": it averages ", counted(length(model$blend$share), "model"), ", each with its ",
        "own rounds. `gbt_tune(blend = 1)` gives a single model.")
}
