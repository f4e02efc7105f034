# A model's raw scores are those of training times its outcome's `units`, if it has any. They are
# powers of two for the location of a distribution, and -1 if the event is the first of two classes.
# Either way no bit is lost. Every loss and link in native code works in the units of training.

score_units <- function(outcome, summary, event) {
  if (outcome$loss == "distribution") return(family_units(outcome, summary))
  is_binary <- outcome$kind == "classes" && outcome$loss == "logistic"
  if (is_binary && identical(event, outcome$levels[[1]][1])) -1
}

# `scores` has a column for each output.
in_training_units <- function(scores, outcome) {
  units <- outcome$units
  if (is.null(units) || is.null(scores)) return(scores)
  scores / rep(units, each = length(scores) / length(units))
}

set_in_training_units <- function(set, outcome) {
  if (!is.null(set$offset)) set$offset <- in_training_units(set$offset, outcome)
  set
}

are_valid_units <- function(outcome) {
  units <- outcome$units
  is.null(units) || (is.double(units) && length(units) == output_count(outcome) &&
                       all(is.finite(units) & units != 0))
}

# The class that the one raw score of two classes speaks of; else NULL.
scored_class <- function(outcome) {
  if (outcome$kind == "classes" && outcome$link == "logit") {
    outcome$levels[[1]][if (is.null(outcome$units)) 2 else 1]
  }
}
