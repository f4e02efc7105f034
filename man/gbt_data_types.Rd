\name{gbt_data_types}
\alias{gbt_data_types}
\title{How data is read, and its limits}
\description{The rules that training, validation, batches, prediction and explanation all follow.}
\section{Predictors}{
They come as a data frame of any kind; a double, integer or logical matrix; or a \pkg{Matrix}, whose
zeros are zeros. Matrices and numeric columns are read in place, and never modified.
\tabular{ll}{
  \strong{Column} \tab \strong{Is read as} \cr
  double, integer, logical \tab A number, in double precision. \code{Inf} is a value \cr
  \code{integer64} \tab The nearest double \cr
  \code{Date}; \code{POSIXct}, \code{POSIXlt} \tab Days; seconds, whatever the time zone \cr
  \code{difftime}, \code{hms} \tab Seconds \cr
  ordered factor \tab The rank of its level, as declared in training \cr
  factor, character \tab Categories, by their labels in UTF-8. \code{""} is a label \cr
  haven's labelled vectors \tab Their values. SPSS codes for missing are missing \cr
  a matrix or data frame \tab Its own columns \cr
  any other class of numbers \tab Its bare numbers, with no conversion of units \cr
  list, complex, raw \tab An error
}
\code{NA}, \code{NaN} and a level that is \code{NA} are missing, and each split learns where to send
them. Text that does not declare its encoding is taken to be in the session's.

A formula picks and transforms variables, as in \code{y ~ . - id} or
\code{cbind(a, b) ~ log(x) + z}. Trees find interactions themselves, so \code{a * b} means
\code{a + b}.
}
\section{New data}{
Columns are matched by name, or by position if the training data had none, and levels by label. Extra
columns are ignored. It is an error if a column is missing, or has changed among numbers, categories,
dates, date-times and time differences; one of nothing but \code{NA} fits any type. A level that no
training row had is missing, with one warning.
}
\section{Rows}{
A row of weight zero has no effect. One with no outcome is left out, with one warning, and a missing
cell of an outcome with several columns is masked. A class with no rows keeps its column.
}
\section{Limits}{
\tabular{ll}{
  Rows \tab 2,147,483,647; the number of cells has no limit \cr
  Predictors \tab 10,000,000 \cr
  Levels of a factor \tab 10,000,000 \cr
  Outputs \tab 30,000 \cr
  Bins of a number \tab 65,535 \cr
  Outcome and weights \tab The largest of each, and their product, must reach 1e-280, unless the outcome is all 0 \cr
  Depth \tab None, but a model has at most 2,147,483,647 nodes
}
An allocation that would take gbt past the machine's physical memory is an error. A container's lower
limit is not seen.
}
