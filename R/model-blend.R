# A blend averages the raw scores of several models. It is one model that holds all their trees,
# with each leaf multiplied by its model's share, so whatever reads trees can read it.

is_blend <- function(model) !is.null(model[["blend"]])

# The models have the same rows, and their trees are laid out alike on the same bins. The blend
# keeps the first one's settings.
blended <- function(models, shares, rounds = vapply(models, `[[`, 0L, "best_iter")) {
  ensembles <- Map(function(model, share, rounds) {
    model$ensemble <- some_trees(model, 0, rounds * trees_per_round(model))
    replace(scaled_leaves(model, share), "gain", list(share * model$ensemble$gain))
  }, models, shares, rounds)
  blend <- models[[1]]
  blend$ensemble <- joined_ensembles(ensembles)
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
