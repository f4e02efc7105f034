#' How columns and formulas are read
#'
#' @description
#' Give gbt your data as it is: it needs no dummy variables, scaling or imputation. This page says
#' what it does with each kind of column and formula. Training, validation, batches, prediction and
#' explanation all follow these rules.
#'
#' ```r
#' fit <- gbt_train(Wind ~ ., airquality, seed = 1)
#' nobs(fit)
#' ```
#'
#' All 153 days are used, although some lack `Ozone` or `Solar.R`; [lm()] would keep only 111. Each
#' split learns which way to send the missing values.
#'
#' @section Predictors:
#' They come as a data frame of any kind; a double, integer or logical matrix; or a matrix from
#' \pkg{Matrix}, whose zeros are zeros and not missing values. Matrices and numeric columns are read
#' in place, and never modified.
#'
#' | Column | Is read as |
#' |---|---|
#' | double, integer, logical | A number, in double precision. `Inf` is a value |
#' | `integer64` | The nearest double |
#' | `Date` | Days |
#' | `POSIXct`, `POSIXlt` | Seconds, whatever the time zone |
#' | `difftime`, `hms` | Seconds |
#' | ordered factor | The rank of its level, as declared in training |
#' | factor, character | Categories, by their labels in UTF-8. `""` is a label |
#' | haven's labelled vectors | Their values. SPSS codes for missing are missing |
#' | a matrix or data frame | Its own columns |
#' | any other class of numbers | Its bare numbers, with no conversion of units |
#' | list, complex, raw | An error |
#'
#' `NA`, `NaN` and a level that is `NA` are missing. Text that does not declare its encoding is
#' taken to be in that of the R session.
#'
#' @section Formulas:
#' A formula picks and transforms variables, as in `y ~ . - id` or `cbind(a, b) ~ log(x) + z`. The
#' predictors are the variables that `lm()` would use. Trees find interactions themselves, so
#' `a * b` means `a + b`.
#'
#' * `.` is every column except those of the outcome, an offset, the weights and the groups.
#' * `d$y`, `d[, 3]`, `get(name)` and `with(d, x)` stand for the column of the data that has those
#'   values, in new data too.
#' * A vector from outside the data is a predictor. New data needs a column with its name, or with
#'   the text of the term.
#' * A constant keeps the value that it had in training.
#' * `scale(x)`, `poly(x, 2)` and `splines::ns(x, 3)` transform new data as they did the training
#'   data.
#' * `I(x - mean(x))`, `rank(x)` and `cut(x, 3)` are computed afresh on each set of rows, as by
#'   `lm()`, so a prediction depends on the rows that come with it. Training warns if a trial on a
#'   few rows shows this. Compute such a column beforehand.
#' * `strata()` is for Cox models: see [gbt_loss()]. Its columns are left out of `.`.
#' * Other models' special terms, such as `(1 | g)`, `cluster()` and `s()`, are errors.
#'   Write `I(a | b)` for a logical or. Your own function may have such a name.
#' * `- offset(x)` and `stats::offset(x)` are errors. Write `+ offset(-x)` and `offset(x)`.
#'
#' `weights = w` takes the column `w` out of the predictors. `weights = d$w` is an ordinary vector,
#' and leaves it in.
#'
#' @section Your own functions in a formula:
#' A model keeps the code of the functions that its formula calls, and the values that they use, so
#' it predicts the same after R restarts. A package's function is kept by name, and needs that
#' package. If you have since written another function of the same name that gives other values,
#' prediction is an error: remove the new one, or train again.
#'
#' A model cannot keep a function that calls itself or uses `get()` or `eval()`, or an object such
#' as a connection or an `lm()` fit. That must exist, unchanged, where you call `predict()`.
#'
#' @section New data:
#' Columns are matched by name, or by position if the training data had no names. Extra columns are
#' ignored. It is an error if a column is absent, or has changed among numbers, categories, dates,
#' date-times and time differences. A column of nothing but `NA` fits any type.
#'
#' Levels are matched by label, so their order does not matter. A level that no training row had
#' counts as missing, with one warning.
#'
#' @section Data for `init`, or with a `reference`:
#' When [gbt_train()] goes on from `init`, the formula, data frame or matrix must have the same
#' predictors: more, fewer or others are an error. So is another offset. One that is given as a
#' plain vector is checked only if the data has the columns from which the model's was computed.
#'
#' [gbt_data()] with a `reference` reads its input as new data, so extra columns of a table or of
#' `.` are ignored. It is an error if its formula names other terms or another offset.
#'
#' @section Rows:
#' A row of weight zero has no effect. A row with no outcome is left out, with one warning. If the
#' outcome has several columns, a row that lacks one still counts for the others. A class with no
#' rows keeps its column in predictions.
#'
#' @section Limits:
#' | What | Limit |
#' |---|---|
#' | Rows | 2,147,483,647; the number of cells has no limit |
#' | Predictors | 10,000,000 |
#' | Levels of a factor | 10,000,000 |
#' | Outputs | 30,000 |
#' | Bins of a number | 65,535 |
#' | Depth | None, but a model has at most 2,147,483,647 nodes |
#'
#' The largest outcome, the largest weight and their product must each reach 1e-280, unless the
#' outcome is all 0.
#'
#' An allocation that would take gbt past the machine's physical memory is an error, which says what
#' needs the memory. gbt does not see a container's lower limit.
#' @examples
#' # Missing values, a date and text, as they are
#' air <- transform(airquality, Date = as.Date(paste(1973, Month, Day, sep = "-")),
#'                  Month = month.name[Month])
#' fit <- gbt_train(Wind ~ . - Day, air, seed = 1)
#' nobs(fit)
#'
#' # New data is matched by name and by label
#' predict(fit, rev(air[5:6, ]))
#' @name gbt_data_types
NULL
