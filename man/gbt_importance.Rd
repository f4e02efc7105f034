\name{gbt_importance}
\alias{gbt_importance}
\alias{plot.gbt_importance}
\title{Rank a model's variables}
\description{Says how much each variable matters to a model.}
\usage{
gbt_importance(object, type = c("gain", "permutation", "shap"),
  newdata = NULL, y = NULL, ..., weights = NULL, offset = NULL,
  groups = NULL, repeats = 3, device = c("auto", "cpu", "cuda"),
  threads = NULL)
\method{plot}{gbt_importance}(x, ..., top = 20)
}
\arguments{
  \item{object}{A model from \code{\link{gbt_train}} or \code{\link{gbt_forest}}.}
  \item{type}{See Details.}
  \item{newdata}{Rows to judge on, as in \code{\link{predict.gbt}}. Held-out rows are best.}
  \item{y}{Their outcome, or the name of its column. By default it comes from the model's formula.}
  \item{...}{Must be empty, but for graphical parameters in \code{plot()}.}
  \item{weights, offset, groups}{Those of \code{newdata}, as in \code{gbt_train()}.}
  \item{repeats}{How many shuffles are averaged. They follow from the model's seed.}
  \item{device, threads}{As in \code{gbt_train()}.}
  \item{x, top}{A result, and how many of its variables to draw.}
}
\details{
\describe{
  \item{\code{"gain"}}{The gains of the variable's splits: over the rounds up to the best, or for a
    forest's average tree. It favours variables with many values.}
  \item{\code{"permutation"}}{How much worse the model does when the variable is shuffled. For
    boosting that is in its first built-in metric. For a forest it is the mean squared error, added
    over targets and classes; of two classes, one counts. Without \code{newdata}, a forest grown with
    \code{importance = TRUE} gives the mean over its trees, each on its out-of-bag rows.}
  \item{\code{"shap"}}{The mean absolute \code{\link{gbt_shap}} value, for each output.}
}
}
\value{
A data frame of \code{variable} and \code{importance}, the most important first, with \code{output}
for the SHAP values of several. A variable that no tree splits has 0.
}
\examples{
fit <- gbt_train(mpg ~ ., mtcars, trees = 20, seed = 1)
gbt_importance(fit)
plot(gbt_importance(fit, "permutation", mtcars))
}
