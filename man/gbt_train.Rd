\name{gbt_train}
\alias{gbt_train}
\title{Train gradient-boosted trees}
\description{
Fits boosted trees to a matrix or a data frame. With one \code{seed}, the model is
\code{\link{identical}} on any device and number of threads.
}
\usage{
gbt_train(x, y, ..., loss = NULL, quantiles = NULL,
  preset = c("auto", "xgboost"), trees = NULL, learn_rate = NULL,
  tree_depth = NULL, max_leaves = NULL, min_n = NULL,
  min_child_weight = NULL, loss_reduction = NULL, l2 = NULL, l1 = NULL,
  sample_size = NULL, mtry = NULL, mtry_prop = NULL, leaves = NULL,
  monotone = NULL, interactions = NULL, weights = NULL, offset = NULL,
  groups = NULL, validation = NULL, metric = NULL, stop_iter = NULL,
  init = NULL, seed = NULL, device = c("auto", "cpu", "cuda"),
  threads = NULL, verbose = interactive(), control = gbt_control(),
  event = NULL)
}
\arguments{
  \item{x, y}{Predictors and their outcome, or a formula and its data in either order. The
    predictors are a numeric or logical matrix, a sparse matrix from \pkg{Matrix}, or a data frame.
    The outcome may be the name of a column; see Outcomes. A \code{\link{gbt_data}} stands for both.
    \link{gbt_data_types} says how each type is read.}
  \item{...}{\code{formula} and \code{data}, if they are given by name. Anything else is an error.}
  \item{loss}{The name of a loss, or a \code{\link{gbt_loss}}. By default it follows from the
    outcome.}
  \item{quantiles}{Levels between 0 and 1, to be predicted for each target.}
  \item{preset}{Fills every setting that is left \code{NULL}; see Presets.}
  \item{trees}{The number of boosting rounds.}
  \item{learn_rate}{The factor by which each tree's leaves are multiplied.}
  \item{tree_depth}{The greatest depth of a tree, or \code{Inf}.}
  \item{max_leaves}{If given, the leaf with the best gain is split first, until there are this many.
    \code{tree_depth} still applies.}
  \item{min_n}{The rows that a node needs to be split.}
  \item{min_child_weight}{The sum of hessians that each child needs, averaged over outputs.}
  \item{loss_reduction}{The gain that a split needs.}
  \item{l2, l1}{Penalties on the leaves' weights.}
  \item{sample_size}{The chance that a row is used for a tree.}
  \item{mtry, mtry_prop}{The columns drawn at each node, as a count (\code{Inf} for all) or as a
    share. Give at most one of them.}
  \item{leaves}{With several outputs, \code{"vector"} grows one tree a round for all of them, and
    \code{"scalar"} one for each.}
  \item{monotone}{As in \code{c(area = 1, age = -1)}: every raw score may only rise, or only fall,
    with these numeric or ordered predictors. Missing values have no place in that order.}
  \item{interactions}{As in \code{list(c("a", "b"), c("c", "d"))}: the predictors on a path from a
    root must all lie in one group. A predictor in no group interacts with nothing.}
  \item{weights, offset, groups}{Case weights; a known part of the raw score, as a vector or with a
    column for each output; and each row's group, for ranking. They are looked up in a data frame
    first, and one string names a column. A column that they read is left out of \code{.} and of
    \code{x}, as is one that \code{offset()} reads in a formula. A row of weight zero has no effect.}
  \item{validation}{Rows that are scored after each round and not trained on: a share, which keeps
    \code{groups} whole and takes its part of each class; row numbers; a data frame that holds the outcome; a \code{gbt_data}; or
    \code{list(x =, y =)}, perhaps with \code{weights}, \code{offset} and \code{groups}.}
  \item{metric}{One or more metrics, of which the first is watched by \code{stop_iter}; see Metrics.}
  \item{stop_iter}{Stop after this many rounds with no better validation score.}
  \item{init}{A model to go on from, for \code{trees} more rounds after its last. Its cuts, seed,
    validation split and every setting left \code{NULL} carry over, so 5 rounds and 5 more are 10.
    R functions, and validation data of its own, must be given again. The loss, \code{leaves},
    \code{parallel_trees}, \code{max_bins}, the predictors, the offset and the constraints cannot
    change.}
  \item{seed}{A whole number. By default it is drawn from R's generator, so \code{\link{set.seed}}
    works.}
  \item{device}{\code{"auto"} takes a GPU if one is usable and the job gains from it.
    \code{"cuda"}, or \code{"cuda:1"} for the second GPU, is an error without one.}
  \item{threads}{By default \code{getOption("gbt.threads")}, or else the cores that this process may
    use, up to \env{OMP_NUM_THREADS} and \env{OMP_THREAD_LIMIT}. A forked child always uses one.}
  \item{verbose}{Whether to show a progress bar.}
  \item{control}{Rarer settings, from \code{\link{gbt_control}}.}
  \item{event}{The class that \code{"pr_auc"} scores, as in \code{event = "fraud"}. Of two classes it
    is the second by default, with a warning if that is the more common one.}
}
\section{Outcomes}{
\tabular{ll}{
  \strong{Outcome} \tab \strong{Default loss} \cr
  A numeric vector, matrix or data frame \tab \code{"squared"}; \code{"quantile"} with \code{quantiles} \cr
  A factor, character or logical vector \tab \code{"logistic"} for two classes, else \code{"multinomial"} \cr
  A logical matrix or data frame (multi-label) \tab \code{"logistic"} \cr
  A data frame of factors \tab \code{"multinomial"} \cr
  A \code{\link[survival]{Surv}} object \tab \code{"cox"} if right-censored, else \code{"aft"}
}
A missing cell of an outcome with several columns is masked. Rows with no outcome at all are left
out, with a warning.
}
\section{Metrics}{
All of them honour weights. The default is the loss's own.
\describe{
  \item{\code{"loss"}}{The mean loss; see \code{\link{gbt_loss}}.}
  \item{\code{"rmse"}, \code{"mae"}}{Of the response, over all observed cells.}
  \item{\code{"log_loss"}, \code{"error"}}{For classes.}
  \item{\code{"auc"}, \code{"pr_auc"}}{The area under the ROC curve, and the average precision. With
    more classes or labels, the mean over each against the rest, unless \code{event} names one for
    \code{"pr_auc"}. Higher is better.}
  \item{\code{"ndcg"}}{Over whole \code{groups}, with the gain \eqn{2^y - 1}. A group with nothing
    relevant scores 1. Higher is better.}
  \item{\code{"concordance"}}{Harrell's, for survival times. Higher is better.}
  \item{\code{function(y, prediction, weights)}}{Gives one number, for which smaller is better.
    \code{prediction} is the response. In a list, its name is the one in the history.}
}
}
\section{Presets}{
\code{"xgboost"} is the plain algorithm at XGBoost's defaults, for comparing and migrating: 100
\code{trees}, \code{learn_rate} 0.3, \code{tree_depth} 6, \code{min_n} 2, \code{min_child_weight} 1,
\code{l2} 1, scalar leaves, and no sampling or other penalty.

\code{"auto"} chooses for accuracy from the size and kind of the data, and may change between
releases. Unless \code{trees} or \code{stop_iter} is given, it finds the number of rounds by quicker
fits that hold rows out. \code{vignette("auto")} has its rules, and \code{print()} its choices.
}
\section{Conditions}{
Bad arguments and data are errors of class \code{gbt_error}, raised before training. Warnings have
class \code{gbt_warning}.
}
\value{
A plain list of class \code{gbt}, which \code{\link{saveRDS}} saves whole. Its public parts are
  \item{settings}{The settings as they were used. \code{trees} counts those of \code{init} too.}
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

# Quantiles that fall as weight rises
bands <- gbt_train(mpg ~ wt + hp, mtcars, quantiles = c(0.1, 0.5, 0.9),
                   monotone = c(wt = -1), seed = 1)
predict(bands, head(mtcars))
}
