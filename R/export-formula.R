# A formula's terms as expressions that every format can write. An expression is a number, the name
# of an input or of an earlier step, or a call of such expressions.

# These mean what they do in R, and give a missing value where R gives NA or NaN.
formula_operations <- c("+", "-", "*", "/", "<", "<=", ">", ">=", "==", "!=", "abs", "sqrt", "exp",
                        "log", "log2", "log10", "log1p")

is_base_function <- function(name, term) {
  code <- attr(term, "scope")$`function`[[name]]
  is.null(code) || identical(code, call(":::", quote(base), as.name(name)))
}

# The same call in fewer kinds of operation; NULL if there is nothing to simplify.
simplified_call <- function(code) {
  operator <- operator_of(code)
  if (operator %in% c("I", "(", "+") && length(code) == 2) return(code[[2]])
  if (operator == "-" && length(code) == 2) return(call("-", 0, code[[2]]))
  if (operator == "^" && identical(code[[3]], 2)) return(call("*", code[[2]], code[[2]]))
  if (operator != "scale") return(NULL)
  learnt <- lapply(as.list(code)[c("center", "scale")], unname)
  if (all(vapply(learnt, is_number, NA))) bquote((.(code[[2]]) - .(learnt[[1]])) / .(learnt[[2]]))
}

is_translated_call <- function(code) {
  operator <- operator_of(code)
  arguments <- as.list(code)[-1]
  # Two columns that are compared might hold text or dates.
  is_comparison <- grepl("[<>=]", operator)
  operator %in% formula_operations && length(arguments) == 2 - grepl("^[a-z]", operator) &&
    is.null(names(arguments)) && (!is_comparison || any(vapply(arguments, is_number, NA)))
}

# `code`, a part of `term`, in terms of the columns that may be `numbers`; NULL if it cannot be.
translated <- function(code, term, numbers) {
  if (is_number(code)) return(if (is.finite(code)) as.double(code))
  if (is.name(code)) return(if (as.character(code) %in% numbers) code)
  if (operator_of(code) == "" || !is_base_function(operator_of(code), term)) return(NULL)
  simpler <- simplified_call(code)
  if (!is.null(simpler)) return(translated(simpler, term, numbers))
  if (!is_translated_call(code)) return(NULL)
  arguments <- lapply(as.list(code)[-1], translated, term, numbers)
  if (all(lengths(arguments) > 0)) as.call(c(code[[1]], arguments))
}

# For `factor(x)`: the `column`, and if its levels are whole numbers or logical, those as `keys`.
factor_source <- function(term, levels) {
  operator <- operator_of(term)
  is_plain <- operator %in% c("factor", "as.factor", "ordered", "as.ordered", "as.character") &&
    length(term) == 2 && is.name(term[[2]]) && is_base_function(operator, term)
  if (!is_plain) return(NULL)
  keys <- utils::type.convert(levels, as.is = TRUE, na.strings = character())
  column <- as.character(term[[2]])
  if (!is.numeric(keys) && !is.logical(keys)) {
    # The text of a date or a time would depend on the database.
    return(if (!all(grepl("^[0-9]{4}-[0-9]{2}-[0-9]{2}", levels))) list(column = column))
  }
  if (!identical(as.character(keys), levels)) return(if (is.integer(keys)) list(column = column))
  if (!is.double(keys)) list(column = column, keys = as.double(keys))
}
