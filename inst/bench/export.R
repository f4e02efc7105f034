# Times an exported model of 1,000 trees of depth 6, on 20 numbers and 4 factors: writing and
# compiling its C file, scoring a row with that, and a query of 1,000 rows in each database that is
# installed.
#
#   Rscript export.R

here <- dirname(sub("--file=", "", grep("^--file=", commandArgs(), value = TRUE)))
bench <- new.env()
sys.source(file.path(here, "workloads.R"), bench)
data <- bench$make_data(bench$workload(5e4, 20, 6, 1000, levels = c(3, 12, 50, 200)))
fit <- gbt::gbt_train(data$train$x, data$train$y, preset = "xgboost", trees = 1000, seed = 1)
rows <- data$test$x[1:20000, ]
expected <- predict(fit, rows)
seconds <- function(code) system.time(code)[["elapsed"]]

setwd(tempdir())
writeLines(con = "driver.c", c(
  "void gbt_predict(const double *, const char *const *, double *);",
  "void run(int *rows, double *numbers, const char **labels, double *out) {",
  "  for (int i = 0; i < *rows; i++) gbt_predict(numbers + 20 * i, labels + 4 * i, out + i);",
  "}"
))
cat(sprintf("C: written in %.1f s\n", seconds(gbt::gbt_export(fit, "model.c"))))
inputs <- list(nrow(rows), t(rows[1:20]), t(rows[21:24]), numeric(nrow(rows)))
for (compiler in c("gcc", "clang")) {
  library <- paste0("./", compiler, ".so")
  built <- seconds(system2(compiler, c("-O2 -shared -fPIC model.c driver.c -o", library)))
  entry <- dyn.load(library)$run
  run <- function() do.call(.C, c(list(entry), inputs))[[4]]
  stopifnot(identical(run(), expected))
  cat(sprintf("%s: compiled in %.1f s, %.1f microseconds a row\n", compiler, built,
              stats::median(replicate(3, seconds(run()))) / nrow(rows) * 1e6))
}

drivers <- c(sqlite = "RSQLite::SQLite", duckdb = "duckdb::duckdb")
for (dialect in names(drivers)) {
  if (!requireNamespace(sub("::.*", "", drivers[[dialect]]), quietly = TRUE)) next
  connection <- DBI::dbConnect(eval(str2lang(drivers[[dialect]]))())
  DBI::dbWriteTable(connection, "data", rows[1:1000, ])
  query <- gbt::gbt_export(fit, dialect = dialect)
  time <- seconds(result <- DBI::dbGetQuery(connection, query))
  cat(sprintf("%s: %.1f MB, %.1f s, largest difference %.1e\n", dialect, nchar(query) / 1e6, time,
              max(abs(result$prediction - expected[1:1000]))))
  DBI::dbDisconnect(connection)
}
