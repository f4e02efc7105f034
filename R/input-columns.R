# Raw predictors: a dense or sparse matrix, or a list of columns, which native code reads in place.

# The types of vector that it can read: `cell_types` in src/r/tables.c.
cell_types <- c("double", "integer", "logical")

# Gives a data frame, a base matrix, or a valid sparse matrix that is stored by column.
check_table <- function(x, label) {
  if (isS4(x) && inherits(x, "Matrix")) return(check_s4_matrix(x, label))
  is_numeric_matrix <- is.matrix(x) && typeof(x) %in% cell_types
  if (is_numeric_matrix && is.object(x) && column_kind(x) != "number") {
    abort(label, " is a matrix of ", kind_descriptions[[column_kind(x)]],
          ". Give it as a data frame.")
  }
  if (is.data.frame(x) || is_numeric_matrix) return(x)
  abort(label, " must be a numeric matrix or a data frame, not ", described(x), ".",
        if (is_batch_source(x)) " Give a source of batches to `gbt_data()`.",
        if (is.numeric(x) && is.null(dim(x))) " `drop = FALSE` keeps one row or column a matrix.")
}

check_s4_matrix <- function(x, label) {
  if (!inherits(x, "sparseMatrix")) return(Matrix::as.matrix(x))
  problem <- methods::validObject(x, test = TRUE, complete = TRUE)
  if (is.character(problem)) abort(label, " is not a valid sparse matrix: ", problem[1])
  methods::as(methods::as(x, "CsparseMatrix"), "generalMatrix")
}

# Columns with no name are called after their place.
filled_names <- function(names, count, prefix = "V") {
  names <- enc2utf8(names %||% character(count))
  blank <- which(is.na(names) | names == "")
  if (length(blank) > 0) names[blank] <- sprintf("%s%d", prefix, blank)
  names
}

find_columns <- function(wanted, available, label) {
  places <- match(wanted, available)
  if (anyNA(places)) refuse_absent(wanted[is.na(places)][1], setdiff(available, wanted), label)
  repeated <- if (anyDuplicated(available) > 0) intersect(available[duplicated(available)], wanted)
  if (length(repeated) > 0) {
    abort(label, " has more than one column named ", ticked(repeated[1]), ". Rename the others.")
  }
  places
}

# Each keeps the class that says what its cells mean.
matrix_columns <- function(cells) {
  meaning <- if (inherits(cells, c(names(kind_descriptions), "integer64"))) {
    attributes(cells)[setdiff(names(attributes(cells)), c("dim", "dimnames"))]
  }
  cells <- unclass(cells)
  columns <- lapply(seq_len(ncol(cells)), function(j) `attributes<-`(cells[, j], meaning))
  structure(columns, names = colnames(cells))
}

# A matrix or a data frame inside a column stands for its own columns.
flatten_columns <- function(columns) {
  is_nested <- vapply(columns, function(column) length(dim(column)) == 2, NA)
  if (!any(is_nested)) return(columns)
  parts <- lapply(seq_along(columns), function(j) {
    if (!is_nested[j]) return(columns[j])
    nest <- columns[[j]]
    inner <- if (is.data.frame(nest)) flatten_columns(as.list(nest)) else matrix_columns(nest)
    suffixes <- paste0(".", filled_names(names(inner), length(inner), ""))
    if (length(inner) == 1) suffixes <- ""
    structure(inner, names = paste0(names(columns)[j], suffixes)[seq_along(inner)])
  })
  do.call(c, parts)
}

# `cells` holds the columns, and `names` names them; `is_named` says whether the user did.
raw_matrix <- function(x) {
  check_limit(ncol(x), "predictors", "The matrix")
  list(cells = x, rows = nrow(x), names = filled_names(colnames(x), ncol(x)),
       is_named = !is.null(colnames(x)))
}

raw_columns <- function(columns, rows) {
  check_limit(length(columns), "predictors", "The data")
  is_named <- !is.null(names(columns))
  names(columns) <- filled_names(names(columns), length(columns))
  columns <- flatten_columns(columns)
  list(cells = columns, rows = rows, names = names(columns), is_named = is_named)
}

raw_table <- function(x) if (is.data.frame(x)) raw_columns(as.list(x), nrow(x)) else raw_matrix(x)

text_as_factor <- function(column) {
  if (!is.character(column)) return(column)
  labels <- unique(unclass(column))
  structure(match(unclass(column), labels), levels = labels, is_text = TRUE, class = "factor")
}

# The kinds of predictor. A column is of the first whose name is among its classes, or else numbers.
# check_native_tables() requires the `words` for it; `is_labelled`: whether it has levels; `read`,
# which gives numbers or a factor; and `restore`, which turns numbers or codes back into the kind.
column_kinds <- list(
  ordered = list(words = "an ordered factor", is_labelled = TRUE, read = identity,
                 restore = function(values, levels) ordered(levels[values], levels)),
  factor = list(words = "a factor or text", is_labelled = TRUE, read = text_as_factor,
                restore = function(values, levels) factor(levels[values], levels)),
  Date = list(words = "dates", is_labelled = FALSE, read = identity,
              restore = function(values, levels) .Date(values)),
  POSIXt = list(words = "date-times", is_labelled = FALSE,
                read = function(column) if (is.list(column)) as.POSIXct(column) else column,
                restore = function(values, levels) .POSIXct(values)),
  difftime = list(words = "time differences", is_labelled = FALSE,
                  read = function(column) `units<-`(column, "secs"),
                  restore = function(values, levels) .difftime(values, "secs")),
  number = list(words = "numbers", is_labelled = FALSE, read = identity,
                restore = function(values, levels) values)
)

kind_descriptions <- unlist(lapply(column_kinds, `[[`, "words"))

labelled_kinds <- unlist(lapply(column_kinds, `[[`, "is_labelled"))

is_labelled_kind <- function(kind) as.vector(labelled_kinds[kind])

# What a column's cells mean; NA if they cannot be a predictor.
column_kind <- function(column) {
  if (inherits(column, "POSIXlt")) return("POSIXt")
  if (is.character(column)) return("factor")
  if (!typeof(column) %in% cell_types) return(NA_character_)
  kinds <- names(column_kinds)
  c(kinds[inherits(column, kinds, which = TRUE) > 0], "number")[1]
}

raw_kinds <- function(raw, places) {
  if (!is.list(raw$cells)) return(rep("number", length(places)))
  vapply(raw$cells[places], column_kind, "", USE.NAMES = FALSE)
}

# SPSS files name values, such as 99, that mean missing. haven keeps them, in attributes.
without_codes_for_missing <- function(values) {
  if (!inherits(values, "haven_labelled_spss")) return(values)
  range <- attr(values, "na_range") %||% c(Inf, -Inf)
  codes <- attr(values, "na_values")
  values <- as.vector(unclass(values))
  is_in_range <- if (is.numeric(values)) which(values >= range[1] & values <= range[2])
  replace(values, c(which(values %in% codes), is_in_range), NA)
}

# Gives a column the form that native code reads: numbers, or integer codes with levels.
readable_column <- function(column, name, rows) {
  column <- without_codes_for_missing(column)
  column <- column_kinds[[column_kind(column)]]$read(column)
  check_limit(length(attr(column, "levels")), "levels", paste("Column", ticked(name)))
  if (length(column) != rows) {
    abort("Column ", ticked(name), " does not have one value for each of the ",
          counted(rows, "row"), ".")
  }
  column
}

readable_table <- function(raw, places) {
  if (!is.list(raw$cells)) return(raw)
  raw$cells[places] <- Map(readable_column, raw$cells[places], raw$names[places], raw$rows)
  raw
}

level_labels <- function(column) enc2utf8(as.character(attr(column, "levels")))

# A readable column's levels, unless it was text, which gives them no order.
declared_levels <- function(column) {
  if (is.factor(column) && is.null(attr(column, "is_text"))) level_labels(column)
}

# A few rows of a factor keep only their own levels, so that the others need not be matched.
without_spare_levels <- function(column) {
  labels <- attr(column, "levels")
  if (!is.factor(column) || length(labels) <= length(column)) return(column)
  # as.integer() would copy the levels.
  codes <- c(unclass(column))
  used <- unique(codes[which(codes >= 1 & codes <= length(labels))])
  structure(match(codes, used), levels = labels[used], class = "factor")
}

# The labels that occur in the selected rows. The first rows of a long column often show them all.
used_labels <- function(column, selected = NULL, first_rows = 65536) {
  labels <- level_labels(column)
  first <- utils::head(selected %||% seq_along(column), first_rows)
  is_used <- tabulate(.subset(column, first), length(labels)) > 0
  if (!all(is_used | is.na(labels))) {
    codes <- if (is.null(selected)) column else .subset(column, selected)
    is_used <- tabulate(codes, length(labels)) > 0
  }
  labels[is_used & !is.na(labels)]
}
