\name{gbt_importance}
\alias{gbt_importance}
\title{Rank a model's variables}
\description{Says how much each variable matters to a model.}
\usage{
gbt_importance(object, type = c("gain", "permutation"))
}
\arguments{
  \item{object}{A model from \code{\link{gbt_train}} or \code{\link{gbt_forest}}.}
  \item{type}{\code{"gain"} adds up the gains of the variable's splits: over the rounds up to the
    best, or for a forest's average tree. It favours variables with many values.

    \code{"permutation"} needs a forest grown with \code{importance = TRUE}. It is the rise in a
    tree's mean squared error on its out-of-bag rows when the variable is shuffled among them,
    averaged over the trees. Errors add over targets and classes; of two classes, one counts.}
}
\value{
A data frame of \code{variable} and \code{importance}, the most important first. A variable that no
tree splits has 0.
}
\examples{
gbt_importance(gbt_train(mpg ~ ., mtcars, trees = 20, seed = 1))
}
