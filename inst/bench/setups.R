# The ways to run each library. Which is fastest depends on the workload, so all are timed.

setup <- function(library, ...) list(library = library, params = list(...))

setups <- function(device, work) {
  common <- list(gbt = setup("gbt"), xgboost = setup("xgboost"), catboost = setup("catboost"))
  lightgbm <- function(...) setup("lightgbm", ...)
  # Left to choose between rows and columns, LightGBM spends time on trying both.
  if (device == "cpu") {
    return(c(common, list(
      lightgbm_rows = lightgbm(force_row_wise = TRUE),
      lightgbm_columns = lightgbm(force_col_wise = TRUE),
      lightgbm_quantised_rows = lightgbm(force_row_wise = TRUE, use_quantized_grad = TRUE),
      lightgbm_quantised_columns = lightgbm(force_col_wise = TRUE, use_quantized_grad = TRUE)
    )))
  }
  # Falcata cannot quantise with so many levels.
  modes <- if (any(work$levels > 255)) "none" else c("stochastic", "fixedpoint")
  falcata <- lapply(modes, function(mode) {
    setup("falcata", quant_mode = mode, cuda_precision = "fp32")
  })
  c(common, structure(falcata, names = paste0("falcata_", modes)),
    list(lightgbm_plain = lightgbm(), lightgbm_quantised = lightgbm(use_quantized_grad = TRUE)))
}

# One for each library, with nothing set.
default_setups <- function(setups) {
  sapply(unique(vapply(setups, `[[`, "", "library")), setup, simplify = FALSE)
}
