# `class_weights`, which multiply the weights of each class's rows.

check_class_weights <- function(value) {
  if (is.character(value)) return(check_choice(value, "class_weights", "balanced"))
  classes <- names(value)
  if (!is.numeric(value) || length(classes) == 0 || anyDuplicated(classes) > 0 ||
        !all(is.finite(value) & value >= 0)) {
    abort("`class_weights` must be \"balanced\", or weights of 0 or more that are named by class, ",
          "as in `c(fraud = 20, ok = 1)`.")
  }
  stats::setNames(as.double(value), enc2utf8(classes))
}

# Every class that has rows gets the same total, and all together keep theirs.
balanced_weights <- function(part, count) {
  joined <- joined_labels(part)
  by_class <- split(joined$weights %||% rep(1, length(joined$labels)),
                    factor(joined$labels, seq_len(count) - 1))
  totals <- vapply(by_class, exact_sum, 0, USE.NAMES = FALSE)
  ifelse(totals > 0, exact_sum(totals) / sum(totals > 0) / totals, 1)
}

# A weight for each class, in order.
resolve_class_weights <- function(given, input, outcome) {
  if (outcome$kind != "classes") {
    abort("`class_weights` needs one column of classes, but ", input$y_label, " holds ",
          outcome_descriptions[[outcome$kind]], ". Use `weights`, or make it a factor.")
  }
  classes <- outcome$levels[[1]]
  if (is.character(given)) {
    weights <- balanced_weights(training_part(input, outcome), length(classes))
    return(stats::setNames(weights, classes))
  }
  unknown <- setdiff(names(given), classes)
  if (length(unknown) > 0) {
    abort("`class_weights` names ", quoted(unknown[1]), ", but the classes are ",
          listed(quoted(classes)), ".")
  }
  stats::setNames(replace(rep(1, length(classes)), match(names(given), classes), given), classes)
}

# A `job` has an `input` and a `call`.
with_class_weights <- function(job) {
  call <- job$call
  given <- call$given[["class_weights"]] %||% call$init$settings$class_weights
  if (is.null(given)) return(job)
  outcome <- call$init$outcome %||% input_outcome(job$input, call$loss, call$given[["quantiles"]])
  job$input$class_weights <- job$call$given$class_weights <-
    resolve_class_weights(given, job$input, outcome)
  job
}

times_class_weights <- function(part, class_weights) {
  if (is.null(class_weights)) return(part$weights)
  factors <- unname(class_weights)[part$labels + 1]
  check_weights((part$weights %||% 1) * replace(factors, is.na(factors), 1), part$rows,
                "The weights times `class_weights`", cluster = part$cluster)
}
