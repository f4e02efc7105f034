# The calls whose models, checkpoints and binned data each release saves for later ones to go on
# from: see tools/save-fixture.R.

resumable_frame <- function() {
  data <- mixed_data(200, wide_levels = 10)
  cbind(data$x, number = data$number, classes = data$classes, hours = data$weights)
}

resumable_calls <- function() {
  calls <- list(
    share = list(classes ~ . - number, validation = 0.3, stop_iter = 20, preset = "xgboost",
                 sample_size = 0.8),
    offset = list(abs(number) ~ log(skewed) + some + offset(log(hours)), loss = "gamma"),
    huber = list(I(100 * number) ~ smooth + many, loss = "huber", weights = "hours"),
    counts = list(I(round(50 * abs(number))) ~ smooth + few, loss = "poisson")
  )
  lapply(calls, function(arguments) {
    environment(arguments[[1]]) <- globalenv()
    c(arguments, list(data = resumable_frame(), tree_depth = 2, seed = 1, verbose = FALSE))
  })
}

cut_off_at <- function(round) function(iter, history) if (iter == round) stop("cut off")
