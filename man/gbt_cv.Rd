\name{gbt_cv}
\alias{gbt_cv}
\alias{plot.gbt_cv}
\alias{print.gbt_cv}
\title{Cross-validate boosted trees}
\description{Trains on all but one fold in turn, and scores each round on the fold left out.}
\usage{
gbt_cv(x, y, ..., folds = 5)
\method{plot}{gbt_cv}(x, ..., metric = NULL)
\method{print}{gbt_cv}(x, ...)
}
\arguments{
  \item{x, y, ...}{As in \code{\link{gbt_train}}, without \code{validation}, \code{init} and
    \code{checkpoint}. \code{stop_iter} and a \code{callback} watch the mean over the folds.
    With \code{preset = "auto"} and no \code{trees}, \code{stop_iter} is 50 by default. For the
    methods, a result and graphical parameters.}
  \item{folds}{A count, or each row's fold. With a count, \code{groups} stay whole; without groups,
    each fold gets its share of every class, or of the events.}
  \item{metric}{The one to draw; by default the first.}
}
\details{
Each fit learns everything from its own rows, but for the cuts and levels of a \code{\link{gbt_data}},
which do not depend on the outcome's values. All folds stop at one round, so the best score is
slightly optimistic.
}
\value{
A list of class \code{gbt_cv}:
  \item{history}{As a model's, with the mean \code{value} over the folds and its \code{sd}. Each
    fold counts by the weight of its rows.}
  \item{best_iter}{The round with the best mean of the first metric.}
  \item{predictions}{Out of fold, at that round, shaped as by \code{\link{predict.gbt}}.}
  \item{folds}{Each row's, from 1.}
  \item{settings}{As they were used for the first fold, with \code{best_iter} for \code{trees}.}
}
\examples{
cv <- gbt_cv(Species ~ ., iris, stop_iter = 20, seed = 1)
cv
plot(cv)
}
