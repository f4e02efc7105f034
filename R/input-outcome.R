# The outcome: what kind it is, which loss fits it, and its labels for native code.

outcome_descriptions <- c(
  number = "a numeric vector", targets = "several numeric targets", classes = "classes",
  labels = "logical columns", factors = "several factors", survival = "survival times"
)

is_plain_numeric <- function(y) is.numeric(y) && !inherits(y, "Surv") && length(dim(y)) <= 2

is_classes <- function(y) length(dim(y)) < 2 && (is.factor(y) || is.character(y) || is.logical(y))

outcome_kind <- function(y, label) {
  if (inherits(y, "Surv")) return("survival")
  if (is_classes(y)) return("classes")
  if (is_plain_numeric(y) && length(dim(y)) < 2) return("number")
  columns <- if (is.data.frame(y)) flatten_columns(as.list(y)) else if (is.matrix(y)) list(y)
  fits <- vapply(list(targets = is_plain_numeric, labels = is.logical, factors = is_classes),
                 function(is_kind) length(columns) > 0 && all(vapply(columns, is_kind, NA)), NA)
  if (any(fits) && ncol(y) > 0) return(names(which(fits))[1])
  if (is.data.frame(y)) {
    abort(label, " must have columns of one kind: all numbers, all logical, or all factors.")
  }
  abort(label, " must be numbers, classes, a matrix or data frame of those, or a `Surv` object, ",
        "not ", described(y), ".")
}

class_levels <- function(y, label) {
  levels <- if (is.logical(y)) {
    c("FALSE", "TRUE")
  } else if (is.factor(y)) {
    setdiff(level_labels(y), NA)
  } else {
    sort(unique(enc2utf8(unique(as.vector(unclass(without_codes_for_missing(y)))))),
         method = "radix")
  }
  if (length(levels) < 2) abort(label, " needs at least two classes.")
  levels
}

# Doubles are left in place.
as_doubles <- function(y) {
  if (is.data.frame(y)) return(do.call(cbind, lapply(flatten_columns(as.list(y)), as_doubles)))
  if (inherits(y, "integer64")) {
    return(structure(bit64::as.double.integer64(y), dim = dim(y), dimnames = dimnames(y)))
  }
  if (is.object(y)) y <- unclass(without_codes_for_missing(y))
  if (!is.double(y)) storage.mode(y) <- "double"
  y
}

target_names <- function(y) {
  if (is.data.frame(y)) return(names(flatten_columns(as.list(y))))
  filled_names(colnames(y), ncol(y), "y")
}

default_loss <- function(outcome, y) {
  if (!is.null(outcome$quantiles)) return("quantile")
  switch(outcome$kind,
    classes = if (length(outcome$levels[[1]]) == 2) "logistic" else "multinomial",
    labels = "logistic",
    factors = "multinomial",
    survival = if (attr(y, "type") %in% c("left", "interval")) "aft" else "cox",
    number = ,
    targets = "squared"
  )
}

check_loss_fits <- function(outcome, label) {
  kinds <- losses[[outcome$loss]]$kinds
  loss <- paste0("`loss = ", quoted(outcome$loss), "`")
  if (!outcome$kind %in% kinds) {
    abort(loss, " needs ", listed(outcome_descriptions[kinds], "or"), ", but ", label, " holds ",
          outcome_descriptions[[outcome$kind]], ".",
          if (outcome$loss == "multinomial") " Convert it with `factor()`.")
  }
  if (outcome$loss == "logistic" && any(lengths(outcome$levels) > 2)) {
    abort(loss, " needs two classes, but ", label, " has more. Use \"multinomial\".")
  }
  if (outcome$loss != "quantile" && !is.null(outcome$quantiles)) {
    abort("`quantiles` cannot be used with ", loss, ". ",
          if (outcome$loss %in% c("distribution", "aft")) "Give them to `predict()`." else
            "Leave `loss` out.")
  }
}

# `names` are the targets', if the outcome has columns; `levels` has each factor's classes.
learn_outcome <- function(y, loss, quantiles, label) {
  outcome <- list(kind = outcome_kind(y, label))
  if (outcome$kind %in% c("targets", "labels", "factors")) outcome$names <- target_names(y)
  if (outcome$kind %in% c("classes", "factors")) {
    columns <- if (outcome$kind == "classes") list(y) else unname(flatten_columns(as.list(y)))
    outcome$levels <- Map(class_levels, columns,
                          if (is.data.frame(y)) ticked(outcome$names) else label)
    outcome$is_ordered <- vapply(columns, is.ordered, NA)
  }
  outcome$quantiles <- quantiles %||% if (identical(loss$name, "quantile")) 0.5
  usual <- default_loss(outcome, y)
  loss <- loss %||% gbt_loss(usual)
  outcome$loss <- loss$name
  outcome$parameters <- loss$parameters
  check_loss_fits(outcome, label)
  # A custom loss of classes still gives probabilities.
  linked <- if (loss$name == "custom" && has_classes(outcome)) usual else loss$name
  outcome$link <- losses[[linked]]$link
  check_limit(output_count(outcome), "outputs", paste("A model of", label))
  outcome
}

has_classes <- function(outcome) outcome$kind %in% c("classes", "labels", "factors")

# The outputs of each target.
target_widths <- function(outcome) {
  if (outcome$link == "softmax") return(lengths(outcome$levels))
  rep(max(1L, length(outcome$quantiles), length(family_of(outcome)$scores)),
      max(1, length(outcome$names)))
}

output_count <- function(outcome) sum(target_widths(outcome))

input_outcome <- function(input, loss, quantiles) {
  learn_outcome(input$y_sample %||% input$y, loss, quantiles, input$y_label)
}
