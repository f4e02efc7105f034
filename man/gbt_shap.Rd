\name{gbt_shap}
\alias{gbt_shap}
\alias{plot.gbt_shap}
\alias{print.gbt_shap}
\title{Explain predictions with SHAP values}
\description{
Shares each row's raw score among the variables, by exact path-dependent TreeSHAP, with the same bits
on any device.
}
\usage{
gbt_shap(object, newdata, ..., interactions = FALSE, trees = NULL,
  device = c("auto", "cpu", "cuda"), threads = NULL)
\method{plot}{gbt_shap}(x, type = c("beeswarm", "dependence", "waterfall"), ...,
  variable = NULL, row = NULL, output = NULL, top = 15)
\method{print}{gbt_shap}(x, ...)
}
\arguments{
  \item{object, newdata, trees, device, threads}{As in \code{\link{predict.gbt}}.}
  \item{...}{Must be empty, but for graphical or printing parameters in the methods.}
  \item{interactions}{Whether to share each value further, among pairs of variables.}
  \item{x}{A result.}
  \item{type}{All rows for the \code{top} variables; one \code{variable}'s values against itself, with
    missing ones along the axis; or the steps from the baseline to one \code{row}'s score.}
  \item{variable, row}{Giving one of these picks its \code{type}.}
  \item{output}{A name or a number; by default the first.}
  \item{top}{How many variables to draw.}
}
\details{
What is explained is \code{predict(type = "link")}, less any offset. So for two classes it is the
second's log odds, or its share in a forest. For boosted quantiles it is each level's score before
they are sorted, and for a quantile forest the mean. For a model from \code{\link{gbt_from_xgboost}}
it is the score with no offset given, which has the intercept that an offset would replace.

A variable that is left out follows both sides of a split, in proportion to their \code{cover}. A
factor is one variable, and so is a term such as \code{log(x)}.
}
\value{
An array of rows by variables, by variables again with \code{interactions}, and by outputs if there are
several. Each row's sum plus the attribute \code{"baseline"} is its score. A pair's effect is halved
between its two cells. The attribute \code{"predictors"} keeps the rows' values for \code{plot()}.
}
\examples{
fit <- gbt_train(mpg ~ ., mtcars, trees = 50, seed = 1)
shap <- gbt_shap(fit, mtcars)
plot(shap)
plot(shap, variable = "wt")
plot(shap, row = 1)
}
