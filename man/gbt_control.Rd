\name{gbt_control}
\alias{gbt_control}
\title{Rarer settings of a fit}
\description{Collects settings for the \code{control} argument of \code{\link{gbt_train}} or
\code{\link{gbt_forest}}.}
\usage{
gbt_control(..., max_bins = NULL, max_onehot = NULL, max_cat_group = NULL,
  cat_smooth = NULL, level_cost = NULL, split_noise = NULL,
  leaf_smooth = NULL, max_step = NULL, intercept = NULL, parallel_trees = 1,
  sampling = c("uniform", "gradient"), mtry_by = c("node", "level", "tree"),
  sketch = NULL, max_cached_nodes = NULL, concat_pages = FALSE,
  device_memory = NULL, callback = NULL, checkpoint = NULL, cluster = NULL,
  stratify = NULL)
}
\arguments{
  \item{...}{Must be empty.}
  \item{max_bins}{The most bins of a numeric column, from 2 to 65,535; by default 255, the most
    that fit one byte. A factor always has a bin for each level.}
  \item{max_onehot}{A factor with at most this many levels, by default 3, is split one level against
    the rest. A wider one is split into two groups of levels.}
  \item{max_cat_group}{The smaller group has fewer levels than this, by default \code{Inf}, or 64
    with \code{preset = "xgboost"}.}
  \item{cat_smooth}{When levels are ranked, each is shrunk toward its node's weight by this much
    hessian, and those lighter than it are not ranked at all. A forest counts it in rows
    of average weight, and by default estimates it for each factor.}
  \item{level_cost}{In choosing a split, a factor loses this many times the gain of a split on noise,
    for each level in the node after the first.}
  \item{split_noise}{In choosing a split, each gain is multiplied by 1 plus this times a roughly
    exponential random number.}
  \item{leaf_smooth}{A node of this many rows, of average hessian, gets a weight halfway between its
    own and its parent's. This and the three before are 0 with \code{preset = "xgboost"}.}
  \item{max_step}{The largest weight of a leaf, before \code{learn_rate}; by default \code{Inf},
    or 0.7 for the Poisson loss. \code{preset = "auto"} has 2 for the gamma and Tweedie losses.}
  \item{intercept}{The starting score on the link scale: one value, or one for each output. By
    default it is fitted.}
  \item{parallel_trees}{Trees in a round for each output. They are grown from the same gradients, on
    their own samples, and averaged.}
  \item{sampling}{With \code{"gradient"}, rows with large gradients are likelier to be among the
    \code{sample_size}, and count for less when they are.}
  \item{mtry_by}{Whether \code{mtry} columns are drawn for each node, each level or each tree.}
  \item{sketch}{Search for splits on this many random projections of the outputs; by default 0, for
    all of them. Leaves are always fitted on every output. It needs vector leaves, and makes them the
    default. With a sketch, \code{l1}, \code{max_step} and \code{monotone} bind the leaves, but the
    search does not see them.}
  \item{max_cached_nodes}{The most histograms that are kept for subtraction. It changes time and
    memory, never the model.}
  \item{concat_pages}{With paged data and a \code{sample_size} below 1, gather each tree's sample
    into one page. A tree then takes two passes over the pages, whatever its depth. It changes the
    time, never the model, and does nothing for a sparse matrix.}
  \item{device_memory}{The bytes of binned data that may stay on the GPU; by default, what is free.
    The other pages cross the bus at each level of each tree.}
  \item{callback}{A \code{function(iter, history)}, called after each round. If it returns
    \code{"stop"}, the fit ends.}
  \item{checkpoint}{The path of a file that is replaced, atomically, as the fit goes on: after each
    round, or less often if that would take over a twentieth of the time. The same call resumes from
    it to the same model, or returns that model if the fit had ended. A fit that a
    \code{callback} stopped goes on, unless the callback stops it at that round again. A call with other data or
    settings is an error; R functions are compared by their code alone.}
  \item{cluster}{From \code{\link{gbt_mpi}}: learn from the rows of all the ranks of an MPI job.}
  \item{stratify}{Whether a \code{validation} share holds out that share of each class, or of the
    events. By default it does.}
}
\value{A list of class \code{gbt_control}.}
\examples{
gbt_train(mpg ~ ., mtcars, trees = 20, control = gbt_control(max_bins = 16))
}
