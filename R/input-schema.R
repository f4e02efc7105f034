# What a model remembers of its predictors, and how other data is matched to that.

# An unordered factor's codes come from its sorted labels, so the order of levels changes no tree.
learn_levels <- function(column, kind, selected) {
  if (kind == "ordered") return(setdiff(level_labels(column), NA))
  if (kind == "factor") sort(unique(used_labels(column, selected)), method = "radix")
}

check_predictors <- function(raw, label) {
  if (length(raw$names) == 0) abort("There are no predictors to train on.")
  kinds <- raw_kinds(raw, find_columns(raw$names, raw$names, label))
  if (anyNA(kinds)) {
    place <- which(is.na(kinds))[1]
    abort("Column ", ticked(raw$names[place]), " has type ", typeof(raw$cells[[place]]),
          ", which cannot be a predictor. Convert it to numbers or a factor, or leave it out.")
  }
  kinds
}

# `raw` is readable, and `selected` lists the training rows.
learn_schema <- function(raw, kinds, selected, recipe) {
  levels <- vector("list", length(kinds))
  for (j in which(is_labelled_kind(kinds))) {
    levels[[j]] <- learn_levels(raw$cells[[j]], kinds[j], selected)
  }
  schema <- list(names = raw$names, is_named = raw$is_named, kinds = kinds, levels = levels,
                 recipe = recipe)
  with_declared_levels(schema, if (is.list(raw$cells)) lapply(raw$cells, declared_levels))
}

# XGBoost knows a level by its place in the training factor, so a model keeps the `declared` levels
# of each column where they are not its own: in another order, or with some that no row had.
with_declared_levels <- function(schema, declared) {
  places <- Filter(function(j) !identical(declared[[j]], schema$levels[[j]]),
                   which(lengths(declared) > 0))
  schema$declared_levels <- NULL
  if (length(places) == 0) return(schema)
  append(schema, list(declared_levels = stats::setNames(declared[places], schema$names[places])),
         after = match("levels", names(schema)))
}

is_valid_schema <- function(schema) {
  is.character(schema$names) && schema$is_named %in% c(TRUE, FALSE) && is.list(schema$levels) &&
    is.character(schema$kinds) &&
    all(schema$kinds %in% names(kind_descriptions)) &&
    all(lengths(schema[c("kinds", "levels")]) == length(schema$names))
}

# For native code: each factor's number of levels, and 0 for what is split as a number.
level_counts <- function(schema) lengths(schema$levels) * (schema$kinds == "factor")

# For up to `few` labels, even a scan for each costs less than hashing the levels.
match_labels <- function(labels, levels, few = 32) {
  if (length(labels) > few) return(match(labels, levels))
  native("match_labels", list(labels = labels, levels = as.character(levels)))$codes
}

# The request for a table. Each factor comes with the model's code for each of its own.
native_table <- function(schema, raw, places, selected = NULL) {
  recodes <- vector("list", length(places))
  for (j in which(is_labelled_kind(schema$kinds) & is.list(raw$cells))) {
    column <- raw$cells[[places[j]]]
    if (!is.factor(column)) next
    recodes[[j]] <- c(match_labels(level_labels(column), schema$levels[[j]]), NA)
  }
  cells <- raw$cells
  slots <- if (isS4(cells)) list(p = cells@p, i = cells@i,
                                 x = if (methods::.hasSlot(cells, "x")) cells@x)
  list(cells = cells, slots = slots, places = places, recodes = recodes, rows = raw$rows,
       selected = selected)
}

matrix_table <- function(cells) {
  list(cells = cells, places = seq_len(NCOL(cells)), rows = NROW(cells))
}

table_cells <- function(table) {
  # An entry of a sparse matrix costs about ten dense cells.
  if (!is.null(table$slots)) return(10 * length(table$slots$i))
  as.double(table$rows) * length(table$places)
}

locate_predictors <- function(schema, raw, label) {
  if (schema$is_named && !raw$is_named) {
    abort(label, " has no column names, and the model finds its predictors by name: ",
          listed(ticked(schema$names)), ".")
  }
  if (schema$is_named) return(find_columns(schema$names, raw$names, label))
  if (length(raw$names) != length(schema$names)) {
    abort(label, " has ", counted(length(raw$names), "column"), ", but the training data had ",
          length(schema$names), ", with no names to match them by.")
  }
  seq_along(schema$names)
}

# A column of nothing but NA fits any kind.
reconcile_kinds <- function(schema, raw, places, label, earlier = "training") {
  kinds <- raw_kinds(raw, places)
  agrees <- kinds == schema$kinds | (is_labelled_kind(kinds) & is_labelled_kind(schema$kinds))
  for (j in which(is.na(agrees) | !agrees)) {
    column <- if (is.list(raw$cells)) raw$cells[[places[j]]] else raw$cells[, places[j]]
    if (!all(is.na(column))) {
      found <- if (is.na(kinds[j])) paste("type", typeof(column)) else kind_descriptions[[kinds[j]]]
      abort("Column ", ticked(schema$names[j]), " of ", label, " holds ", found,
            ", but in ", earlier, " it held ", kind_descriptions[[schema$kinds[j]]], ".")
    }
    if (is.list(raw$cells)) raw$cells[[places[j]]] <- rep(NA, raw$rows)
  }
  raw
}

unseen_levels <- function(schema, table) {
  findings <- character()
  for (j in which(lengths(table$recodes) > 0)) {
    column <- table$cells[[table$places[j]]]
    labels <- level_labels(column)
    unknown <- labels[is.na(table$recodes[[j]][seq_along(labels)]) & !is.na(labels)]
    unseen <- if (length(unknown) > 0) intersect(unknown, used_labels(column, table$selected))
    if (length(unseen) == 0) next
    findings <- c(findings,
                  paste0(ticked(schema$names[j]), " (", listed(quoted(unseen), most = 3), ")"))
  }
  findings
}

warn_unseen <- function(findings, label) {
  if (length(findings) == 0) return(invisible())
  warn(label, " has levels that were not seen in training, and are treated as missing: ",
       listed(findings), ".")
}

match_raw <- function(schema, raw, label, selected) {
  places <- locate_predictors(schema, raw, label)
  if (!is.null(schema$coded)) raw <- label_codes(schema, raw, places)
  raw <- readable_table(reconcile_kinds(schema, raw, places, label), places)
  for (place in places[is_labelled_kind(schema$kinds) & is.list(raw$cells)]) {
    raw$cells[[place]] <- without_spare_levels(raw$cells[[place]])
  }
  table <- native_table(schema, raw, places, selected)
  warn_unseen(unseen_levels(schema, table), label)
  table
}

# Whether a matrix has just the model's columns, in order, so that there is nothing to match.
is_ready_matrix <- function(schema, x) {
  is.matrix(x) && dim(x)[2] == length(schema$names) && is.null(schema$recipe) &&
    (!schema$is_named || identical(dimnames(x)[[2]], schema$names)) && all(schema$kinds == "number")
}

# Matches other data, which has been checked, to the schema. Functions are looked up from `env`.
match_table <- function(schema, x, label, env, selected = NULL) {
  if (is_ready_matrix(schema, x)) return(c(matrix_table(x), list(selected = selected)))
  if (is.null(schema$recipe)) return(match_raw(schema, raw_table(x), label, selected))
  columns <- apply_recipe(schema$recipe, as.list(formula_data(x, label)), nrow(x), env, label)
  match_raw(schema, raw_columns(columns, nrow(x)), label, selected)
}
