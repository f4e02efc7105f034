# A model as one C file: inst/export/model.c, with the model's tables and a function that uses them.

trees_abreast <- 32

c_numbers <- function(values) {
  ifelse(is.finite(values), sprintf("%a", values), ifelse(values > 0, "HUGE_VAL", "-HUGE_VAL"))
}

# Every byte that could end a string or a comment, or start a trigraph, is written in octal.
c_strings <- function(texts) {
  escapes <- sprintf("\\%03o", 1:255)
  plain <- setdiff(32:126, utf8ToInt("\"\\*/?"))
  escapes[plain] <- intToUtf8(plain, multiple = TRUE)
  vapply(enc2utf8(texts), function(text) {
    paste(c("\"", escapes[as.integer(charToRaw(text))], "\""), collapse = "")
  }, "", USE.NAMES = FALSE)
}

# C has no empty array, so an empty one gets a `spare` item.
c_array <- function(type, name, items, spare = "0") {
  if (length(items) == 0) items <- spare
  if (is.numeric(items)) items <- sprintf("%.0f", items)
  ends <- ifelse(seq_along(items) %% 4 == 0, ",\n", ", ")
  sprintf("static const %s %s[] = {\n%s};", type, name, paste0(items, ends, collapse = ""))
}

c_operations <- function(inputs) {
  is_text <- inputs$kind == "text"
  places <- ifelse(is_text, sprintf("labels[%d]", cumsum(is_text) - 1L),
                   sprintf("numbers[%d]", cumsum(!is_text) - 1L))
  functions <- c("sqrt", "exp", "log", "log2", "log10", "log1p", "exact_exp", "exact_log")
  c(operator_patterns(c("+", "-", "*", "/"), "(%s OP %s)"), operator_patterns(functions, "OP(%s)"),
    operator_patterns(comparisons, "compared(%1$s OP %2$s, %1$s, %2$s)"),
    abs = "fabs(%s)", pmin = "smaller(%s, %s)", pmax = "larger(%s, %s)", number = c_numbers,
    name = function(name) {
      place <- strtoi(sub("^(input|score)", "", name))
      switch(substr(name, 1, 5), input = places[place], score = sprintf("scores[%d]", place - 1L),
             name)
    })
}

c_unsigned <- function(values) sprintf("uint%d_t", 8L * 2L^findInterval(max(values), 2^c(8, 16)))

# For the splits of one variable of labels, each one's number among the distinct `tests`, and the
# `bytes` of a row of bits for each cell, which say where it goes right. `room` limits the bits.
label_turns <- function(cells, lists_left, levels, room) {
  keys <- paste(lists_left, vapply(cells, toString, ""))
  is_first <- !duplicated(keys)
  unlisted <- c(lists_left[is_first], logical(-sum(is_first) %% 8))
  if (length(unlisted) * (levels + 1) > room) {
    abort("The model's splits of factors are too large for a C file.")
  }
  listing <- split(rep(seq_len(sum(is_first)), lengths(cells[is_first])),
                   factor(unlist(cells[is_first]), 0:levels))
  list(tests = match(keys, keys[is_first]) - 1, stride = length(unlisted),
       bytes = unlist(lapply(listing, function(own) {
         packBits(replace(unlisted, own, !unlisted[own]))
       }), use.names = FALSE))
}

# The table `turns` of inst/export/model.c: its `words`, the length of its `run` of ones, the bit at
# which each variable's rows have their `starts`, their `strides`, and each node's place in a row.
c_turns <- function(nodes, variables) {
  is_leaf <- is.na(nodes$variable)
  tests <- replace(nodes$position, is_leaf, sequence(tabulate(nodes$tree[is_leaf])) - 1)
  run <- 8 * ceiling(max(tests + 2, lengths(lapply(variables, `[[`, "cuts")) + 2, na.rm = TRUE) / 8)
  bytes <- rep(as.raw(c(255, 0)), each = run / 8)
  starts <- strides <- numeric(length(variables))
  for (own in split(which(is.na(tests)), nodes$variable[is.na(tests)])) {
    variable <- nodes$variable[own[1]]
    starts[variable] <- 8 * length(bytes)
    rows <- label_turns(nodes$cells[own], nodes$lists_left[own], length(variables[[variable]]$keys),
                        2^30 - starts[variable])
    tests[own] <- rows$tests
    strides[variable] <- rows$stride
    bytes <- c(bytes, rows$bytes)
  }
  list(words = colSums(matrix(c(as.integer(bytes), numeric(-length(bytes) %% 4)), 4) * 256^(0:3)),
       run = run, starts = starts, strides = strides, tests = tests)
}

c_trees <- function(plan) {
  nodes <- plan$nodes
  turns <- c_turns(nodes, plan$variables)
  is_leaf <- is.na(nodes$variable)
  count <- length(nodes$roots)
  walked <- pmin(seq_len(ceiling(count / trees_abreast) * trees_abreast), count)
  depths <- matrix(tree_depths(nodes)[walked], trees_abreast)
  sizes <- c(VARIABLES = length(plan$variables), TREES = count, ABREAST = trees_abreast,
             WIDTH = ncol(nodes$values), RUN = turns$run, IS_LINEAR = !is.null(plan$terms))
  lefts <- replace(nodes$left - seq_along(is_leaf), is_leaf, 0)
  slots <- replace(2 * nodes$variable - nodes$missing_left, is_leaf, 0)
  # The smaller the nodes, the more of them stay in the cache. A test takes at least 16 bits, so
  # that no node has the odd size of three bytes.
  c(sprintf("typedef struct {\n  %s test;\n  %s left;\n  %s slot;\n} Node;",
            c_unsigned(c(turns$tests, 256)), c_unsigned(lefts), c_unsigned(slots)),
    sprintf("enum { %s };", toString(sprintf("%s = %.0f", names(sizes), sizes))),
    c_array("Node", "nodes", sprintf("{%.0f,%.0f,%.0f}", turns$tests, lefts, slots)),
    c_array("uint32_t", "turns", turns$words), c_array("uint32_t", "row_starts", turns$starts),
    c_array("uint32_t", "row_strides", turns$strides),
    c_array("int32_t", "roots", nodes$roots[walked] - 1),
    c_array("int32_t", "depths", apply(depths, 2, max)),
    c_array("int32_t", "first_leaves", match(seq_len(count), nodes$tree[is_leaf]) - 1),
    c_array("int32_t", "first_outputs", nodes$output - 1),
    c_array("double", "values", c_numbers(t(nodes$values))))
}

c_lines <- function(plan) {
  terms <- plan$terms
  levels <- lapply(plan$variables, `[[`, "levels")
  slopes <- if (!is.null(terms)) t(plan$nodes$slopes[seq_along(terms$fill), , drop = FALSE])
  c(c_array("int32_t", "first_terms", c(0, cumsum(lengths(plan$nodes$terms)), 0)),
    c_array("Term", "terms", sprintf("{%d, %a, %a}", terms$variable - 1L, terms$fill, terms$centre),
            "{0, 0, 0}"),
    c_array("double", "slopes", c_numbers(as.double(slopes))),
    c_array("int32_t", "first_levels", cumsum(lengths(levels)) - lengths(levels)),
    c_array("double", "levels", c_numbers(as.double(unlist(levels)))))
}

# The `table` of a variable's cuts or keys, and the `call` that finds its cell there.
c_cell <- function(variable, place, operations) {
  name <- sprintf("cells_of_%d", place)
  items <- variable$keys %||% variable$cuts
  finder <- if (is.character(items)) "label" else if (is.null(variable$keys)) "interval" else "key"
  order <- order(items, method = "radix")
  value <- written(variable$expression, operations)
  list(call = sprintf("      %s_cell(%s, %s, %d),", finder, value, name, length(items)),
       table = if (finder != "label") c_array("double", name, c_numbers(items)) else
         c_array("Label", name, sprintf("{%s, %d}", c_strings(items[order]), order), "{0, 0}"))
}

c_comment <- function(plan, signature) {
  units <- c(Date = ", in days since 1970", POSIXt = ", in seconds since 1970",
             difftime = ", in seconds", number = "", text = "")
  entries <- function(array, names, kinds = "text") {
    sprintf("  %s[%d]  %s%s", array, seq_along(names) - 1L, c_strings(names), units[kinds])
  }
  inputs <- plan$inputs
  is_text <- inputs$kind == "text"
  lines <- c(
    paste0("  ", signature, ";"), "",
    "predicts one row. A missing number is NAN. A label is UTF-8 text, or NULL if it is missing.",
    "It keeps no state, so threads may share it. -DGBT_PREDICT=name gives it another name.", "",
    entries("numbers", inputs$name[!is_text], inputs$kind[!is_text]),
    entries("labels", inputs$name[is_text]), entries("out", names(plan$outputs))
  )
  c("/* A model from the R package gbt. The function", " *",
    trimws(paste(" *", lines), "right"), " */")
}

c_source <- function(plan) {
  operations <- c_operations(plan$inputs)
  write <- function(codes) vapply(codes, written, "", operations)
  cells <- Map(c_cell, plan$variables, seq_along(plan$variables), list(operations))
  tables <- c(c_trees(plan), c_lines(plan), vapply(cells, `[[`, "", "table"))
  template <- readLines(system.file("export", "model.c", package = "gbt", mustWork = TRUE))
  place <- match("/* TABLES */", template)
  steps <- do.call(c, plan$layers)
  signature <- "void gbt_predict(const double *numbers, const char *const *labels, double *out)"
  paste(collapse = "\n", c(
    c_comment(plan, signature), append(template[-place], tables, place - 1), "",
    paste(sub("gbt_predict", "GBT_PREDICT", signature), "{"), "  (void)numbers, (void)labels;",
    "  const int32_t cells[] = {", vapply(cells, `[[`, "", "call"), "  };",
    sprintf("  double scores[] = {%s};", toString(write(plan$starts))),
    "  add_trees(cells, scores);",
    sprintf("  const double %s = %s;", names(steps), write(steps)),
    sprintf("  out[%d] = %s;", seq_along(plan$outputs) - 1L, write(plan$outputs)), "}", ""
  ))
}
