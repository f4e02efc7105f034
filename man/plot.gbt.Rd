\name{plot.gbt}
\alias{plot.gbt}
\alias{print.gbt}
\alias{nobs.gbt}
\title{Look at a model}
\description{
\code{plot()} draws the learning curves, with a dotted line at the best round after early stopping.
\code{print()} describes the model, and \code{nobs()} counts the rows that it was trained on.
}
\usage{
\method{plot}{gbt}(x, ..., metric = NULL, xlab = "Round", ylab = metric,
  col = c("#0072B2", "#D55E00"), lty = 1, lwd = 2)
\method{print}{gbt}(x, ...)
\method{nobs}{gbt}(object, ...)
}
\arguments{
  \item{x, object}{A model from \code{\link{gbt_train}}.}
  \item{metric}{The name of a metric in the history; by default the first.}
  \item{..., xlab, ylab, col, lty, lwd}{Passed by \code{plot()} to \code{\link[graphics]{matplot}}.}
}
\value{\code{plot()} and \code{print()} return the model invisibly; \code{nobs()} a count.}
\examples{
fit <- gbt_train(Species ~ ., iris, validation = 0.3, stop_iter = 30, seed = 1)
plot(fit)
nobs(fit)
}
