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
\method{plot}{gbt}(x, ..., xlab = "Round", ylab = x$history$metric[1],
  col = c("#0072B2", "#D55E00"), lty = 1, lwd = 2)
\method{print}{gbt}(x, ...)
\method{nobs}{gbt}(object, ...)
}
\arguments{
  \item{x, object}{A model from \code{\link{gbt_train}}.}
  \item{..., xlab, ylab, col, lty, lwd}{Passed by \code{plot()} to \code{\link[graphics]{matplot}}.}
}
\value{\code{plot()} and \code{print()} return the model invisibly; \code{nobs()} a count.}
\examples{
fit <- gbt_train(Species ~ ., iris, validation = 0.3, stop_iter = 30, seed = 1)
plot(fit)
nobs(fit)
}
