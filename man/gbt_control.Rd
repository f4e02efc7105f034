\name{gbt_control}
\alias{gbt_control}
\title{Rarer settings of a fit}
\description{Collects settings for the \code{control} argument of \code{\link{gbt_train}}.}
\usage{
gbt_control(..., max_bins = NULL, max_onehot = NULL, max_cat_group = NULL,
  max_step = NULL, intercept = NULL, max_cached_nodes = NULL)
}
\arguments{
  \item{...}{Must be empty.}
  \item{max_bins}{The most bins of a numeric column, from 2 to 65,535; by default 255, the most
    that fit one byte. A factor always has a bin for each level.}
  \item{max_onehot}{A factor with at most this many levels, by default 3, is split one level against
    the rest. A wider one is split into two groups of levels.}
  \item{max_cat_group}{The smaller group has fewer levels than this, by default 64.}
  \item{max_step}{The largest weight of a leaf, before \code{learn_rate}; by default \code{Inf}.}
  \item{intercept}{The starting score on the link scale: one value, or one for each output. By
    default it is fitted.}
  \item{max_cached_nodes}{The most histograms that are kept for subtraction. It changes time and
    memory, never the model.}
}
\value{A list of class \code{gbt_control}.}
\examples{
gbt_train(mpg ~ ., mtcars, trees = 20, control = gbt_control(max_bins = 16))
}
