\name{gbt_partial}
\alias{gbt_partial}
\alias{plot.gbt_partial}
\title{Partial dependence}
\description{The mean prediction for some rows, as one or two variables are set to each of some values.}
\usage{
gbt_partial(object, newdata, vars, grid = 20, ...,
  type = c("response", "link"), offset = NULL,
  device = c("auto", "cpu", "cuda"), threads = NULL)
\method{plot}{gbt_partial}(x, ..., output = NULL)
}
\arguments{
  \item{object, newdata, type, offset, device, threads}{As in \code{\link{predict.gbt}}. The offset
    stays as it is in \code{newdata}.}
  \item{vars}{One or two names: of predictors, or of columns from which the formula computes some.}
  \item{grid}{The most values of a number, taken at even quantiles of \code{newdata}; a factor has
    all the levels that occur. Or a named list of the values.}
  \item{...}{Must be empty, but for graphical parameters in \code{plot()}.}
  \item{x}{A result.}
  \item{output}{The name of the one to draw. By default, all for one variable and the first for two.}
}
\value{
A data frame with a column for each variable, \code{prediction}, and \code{output} if there are
several. Two classes are one output: the second's probability.
}
\examples{
fit <- gbt_train(Species ~ ., iris, trees = 50, seed = 1)
plot(gbt_partial(fit, iris, "Petal.Width"))
}
