#' Turn a model into tables that can be read in full
#'
#' @description
#' If no path through a tree uses more than two variables, a model is a sum of main effects and
#' pairs, like a [glm()] of banded variables. `gbt_terms()` gives those as tables. They are the
#' model itself, not an approximation.
#'
#' ```r
#' fit <- gbt_train(breaks ~ ., warpbreaks, loss = "poisson", tree_depth = 2, seed = 1)
#' gbt_terms(fit)
#' ```
#'
#' To predict a row by hand, add its effect from each table to the constant. That is the raw score,
#' which here is the log of the number of breaks. `predict(type = "terms")` does the looking up.
#'
#' @section Fitting such a model:
#' `tree_depth = 1` gives main effects alone, and `tree_depth = 2` any pairs. For deeper trees with
#' chosen pairs, give `interactions = list(c("age", "area"))`; with `interactions = list()` there
#' are none.
#'
#' @section How the terms are centred:
#' A constant could be moved from one table to another, so the tables are made unique. Each main
#' effect has a mean of 0 over the training rows, by their weights. Each pair has a mean of 0 over
#' either variable, at every value of the other. For this the two are taken to be independent.
#'
#' A model from gbt 0.1.0 or from XGBoost does not know where its training rows lay. Its intervals
#' and levels count equally, and its `cover` is `NA`.
#'
#' @param object A model from [gbt_train()], [gbt_tune()] or [gbt_forest()].
#' @param x A result of `gbt_terms()`.
#' @param ... Graphical parameters, for `plot()`.
#' @param terms The names of the terms to draw. By default they are the six that vary most.
#' @param output The name or number of the output to draw; by default the `event`, or the first.
#' @param rows The most rows of each table to print.
#' @returns A list with a data frame for each term, named as in `"age"` or `"age:area"`, and with
#'   the attribute `"constant"`. The columns are:
#' * `level` for a factor, or `lower` and `upper` for a number, which lies from `lower` up to but
#'   not including `upper`. They are `NA` in the row for missing values and unseen levels. A pair
#'   has these for each variable, with the suffixes 1 and 2.
#' * `output`, if there are several.
#' * `effect`: what the term adds to the raw score.
#' * `cover`: the weight of the training rows that lie there. For a pair, it is the weight that
#'   would if the two variables were independent.
#' @examples
#' air <- subset(airquality, !is.na(Ozone))
#' fit <- gbt_train(Ozone ~ Temp + Wind, air, tree_depth = 2, seed = 1)
#' tables <- gbt_terms(fit)
#' head(tables$Temp)
#' plot(tables)
#'
#' parts <- predict(fit, air, type = "terms")
#' all.equal(rowSums(parts) + attr(parts, "constant"), predict(fit, air))
#' @order 1
#' @export
gbt_terms <- function(object) {
  check_object(object)
  found <- term_effects(object)
  outputs <- several_outputs(object)
  structure(lapply(found$terms, term_table, object, found$cuts, outputs),
            constant = stats::setNames(found$constant, outputs), event = shown_output(object),
            class = "gbt_terms")
}

# The names of the raw scores, if there is more than one.
several_outputs <- function(model) {
  if (length(model$intercept) > 1) output_names(link_outcome(model))
}

# The class or output that explanations speak of unless they are asked for another; or NULL.
shown_output <- function(model) {
  outcome <- link_outcome(model)
  scored_class(outcome) %||% if (outcome$link == "softmax") model$settings$event
}

# The columns that name a variable's cells, with that of missing values first.
cell_columns <- function(schema, j, cuts) {
  kind <- schema$kinds[j]
  if (is_labelled_kind(kind)) {
    return(list(level = as_predictor(cell_values(cuts, kind), kind, schema$levels[[j]])))
  }
  list(lower = as_predictor(c(NA, -Inf, cuts), kind), upper = as_predictor(c(NA, cuts, Inf), kind))
}

term_table <- function(term, model, cuts, outputs) {
  variables <- term$variables
  missing_last <- lapply(dim(term$effects)[1:2], function(size) c(seq_len(size)[-1], 1))
  cells <- as.matrix(expand.grid(c(missing_last, list(seq_len(dim(term$effects)[3])))))
  columns <- do.call(c, Map(function(j, side) {
    own <- lapply(cell_columns(model$schema, j, cuts[[j]]), `[`, cells[, side])
    stats::setNames(own, paste0(names(own), if (length(variables) > 1) side))
  }, variables, seq_along(variables)))
  columns$output <- outputs[cells[, 3]]
  covers <- model$covers[variables] %||% list(NA_real_)
  cover <- covers[[1]][cells[, 1]]
  if (length(covers) > 1) cover <- cover * covers[[2]][cells[, 2]] / sum(covers[[2]])
  structure(list2DF(c(columns, list(effect = term$effects[cells], cover = cover))),
            variables = model$schema$names[variables])
}

predict_terms <- function(job) {
  model <- job$model
  found <- term_effects(model, job$rounds)
  rows <- job$rows$table$rows
  cells <- Map(function(cuts, j) {
    if (is.null(cuts)) return(NULL)
    cell <- findInterval(column_values(job$rows$table, j, job$runtime), cuts) + 2
    replace(cell, is.na(cell), 1)
  }, found$cuts, seq_along(found$cuts))
  count <- length(model$intercept)
  parts <- lapply(found$terms, function(term) {
    own <- c(cells[term$variables], 1)
    matrix(term$effects, ncol = count)[own[[1]] + nrow(term$effects) * (own[[2]] - 1), ]
  })
  offset <- job$rows$offset
  # XGBoost's base margin takes the place of its intercept.
  if (!is.null(offset) && is_imported(model)) offset <- offset - rep(model$intercept, each = rows)
  if (!is.null(offset)) parts <- c(parts, list(`(offset)` = matrix(offset, rows, count)))
  values <- aperm(array(as.double(unlist(parts, use.names = FALSE)), c(rows, count, length(parts))),
                  c(1, 3, 2))
  outputs <- several_outputs(model)
  structure(with_axes(values, c(list(names(parts)), if (count > 1) list(outputs))),
            constant = stats::setNames(found$constant, outputs))
}

#' @rdname gbt_terms
#' @export
print.gbt_terms <- function(x, ..., rows = 10) {
  rows <- check_number(rows, "rows", count_rule(unlimited = TRUE))
  constant <- signif(attr(x, "constant"), 6)
  write_fields(paste0("A model of ", counted(length(x), "term"), ", which add up to the raw score",
                      of_output(if (length(constant) == 1) attr(x, "event"))),
               c(Constant = toString(trimws(paste(names(constant), constant)))))
  for (k in seq_along(x)) {
    cat("\n", encodeString(names(x)[k]), "\n", sep = "")
    print(utils::head(x[[k]], min(rows, nrow(x[[k]]))), ..., row.names = FALSE)
    if (nrow(x[[k]]) > rows) cat("  and", counted(nrow(x[[k]]) - rows, "more row"), "\n")
  }
  invisible(x)
}
