# An outcome's labels for native code: doubles, with classes counted from 0 and NA where missing.

refuse_row <- function(is_bad, values, label, rule) {
  cells <- which(is_bad)
  if (length(cells) == 0) return(invisible())
  rows <- (cells - 1) %% NROW(values) + 1
  abort(label, " must be ", rule, ", but row ", format(min(rows), scientific = FALSE), " is ",
        format(values[cells[which.min(rows)]]), ".")
}

label_range <- function(y) native("label_range", list(values = y))

check_range <- function(y, range, label, purpose, found = label_range(y)) {
  if (!is.null(range) && (found$lowest < range$lowest || found$highest > range$highest)) {
    refuse_row(y < range$lowest | y > range$highest, y, label, paste(range$words, "for", purpose))
  }
}

class_labels <- function(y, levels, label) {
  if (is.logical(y) && identical(levels, c("FALSE", "TRUE"))) return(as.double(y))
  if (!is.factor(y)) y <- readable_column(if (is.logical(y)) as.character(y) else y, label,
                                          length(y))
  unknown <- setdiff(used_labels(y), levels)
  if (length(unknown) > 0) {
    abort(label, " has the class ", quoted(unknown[1]), ", which the training outcome lacks.")
  }
  native("class_labels", list(codes = y, classes = match(level_labels(y), levels) - 1))$labels
}

# Targets are matched by name where they have the model's names, and otherwise by position.
target_order <- function(outcome, y, label) {
  if (is.null(dim(y)) && length(outcome$names) <= 1) return(1L)
  given <- if (length(dim(y)) == 2) target_names(y) else "y"
  if (length(given) != max(1, length(outcome$names))) {
    abort(label, " has ", counted(length(given), "column"), ", but the model has ",
          counted(max(1, length(outcome$names)), "target"), ".")
  }
  is_named_alike <- setequal(given, outcome$names) && !anyDuplicated(given)
  if (is_named_alike) match(outcome$names, given) else seq_along(given)
}

numeric_labels <- function(outcome, y, label) {
  order <- target_order(outcome, y, label)
  y <- as_doubles(y)
  if (is.unsorted(order)) y <- y[, order]
  found <- label_range(y)
  if (found$lowest == -Inf || found$highest == Inf) refuse_row(is.infinite(y), y, label, "finite")
  check_range(y, label_rule(outcome), label,
              paste("the", outcome$parameters$family %||% outcome$loss, "loss"), found)
  y
}

check_censoring <- function(type, outcome, label) {
  if (type %in% c("mright", "mcounting")) {
    abort(label, " has several kinds of event, which are competing risks. Fit a cause-specific ",
          "model for each, with the others as censored: `Surv(time, status == \"relapse\")`.")
  }
  allowed <- c("right", if (outcome$loss == "cox") "counting" else c("left", "interval"))
  if (!type %in% allowed) {
    abort(label, " is a `Surv` of type ", quoted(type), ", but the ", outcome$loss, " loss takes ",
          listed(quoted(allowed), "or"), ".")
  }
}

# The bounds between which each time is known to lie. With start times or `strata`, each row's entry
# and stratum follow.
survival_labels <- function(outcome, y, label, strata) {
  type <- attr(y, "type")
  check_censoring(type, outcome, label)
  y <- unclass(y)
  entry <- if (type == "counting") y[, 1]
  if (type == "counting") y <- y[, -1, drop = FALSE]
  status <- y[, "status"]
  if (type == "left") status <- 2 - status
  time <- replace(y[, 1], is.na(status), NA)
  refuse_row(is.infinite(time), time, label, "finite")
  lower <- replace(time, status == 2, if (outcome$loss == "aft") 0 else -.Machine$double.xmax)
  upper <- replace(time, status == 0, Inf)
  if (type == "interval") upper[which(status == 3)] <- y[which(status == 3), 2]
  if (outcome$loss == "aft") {
    refuse_row(lower < 0 | upper <= 0, time, label, "above 0 for the aft loss")
  }
  bounds <- cbind(lower, upper, deparse.level = 0) + 0
  if (!is.null(entry) || !is.null(strata)) {
    bounds <- cbind(bounds, entry %||% -Inf, strata %||% 1, deparse.level = 0)
  }
  bounds[rowSums(is.na(bounds)) > 0, ] <- NA
  bounds
}

outcome_labels <- function(outcome, y, label, strata = NULL) {
  kinds <- c(outcome_kind(y, label), outcome$kind)
  if (kinds[1] != kinds[2] && !all(kinds %in% numeric_outcomes)) {
    abort(label, " must hold ", outcome_descriptions[[outcome$kind]], ", as in training.")
  }
  switch(outcome$kind,
    classes = class_labels(y, outcome$levels[[1]], label),
    factors = do.call(cbind, Map(class_labels,
                                 flatten_columns(as.list(y))[target_order(outcome, y, label)],
                                 outcome$levels, ticked(outcome$names))),
    survival = survival_labels(outcome, y, label, strata),
    labels = ,
    number = ,
    targets = numeric_labels(outcome, y, label)
  )
}
