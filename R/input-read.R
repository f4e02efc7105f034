# From the forms in which a user gives data to one form: raw predictors, an outcome and its extras.

is_formula <- function(value) inherits(value, "formula")

# Takes the given ones of `x`, `y`, `formula` and `data`, and gives `x` with `y` or `formula`.
sort_inputs <- function(given, caller) {
  if ("formula" %in% names(given) && !is_formula(given$formula)) {
    abort("`formula` must be a formula such as `y ~ .`, not ", described(given$formula), ".")
  }
  if (length(given) == 1 && is_binned(given[[1]])) return(list(x = given[[1]]))
  formulas <- vapply(given, is_formula, NA)
  if (length(given) != 2 || all(formulas)) {
    abort("Give predictors and an outcome, as in `", caller, "(x, y)`, or a formula and its ",
          "data, as in `", caller, "(y ~ ., data)`.")
  }
  if (any(formulas)) return(list(x = given[!formulas][[1]], formula = given[formulas][[1]]))
  # Beside `data =`, the outcome may come first or be named.
  is_data <- names(given) == "data"
  if (any(is_data)) list(x = given$data, y = given[!is_data][[1]]) else given
}

# An argument that is looked up in the data first. `force` gives its ordinary value.
column_argument <- function(expression, force, data, env, name) {
  columns <- if (is.data.frame(data)) names(data) else character()
  if (!any(free_variables(expression) %in% columns)) {
    value <- tryCatch(force(), error = function(error) {
      abort(ticked(name), " could not be computed: ", conditionMessage(error),
            if (is.name(expression)) paste0(".", suggestion(as.character(expression), columns)))
    })
    if (!is_string(value) || !is.data.frame(data)) return(list(value = value, env = env))
    find_columns(value, columns, paste("The data, in which", ticked(name), "is looked up,"))
    expression <- as.name(value)
  }
  value <- evaluate_term(expression, data, env)
  expression <- scoped_without_rows(direct_term(expression, data, env), data, env)
  list(value = value, expression = expression,
       inputs = intersect(free_variables(expression), columns), env = env)
}

# Where the user made the call, for what a stored expression could not save.
calling_env <- function(columns) columns$weights[["env"]] %||% globalenv()

# Those of `weights`, `offset` and `groups` that the function with this `frame` has.
column_arguments <- function(frame, data, env) {
  Map(function(name) {
    expression <- eval(call("substitute", as.name(name)), frame)
    column_argument(expression, function() frame[[name]], data, env, name)
  }, intersect(c("weights", "offset", "groups"), names(frame)))
}

# The same argument for other data; NULL if it did not come from columns that this data has too.
column_argument_in <- function(argument, data) {
  if (length(argument$inputs) == 0 || !all(argument$inputs %in% names(data))) return(NULL)
  if (!is.null(attr(argument$expression, "scope"))) {
    find_columns(free_variables(argument$expression), names(data),
                 paste("The data for", ticked(term_label(argument$expression))))
  }
  evaluate_term(argument$expression, data, argument$env)
}

read_with_formula <- function(formula, data, reserved) {
  data <- formula_data(check_table(data, "`data`"), "`data`")
  input <- read_formula(formula, data, reserved)
  c(input[c("y", "offsets", "recipe", "response", "env", "named", "strata")],
    list(data = structure(input$sources, row.names = .set_row_names(nrow(data)),
                          class = "data.frame"),
         raw = raw_columns(input$columns, nrow(data)), x_label = "`data`",
         y_label = ticked(term_label(formula[[2]]))))
}

read_with_outcome <- function(x, y, reserved, is_shard, env) {
  x <- check_table(x, "`x`")
  input <- list(y = y, x_label = "`x`", y_label = "`y`", env = env, data = x)
  if (!is.data.frame(x)) return(c(input, list(raw = raw_table(x))))
  if (is_string(y) && (nrow(x) != 1 || (is_shard && y %in% names(x)))) {
    input$y <- x[[find_columns(y, names(x), "`x`")]]
    input$y_label <- ticked(y)
    input$response <- as.name(y)
    reserved <- c(reserved, y)
  }
  columns <- as.list(x)
  columns[names(columns) %in% reserved] <- NULL
  c(input, list(raw = raw_columns(columns, nrow(x))))
}

raw_input <- function(given, columns, is_shard) {
  reserved <- unlist(lapply(columns, `[[`, "inputs"))
  input <- if (is.null(given[["formula"]])) {
    read_with_outcome(given[["x"]], given[["y"]], reserved, is_shard, calling_env(columns))
  } else {
    read_with_formula(given[["formula"]], given[["x"]], reserved)
  }
  c(input, columns)
}

# `columns` are the weights, offset and groups, as `column_argument()` gives them.
read_input <- function(given, columns, cluster = NULL) {
  input <- if (is_binned(given[["x"]])) binned_input(given, columns) else
    raw_input(given, columns, !is.null(cluster))
  rows <- joined_count(cluster, input$raw$rows)
  if (rows == 0) abort(input$x_label, " has no rows.")
  check_limit(rows, "rows", "The data")
  c(input, list(cluster = cluster))
}
