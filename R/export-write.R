#' Write a model as C, SQL or ONNX
#'
#' @description
#' Writes a model in a form that runs without R. It takes the raw columns, with labels as text, and
#' gives what `predict()` does.
#'
#' ```r
#' fit <- gbt_train(Species ~ ., iris, seed = 1)
#' gbt_export(fit, tempfile(fileext = ".c"))
#' query <- gbt_export(fit, dialect = "sqlite", table = "flowers")
#' ```
#'
#' The first writes a C file. The second gives a query that predicts each row of the table
#' `flowers`, with a column for each species. `vignette("deploying")` runs each format.
#'
#' @param object A model from [gbt_train()], [gbt_tune()], [gbt_forest()] or [gbt_from_xgboost()].
#' @param path The file to write. One that is there is replaced whole, or not at all. With `NULL`,
#'   the result is returned instead.
#' @param format By default it is the extension of `path`, or `"sql"` if a `dialect` is given, or
#'   else `"c"`.
#' @param dialect For SQL: `"sqlite"`, `"duckdb"`, `"postgres"`, or by default `"ansi"`.
#' @param table For SQL: the name of the table to read, or a `DBI::Id()`.
#' @param ... Must be empty.
#' @param type What to predict: `"response"`, `"link"`, or a distribution's `"parameters"`.
#' @param keep For SQL: columns of `table` to give before the predictions, such as a key. A database
#'   need not keep the order of the rows.
#'
#' @section Inputs and outputs:
#' Factors and text go in as UTF-8 labels, and one that training did not see counts as missing.
#' Logicals are 0 and 1. Dates are days since 1970, and times and time differences are seconds; SQL
#' also reads the database's own dates, timestamps and booleans.
#'
#' The outputs are the columns of `predict()`, in order. Intervals, sets and survival curves are not
#' exported, and a quantile forest gives only its mean, with `type = "link"`.
#'
#' @section Formulas and offsets:
#' These are translated, in predictors and offsets: `+`, `-`, `*`, `/`, `^2`, a comparison with a
#' number, `abs()`, `sqrt()`, `exp()`, `log()`, `log2()`, `log10()`, `log1p()`, `scale()`, and
#' `factor()` of text or whole numbers. Any other term becomes an input with the term's name, such
#' as `"poly(x, 2).1"`, which you must compute. So does an offset that was given as a vector. A
#' warning lists them.
#'
#' @section C:
#' One C99 file, with the function `gbt_predict(numbers, labels, out)`. The comment at its top lists
#' the inputs and outputs. It gives the same bits as `predict()`, unless it is compiled with fast
#' maths, or a formula uses a `log()` or `exp()` that rounds otherwise there than in R.
#'
#' @section SQL:
#' One `SELECT`, which agrees with `predict()` to about 1e-12. It needs the \pkg{DBI} package to
#' write. SQLite needs its mathematical functions. In PostgreSQL, `SET jit = off` first: compiling
#' so long a query takes more time than running it.
#'
#' @section ONNX:
#' Each column is an input of its own name and of shape rows by 1, as doubles or strings. For a
#' missing label give any string that is no level. The output `prediction` is rows by outputs, as
#' doubles, and the metadata `outputs` lists their names in JSON. A run takes about 20 bytes for
#' each row, tree and output, so score large data in batches. It needs the \pkg{RProtoBuf} package
#' to write.
#'
#' @returns `path`, invisibly. With no `path`, the text as one string, or for ONNX a raw vector.
#' @seealso [gbt_to_xgboost()]
#' @examples
#' fit <- gbt_train(breaks ~ ., warpbreaks, loss = "poisson", trees = 20, seed = 1)
#' cat(substr(gbt_export(fit), 1, 700))
#'
#' if (requireNamespace("RSQLite", quietly = TRUE)) {
#'   connection <- DBI::dbConnect(RSQLite::SQLite())
#'   RSQLite::initExtension(connection)
#'   DBI::dbWriteTable(connection, "looms", warpbreaks[c(1, 54), ])
#'   query <- gbt_export(fit, dialect = "sqlite", table = "looms", keep = "wool")
#'   print(DBI::dbGetQuery(connection, query))
#'   DBI::dbDisconnect(connection)
#' }
#' @export
gbt_export <- function(object, path = NULL, format = c("c", "sql", "onnx"), dialect = NULL,
                       table = "data", ..., type = c("response", "link", "parameters"),
                       keep = NULL) {
  refuse_unknown(dot_names(...), "gbt_export", names(formals(gbt_export)))
  check_object(object)
  if (!is.null(path)) check_path(path, "path")
  format <- export_format(path, format, dialect)
  for_sql <- c(dialect = !is.null(dialect), table = !identical(table, "data"),
               keep = !is.null(keep))
  if (format != "sql" && any(for_sql)) {
    abort(ticked(names(which(for_sql))[1]), " is for SQL, but the format is ", quoted(format), ".")
  }
  type <- check_option(type, "type", c("response", "link", "parameters"))
  check_exportable(object, type)
  plan <- export_plan(object, type)
  result <- switch(format, c = c_source(plan), onnx = onnx_model(plan),
                   sql = sql_query(plan, dialect %||% "ansi", table, keep))
  if (length(plan$computed) > 0) {
    warn("The exported model must be given ", listed(ticked(plan$computed), most = 20),
         " by name, already computed.")
  }
  if (is.null(path)) return(result)
  bytes <- if (is.raw(result)) result else charToRaw(enc2utf8(result))
  replace_file(path, "The file", function(draft) writeBin(bytes, draft))
  invisible(path)
}

export_formats <- c("c", "sql", "onnx")

export_format <- function(path, format, dialect) {
  given <- if (!identical(format, export_formats)) check_choice(format, "format", export_formats)
  has_extension <- !is.null(path) && grepl(".", basename(path), fixed = TRUE)
  extension <- if (has_extension) tolower(sub(".*[.]", "", path))
  named <- intersect(extension, export_formats)
  if (length(unique(c(given, named))) > 1) {
    abort("`format` is ", quoted(given), ", but `path` ends in ", quoted(paste0(".", named)), ".")
  }
  if (has_extension && length(c(given, named)) == 0) {
    abort("`path` must end in \".c\", \".sql\" or \".onnx\", unless you give `format`. For ",
          "XGBoost's JSON, use `gbt_to_xgboost()`.")
  }
  c(given, named, if (is.null(dialect)) "c" else "sql")[1]
}

check_exportable <- function(model, type) {
  if (type == "parameters" && model$outcome$link != "family") {
    abort("`type = \"parameters\"` needs a model with `loss = gbt_loss(\"distribution\")`.")
  }
  if (is_forest(model) && model$outcome$loss == "quantile" && type != "link") {
    abort("A quantile forest pools its training outcomes, which no format holds. Export its mean ",
          "with `type = \"link\"`, or fit the quantiles with `gbt_train()`.")
  }
  if (length(model$schema$coded) > 0) {
    abort("The model knows ", listed(ticked(model$schema$names[model$schema$coded])), " only by ",
          "code. Give its labels to `gbt_from_xgboost(levels =)`.")
  }
}
