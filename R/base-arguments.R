# Checks of single arguments. Each returns the value in one form, so that 1L and 1 give one model.

is_string <- function(value) is.character(value) && length(value) == 1 && !is.na(value)

is_number <- function(value) {
  is.numeric(value) && !is.object(value) && length(value) == 1 && !is.na(value)
}

# A range of numbers. `above` leaves out the lowest; `unlimited` lets Inf stand for no limit.
number_rule <- function(lowest = 0, highest = Inf, whole = FALSE, above = FALSE,
                        unlimited = FALSE) {
  list(lowest = lowest, highest = highest, whole = whole, above = above, unlimited = unlimited)
}

count_rule <- function(lowest = 1, highest = .Machine$integer.max, unlimited = FALSE) {
  number_rule(lowest, highest, whole = TRUE, unlimited = unlimited)
}

follows_rule <- function(value, rule) {
  if (is.infinite(value)) return(rule$unlimited && value > 0)
  all(value >= rule$lowest, value <= rule$highest, value > rule$lowest | !rule$above,
      value == round(value) | !rule$whole)
}

check_number <- function(value, name, rule) {
  if (is_number(value) && follows_rule(value, rule)) return(as.double(value))
  is_capped <- rule$highest < .Machine$integer.max || (is_number(value) && value > rule$highest)
  abort(ticked(name), " must be a ", if (rule$whole) "whole ", "number ",
        if (rule$above) "above " else "of at least ", plain_number(rule$lowest),
        if (is_capped && is.finite(rule$highest)) paste(" and at most", plain_number(rule$highest)),
        if (rule$unlimited) ", or Inf", ", not ", described(value), ".")
}

check_choice <- function(value, name, choices) {
  if (is_string(value) && value %in% choices) return(as.vector(value))
  abort(ticked(name), " must be ", listed(quoted(choices), "or", Inf), ", not ", described(value),
        ".", choice_advice(value, name, choices))
}

# For an argument whose default lists its choices.
check_option <- function(value, name, choices) {
  if (identical(value, choices)) choices[1] else check_choice(value, name, choices)
}

check_flag <- function(value, name) {
  if (isTRUE(value) || isFALSE(value)) return(isTRUE(value))
  abort(ticked(name), " must be TRUE or FALSE, not ", described(value), ".",
        choice_advice(value, name))
}

# Other libraries take a level, of which 0 is silent.
check_verbose <- function(value) if (is_number(value)) value > 0 else check_flag(value, "verbose")

check_finite <- function(value, name) {
  if (is.numeric(value) && length(value) > 0 && all(is.finite(value))) return(as.double(value))
  abort(ticked(name), " must be finite numbers, not ", described(value), ".")
}

check_path <- function(value, name) {
  if (is_string(value) && nzchar(value)) return(path.expand(value))
  abort(ticked(name), " must be a path, not ", described(value), ".")
}

check_function <- function(value, name, form) {
  if (is.function(value)) return(value)
  abort(ticked(name), " must be a `", form, "`, not ", described(value), ".")
}

# The names of `...`, without evaluating it: a misspelt `weights` may name a column.
dot_names <- function(...) ...names() %||% character(...length())

# `elsewhere` lists, under the name of each other function, the arguments that belong there.
refuse_unknown <- function(given, caller, known, elsewhere = list()) {
  if (length(given) == 0) return(invisible())
  named <- setdiff(given, c(NA, ""))
  if (length(named) == 0) {
    abort("`", caller, "()` was given an argument with no name. Settings must be named.")
  }
  advice <- vapply(named, argument_advice, "", caller, setdiff(known, "..."), unlist(elsewhere))
  abort(paste0("`", caller, "()` has no argument ", ticked(named), ".", advice, collapse = "\n"))
}

need_package <- function(package, purpose) {
  if (requireNamespace(package, quietly = TRUE)) return(invisible())
  abort(purpose, " needs the ", package, " package. Install it.")
}
