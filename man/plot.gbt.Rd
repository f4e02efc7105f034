\name{plot.gbt}
\alias{plot.gbt}
\alias{print.gbt}
\alias{summary.gbt}
\alias{print.summary.gbt}
\alias{nobs.gbt}
\title{Look at a model}
\description{
\code{plot()} draws the learning curves, with a dotted line at the best round after early stopping; a
forest's importance; or one tree. \code{print()} describes the model, \code{summary()} adds the sizes
of its trees and its main variables, and \code{nobs()} counts the rows that it was trained on.
}
\usage{
\method{plot}{gbt}(x, ..., metric = NULL, tree = NULL, depth = 4)
\method{print}{gbt}(x, ...)
\method{summary}{gbt}(object, ...)
\method{print}{summary.gbt}(x, ..., top = 10)
\method{nobs}{gbt}(object, ...)
}
\arguments{
  \item{x, object}{A model from \code{\link{gbt_train}} or \code{\link{gbt_forest}}, or its summary.}
  \item{...}{Graphical parameters, for \code{plot()}.}
  \item{metric}{The name of a metric in the history; by default the first.}
  \item{tree, depth}{The number of a tree to draw, and how many of its levels. A leaf of more than
    three outputs shows its two largest.}
  \item{top}{How many variables to print.}
}
\value{
\code{summary()} gives a list of the \code{model}, \code{leaves} and \code{importance}, and
\code{nobs()} a count. The others return \code{x} invisibly.
}
\examples{
fit <- gbt_train(Species ~ ., iris, validation = 0.3, stop_iter = 30, seed = 1)
summary(fit)
plot(fit)
plot(fit, tree = 1)
}
