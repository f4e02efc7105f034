\name{gbt_forest}
\alias{gbt_forest}
\alias{print.gbt_forest}
\title{Grow a random forest}
\description{
Grows deep trees on random draws of the rows, and averages them. With one seed the forest has the
same bits on any device and number of threads.
}
\usage{
gbt_forest(x, y, ..., trees = 500, mtry = NULL, mtry_prop = NULL, min_n = NULL,
  tree_depth = Inf, sample_size = NULL, replace = TRUE, quantiles = NULL,
  importance = FALSE, weights = NULL, seed = NULL,
  device = c("auto", "cpu", "cuda"), threads = NULL, verbose = interactive(),
  control = gbt_control())
}
\arguments{
  \item{x, y, ...}{The data, in any form that \code{\link{gbt_train}} takes. The outcome may be
    numbers, classes, or several targets, labels or factors; a missing cell of those is masked.}
  \item{trees}{The number of trees.}
  \item{mtry, mtry_prop}{The columns that each node tries, as a count (\code{Inf} for all) or a
    share. A node that none of them can split is a leaf.}
  \item{min_n}{The draws that a node needs to be split.}
  \item{tree_depth}{The most splits on a path.}
  \item{sample_size}{The expected draws of a tree, as a share of the rows: by default 1, or 0.632
    without replacement.}
  \item{replace}{Whether a tree may draw a row more than once.}
  \item{quantiles}{Levels between 0 and 1, for a quantile forest.}
  \item{importance}{Whether to measure permutation importance, for \code{\link{gbt_importance}}.}
  \item{weights}{Each row's weight in splits, leaves and the out-of-bag error. They do not change
    the draws. With a data frame they are looked up in it first.}
  \item{seed, device, threads, verbose}{As in \code{\link{gbt_train}}.}
  \item{control}{From \code{\link{gbt_control}}. A forest takes \code{max_bins}, \code{max_onehot},
    \code{max_cat_group}, \code{cat_smooth}, \code{max_cached_nodes}, \code{concat_pages},
    \code{device_memory} and \code{cluster}.}
}
\details{
With \eqn{p} predictors, the defaults are:
\tabular{lll}{
  Outcome \tab \code{mtry} \tab \code{min_n} \cr
  Numbers \tab \eqn{p / 3}, and at least \eqn{\sqrt{p}}{sqrt(p)} \tab 5 \cr
  Two classes, or labels \tab \eqn{1.2 \sqrt{p}}{1.2 sqrt(p)} \tab 10 \cr
  More classes, or several factors \tab \eqn{1.5 \sqrt{p}}{1.5 sqrt(p)} \tab 5
}

Each row is drawn independently: a Poisson number of times with replacement, and once or not at all
without. So the number of draws varies a little between trees.

A split lowers the weighted variance, or for classes the Gini impurity, as far as it can. Those add
over targets, so put targets on like scales first. A leaf holds means or class shares.

A factor is split into two groups of levels, ranked by their outcome in the node. Rare levels would
let that fit noise, so a level with fewer than \code{cat_smooth} draws is not ranked. By default that
number is estimated for each factor, from 0 where levels explain everything to 24 where they explain
nothing, and \code{fit$settings$cat_smooth} shows it.
}
\section{Quantiles}{
A quantile forest pools the labels of the leaves that a row falls in, by Meinshausen's method, so
its quantiles never cross. The model keeps those labels, up to 255 evenly spaced ones for a leaf.
Pooled labels lie too far apart, so the levels at which they are read are calibrated out of bag, and
an 80\% interval covers about 80\% of new rows. \code{type = "link"} gives the mean.
}
\value{
A list of classes \code{gbt_forest} and \code{gbt}, for \code{\link{predict.gbt}} and
\code{\link{as.data.frame.gbt}}. \code{saveRDS()} is its file format.

\code{predict(fit)} without \code{newdata} gives out-of-bag predictions for the rows of \code{x}. They
are \code{NA}, with a warning when the forest is grown, for a row that every tree drew. A row with no
weight or no outcome is out of every bag.

\code{fit$oob_error} is their weighted loss: the RMSE, the log loss with shares of at least 1e-6, or
the mean pinball loss. \code{fit$settings} holds the settings as used.
}
\seealso{\code{vignette("from-ranger")}}
\examples{
fit <- gbt_forest(Species ~ ., iris, importance = TRUE, seed = 1)
fit
table(predict(fit, type = "class"), iris$Species)
gbt_importance(fit, "permutation")

bounds <- gbt_forest(mpg ~ ., mtcars, quantiles = c(0.1, 0.9), seed = 1)
predict(bounds, head(mtcars))
}
