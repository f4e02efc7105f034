\name{gbt_loss}
\alias{gbt_loss}
\title{Choose a loss, or write one}
\description{Gives a loss with its parameters, for the \code{loss} argument of \code{\link{gbt_train}}.}
\usage{
gbt_loss(name, ...)
}
\arguments{
  \item{name}{The name of a loss.}
  \item{...}{Its parameters; or, with no \code{name}, a \code{gradient} function.}
}
\section{Losses}{
The last column is what \code{metric = "loss"} reports.
\tabular{llll}{
  \strong{Name} \tab \strong{Parameters} \tab \strong{Link} \tab \strong{Value} \cr
  \code{"squared"} \tab \tab \tab RMSE \cr
  \code{"absolute"} \tab \tab \tab MAE \cr
  \code{"huber"} \tab \code{slope = 1} \tab \tab Pseudo-Huber loss \cr
  \code{"quantile"} \tab \tab \tab Pinball loss \cr
  \code{"expectile"} \tab \code{level = 0.5} \tab \tab Asymmetric squared error \cr
  \code{"logistic"} \tab \tab logit \tab Log loss \cr
  \code{"multinomial"} \tab \tab softmax \tab Log loss \cr
  \code{"poisson"}, \code{"gamma"} \tab \tab log \tab Half the deviance \cr
  \code{"tweedie"} \tab \code{power = 1.5} \tab log \tab Half the deviance \cr
  \code{"cox"} \tab \tab log \tab Negative log partial likelihood per event \cr
  \code{"aft"} \tab \code{distribution = "normal"}, \code{scale = 1} \tab log \tab Negative log
    likelihood \cr
  \code{"rank"} \tab \tab \tab 1 - NDCG
}
\itemize{
  \item \code{"absolute"}, \code{"huber"} and \code{"quantile"} resist wild labels. The other losses
    fit a mean, which such labels dominate, and \code{preset = "auto"} warns of them.
  \item The \code{slope} of \code{"huber"} is the residual, in the outcome's units, beyond which the
    loss grows linearly. Unless it is given, \code{preset = "auto"} takes half the labels' median
    distance from their median.
  \item \code{"quantile"} fits the \code{quantiles} of \code{\link{gbt_train}}, by default 0.5.
    \code{vignette("auto")} says when they are calibrated. If a hundredth of the labels equal the
    least or the greatest, as claims equal 0, no prediction passes that value.
  \item \code{"logistic"} also takes numbers from 0 to 1.
  \item \code{"cox"} takes right-censored times, with Breslow's rule for ties. \code{"aft"} takes
    right, left and interval censoring; its \code{distribution} is \code{"normal"},
    \code{"logistic"} or \code{"extreme"}.
  \item \code{"rank"} is LambdaMART. It needs \code{groups}, relevances from 0 to 31, and weights
    that are the same within a group. A pair counts if one of its rows is among the first 32.
}
}
\section{Your own loss}{
\code{gradient} is a \code{function(score, y)} that returns \code{list(gradient =, hessian =)}.
\code{score} is a vector, or a matrix with a column for each output, and \code{y} has the same shape:
classes come as 0 and 1. A \code{Surv} outcome comes as it is. The hessian must not be negative, and
may be one number. gbt applies the weights and the masks, fits the intercept by calling the function,
and grows the trees on the chosen device.

Predictions are the raw scores, except that classes keep their link. There is no history unless a
\code{metric} is given, and the model does not store the function.
}
\value{A list of class \code{gbt_loss}.}
\examples{
gbt_train(breaks ~ ., warpbreaks, loss = gbt_loss("tweedie", power = 1.3), seed = 1)

log_cosh <- gbt_loss(gradient = function(score, y) {
  list(gradient = tanh(score - y), hessian = 0.5)
})
gbt_train(mpg ~ ., mtcars, loss = log_cosh, metric = "mae", seed = 1)
}
