skip_on_cran()
skip_if_not_installed("DBI")

# A server of this test's own, which listens only on a socket in its folder.
local_postgres <- function(frame = parent.frame()) {
  testthat::skip_if_not_installed("RPostgreSQL")
  programs <- utils::tail(Sys.glob("/usr/lib/postgresql/*/bin"), 1)
  testthat::skip_if(length(programs) == 0, "no PostgreSQL")
  folder <- withr::local_tempdir(tmpdir = dirname(tempdir()), .local_envir = frame)
  # It refuses to run as root.
  is_root <- Sys.info()[["effective_user"]] == "root"
  if (is_root) system2("chown", c("postgres", folder))
  control <- function(...) {
    words <- c("-u LD_PRELOAD", if (is_root) "runuser -u postgres --",
               file.path(programs, "pg_ctl"), "-D", folder, ...)
    withr::with_dir(folder, stopifnot(system2("env", words, stdout = FALSE) == 0))
  }
  control("initdb -o '--no-sync --encoding=UTF8 --locale=C --auth=trust --username=tester'")
  control("start -l log -o", shQuote(paste("-c listen_addresses= -c jit=off -k", folder)))
  withr::defer(control("stop -m immediate"), frame)
  DBI::dbConnect(RPostgreSQL::PostgreSQL(), host = folder, user = "tester", dbname = "postgres")
}

connect <- list(
  sqlite = function() {
    testthat::skip_if_not_installed("RSQLite")
    connection <- DBI::dbConnect(RSQLite::SQLite())
    RSQLite::initExtension(connection)
    connection
  },
  duckdb = function() {
    testthat::skip_if_not_installed("duckdb")
    DBI::dbConnect(duckdb::duckdb())
  },
  postgres = function(frame = parent.frame()) local_postgres(frame)
)

# The driver for PostgreSQL would round numbers, so they are sent as text.
write_rows <- function(connection, dialect, name, rows) {
  if (dialect != "postgres") return(DBI::dbWriteTable(connection, name, rows))
  types <- c(numeric = "float8", integer = "integer", logical = "boolean", character = "text",
             Date = "date", POSIXct = "timestamp")[vapply(rows, function(x) class(x)[1], "")]
  cells <- lapply(rows, function(column) {
    text <- if (is.numeric(column)) sprintf("%.17g", column) else as.character(column)
    DBI::dbQuoteString(DBI::ANSI(), replace(text, is.na(column) & !text %in% "NaN", NA))
  })
  DBI::dbExecute(connection, sprintf(
    "CREATE TABLE %1$s (%2$s); INSERT INTO %1$s VALUES %3$s", sql_names(name),
    toString(paste(sql_names(names(rows)), types)),
    toString(paste0("(", do.call(paste, c(unname(cells), sep = ",")), ")"))
  ))
}

for (dialect in names(connect)) {
  test_that(paste("the query agrees with predict() in", dialect), {
    connection <- connect[[dialect]]()
    withr::defer(DBI::dbDisconnect(connection))
    data <- export_frame()
    rows <- export_rows(data$frame)
    write_rows(connection, dialect, "new rows", cbind(rows, id = seq_len(nrow(rows))))
    run <- function(fit, rows, type, as = dialect) {
      query <- gbt_export(fit, dialect = as, table = "new rows", type = type, keep = "id")
      result <- DBI::dbGetQuery(connection, query)
      result[order(result$id), -1, drop = FALSE]
    }
    expect_exports_agree(run, 1e-12)
    fits <- list(
      many = gbt_train(data$frame, data$binary, trees = 1000, tree_depth = 2, seed = 1),
      deep = plain_fit(data$frame["exposure"], 3^rank(data$frame$exposure), tree_depth = Inf)
    )
    for (fit in fits) {
      expect_equal(c(as.matrix(run(fit, rows, "response"))),
                   c(suppressWarnings(predict(fit, rows))), tolerance = 1e-12)
    }
    expect_named(run(fits$many, rows, "response"), c("FALSE", "TRUE"))
    if (dialect == "sqlite") expect_error(run(plain_fit(mpg ~ wt, mtcars), rows, "link"), "wt")
    if (dialect == "sqlite") return()
    standard <- plain_fit(data$frame[names(rows) != "flag"], data$number, trees = 9)
    expect_equal(run(standard, rows, "response", "ansi")[[1]],
                 suppressWarnings(predict(standard, rows)), tolerance = 1e-12)
  })
}

test_that("SQLite reads dates as text too, and a cut to its last bit", {
  connection <- connect$sqlite()
  withr::defer(DBI::dbDisconnect(connection))
  data <- export_frame()
  times <- data$frame[c("day", "moment")]
  fit <- plain_fit(times, data$number, trees = 3)
  DBI::dbWriteTable(connection, "data", list2DF(lapply(times, format)))
  expect_equal(DBI::dbGetQuery(connection, gbt_export(fit, dialect = "sqlite"))$prediction,
               predict(fit, times))
  cuts <- c(0, -0.1, 1 / 3, 5e-324, -1e300, data$frame$exposure)
  read <- DBI::dbGetQuery(connection, paste("SELECT", toString(sqlite_exact(cuts))))
  expect_identical(unlist(read, use.names = FALSE), cuts)
})
