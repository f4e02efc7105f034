\name{as.data.frame.gbt}
\alias{as.data.frame.gbt}
\title{List a model's nodes}
\description{
Gives a row for each node of each tree, those after the best round included. With scalar leaves,
each round has a tree, or its \code{parallel_trees}, for each output in turn.
}
\usage{
\method{as.data.frame}{gbt}(x, ...)
}
\arguments{
  \item{x}{A model from \code{\link{gbt_train}} or \code{\link{gbt_forest}}.}
  \item{...}{Not used.}
}
\value{
A data frame:
  \item{tree, node}{Numbers from 1. Nodes are numbered breadth first.}
  \item{variable}{The variable that is split; \code{NA} in a leaf.}
  \item{threshold}{Values below it go left; \code{NA} for an unordered factor.}
  \item{levels}{A list: for a factor, the labels that go left.}
  \item{missing}{Where missing values go: \code{"left"} or \code{"right"}.}
  \item{left, right}{The children's \code{node}.}
  \item{gain}{The children's scores less their parent's; in a forest, the fall in the weighted sum
    of squares.}
  \item{cover}{The sum of hessians, averaged over outputs; in a forest, of the draws' weights.}
  \item{value}{What a leaf adds to the score, or a forest's mean or shares;
    a matrix for vector leaves.}
}
\examples{
as.data.frame(gbt_train(Sepal.Length ~ ., iris, trees = 1, tree_depth = 2, seed = 1))
}
