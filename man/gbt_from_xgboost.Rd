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
gbt_to_xgboost(object, path)
}
\arguments{
  \item{path}{A JSON file: one that XGBoost 1.7 to 3.4 saved to a name that ends in \file{.json}, or
    one to be replaced.}
  \item{levels}{The training data frame, or a named list with each factor's labels in the order of
    their codes.}
  \item{object}{A model from \code{\link{gbt_train}} or \code{\link{gbt_forest}}.}
}
\section{Reading}{
Categorical splits, several outputs, vector leaves, parallel trees and DART are read. The model
predicts and explains on either device, up to its best iteration, but cannot be an \code{init} or a
\code{reference}. Its classes are \code{"0"}, \code{"1"} and so on.

XGBoost's R package saves no labels. Without \code{levels}, a factor is then matched by the order of
its levels, and a number is taken as a code from 0.
}
\section{Writing}{
The rounds up to the best are written, with a scalar tree for each output and the intercept in the
first. A factor's codes are those of \code{object$schema$levels}. A loss that only needs the identity
link becomes \code{"reg:squarederror"}, as does a forest, whose targets are then its means or shares.
Quantile forests and boosted models of several factors have no such form.

XGBoost rounds its input to single precision, so a value just below a threshold may go the other way.
}
\value{\code{gbt_from_xgboost()} gives a model, and \code{gbt_to_xgboost()} the path, invisibly.}
\examples{
fit <- gbt_train(mpg ~ ., mtcars, trees = 10, seed = 1)
path <- gbt_to_xgboost(fit, tempfile(fileext = ".json"))
predict(gbt_from_xgboost(path), head(mtcars))
}
