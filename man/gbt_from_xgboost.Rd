\name{gbt_from_xgboost}
\alias{gbt_from_xgboost}
\alias{gbt_to_xgboost}
\title{Read and write XGBoost's models}
\description{
Converts between models and XGBoost's JSON files. Predictions agree to single precision. What cannot
be carried over is an error or a warning that says what.
}
\usage{
gbt_from_xgboost(path, levels = NULL)
gbt_to_xgboost(object, path, sparse = NULL)
}
\arguments{
  \item{path}{A JSON file: one that XGBoost 1.7 to 3.4 saved to a name that ends in \file{.json}, or
    one to be replaced.}
  \item{levels}{The training data frame, or a named list with each factor's labels in the order of
    their codes.}
  \item{object}{A model from \code{\link{gbt_train}} or \code{\link{gbt_forest}}.}
  \item{sparse}{Whether XGBoost will be given sparse matrices; see Writing. \code{NULL} writes what
    \code{FALSE} does, and warns if the model can take a sparse matrix and XGBoost would differ on it.}
}
\section{Reading}{
Categorical splits, several outputs, vector leaves, parallel trees and DART are read. The model
predicts and explains on either device, but cannot be an \code{init} or a \code{reference}. Its
classes are \code{"0"}, \code{"1"} and so on. It reads new data as XGBoost does:
\itemize{
  \item The entries that a sparse matrix leaves out are missing values, not zeros. To see their
    effect in \code{\link{gbt_partial}}, put \code{NA} in its \code{grid}.
  \item An \code{offset} is XGBoost's \code{base_margin}: it replaces the intercept. The file does
    not say whether training had one, so give it whenever you would give it to XGBoost.
  \item It stops at the best iteration, as R's and scikit-learn's \code{predict} do. Python's
    \code{Booster.predict} uses every round; for that, set \code{trees = object$settings$trees}.
}
If XGBoost was told that a value such as -999 means \code{missing}, replace that value with
\code{NA} in new data. Only the scikit-learn interface before version 2 saves it, and then there is
a warning.

XGBoost's R package saves no labels. Without \code{levels}, a factor is then matched by the order of
its levels, and a number is taken as a code from 0. Python saves labels from version 3.1, and they
are used in the file's order. If a pandas column has labels that are not ASCII, XGBoost cuts off the
last ones, and there is a warning. Then give the column's \code{cat.categories} in \code{levels}.
}
\section{Writing}{
The rounds up to the best are written, with a scalar tree for each output. The intercept is in the
first trees, so an offset can be given to XGBoost as \code{base_margin}. A loss that only needs the
identity link becomes \code{"reg:squarederror"}, as does a forest, whose targets are then its means
or shares. Quantile forests and boosted models of several factors have no such form.

XGBoost knows a level by its code, so give it factors with the training data's levels in the same
order, unused ones included. Levels added after those go the way of missing values, as they do here.
Text has no such order, and neither have batches that declare different levels or a model saved in
format 1. Their codes are those of the sorted labels in \code{object$schema$levels}. The warning says
which order each column needs.

XGBoost takes the zeros that a sparse matrix leaves out for missing values. With
\code{sparse = TRUE}, the file sends missing numbers the way of zero, so it agrees on sparse matrices
and on complete dense ones, but not on \code{NA}. With \code{FALSE}, it agrees on dense data,
\code{NA} included.

Dates are given to XGBoost as days, and times and time differences as seconds. It rounds its input to
single precision, about 7 digits, so a value very close to a threshold may go the other way. There is
a warning if that is likely, as it is for date-times. Subtract a constant from such a column before
training.

Python's \code{DMatrix} refuses names that hold \code{[}, \code{]} or \code{<}. They are written as
they are, with a warning; R and Python's \code{inplace_predict} accept them.
}
\value{\code{gbt_from_xgboost()} gives a model, and \code{gbt_to_xgboost()} the path, invisibly.}
\examples{
fit <- gbt_train(mpg ~ ., mtcars, trees = 10, seed = 1)
path <- gbt_to_xgboost(fit, tempfile(fileext = ".json"))
predict(gbt_from_xgboost(path), head(mtcars))
}
