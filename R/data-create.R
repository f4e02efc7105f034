# Data that is binned once, for many fits.

#' Prepare data once, or read data that is larger than memory
#'
#' @description
#' Before it grows trees, gbt replaces each value by the number of its interval, or *bin*.
#' `gbt_data()` does that once, like XGBoost's `xgb.DMatrix()`. Use it to save time over many fits,
#' or to read data in batches and keep it on disk.
#'
#' ```r
#' data <- gbt_data(mag ~ ., quakes)
#' data
#' fit <- gbt_train(data, seed = 1)
#' ```
#'
#' The print shows that the 1,000 rows of 4 predictors now take about 4 kB: a byte for each value.
#' The model is [identical()] to the one from the data frame itself, in memory or on disk.
#'
#' @param x,y,... The data, as in [gbt_train()]. Or `x` is a source of batches (see below), and `y`
#'   names one or more of its columns. For `print()` and `dim()`, `x` is a `gbt_data`.
#' @param weights,offset,groups As in `gbt_train()`. With batches they must come from columns.
#' @param max_bins The most bins of a numeric predictor, by default 255; see [gbt_control()]. A fit
#'   cannot change it later.
#' @param reference The training data's `gbt_data`, or a boosted model, whose bins and levels are
#'   then used. Data for `validation` or `predict()` needs one. Its predictors and offset are used
#'   too: see [gbt_data_types].
#' @param cache_dir A folder in which to keep the binned data, if memory is short. Without one it
#'   stays in memory, except that over 1 GB of it from batches goes to [tempdir()].
#' @param page_rows The number of rows in a *page*, the part that training reads at a time. By
#'   default a page on disk has 256 MB, and data in memory is one page. Lower it to need less memory
#'   at once. It never changes the model.
#' @param cluster The result of [gbt_mpi()], to bin this rank's rows with the bins and levels of all
#'   the ranks' rows. A source is then read three times.
#'
#' @section Reading in batches:
#' A source is an Arrow dataset, table or query, or a `function(i)` that returns the i-th data
#' frame, and `NULL` after the last. Batches may be uneven or empty, and may differ in their levels
#' or in integer against double.
#'
#' A source is read twice, and must give the same rows in the same order both times; anything else
#' is an error. Sort a join or an aggregate with `arrange()`, and SQL with `ORDER BY`.
#'
#' @section Memory and files:
#' A value takes one byte, or two or four in a column of more than 255 or 65,535 bins. The outcome,
#' weights, offset and groups stay in memory. A sparse matrix stays sparse unless `cache_dir` or
#' `page_rows` is given.
#'
#' The cache file is removed when the object is garbage-collected, or when R ends. A copy from
#' `readRDS()` works only while that file lasts.
#'
#' @section Validation:
#' Bins and levels come from all the rows that have an outcome and some weight. If `validation` is a
#' share or row numbers, they have therefore seen the held-out predictors, though not their outcome.
#' With raw data they come from the training rows alone, so that model can differ slightly.
#'
#' @returns An object of class `gbt_data`, for `gbt_train()`, `gbt_forest()`, `gbt_cv()` or
#'   `predict()`. `dim()` gives its numbers of rows and predictors.
#' @seealso `vignette("large-data")`
#' @examples
#' # Bin once, and compare two depths
#' data <- gbt_data(mag ~ ., quakes)
#' gbt_cv(data, tree_depth = 3, seed = 1)
#' gbt_cv(data, tree_depth = 6, seed = 1)
#'
#' # Read four batches, as you would four files, and keep the bins on disk
#' batches <- split(quakes, rep(1:4, each = 250))
#' on_disk <- gbt_data(function(i) if (i <= 4) batches[[i]], "mag", cache_dir = tempdir())
#' on_disk
#' fit <- gbt_train(on_disk, seed = 1)
#' predict(fit, head(quakes))
#' @export
gbt_data <- function(x, y = NULL, ..., weights = NULL, offset = NULL, groups = NULL,
                     max_bins = NULL, reference = NULL, cache_dir = NULL, page_rows = NULL,
                     cluster = NULL) {
  frame <- environment()
  env <- parent.frame()
  together(check_cluster(cluster), {
    known <- c(names(formals(gbt_data)), "formula", "data")
    refuse_unknown(setdiff(dot_names(...), known), "gbt_data", known)
    bin_data(c(if (!missing(x)) list(x = x), if (!is.null(y)) list(y = y), list(...)), frame, env)
  })
}

# `frame` is that of gbt_data(), and `env` its caller's.
bin_data <- function(given, frame, env) {
  reference <- frame$reference
  call <- list(
    reference = check_reference(reference), max_bins = check_own_bins(frame$max_bins, reference),
    cache_dir = check_cache_dir(frame$cache_dir), cluster = frame$cluster,
    runtime = check_runtime("cpu", NULL, frame$cluster),
    page_rows = if (!is.null(frame$page_rows)) {
      check_number(frame$page_rows, "page_rows", count_rule(unlimited = TRUE))
    }
  )
  given <- if (length(given) == 1 && !is_formula(given[[1]])) list(x = given[[1]]) else
    sort_inputs(given, "gbt_data")
  check_agreement(from_ranks(call$cluster, list(
    "`max_bins`" = call$max_bins, "`reference`" = reference[c("schema", "cuts")],
    "whether the data is a source of batches" = is_batch_source(given[["x"]])
  )))
  columns_in <- function(data) inherit_columns(column_arguments(frame, data, env), reference, data)
  if (is_batch_source(given[["x"]])) return(bin_batches(given, columns_in, call))
  bin_input(read_like(given, columns_in(given[["x"]]), reference, call$cluster), call)
}

is_binned <- function(x) inherits(x, "gbt_data")

check_reference <- function(reference) {
  if (is_binned(reference)) return(check_data(reference))
  if (is.null(reference)) return(NULL)
  if (!inherits(reference, "gbt") || is_forest(reference) || is_imported(reference)) {
    abort("`reference` must come from `gbt_data()` or `gbt_train()`, not be ",
          described_model(reference),
          ".")
  }
  check_model(reference)
  c(reference[c("schema", "cuts")], reference$settings["max_bins"])
}

# Binned data keeps its own `max_bins`.
check_own_bins <- function(max_bins, binned) {
  own <- binned[["max_bins"]] %||% binned[["settings"]]$max_bins
  if (is.null(max_bins)) return(own %||% setting_table$max_bins$xgboost)
  max_bins <- check_setting(max_bins, "max_bins")
  if (!is.null(own) && own != max_bins) {
    abort("`max_bins` is ", plain_number(max_bins), ", but the data was binned with ",
          plain_number(own), ". Leave it out.")
  }
  max_bins
}

# A `gbt_data` of the first release, and each of its column arguments, has its own environment.
with_env <- function(part, env) replace(as.list(part), "env", list(part[["env"]] %||% env))

# What is not given is read from the columns that the reference's came from, if they are there.
inherit_columns <- function(columns, reference, data) {
  for (name in names(columns)) {
    if (!is.null(columns[[name]]$value)) next
    inherited <- with_env(reference[[name]], calling_env(columns))
    inherited$value <- column_argument_in(inherited, data)
    if (!is.null(inherited$value)) columns[[name]] <- inherited
  }
  columns
}

read_like <- function(given, columns, reference, cluster = NULL) {
  input <- read_input(given, columns, cluster)
  response <- reference[["response"]]
  has_outcome <- is.data.frame(input$data) && all(free_variables(response) %in% names(input$data))
  if (is.null(input$y) && !is.null(response) && has_outcome) {
    input$y <- evaluate_response(response, input$data, with_env(reference, input$env)$env)
    input[c("y_label", "response")] <- reference[c("y_label", "response")]
  }
  if (!is.null(reference)) {
    check_reference_offset(input, reference$schema)
    input$offsets <- formula_offsets(reference$schema$recipe, input$data, input$env, input$x_label)
    wanted <- unlist(lapply(reference$schema$recipe$strata, free_variables))
    input$strata <- if (all(wanted %in% colnames(input$data))) {
      strata_in(reference$schema, input$data, input$env, input$x_label)
    }
  }
  input
}

# The rows that a fit would use, and so those that cuts and levels come from; NULL for all.
usable_rows <- function(input) {
  rows <- input$raw$rows
  weights <- check_weights(input$weights$value, rows, "`weights`", may_all_be_zero = TRUE)
  is_usable <- if (is.null(weights)) TRUE else weights > 0
  y <- input$y
  if (!is.null(y)) {
    kind <- outcome_kind(y, input$y_label)
    check_rows(y, rows, input$y_label)
    is_absent <- if (kind == "survival") is.na(rowSums(unclass(y))) else is.na(plain_values(y))
    is_usable <- is_usable & rowSums(!as.matrix(is_absent)) > 0
  }
  if (!all(is_usable)) which(is_usable, useNames = FALSE)
}

refuse_unusable <- function() abort("No row has both an outcome and some weight.")

bin_input <- function(input, call) {
  usable <- usable_rows(input)
  if (!is.null(call$reference)) check_same_terms(input, call$reference$schema, "`reference`")
  read <- predictor_table(input, usable, call$reference$schema)
  has_usable <- anywhere(call$cluster, input$raw$rows > 0 && !identical(usable, integer()))
  if (is.null(call$reference) && !has_usable) refuse_unusable()
  cuts <- call$reference$cuts %||% table_cuts(read$table, read$schema, call)
  data <- new_data(input, read$schema, cuts, input$raw$rows, call)
  table <- replace(read$table, "selected", list(NULL))
  # Binned rows would make a sparse matrix dense.
  if (is.null(table$slots) || !is.null(c(call$cache_dir, call$page_rows))) {
    data$store <- make_store(data, call, function(add) add(table))
  } else {
    data$sparse <- table
  }
  data
}

new_data <- function(input, schema, cuts, rows, call) {
  kept <- c("y", "y_label", "response", "weights", "offset", "offsets", "groups", "strata")
  for (name in c("weights", "offset", "groups")) input[[name]]$env <- NULL
  structure(c(list(schema = schema, cuts = cuts, max_bins = call$max_bins, rows = rows),
              input[intersect(kept, names(input))]), class = "gbt_data")
}

is_valid_store <- function(store) {
  is.raw(store$header) && length(store$header) == 64 && is_number(store$page_rows) &&
    store$page_rows >= 1 &&
    if (is.null(store$file)) is.raw(store$cells) else is_string(store$file$path)
}

# Native code checks the rows themselves.
check_data <- function(data) {
  refuse_damaged("The `gbt_data`",
    schema = is_valid_schema(data$schema),
    cuts = is_valid_cuts(data$cuts, length(data$schema$names)),
    rows = is_number(data$rows) && follows_rule(data$rows, count_rule(0)),
    store = if (is.null(data$sparse)) is_valid_store(data$store) else
      isTRUE(methods::validObject(data$sparse$cells, test = TRUE)) &&
                   nrow(data$sparse$cells) == data$rows
  )
  data
}

#' @rdname gbt_data
#' @export
dim.gbt_data <- function(x) c(as.integer(x$rows), length(x$schema$names))

#' @rdname gbt_data
#' @export
print.gbt_data <- function(x, ...) {
  check_data(x)
  store <- x$store
  size <- function(bytes) format(structure(bytes, class = "object_size"), "auto", standard = "SI")
  extras <- c(outcome = !is.null(x$y), weights = !is.null(x$weights$value),
              offset = length(data_offsets(x)) > 0, groups = !is.null(x$groups$value))
  write_fields("Binned data", c(
    Data = paste0(data_summary(x), ", at most ", plain_number(x$max_bins), " bins"),
    With = if (any(extras)) listed(names(which(extras))),
    Pages = if (is.null(store)) {
      paste0("1 sparse page, ", size(as.double(utils::object.size(x$sparse$cells))), " in memory")
    } else {
      paste0(counted(ceiling(x$rows / store$page_rows), "page"), " of ",
             counted(store$page_rows, "row"), ", ", size(store$bytes),
             if (is.null(store$file)) " in memory" else paste(" on disk, in", store$file$path))
    }
  ))
  invisible(x)
}
