\name{gbt_data}
\alias{gbt_data}
\alias{print.gbt_data}
\alias{dim.gbt_data}
\title{Bin data once, in memory or on disk}
\description{
Bins data for any number of fits and predictions. It may come in batches and be larger than memory.
The models are \code{\link{identical}} to those from one data frame.
}
\usage{
gbt_data(x, y = NULL, ..., weights = NULL, offset = NULL, groups = NULL,
  max_bins = NULL, reference = NULL, cache_dir = NULL, page_rows = NULL,
  cluster = NULL)
\method{print}{gbt_data}(x, ...)
\method{dim}{gbt_data}(x)
}
\arguments{
  \item{x, y, ...}{As in \code{\link{gbt_train}}. Or \code{x} is a source of batches: a
    \code{function(i)} that gives the i-th data frame and then \code{NULL}, or an Arrow dataset, table
    or query. Then \code{y} names one or more columns.}
  \item{weights, offset, groups}{As in \code{gbt_train()}. With batches they must come from columns.}
  \item{max_bins}{As in \code{\link{gbt_control}}.}
  \item{reference}{The training data's \code{gbt_data}, or a boosted model, whose cuts and levels are
    used. Data for \code{validation} or \code{predict()} needs one. Its predictors and offset are
    used too: see \link{gbt_data_types}.}
  \item{cache_dir}{A folder for the cache file. Without one the bins stay in memory, except that over
    1 GB of them from batches go to \code{\link{tempdir}()}.}
  \item{page_rows}{The rows of a page. By default a page on disk has 256 MB, and memory is one page.}
  \item{cluster}{From \code{\link{gbt_mpi}}: bin this rank's rows with the cuts and levels of all the
    ranks' rows. A source is then read three times.}
}
\details{
A source is read twice, and must give the same rows in the same order; anything else is an error. Sort
a join or an aggregate with \code{arrange()}, and SQL with \code{ORDER BY}. Batches may be uneven or
empty, and differ in their levels or in integer against double.

A cell takes one byte, or two or four for a column of more than 255 or 65,535 bins. The outcome,
weights, offset and groups stay in memory. A sparse matrix stays sparse unless \code{cache_dir} or
\code{page_rows} is given.

Cuts and levels come from all the rows that have an outcome and some weight. So with a share or row
numbers as \code{validation} they have seen the held-out predictors, unlike those of raw data.

The cache file is removed when the object is collected or R ends. A copy from \code{readRDS()} works
only while that file lasts.
}
\value{An object of class \code{gbt_data}.}
\examples{
batches <- split(iris, rep(1:3, 50))
data <- gbt_data(function(i) if (i <= 3) batches[[i]], "Species", cache_dir = tempdir())
data
fit <- gbt_train(data, trees = 20, seed = 1)
head(predict(fit, gbt_data(iris, reference = data)))
}
