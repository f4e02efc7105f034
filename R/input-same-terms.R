# Data for `init`, or with a `reference`, is read as the earlier data was. A call that asks for
# other predictors or another offset is refused, since it would not be obeyed.

refuse_other <- function(what, source, difference) {
  abort("The call asks for ", what, " than ", source, " has: ", difference, ". Give the same, or ",
        "leave ", source, " out.")
}

refuse_other_predictors <- function(names, source, fault) {
  if (length(names) == 0) return(invisible())
  refuse_other("other predictors", source, paste(fault, listed(ticked(names))))
}

# A function or a constant may have changed under the same label. A term such as scale(x) learns
# from its data, so then only what it is given can be compared.
is_same_transform <- function(term, earlier, input) {
  if (identical(term, earlier)) return(TRUE)
  values <- function(term, part = term) {
    try_term(part, input$data, scope_environment(term, input$env))
  }
  whole <- values(term)
  has_learnt <- is.call(term) && is.call(earlier) && is.matrix(whole) &&
    !identical(stats::makepredictcall(whole, term[1:2]), term[1:2])
  before <- values(earlier)
  if (!has_learnt) return(have_same_values(whole, before))
  identical(dim(whole), dim(before)) &&
    have_same_values(values(term, term[[2]]), values(earlier, earlier[[2]]))
}

# What a formula names must be what the earlier one did. The columns of `.` are not looked at here.
check_same_terms <- function(input, schema, source) {
  recipe <- input$recipe
  if (is.null(recipe) || !schema$is_named) return(invisible())
  earlier <- schema$recipe
  labels <- function(recipe, names) if (is.null(earlier)) names else recipe$labels
  own <- labels(recipe, input$raw$names)
  known <- labels(earlier, schema$names)
  unnamed <- setdiff(recipe$labels, input$named)
  refuse_other_predictors(setdiff(own, c(known, unnamed)), source, "it adds")
  if (is.null(earlier)) return(refuse_other_predictors(setdiff(known, own), source, "it lacks"))
  # `.` may stand for the columns from which the earlier terms are computed.
  covered <- Filter(function(term) all(value_names(unscoped(term)) %in% unnamed), earlier$calls)
  refuse_other_predictors(setdiff(known, c(own, names(covered))), source, "it lacks")
  both <- intersect(names(recipe$calls), names(earlier$calls))
  is_same <- Map(is_same_transform, recipe$calls[both], earlier$calls[both], list(input))
  refuse_other_predictors(both[!as.logical(is_same)], source, "a function or value changed in")
}

# The expressions whose sum is the offset; NULL among them for one that was given as a vector.
offset_terms <- function(schema) {
  c(schema$recipe$offsets, if (!is.null(schema$offset)) list(schema$offset$expression))
}

refuse_other_offset <- function(schema, source) {
  terms <- vapply(offset_terms(schema), function(term) {
    if (is.null(term)) "a vector" else ticked(term_label(term))
  }, "")
  refuse_other("another offset", source, paste("there it is", listed(terms)))
}

# Whether `parts` add up to what `terms` give on this data.
is_same_offset <- function(parts, terms, input) {
  if (!all(unlist(lapply(terms, free_variables)) %in% colnames(input$data))) return(FALSE)
  data <- formula_data(input$data, input$x_label)
  total <- function(parts) try_term(quote(Reduce(`+`, parts)), list(parts = parts), baseenv())
  have_same_values(total(parts), total(lapply(terms, evaluate_term, data, input$env)))
}

# As in predict(), `offset` may stand in for the reference's argument, but not for its formula's.
check_reference_offset <- function(input, schema) {
  is_doubled <- !is.null(input$offset$value) && is.null(schema$offset) && has_offset(schema)
  terms <- schema$recipe$offsets
  if (length(terms) == 0) terms <- Filter(Negate(is.null), offset_terms(schema))
  if (is_doubled || (length(input$offsets) > 0 && !is_same_offset(input$offsets, terms, input))) {
    refuse_other_offset(schema, "`reference`")
  }
}

# An offset that either fit took as a vector can be compared only if the data can show it.
has_offset_of <- function(input, schema) {
  earlier <- offset_terms(schema)
  own <- offset_terms(replace_offset(input$binned$schema %||% input["recipe"], input$offset))
  is_vector <- function(terms) vapply(terms, is.null, NA)
  if (!is.null(input$binned)) {
    labels <- function(terms) sort(vapply(terms, term_label, ""))
    return(any(is_vector(c(own, earlier))) || identical(labels(own), labels(earlier)))
  }
  if (any(is_vector(earlier))) {
    terms <- schema$recipe$offsets
    return(length(terms) == 0 || length(input$offsets) == 0 ||
             (length(own) > length(input$offsets) && is_same_offset(input$offsets, terms, input)))
  }
  is_shown <- all(unlist(lapply(earlier, free_variables)) %in% colnames(input$data))
  if (!is_shown) return(any(is_vector(own)))
  identical(own, earlier) || is_same_offset(data_offsets(input), earlier, input)
}

# Every column of a fit's `x` or `.` is a predictor, so an extra one cannot be ignored here.
check_same_as_init <- function(input, schema) {
  if (has_offset(schema) && length(data_offsets(input)) > 0 && !has_offset_of(input, schema)) {
    refuse_other_offset(schema, "`init`")
  }
  check_same_strata(input$binned$schema$recipe %||% input$recipe, schema$recipe, "`init`")
  if (!is.null(input$binned) || !schema$is_named || !input$raw$is_named) return(invisible())
  input$named <- input$recipe$labels
  check_same_terms(input, schema, "`init`")
  if (!is.null(input$recipe)) return(invisible())
  read <- c(schema$recipe$inputs,
            unlist(lapply(c(schema$recipe$response, offset_terms(schema)), free_variables)))
  nested <- if (is.data.frame(input$data)) raw_table(as.data.frame(input$data)[
    intersect(read, names(input$data))
  ])$names
  refuse_other_predictors(setdiff(input$raw$names, c(schema$names, read, nested)), "`init`",
                          "it adds")
}
