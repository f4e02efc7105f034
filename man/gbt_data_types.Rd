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
}
\section{Formulas}{
A formula picks and transforms variables, as in \code{y ~ . - id} or
\code{cbind(a, b) ~ log(x) + z}. The predictors are the variables that \code{\link{lm}} would use.
Trees find interactions themselves, so \code{a * b} means \code{a + b}.
\tabular{ll}{
  \strong{You write} \tab \strong{What happens} \cr
  \code{.} \tab Every column but those of the outcome, an offset, the weights and the groups \cr
  \code{d$y}, \code{d[, 3]}, \code{get(name)}, \code{with(d, x)} \tab Stands for the column of the data that has those values, in new data too \cr
  a vector from outside the data \tab Is a predictor. New data needs a column with its name, or with the text of the term \cr
  a constant \tab Keeps the value that it had in training \cr
  \code{scale(x)}, \code{poly(x, 2)}, \code{splines::ns(x, 3)} \tab Treat new data as they treated the training data \cr
  \code{I(x - mean(x))}, \code{rank(x)}, \code{cut(x, 3)} \tab Are computed afresh on each set of rows, as by \code{lm()}. Training warns if a trial on a few rows shows this \cr
  \code{(1 | g)}, \code{strata()}, \code{cluster()}, \code{s()} and other models' special terms \tab An error. Write \code{I(a | b)} for a logical or. Your own function may have such a name \cr
  \code{- offset(x)}, \code{stats::offset(x)} \tab An error
}
\code{weights = w} takes the column \code{w} out of the predictors. \code{weights = d$w} is an ordinary
vector, and does not.
}
\section{Your own functions}{
A model keeps the code of the functions that its formula calls, and the values that they use, so it
predicts the same in a new session. A package's function is kept by name, and needs that package. If you
have since written another function of the same name that gives other values, prediction is an error:
remove it, or train again.

A function that calls itself or uses \code{get()} or \code{eval()}, and an object such as a connection
or an \code{lm()} fit, cannot be kept. It must exist, unchanged, where you call \code{predict()}.
}
\section{Going on from a model, or from a reference}{
With \code{init}, more, fewer or other predictors are an error, in a formula, a data frame or a matrix.
So is another offset, except that one given as a plain vector is checked only if the data has the
columns from which the model's was computed.

Data with a \code{reference} is new data: extra columns of a table or of \code{.} are ignored. It is
an error if its formula names other terms or another offset.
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
