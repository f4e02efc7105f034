# What an expression of the user's looks up, and its value on some rows.

operator_of <- function(expression) {
  if (is.call(expression) && is.name(expression[[1]])) as.character(expression[[1]]) else ""
}

# The same, but it sees through `package::`.
function_name <- function(expression) {
  is_qualified <- is.call(expression) && operator_of(expression[[1]]) %in% c("::", ":::")
  if (is_qualified) as.character(expression[[1]][[3]]) else operator_of(expression)
}

term_label <- function(term) if (is.name(term)) as.character(term) else deparse1(unscoped(term))

# The names that data must supply for an expression to be computed.
free_variables <- function(expression) {
  if (is.name(expression)) return(setdiff(as.character(expression), ""))
  operator <- operator_of(expression)
  if (!is.call(expression) || operator %in% c("::", ":::", "function")) return(character())
  arguments <- as.list(expression)[if (operator %in% c("$", "@")) 2 else -1]
  setdiff(as.character(unlist(lapply(arguments, free_variables))),
          names(attr(expression, "scope")$any))
}

# These may be given a function's name as a string.
takes_function_name <- "apply$|^(do.call|match.fun|get|get0|Map|Reduce|outer|sweep|Vectorize)$"

# Every name that code may look up, also inside the functions that it defines. Each is named by the
# mode of the look-up, "function" or "any".
looked_up <- function(code, local = character()) {
  if (is.name(code)) return(if (!as.character(code) %in% c(local, "")) c(any = as.character(code)))
  operator <- operator_of(code)
  if (!is.call(code) || operator %in% c("::", ":::")) return(NULL)
  parts <- unname(as.list(code))
  found <- list()
  for (i in seq_along(parts)[-1]) {
    if (operator == "{" && operator_of(parts[[i - 1]]) %in% c("<-", "=")) {
      assigned <- parts[[i - 1]][[2]]
      if (is.name(assigned)) local <- c(local, as.character(assigned))
    }
    found[[i]] <- looked_up_in_argument(code, i, local)
  }
  head <- if (operator == "") looked_up(code[[1]], local) else if (!operator %in% local) {
    c(`function` = operator)
  }
  c(head, unlist(found))
}

looked_up_in_argument <- function(code, place, local) {
  operator <- operator_of(code)
  names_place <- switch(operator, `$` = , `@` = 3, `<-` = , `=` = 2, 0)
  if (place == names_place && is.name(code[[place]])) return(NULL)
  local <- c(local, switch(operator, `for` = if (place != 3) as.character(code[[2]]),
                           `function` = names(code[[2]])))
  if (is.pairlist(code[[place]])) return(unlist(unname(lapply(code[[place]], looked_up, local))))
  is_function_name <- is_string(code[[place]]) && nzchar(code[[place]]) &&
    grepl(takes_function_name, function_name(code))
  if (is_function_name) c(`function` = code[[place]]) else looked_up(code[[place]], local)
}

value_names <- function(code) {
  found <- looked_up(code)
  as.character(unique(found[names(found) == "any"]))
}

evaluate_term <- function(term, columns, env) {
  tryCatch({
    saved <- scope_environment(term, env)
    check_redefined(term, eval(term, columns, saved), columns, saved, env)
  }, error = function(error) {
    abort(ticked(term_label(term)), " could not be computed: ", conditionMessage(error))
  })
}

# An evaluation that the user did not ask for: silent, NULL if it fails, and with no effect on the
# random numbers that follow.
try_term <- function(term, columns, env) {
  seed <- globalenv()$.Random.seed
  on.exit(if (!is.null(seed)) assign(".Random.seed", seed, globalenv()))
  tryCatch(suppressMessages(suppressWarnings(eval(term, columns, env))), error = function(...) NULL)
}

have_same_values <- function(one, other) {
  cells <- function(values) {
    if (is.list(values)) return(unname(lapply(values, cells)))
    if (is.factor(values)) as.character(values) else as.vector(unclass(values))
  }
  isTRUE(all.equal(cells(one), cells(other), check.attributes = FALSE))
}

# Computes a term again on some of its rows. Each then keeps its value ("own row") or does not
# ("other rows"), or the term gives all its `values` regardless ("no row").
row_dependence <- function(term, values, columns, rows, env) {
  columns <- columns[intersect(value_names(term), names(columns))]
  verdict <- "unknown"
  pair <- seq_len(min(2, max(0, rows - 1)))
  for (some in Filter(length, list(pair, rows + 1 - pair, seq_len(min(rows %/% 2, 1000))))) {
    again <- try_term(term, lapply(columns, take_rows, some), env)
    if (NROW(again) == rows) return("no row")
    if (NROW(again) != length(some) || length(again) != length(take_rows(values, some))) next
    if (!have_same_values(again, take_rows(values, some))) return("other rows")
    verdict <- "own row"
  }
  verdict
}
