# Offsets: a known part of each score, from `offset()` in a formula and the `offset` argument.

# Adds up the parts that are given, as a vector or a column for each output.
total_offset <- function(parts, outcome, rows, label) {
  outputs <- output_count(outcome)
  parts <- lapply(Filter(Negate(is.null), parts), function(part) {
    if (is.data.frame(part) || (is.numeric(part) && length(dim(part)) > 2)) {
      part <- if (is.data.frame(part)) as_doubles(part) else matrix(part, nrow(part))
    }
    if (!is_plain_numeric(part)) abort(label, " must be numeric, not ", described(part), ".")
    check_rows(part, rows, label)
    # The same offset for every class would cancel out.
    if (!NCOL(part) %in% c(if (outcome$link != "softmax") 1, outputs)) {
      abort(label, " has ", counted(NCOL(part), "column"), ", but the model has ",
            counted(outputs, "output"), ".")
    }
    if (NCOL(part) > 1) return(as_doubles(part))
    part <- as.vector(as_doubles(part))
    # One column moves a distribution's location, and not its spread.
    if (outcome$link == "family") part %o% is_first_output(outcome) else part
  })
  Reduce(`+`, parts)
}

# Rows that take no part may have any offset.
check_offset <- function(offset, kept, label) {
  if (is.null(offset) || is.finite(sum(offset))) return(offset)
  is_kept <- seq_len(NROW(offset)) %in% (kept %||% seq_len(NROW(offset)))
  refuse_row(!is.finite(offset) & is_kept, offset, label, "finite")
  offset
}

# What a model keeps of its `offset` argument: the expression, if it reads columns alone.
remember_offset <- function(argument) {
  if (is.null(argument$value)) return(NULL)
  inputs <- argument$inputs
  is_portable <- length(inputs) > 0 &&
    all(free_variables(unscoped(argument$expression)) %in% inputs)
  if (is_portable) argument[c("expression", "inputs")] else list(inputs = character())
}

has_offset <- function(schema) !is.null(schema$offset) || length(schema$recipe$offsets) > 0

# The offset of other data. `given` stands for the training's `offset` argument.
offset_for <- function(model, data, given, env, label) {
  if (is_binned(data)) return(binned_offset(model, data, given, label))
  schema <- model$schema
  if (!is.null(schema$offset) && is.null(given)) {
    given <- column_argument_in(c(schema$offset, env = env), data)
    if (is.null(given)) abort("The model was trained with an offset, so ", label,
                              " needs an `offset` too.")
  }
  from_formula <- formula_offsets(schema$recipe, data, env, label)
  if (is.null(schema$offset) && !is.null(given) && length(from_formula) > 0) {
    abort("The formula's `offset()` is computed from ", label, ". Leave `offset` out.")
  }
  total_offset(c(from_formula, list(given)), model$outcome, nrow(data),
               paste("The offset of", label))
}
