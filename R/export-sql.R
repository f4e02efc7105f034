# A model as one SELECT. Its stages read the columns, compute the predictors, find their cells, add
# up the trees, and apply the link. Only the first and the last have the user's names.

# The most terms of a flat sum, or branches of a flat search. Parsers limit their depth.
sql_run <- 24

sql_sum <- function(terms) {
  while (length(terms) > 1) {
    terms <- vapply(split(terms, (seq_along(terms) - 1) %/% sql_run), function(run) {
      paste0("(", paste(run, collapse = "\n    + "), ")")
    }, "")
  }
  unname(terms)
}

# The result of the first of the `tests` that holds, or else the last result.
sql_search <- function(tests, results) {
  if (length(tests) == 0) return(results)
  if (length(tests) > sql_run) {
    runs <- split(seq_along(results), ceiling(seq_along(results) / length(results) * sql_run))
    results <- vapply(runs, function(run) sql_search(tests[run[-length(run)]], results[run]), "")
    tests <- tests[vapply(runs[-length(runs)], max, 0)]
  }
  paste("CASE", paste("WHEN", tests, "THEN", results[seq_along(tests)], collapse = " "), "ELSE",
        results[length(results)], "END")
}

sql_cell <- function(variable, name, dialect) {
  keys <- variable$keys
  if (!is.null(keys)) {
    if (length(keys) == 0) return("0")
    keys <- if (is.character(keys)) DBI::dbQuoteString(DBI::ANSI(), keys) else sprintf("%.0f", keys)
    return(paste("CASE", name, paste("WHEN", keys, "THEN", seq_along(keys), collapse = " "),
                 "ELSE 0 END"))
  }
  cuts <- rep(dialect$infinity, length(variable$cuts))
  cuts[is.finite(variable$cuts)] <- dialect$cut(variable$cuts[is.finite(variable$cuts)])
  sprintf("CASE WHEN %s THEN 0 ELSE %s END", sprintf(sql_is_missing, name),
          sql_search(sprintf("%s < %s", name, cuts), as.character(seq_len(length(cuts) + 1))))
}

# NULL for a missing value.
sql_level <- function(variable, place, dialect) {
  tests <- sprintf("c%d <= %d", place, seq_along(variable$levels) - 1L)
  sql_search(tests, c("NULL", dialect$number(variable$levels)))
}

# Engines make a table or a join of each long IN, and thousands of those exhaust them. So a long
# list is a string with a mark for each cell.
sql_set_test <- function(variable, cells, is_in, character) {
  if (length(cells) <= 2) {
    return(sprintf("c%d %s (%s)", variable, if (is_in) "IN" else "NOT IN", toString(cells)))
  }
  marks <- rawToChar(replace(rep(charToRaw("."), max(cells) + 1), cells + 1, charToRaw("x")))
  paste(sprintf(character, marks, sprintf("c%d + 1", variable)), if (is_in) "= 'x'" else "<> 'x'")
}

# For each node, the test that holds for the rows that go to its left child, or else its right.
sql_tests <- function(nodes, is_left, dialect) {
  position <- nodes$position
  has_missing <- is_left == nodes$missing_left
  patterns <- c("c%1$d > %2$d", "c%1$d NOT BETWEEN 1 AND %2$d", "c%1$d BETWEEN 1 AND %2$d",
                "c%1$d <= %2$d")[ifelse(is.na(position), 1, 1 + has_missing + 2 * is_left)]
  tests <- sprintf(patterns, nodes$variable, position)
  listed <- which(lengths(nodes$cells) > 0)
  tests[listed] <- unlist(Map(sql_set_test, nodes$variable[listed], nodes$cells[listed],
                              (nodes$lists_left == is_left)[listed], dialect$character))
  tests
}

sql_leaves <- function(plan, k, dialect) {
  nodes <- plan$nodes
  terms <- plan$terms
  leaves <- dialect$number(nodes$values[, k])
  if (is.null(terms)) return(leaves)
  parts <- sprintf(" + %s * (COALESCE(l%d, %s) - %s)",
                   dialect$number(nodes$slopes[seq_along(terms$fill), k]), terms$variable,
                   dialect$number(terms$fill), dialect$number(terms$centre))
  paste0(leaves, vapply(nodes$terms, function(own) paste(parts[own], collapse = ""), ""))
}

# Trees by the outputs of a leaf. A CASE nests only for a split's smaller child, and lists the
# larger one's branches after it, so that even a deep tree nests little.
sql_trees <- function(plan, dialect) {
  nodes <- plan$nodes
  splits <- which(!is.na(nodes$left))
  sizes <- rep(1, length(nodes$left))
  for (node in rev(splits)) sizes[node] <- sum(sizes[nodes$left[node] + 0:1])
  is_left <- sizes[nodes$left] <= sizes[nodes$left + 1]
  tests <- sql_tests(nodes, is_left, dialect)
  matrix(ncol = ncol(nodes$values), vapply(seq_len(ncol(nodes$values)), function(k) {
    whole <- sql_leaves(plan, k, dialect)[nodes$leaf]
    branches <- paste("ELSE", whole, "END")
    for (node in rev(splits)) {
      left <- nodes$left[node]
      branches[node] <- paste("WHEN", tests[node], "THEN", whole[left + !is_left[node]],
                              branches[left + is_left[node]])
      whole[node] <- paste("CASE", branches[node])
    }
    whole[nodes$roots]
  }, character(length(nodes$roots))))
}

sql_scores <- function(plan, dialect) {
  trees <- sql_trees(plan, dialect)
  outputs <- plan$nodes$output[row(trees)] + col(trees) - 1
  vapply(seq_along(plan$starts), function(k) {
    sql_sum(c(sprintf("start%d", k), trees[outputs == k]))
  }, "")
}

numbered <- function(values, prefix) {
  stats::setNames(values, sprintf("%s%d", prefix, seq_along(values)))
}

sql_names <- function(names) as.character(DBI::dbQuoteIdentifier(DBI::ANSI(), names))

# Each stage is its named columns. It also carries the earlier ones that later stages need.
sql_stages <- function(plan, dialect, keep) {
  operations <- sql_operations(dialect)
  write <- function(codes) vapply(codes, written, "", operations)
  variables <- plan$variables
  expressions <- lapply(variables, `[[`, "expression")
  # With the table's name, SQLite cannot take a column that is absent for a string.
  column <- function(names) sprintf("source.%s", sql_names(as.character(names)))
  reads <- c(dialect$reads, difftime = dialect$reads$number)
  inputs <- numbered(sprintf(unlist(reads[plan$inputs$kind]), column(plan$inputs$name)), "input")
  names_in <- function(codes) unique(unlist(lapply(codes, all.vars)))
  lined <- which(lengths(lapply(variables, `[[`, "levels")) > 0 & !is.null(plan$terms))
  kept <- numbered(column(keep), "kept")
  starts <- numbered(write(plan$starts), "start")
  values <- numbered(write(expressions), "x")
  cells <- numbered(unlist(Map(sql_cell, variables, names(values), list(dialect))), "c")
  levels <- vapply(lined, function(j) sql_level(variables[[j]], j, dialect), "")
  names(levels) <- sprintf("l%d", lined)
  stage <- function(columns, carried = NULL) {
    c(stats::setNames(nm = c(names(kept), carried)), columns)
  }
  first <- list(
    c(kept, inputs[names_in(c(expressions, plan$starts))]),
    stage(c(values, starts)), stage(cells, names(starts)),
    if (length(lined) > 0) stage(levels, names(c(cells, starts))),
    stage(numbered(sql_scores(plan, dialect), "score"))
  )
  known <- sprintf("score%d", seq_along(starts))
  steps <- lapply(seq_along(plan$layers), function(k) {
    earlier <- c(known, unlist(lapply(plan$layers[seq_len(k - 1)], names)))
    later <- names_in(c(unlist(plan$layers[-seq_len(k)]), plan$outputs))
    stage(write(plan$layers[[k]]), intersect(earlier, later))
  })
  c(Filter(length, first), steps, list(stage(numbered(write(plan$outputs), "output"))))
}

sql_query <- function(plan, dialect, table, keep) {
  need_package("DBI", "Writing SQL")
  name <- check_choice(dialect, "dialect", names(sql_dialects))
  dialect <- sql_dialects[[name]]
  if (!is_string(table) && !inherits(table, "Id")) {
    abort("`table` must be a name or a `DBI::Id()`, not ", described(table), ".")
  }
  if (!is.null(keep) && (!is.character(keep) || anyNA(keep))) {
    abort("`keep` must name columns, not be ", described(keep), ".")
  }
  stages <- sql_stages(plan, dialect, keep)
  if (max(lengths(stages)) > dialect$most_columns) {
    abort("The query would need ", plain_number(max(lengths(stages))), " columns, but the dialect ",
          quoted(name), " has at most ", plain_number(dialect$most_columns), ".")
  }
  selected <- function(columns, names) paste0("  ", columns, " AS ", names, collapse = ",\n")
  labels <- sprintf("gbt_stage%d", seq_along(stages))
  sources <- c(paste(sql_names(table), "source"), labels[-length(labels)])
  selects <- sprintf("%s AS (SELECT\n%s\nFROM %s%s)", labels,
                     vapply(stages, function(stage) selected(stage, names(stage)), ""), sources,
                     dialect$fence)
  names <- c(keep, filled_names(names(plan$outputs), length(plan$outputs)))
  sprintf("SELECT\n%s\nFROM (WITH\n%s\nSELECT * FROM %s) predictions\n",
          selected(names(stages[[length(stages)]]), sql_names(names)),
          paste(selects, collapse = ",\n"), labels[length(labels)])
}
