# The outcome: what kind it is, its labels for native code, and the shape of its predictions.

most_outputs <- 30000

is_plain_numeric <- function(y) is.numeric(y) && !inherits(y, "Surv") && length(dim(y)) <= 2

outcome_kind <- function(y, label) {
  is_vector <- length(dim(y)) < 2
  if (is_vector && (is.factor(y) || is.character(y) || is.logical(y))) return("classes")
  if (is_plain_numeric(y)) return(if (is_vector) "number" else "targets")
  if (is.data.frame(y) && all(vapply(flatten_columns(as.list(y)), is_plain_numeric, NA))) {
    return("targets")
  }
  abort(label, " must be numbers (a vector, matrix or data frame) or classes (a factor, character ",
        "or logical vector), not ", described(y), ".")
}

class_levels <- function(y) {
  if (is.logical(y)) return(c("FALSE", "TRUE"))
  if (is.factor(y)) return(setdiff(level_labels(y), NA))
  sort(unique(enc2utf8(unique(as.vector(y)))), method = "radix")
}

# Doubles are left in place.
as_doubles <- function(y) {
  if (is.data.frame(y)) return(do.call(cbind, lapply(flatten_columns(as.list(y)), as_doubles)))
  if (inherits(y, "integer64")) {
    return(structure(bit64::as.double.integer64(y), dim = dim(y), dimnames = dimnames(y)))
  }
  if (!is.double(y)) storage.mode(y) <- "double"
  if (is.object(y)) unclass(y) else y
}

default_loss <- function(outcome) {
  if (outcome$kind != "classes") return("squared")
  if (length(outcome$names) == 2) "logistic" else "multinomial"
}

check_loss_fits <- function(loss, outcome, label) {
  classes <- if (outcome$kind == "classes") length(outcome$names) else 0
  problem <- switch(loss,
    squared = if (classes > 0) "needs numbers, but %s holds classes.",
    logistic = if (classes > 2) "needs two classes, but %s has more. Use \"multinomial\".",
    multinomial = if (classes == 0) "needs classes, but %s is numeric. Convert it with `factor()`."
  )
  if (!is.null(problem)) abort("`loss = ", quoted(loss), "` ", sprintf(problem, label))
}

# `names` are the classes or the targets.
learn_outcome <- function(y, loss, label) {
  outcome <- list(kind = outcome_kind(y, label))
  if (outcome$kind == "classes") {
    outcome$names <- class_levels(y)
    outcome$is_ordered <- is.ordered(y)
    if (length(outcome$names) < 2) abort(label, " needs at least two classes.")
  } else if (outcome$kind == "targets") {
    if (is.data.frame(y)) y <- as_doubles(y[0, , drop = FALSE])
    if (length(y) == 0 && !isTRUE(ncol(y) > 0)) abort(label, " has no columns.")
    outcome$names <- filled_names(colnames(y), ncol(y), "y")
  }
  if (length(outcome$names) > most_outputs) {
    abort(label, " has ", plain_number(length(outcome$names)), " classes or targets; the limit is ",
          plain_number(most_outputs), ".")
  }
  outcome$loss <- loss %||% default_loss(outcome)
  check_loss_fits(outcome$loss, outcome, label)
  outcome
}

is_binary <- function(outcome) outcome$kind == "classes" && outcome$loss == "logistic"

output_count <- function(outcome) if (is_binary(outcome)) 1 else max(1, length(outcome$names))

class_labels <- function(outcome, y, label) {
  if (is.logical(y) && identical(outcome$names, c("FALSE", "TRUE"))) return(as.double(y))
  if (!is.factor(y)) y <- readable_column(as.character(y), label, length(y))
  unknown <- setdiff(used_labels(y), outcome$names)
  if (length(unknown) > 0) {
    abort(label, " has the class ", quoted(unknown[1]), ", which the training outcome lacks.")
  }
  (match(level_labels(y), outcome$names) - 1)[y]
}

refuse_row <- function(is_bad, values, label, rule) {
  cells <- which(is_bad)
  if (length(cells) == 0) return(invisible())
  rows <- (cells - 1) %% NROW(values) + 1
  abort(label, " must be ", rule, ", but row ", format(min(rows), scientific = FALSE), " is ",
        format(values[cells[which.min(rows)]]), ".")
}

target_labels <- function(outcome, y, label) {
  y <- as_doubles(y)
  if (NCOL(y) != output_count(outcome)) {
    abort(label, " has ", counted(NCOL(y), "column"), ", but the model has ",
          counted(output_count(outcome), "target"), ".")
  }
  given <- if (is.matrix(y) && !is.null(colnames(y))) filled_names(colnames(y), ncol(y), "y")
  if (setequal(given, outcome$names) && !identical(given, outcome$names)) {
    y <- y[, outcome$names, drop = FALSE]
  }
  # The sum is a quick way to see that every cell is finite.
  if (!is.finite(sum(y))) refuse_row(is.infinite(y), y, label, "finite")
  if (outcome$loss == "logistic" && (min(y, 0, na.rm = TRUE) < 0 || max(y, 1, na.rm = TRUE) > 1)) {
    refuse_row(y < 0 | y > 1, y, label, "between 0 and 1 for the logistic loss")
  }
  y
}

# Doubles, with classes counted from 0 and NA where the outcome is missing.
outcome_labels <- function(outcome, y, label) {
  has_classes <- outcome$kind == "classes"
  if ((outcome_kind(y, label) == "classes") != has_classes) {
    abort(label, " must hold ", if (has_classes) "classes" else "numbers", ", as in training.")
  }
  if (has_classes) class_labels(outcome, y, label) else target_labels(outcome, y, label)
}

# `values` has a column for each output.
shape_prediction <- function(outcome, values, type) {
  if (is_binary(outcome) && type != "link") values <- cbind(1 - values, values)
  if (type == "class") {
    return(structure(max.col(values, "first"), levels = outcome$names,
                     class = c(if (outcome$is_ordered) "ordered", "factor")))
  }
  if (ncol(values) == length(outcome$names)) {
    dimnames(values) <- list(NULL, outcome$names)
  } else {
    dim(values) <- NULL
  }
  values
}
