\name{gbt_train}
\alias{gbt_train}
\title{Train gradient-boosted trees}
\description{
Fits boosted trees to a matrix or a data frame. With one \code{seed}, the model is
\code{\link{identical}} on any device and number of threads.
}
\usage{
gbt_train(x, y, ..., loss = NULL, preset = c("auto", "xgboost"),
  trees = NULL, learn_rate = NULL, tree_depth = NULL, min_n = NULL,
  min_child_weight = NULL, loss_reduction = NULL, l2 = NULL, l1 = NULL,
  sample_size = NULL, mtry = NULL, mtry_prop = NULL, leaves = NULL,
  weights = NULL, validation = NULL, stop_iter = NULL, seed = NULL,
  device = c("auto", "cpu", "cuda"), threads = NULL,
  verbose = interactive(), control = gbt_control())
}
\arguments{
  \item{x, y}{Predictors and their outcome, or a formula and its data in either order. The
    predictors are a numeric or logical matrix or a data frame. The outcome is a numeric vector; a
    factor, character or logical vector of classes; a numeric matrix or data frame of several
    targets; or the name of a column.}
  \item{...}{\code{formula} and \code{data}, if they are given by name. Anything else is an error.}
  \item{loss}{\code{"squared"}, \code{"logistic"} (two classes, or numbers from 0 to 1) or
    \code{"multinomial"}. By default it follows from the outcome.}
  \item{preset}{Fills every setting that is left \code{NULL}; see Presets.}
  \item{trees}{The number of boosting rounds.}
  \item{learn_rate}{The factor by which each tree's leaves are multiplied.}
  \item{tree_depth}{The greatest depth of a tree, or \code{Inf}.}
  \item{min_n}{The rows that a node needs to be split.}
  \item{min_child_weight}{The sum of hessians that each child needs, averaged over outputs.}
  \item{loss_reduction}{The gain that a split needs.}
  \item{l2, l1}{Penalties on the leaves' weights.}
  \item{sample_size}{The chance that a row is used for a tree.}
  \item{mtry, mtry_prop}{The columns drawn at each node, as a count (\code{Inf} for all) or as a
    share. Give at most one of them.}
  \item{leaves}{With several outputs, \code{"vector"} grows one tree a round for all of them, and
    \code{"scalar"} one for each.}
  \item{weights}{Case weights. They are looked up in a data frame first, and one string names a
    column. Such a column is no predictor. A row of weight zero has no effect.}
  \item{validation}{Rows that are scored after each round and not trained on: a share, row numbers,
    a data frame that holds the outcome, or \code{list(x =, y =, weights =)}.}
  \item{stop_iter}{Stop after this many rounds with no better validation score.}
  \item{seed}{A whole number. By default it is drawn from R's generator, so \code{\link{set.seed}}
    works.}
  \item{device}{\code{"auto"} takes a GPU if one is usable and the job gains from it.
    \code{"cuda"}, or \code{"cuda:1"} for the second GPU, is an error without one.}
  \item{threads}{By default \code{getOption("gbt.threads")}, or else the cores that this process may
    use. A forked child always uses one.}
  \item{verbose}{Whether to show a progress bar.}
  \item{control}{Rarer settings, from \code{\link{gbt_control}}.}
}
\section{How predictors are read}{
Factors and character columns are split by their levels, never expanded into dummies. Ordered
factors, logicals, dates, date-times, time differences (in seconds) and \code{integer64} are
numbers. \code{NA} and \code{NaN} are missing, and each split learns where to send them;
\code{Inf} is a value. Rows whose outcome is missing are left out, with a warning.

A formula picks and transforms variables, as in \code{y ~ . - id} or
\code{cbind(a, b) ~ log(x) + z}. Trees find interactions themselves, so \code{a * b} means
\code{a + b}.
}
\section{Presets}{
\code{"xgboost"} is the plain algorithm at XGBoost's defaults, for comparing and migrating.
\code{"auto"} chooses for accuracy, and may change between releases.
\tabular{lll}{
  \tab \code{"xgboost"} \tab \code{"auto"} \cr
  \code{trees} \tab 100 \tab 300; 2000 with \code{stop_iter} \cr
  \code{learn_rate} \tab 0.3 \tab 0.05 \cr
  \code{min_n} \tab 2 \tab 10 \cr
  \code{sample_size} \tab 1 \tab 0.8 \cr
  \code{mtry} \tab all columns \tab 60\% of them \cr
  \code{leaves} \tab \code{"scalar"} \tab \code{"vector"}
}
Both have \code{tree_depth = 6}, \code{min_child_weight = 1}, \code{loss_reduction = 0},
\code{l2 = 1} and \code{l1 = 0}.
}
\section{Conditions}{
Bad arguments and data are errors of class \code{gbt_error}, raised before training. Warnings have
class \code{gbt_warning}.
}
\value{
A plain list of class \code{gbt}, which \code{\link{saveRDS}} saves whole. Its public parts are
  \item{settings}{The settings as they were used.}
  \item{history}{A data frame of \code{iter}, \code{set} (\code{"train"} or \code{"validation"}),
    \code{metric} and \code{value}.}
  \item{best_iter}{The round up to which \code{\link{predict.gbt}} goes: the best with
    \code{stop_iter}, and otherwise the last.}
}
\seealso{\code{\link{predict.gbt}}, \code{\link{plot.gbt}}, \code{\link{gbt_info}}}
\examples{
fit <- gbt_train(Species ~ ., iris, validation = 0.2, stop_iter = 20, seed = 1)
fit
predict(fit, head(iris))

# Two targets, from a matrix
x <- as.matrix(mtcars[c("cyl", "disp", "hp", "wt")])
gbt_train(x, mtcars[c("mpg", "qsec")], trees = 50, seed = 1)
}
