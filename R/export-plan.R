# What every format of gbt_export() is written from:
#
#   inputs     the raw columns, by `name` and `kind`: "text", or a kind of column that is a number.
#              Expressions call them input1, input2, ...
#   variables  the predictors that the trees split, each with an `expression`. One of labels has the
#              `keys` of its levels, as text or numbers; any other has `cuts`. A value's cell is 0
#              if it is missing, and else its level or interval, from 1. With linear leaves,
#              `levels` is what a line reads in each of those.
#   nodes      from model_nodes(), numbered by `variables`. A split of numbers sends the cells
#              from 1 to its `position` left. One of labels lists the `cells` of its shorter side,
#              and says whether it `lists_left`.
#   terms      of linear leaves: each one's `variable`, `fill` and `centre`
#   starts     the expression from which each raw score starts
#   layers, outputs   from link_steps()

# `input(name, kind)` lists a column once, and gives its name in expressions.
new_inputs <- function() {
  inputs <- list2env(list(name = character(), kind = character(), computed = character()))
  inputs$input <- function(name, kind) {
    if (!name %in% inputs$name) {
      inputs$name <- c(inputs$name, name)
      inputs$kind <- c(inputs$kind, kind)
    }
    place <- match(name, inputs$name)
    if (inputs$kind[place] != kind) {
      abort("The formula reads ", ticked(name), " in two ways that cannot be exported together. ",
            "Compute its terms beforehand, and train again.")
    }
    as.name(sprintf("input%d", place))
  }
  inputs
}

# NULL if the term cannot be translated.
numeric_expression <- function(term, schema, inputs) {
  numbers <- setdiff(free_variables(term), schema$names[schema$kinds != "number"])
  code <- translated(unscoped(term), term, numbers)
  columns <- sapply(all.vars(code), inputs$input, "number", simplify = FALSE)
  do.call(substitute, list(code, columns))
}

predictor_source <- function(j, schema, inputs) {
  name <- schema$names[j]
  term <- schema$recipe$calls[[name]]
  levels <- schema$levels[[j]]
  is_labelled <- is_labelled_kind(schema$kinds[j])
  source <- if (is_labelled) factor_source(term, levels)
  if (!is.null(source)) {
    kind <- if (is.null(source$keys)) "text" else "number"
    return(list(expression = inputs$input(source$column, kind), keys = source$keys %||% levels))
  }
  code <- if (schema$kinds[j] == "number") numeric_expression(term, schema, inputs)
  is_raw <- is.null(schema$recipe) || name %in% schema$recipe$inputs
  if (is.null(code) && !is_raw) inputs$computed <- c(inputs$computed, name)
  list(expression = code %||% inputs$input(name, if (is_labelled) "text" else schema$kinds[j]),
       keys = if (is_labelled) as.character(levels))
}

# For each output, an expression or NULL.
offset_parts <- function(term, model, inputs) {
  outcome <- model$outcome
  count <- length(model$intercept)
  code <- if (outcome$link != "softmax") numeric_expression(term, model$schema, inputs)
  parts <- list(code)
  if (is.null(code)) {
    names <- if (is.null(term)) "offset" else term_label(term)
    if (count > 1 && outcome$link != "family") names <- paste0(names, ".", seq_len(count))
    inputs$computed <- c(inputs$computed, names)
    parts <- lapply(names, inputs$input, "number")
  }
  replace(rep_len(parts, count), outcome$link == "family" & !is_first_output(outcome), list(NULL))
}

score_starts <- function(model, inputs) {
  parts <- lapply(offset_terms(model$schema), offset_parts, model, inputs)
  lapply(seq_along(model$intercept), function(k) {
    offset <- sum_of(Filter(length, lapply(parts, `[[`, k)))
    if (is.null(offset)) model$intercept[k] else call("+", model$intercept[k], offset)
  })
}

with_cells <- function(nodes, variables, used) {
  nodes$variable <- match(nodes$variable, used)
  nodes$position <- rep(NA_integer_, length(nodes$variable))
  nodes$cells <- vector("list", length(nodes$variable))
  nodes$lists_left <- rep(TRUE, length(nodes$variable))
  for (own in split(seq_along(nodes$variable), nodes$variable)) {
    variable <- variables[[nodes$variable[own[1]]]]
    if (is.null(variable$keys)) {
      nodes$position[own] <- findInterval(nodes$threshold[own], variable$cuts)
      next
    }
    left <- lapply(own, function(node) {
      codes <- nodes$codes[[node]] %||% which(seq_along(variable$keys) < nodes$threshold[node])
      c(if (nodes$missing_left[node]) 0L, codes)
    })
    is_long <- lengths(left) > length(variable$keys) / 2
    left[is_long] <- lapply(left[is_long], setdiff, x = 0:length(variable$keys))
    # No row has the cell -1, which saves the formats from an empty list.
    nodes$cells[own] <- replace(left, lengths(left) == 0, -1L)
    nodes$lists_left[own] <- !is_long
  }
  nodes
}

export_plan <- function(model, type) {
  schema <- model$schema
  inputs <- new_inputs()
  sources <- lapply(seq_along(schema$names), predictor_source, schema, inputs)
  nodes <- model_nodes(model)
  # A model with no split still needs a column to count the rows by.
  used <- sort(unique(c(1L, nodes$variable)))
  cuts <- term_cuts(model)
  variables <- lapply(used, function(j) {
    own <- cuts[[j]] %||% numeric()
    values <- if (is_labelled_kind(schema$kinds[j])) seq_along(schema$levels[[j]]) else c(-Inf, own)
    c(sources[[j]], list(cuts = own, levels = if (j %in% (model$ensemble$term_variable + 1)) {
      line_levels(model, j, values)
    }))
  })
  ensemble <- model$ensemble
  terms <- list(variable = match(ensemble$term_variable + 1, used), fill = ensemble$term_fill,
                centre = ensemble$term_centre)
  c(list(variables = variables, nodes = with_cells(nodes, variables, used),
         terms = if (length(unlist(nodes$terms)) > 0) lapply(terms, `[`, unlist(nodes$terms)),
         starts = score_starts(model, inputs), inputs = mget(c("name", "kind"), inputs),
         computed = inputs$computed), link_steps(model, type))
}

# Writes an expression by a format's `operations`: for each, a pattern for sprintf() or a function
# of the written arguments. `number` and `name` write those.
written <- function(code, operations) {
  if (is.numeric(code)) return(operations$number(code))
  if (is.name(code)) return(operations$name(as.character(code)))
  operator <- as.character(code[[1]])
  arguments <- lapply(unname(as.list(code)[-1]), written, operations)
  if (operator == "(") return(arguments[[1]])
  way <- operations[[operator]]
  if (is.function(way)) do.call(way, arguments) else do.call(sprintf, c(way, arguments))
}

# For each of the `operators`, the `pattern` with that in place of OP.
operator_patterns <- function(operators, pattern, spellings = operators) {
  stats::setNames(lapply(spellings, sub, pattern = "OP", x = pattern, fixed = TRUE), operators)
}

comparisons <- c("<", "<=", ">", ">=", "==", "!=")
