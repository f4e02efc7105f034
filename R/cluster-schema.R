# One schema for the columns of all ranks.

check_same_names <- function(schemas) {
  ranks <- which(lengths(schemas) > 0)
  all <- unique(unlist(lapply(schemas, `[[`, "names")))
  for (rank in ranks) {
    absent <- setdiff(all, schemas[[rank]]$names)
    if (length(absent) == 0) next
    abort("The ranks disagree on the columns: rank ", rank - 1, " lacks ",
          listed(ticked(absent)), ".")
  }
  check_agreement(lapply(schemas, function(schema) {
    if (!is.null(schema)) list(`whether the columns have names` = schema$is_named)
  }))
  check_agreement(lapply(schemas, function(schema) {
    terms <- lapply(c(schema$recipe$calls, schema$recipe$offsets), deparse1, control = "exact")
    if (!is.null(schema)) list(`the formula's terms` = sort(unlist(terms, use.names = FALSE)))
  }), "Give each the same formula, with no term, such as `scale(x)`, that learns from its rows.")
}

# `by_rank` has each rank's `kind` and `levels` of a column, and whether it `is_blank` there.
join_column <- function(by_rank, name) {
  has_values <- vapply(by_rank, function(own) isFALSE(own$is_blank), NA)
  if (!any(has_values)) {
    kinds <- vapply(by_rank, function(own) own$kind %||% NA_character_, "")
    return(by_rank[[c(which(kinds != "number"), which(!is.na(kinds)))[1]]])
  }
  topics <- paste(c("the type of column", "the levels of the ordered column"), ticked(name))
  check_agreement(Map(function(own, has_values) {
    if (!has_values) return(NULL)
    levels <- if (own$kind == "ordered") own$levels
    stats::setNames(list(kind_descriptions[[own$kind]], levels), topics)
  }, by_rank, has_values))
  column <- by_rank[[which(has_values)[1]]]
  if (column$kind == "factor") {
    labels <- as.character(unlist(lapply(by_rank[has_values], `[[`, "levels")))
    column$levels <- sort(unique(labels), method = "radix")
  }
  column
}

# The levels that batches or ranks `declared`, if they agree. Otherwise they have no one order.
shared_levels <- function(declared) {
  declared <- unique(Filter(Negate(is.null), declared))
  if (length(declared) > 1) character() else unlist(declared)
}

# `schema` is NULL on a rank with no rows.
join_schemas <- function(cluster, schema, is_blank, declared) {
  shared <- from_ranks(cluster, list(schema = schema, is_blank = is_blank, declared = declared))
  schemas <- lapply(shared, `[[`, "schema")
  check_same_names(schemas)
  joined <- Find(Negate(is.null), schemas)
  places <- lapply(schemas, function(schema) match(joined$names, schema$names))
  typed <- unlist(lapply(schemas, function(schema) schema$names[schema$kinds != "number"]))
  declared <- vector("list", length(joined$names))
  for (j in which(joined$names %in% typed)) {
    declared[j] <- list(shared_levels(Map(function(own, places) own$declared[[places[j]]], shared,
                                          places)))
    column <- join_column(Map(function(own, places) {
      at <- places[j]
      if (!is.na(at)) {
        list(kind = own$schema$kinds[at], levels = own$schema$levels[[at]],
             is_blank = own$is_blank[at])
      }
    }, shared, places), joined$names[j])
    joined$kinds[j] <- column$kind
    joined$levels[j] <- list(column$levels)
  }
  with_declared_levels(joined, declared)
}

# The same, from raw columns.
joined_schema <- function(cluster, schema, raw) {
  are_blank <- if (is.list(raw$cells)) vapply(raw$cells, is_blank, NA) else
    logical(length(raw$names))
  join_schemas(cluster, if (raw$rows > 0) schema, are_blank,
               if (is.list(raw$cells)) lapply(raw$cells, declared_levels))
}
