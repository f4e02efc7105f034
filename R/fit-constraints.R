# `monotone` and `interactions`, from the user's names to column numbers.

constrained_places <- function(names, schema, argument) {
  find_columns(enc2utf8(names), schema$names,
               paste("The data, which", ticked(argument), "constrains,"))
}

# Gives the directions that are not 0, by name and in the order of the columns.
check_monotone <- function(monotone, schema) {
  if (is.null(monotone)) return(NULL)
  directions <- unlist(monotone)
  if (!is.numeric(directions) || !all(directions %in% -1:1)) {
    abort("`monotone` must hold 1, -1 or 0, as in `c(area = 1, age = -1)`.")
  }
  if (length(directions) == length(schema$names)) {
    names(directions) <- names(directions) %||% schema$names
  }
  if (is.null(names(directions)) || anyDuplicated(names(directions)) > 0) {
    abort("`monotone` must name each of its predictors once, as in `c(area = 1, age = -1)`.")
  }
  places <- constrained_places(names(directions), schema, "monotone")
  unordered <- places[directions != 0 & schema$kinds[places] == "factor"]
  if (length(unordered) > 0) {
    abort("`monotone` needs an order, but ", ticked(schema$names[unordered[1]]),
          " is an unordered factor. Convert it with `ordered()`.")
  }
  kept <- intersect(order(places), which(directions != 0))
  if (length(kept) > 0) structure(as.double(directions[kept]), names = schema$names[places[kept]])
}

native_directions <- function(monotone, schema, units) {
  if (is.null(monotone)) return(NULL)
  monotone <- monotone * sign(units[1] %||% 1)
  replace(integer(length(schema$names)), match(names(monotone), schema$names), as.integer(monotone))
}

check_interactions <- function(interactions, schema) {
  if (is.null(interactions)) return(NULL)
  is_group <- function(group) {
    is.character(group) || (is.numeric(group) && all(group %in% seq_along(schema$names)))
  }
  if (!is.list(interactions) || !all(vapply(interactions, is_group, NA))) {
    abort("`interactions` must be a list of groups of predictors, as in ",
          "`list(c(\"a\", \"b\"), \"c\")`.")
  }
  lapply(unname(interactions), function(group) {
    if (is.character(group)) group <- constrained_places(group, schema, "interactions")
    schema$names[group]
  })
}

native_interactions <- function(interactions, schema) {
  if (!is.null(interactions)) lapply(interactions, match, schema$names)
}
