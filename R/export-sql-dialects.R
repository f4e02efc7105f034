# What differs between databases. Each has patterns that read a column of each kind, as a double or
# as text; how it writes a `number`, `infinity`, a `cut`, a `log` and a `character` of a string; the
# `fence` that keeps a step from being copied into each of its uses; and its `most_columns`.

sql_decimals <- function(values) sprintf("%.16e", values)

# SQLite may misread a decimal by a bit, which at a cut could send a row the wrong way. So a cut is
# a whole number times powers of two.
sqlite_exact <- function(values) {
  vapply(values, function(value) {
    shifts <- 0
    while (value != round(value)) {
      value <- 2 * value
      shifts <- shifts + 1
    }
    while (abs(value) > 2^62) {
      value <- value / 2
      shifts <- shifts - 1
    }
    powers <- 2^c(rep(62, abs(shifts) %/% 62), abs(shifts) %% 62)
    joint <- if (shifts > 0) " * 1.0 / " else " * 1.0 * "
    paste(sprintf("%.0f", c(value, powers)), collapse = joint)
  }, "")
}

# The standard has no seconds since 1970, so they are added up from the parts of an interval.
ansi_seconds <- function(parts) {
  since <- "(CAST(%1$s AS TIMESTAMP) - TIMESTAMP '1970-01-01 00:00:00')"
  paste0("CAST(EXTRACT(", names(parts), " FROM ", since, ") AS DOUBLE PRECISION) * ", parts,
         collapse = " + ")
}

ansi_dialect <- list(
  reads = list(text = "CAST(%s AS VARCHAR(4000))", number = "CAST(%s AS DOUBLE PRECISION)",
               Date = ansi_seconds(c(DAY = 1)),
               POSIXt = ansi_seconds(c(DAY = 86400, HOUR = 3600, MINUTE = 60, SECOND = 1))),
  number = sql_decimals, cut = sql_decimals, infinity = "1.7976931348623157e308", fence = "",
  log = "LN(%s)", character = "SUBSTRING('%s' FROM %s FOR 1)", most_columns = 1000
)

sql_dialects <- list(
  ansi = ansi_dialect,
  sqlite = utils::modifyList(ansi_dialect, list(
    reads = list(
      text = "CAST(%s AS TEXT) COLLATE BINARY",
      number = paste("CASE WHEN typeof(%1$s) <> 'text' OR %1$s GLOB '*[0-9]*'",
                     "THEN CAST(%1$s AS REAL) END"),
      Date = "CASE WHEN typeof(%1$s) = 'text' THEN julianday(%1$s) - 2440587.5 ELSE %1$s END",
      POSIXt = paste("CASE WHEN typeof(%1$s) = 'text'",
                     "THEN round((julianday(%1$s) - 2440587.5) * 86400, 3) ELSE %1$s END")
    ),
    # RSQLite has no LN(), and its LOG() has another base than SQLite's own.
    log = "(LOG(%s) / LOG(EXP(1e0)))", character = "SUBSTR('%s', %s, 1)",
    cut = sqlite_exact, infinity = "9e999", fence = " LIMIT -1 OFFSET 0", most_columns = 2000
  )),
  duckdb = utils::modifyList(ansi_dialect, list(
    reads = list(text = "CAST(%s AS VARCHAR)", Date = "CAST(%s - DATE '1970-01-01' AS DOUBLE)",
                 POSIXt = "CAST(epoch_us(%s) AS DOUBLE) / 1000000"),
    infinity = "CAST('Infinity' AS DOUBLE)", most_columns = Inf
  )),
  postgres = utils::modifyList(ansi_dialect, list(
    reads = list(
      text = "CAST(%s AS TEXT)",
      # A boolean cannot be cast to a double, but any column can to text.
      number = paste("CASE CAST(%1$s AS TEXT) WHEN 'true' THEN 1 WHEN 'false' THEN 0",
                     "ELSE CAST(CAST(%1$s AS TEXT) AS FLOAT8) END"),
      Date = "CAST(EXTRACT(EPOCH FROM %s) AS FLOAT8) / 86400",
      POSIXt = "CAST(EXTRACT(EPOCH FROM %s) AS FLOAT8)"
    ),
    number = function(values) sprintf("'%.17g'::float8", values),
    infinity = "'Infinity'::float8", fence = " OFFSET 0", most_columns = 1664
  ))
)

# Databases that have NaN put it above every number, or else make it unequal to itself.
sql_is_missing <- "(%1$s IS NULL OR %1$s <> %1$s OR (%1$s > 0 AND 0 - %1$s > 0))"

# Some databases raise an error where R gives NaN, Inf or 0.
sql_operations <- function(dialect) {
  inf <- dialect$infinity
  log_of <- function(x, base = NULL) {
    logs <- sprintf(dialect$log, c(x, dialect$number(as.double(base))))
    sprintf("CASE WHEN %1$s > 0 THEN %2$s WHEN %1$s = 0 THEN 0 - %3$s END", x,
            paste(logs, collapse = " / "), inf)
  }
  exp_of <- function(x, highest) {
    sprintf(paste("CASE WHEN %1$s THEN NULL WHEN %2$s > 709 THEN %3$s WHEN %2$s < -708 THEN 0",
                  "ELSE EXP(%2$s) END"), sprintf(sql_is_missing, x), x, highest)
  }
  compare <- function(operator) {
    force(operator)
    function(a, b) {
      sprintf("CASE WHEN %s OR %s THEN NULL WHEN %s %s %s THEN 1e0 ELSE 0e0 END",
              sprintf(sql_is_missing, a), sprintf(sql_is_missing, b), a, operator, b)
    }
  }
  c(operator_patterns(c("+", "-", "*"), "(%s OP %s)"),
    stats::setNames(lapply(c("<", "<=", ">", ">=", "=", "<>"), compare), comparisons),
    list(
      `/` = paste0("CASE WHEN %2$s <> 0 THEN %1$s / %2$s WHEN %2$s = 0 AND %1$s <> 0 THEN %1$s * ",
                   inf, " END"),
      abs = "ABS(%s)", sqrt = "CASE WHEN %1$s >= 0 THEN SQRT(%1$s) END", log = log_of,
      log2 = function(x) log_of(x, 2), log10 = function(x) log_of(x, 10),
      log1p = function(x) log_of(sprintf("(1 + %s)", x)), exact_log = dialect$log,
      exp = function(x) exp_of(x, inf), exact_exp = function(x) exp_of(x, "EXP(709e0)"),
      pmin = "CASE WHEN %1$s > %2$s THEN %2$s ELSE %1$s END",
      pmax = "CASE WHEN %1$s < %2$s THEN %2$s ELSE %1$s END",
      number = function(value) sprintf("(%s)", dialect$number(value)), name = identity
    ))
}
