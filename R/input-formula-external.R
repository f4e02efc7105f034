# Terms that read external objects, as `d$x` and `get(name)` do, are rewritten to read the data's
# own columns, so that they also work on new data.

indirect_readers <- c("get", "get0", "mget", "eval")

# The lists, environments and matrices that a term takes from outside the data.
external_tables <- function(term, data, env) {
  values <- lapply(stats::setNames(nm = setdiff(value_names(term), names(data))), function(name) {
    try_term(as.name(name), NULL, env)
  })
  Filter(function(value) is.list(value) || is.environment(value) || is.matrix(value), values)
}

is_indirect <- function(term, data, env) {
  is.call(term) &&
    (any(indirect_readers %in% all.names(term)) || length(external_tables(term, data, env)) > 0)
}

# The columns of the data that a term reads from an outside table with the same rows, or more. They
# are found by blanking half of the candidates at a time.
external_columns <- function(term, data, env) {
  tables <- Filter(function(table) length(dim(table)) == 2, external_tables(term, data, env))
  tables <- lapply(tables, function(table) if (is.list(table)) as.data.frame(table) else table)
  shared <- lapply(tables, function(table) {
    Filter(function(name) is.atomic(data[[name]]) && all(data[[name]] %in% table[, name]),
           intersect(colnames(table), names(data)))
  })
  blanked <- function(names) {
    blank <- function(table, own) `[<-`(table, , intersect(own, names), NA)
    try_term(term, c(Map(blank, tables, shared), data), env)
  }
  search <- function(names) {
    if (identical(blanked(names), before)) return(NULL)
    if (length(names) == 1) return(names)
    unlist(lapply(split(names, seq_along(names) %% 2), search), use.names = FALSE)
  }
  if (length(unlist(shared)) == 0) return(NULL)
  before <- blanked(character())
  search(unique(unlist(shared)))
}

# Code that takes a term's `value` straight from the columns, or NULL.
column_code <- function(term, value, data, env) {
  is_column <- function(name, value) identical(unname(data[[name]]), unname(value))
  holding <- function(names) Filter(function(name) is_column(name, value), names)
  names <- holding(intersect(all.vars(term), names(data)))
  if (length(names) == 0) names <- holding(setdiff(names(data), c("", NA)))
  if (length(names) > 1) names <- c(intersect(external_columns(term, data, env), names), names)
  if (length(names) > 0) return(as.name(names[1]))
  names <- colnames(value)
  if (length(names) == 0 || !all(names %in% names(data))) return(NULL)
  parts <- if (is.matrix(value)) matrix_columns(value) else as.list(value)
  if (!all(mapply(is_column, names, parts))) return(NULL)
  columns <- lapply(stats::setNames(nm = names), as.name)
  if (is.matrix(value)) as.call(c(quote(cbind), columns)) else
    call("list2DF", as.call(c(quote(list), columns)))
}

# The code that with() or eval() runs, if that gives the same `value` on the data.
inner_code <- function(term, value, data, env) {
  if (length(term) < 2) return(NULL)
  code <- switch(function_name(term),
    with = term[[length(term)]],
    eval = try_term(term[[2]], data, env)
  )
  if (is.expression(code) && length(code) == 1) code <- code[[1]]
  if (is.language(code) && identical(try_term(code, data, env), value)) code
}

# With `seeks_columns`, a part with one value for each row is looked for among the data's columns.
rewrite_indirect <- function(term, data, env, seeks_columns) {
  if (operator_of(term) %in% c("function", "quote", "~") || !is_indirect(term, data, env)) {
    return(term)
  }
  reads_columns <- function(code) any(value_names(code) %in% names(data))
  value <- try_term(term, data, env)
  has_rows <- seeks_columns && NROW(value) == nrow(data)
  if (!has_rows && is_constant(value) && !reads_columns(term)) return(value)
  code <- if (has_rows) column_code(term, value, data, env) %||% inner_code(term, value, data, env)
  if (!is.null(code)) return(rewrite_indirect(code, data, env, TRUE))
  code <- as.call(lapply(as.list(term), rewrite_indirect, data, env, seeks_columns))
  if (has_rows && !reads_columns(code)) term else code
}

is_constant <- function(value) !is.null(value) && is.atomic(value) && is_plain(value)

# A term that already reads its rows from the data, such as `x - mean(d$x)`, only has its constants
# written in.
direct_term <- function(term, data, env) {
  if (!is_indirect(term, data, env)) return(term)
  values <- try_term(term, data, env)
  if (NROW(values) != nrow(data)) return(term)
  follows_rows <- row_dependence(term, values, data, nrow(data), env) == "own row"
  rewrite_indirect(term, data, env, !follows_rows)
}

# Sorts the names that a formula uses and the data lacks into vectors as long as the data, which
# act as its columns, and constants, which are written into the terms.
external_values <- function(terms, data, env) {
  is_name <- vapply(terms, is.name, NA)
  bare <- vapply(terms[is_name], as.character, "")
  wanted <- setdiff(c(bare, unlist(lapply(terms[!is_name], free_variables))), names(data))
  values <- mget(wanted, env, ifnotfound = list(NULL), inherits = TRUE)
  is_column <- vapply(values, function(value) is.atomic(value) && NROW(value) == nrow(data), NA)
  is_absent <- vapply(values, is.null, NA) | (!is_column & wanted %in% bare)
  if (any(is_absent)) refuse_absent(wanted[is_absent][1], names(data), "`data`")
  list(columns = values[is_column], constants = Filter(is_constant, values[!is_column]))
}

# The scope of an outcome, weights or an offset must not store vectors of training rows. Such names
# are left out of it, so new data must supply them.
scoped_without_rows <- function(term, data, env) {
  may_be_rows <- Filter(function(name) {
    value <- try_term(as.name(name), NULL, env)
    !is.function(value) && (!is.atomic(value) || NROW(value) == nrow(data))
  }, setdiff(free_variables(term), names(data)))
  are_constants <- length(may_be_rows) == 0 ||
    row_dependence(term, try_term(term, data, env), data, nrow(data), env) == "own row"
  scoped(term, env, c(names(data), if (!are_constants) may_be_rows))
}
