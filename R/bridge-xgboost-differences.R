# Where XGBoost may not predict what an exported model does.

warn_differences <- function(model, sparse) {
  schema <- model$schema
  of <- function(names, text) if (length(names) > 0) sprintf(text, listed(ticked(names)))
  declared <- names(schema$declared_levels)
  labelled <- schema$names[setdiff(which(is_labelled_kind(schema$kinds)), schema$coded)]
  notes <- c(
    of(declared, "XGBoost matches %s by code, so give the training data's levels, in order."),
    of(setdiff(labelled, declared),
       "XGBoost matches %s by code, so give the levels of `object$schema$levels`, in order."),
    of(names(schema$recipe$calls), "XGBoost must be given %s already computed."),
    of(schema$names[schema$kinds == "difftime"], "XGBoost must be given %s in seconds."),
    of(grep("[][<]", schema$names, value = TRUE, useBytes = TRUE),
       paste("Python's `DMatrix` takes no name with `[`, `]` or `<`, as in %s: use",
             "`inplace_predict()`, or other names and `validate_features=False`.")),
    of(imprecise_columns(model),
       "XGBoost's single precision may send some values of %s the other way."),
    if (is.null(sparse) && differs_when_sparse(model)) {
      paste("XGBoost takes the zeros that a sparse matrix leaves out for missing values, and will",
            "predict otherwise for them. Set `sparse = TRUE` if it will be given such a matrix,",
            "and `sparse = FALSE` if not.")
    },
    if (has_offset(schema)) "XGBoost must be given the offset as `base_margin`.",
    if (length(model$outcome$quantiles) > 1) "XGBoost does not sort quantiles: they may cross.",
    if (!is.null(model$outcome$bounds)) "XGBoost's quantiles may pass the least or greatest label."
  )
  if (length(notes) > 0) warn(paste(notes, collapse = " "))
}

# Only a model of plain numbers, with no formula, can be given a sparse matrix.
differs_when_sparse <- function(model) {
  !is_imported(model) && is.null(model$schema$recipe) && all(model$schema$kinds == "number") &&
    !identical(with_missing_as_zero(model)$ensemble, model$ensemble)
}

# Rounding a threshold to single precision sends the values in between to the other child. This
# gives the columns where it moves by half a unit, or a thousandth of the way to the next cut or 0.
imprecise_columns <- function(model) {
  ensemble <- model$ensemble
  columns <- seq_along(model$schema$names)
  column <- factor(ensemble$variable[ensemble$variable >= 0] + 1L, columns)
  is_cut <- ensemble$level_count < 0 & ensemble$threshold > -Inf
  thresholds <- split(ensemble$threshold[is_cut], column[is_cut])
  cuts <- split(as.double(model$cuts$values),
                factor(rep(columns, model$cuts$counts %||% 0), columns))
  is_imprecise <- function(j) {
    exact <- unique(thresholds[[j]])
    marks <- sort(unique(c(-Inf, 0, exact, cuts[[j]], Inf)))
    place <- match(exact, marks)
    gap <- pmin(exact - marks[place - 1], marks[place + 1] - exact, na.rm = TRUE)
    shift <- abs(native("round_to_floats", list(values = exact))$least - exact)
    # A threshold of a few digits lies halfway between rounded values, and none is close to it.
    is_round <- abs(signif(exact, 7) - exact) < 1e-12 * abs(exact) & shift < 1e-6 * abs(exact)
    any(shift >= 0.5 | (!is_round & shift >= gap / 1000))
  }
  is_split <- lengths(thresholds) > 0 & !is_labelled_kind(model$schema$kinds)
  model$schema$names[Filter(is_imprecise, which(is_split))]
}
