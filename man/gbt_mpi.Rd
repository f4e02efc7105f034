\name{gbt_mpi}
\alias{gbt_mpi}
\alias{print.gbt_cluster}
\title{Train across the ranks of an MPI job}
\description{
Starts MPI, unless Rmpi has, and says where this process stands in the job. Every rank must call it.
Given as \code{gbt_control(cluster =)}, it makes \code{\link{gbt_train}}, \code{\link{gbt_forest}} and
\code{\link{gbt_cv}} learn from the rows of all the ranks. Each gets the same model,
\code{\link{identical}} to that of one process on the rows joined in rank order.
}
\usage{
gbt_mpi()
}
\details{
The package must have been installed with \code{--configure-args=--with-mpi}. Load Rmpi first if the
script uses it. MPI is stopped when R ends, if it was started here.

Shards may be uneven, empty or paged, and differ in their factor levels and classes. An empty one
must still have the columns. In all they may have up to 2,147,483,647 rows.

The ranks must make the same calls in the same order, with the same settings. Each may have its own
\code{device}, \code{threads}, \code{verbose}, \code{callback}, \code{max_cached_nodes},
\code{concat_pages} and \code{device_memory}. By default the ranks on a host take its GPUs in turn,
and share its cores. With no \code{seed}, rank 0 draws it. Only rank 0 prints progress, and reads and
writes the checkpoint, which any number of ranks can resume.

A disagreement, an error or an interrupt on any rank ends the call in an error on all of them.
}
\section{What differs on a cluster}{
\tabular{ll}{
  \code{validation} \tab Row numbers count through the joined rows. Logicals and data are each rank's own \cr
  \code{groups} \tab Each group must lie within one rank \cr
  \code{loss = "cox"} \tab Refused; \code{"aft"} works \cr
  \code{"auc"}, \code{"pr_auc"}, \code{"concordance"} \tab Refused \cr
  A metric that is a function \tab Sees all the rows, which each rank gathers every round \cr
  A loss that is a function \tab Sees the rank's own rows \cr
  \code{callback} \tab May stop the fit from any rank \cr
  Sparse matrices \tab Are binned as dense ones, at a byte a cell \cr
  Forests \tab Each rank gathers all the binned rows, and grows its share of the trees
}
A formula's term that learns from its rows and records it, as \code{scale(x)} and \code{poly(x, 2)} do,
is refused. One such as \code{I(x - mean(x))} cannot be told from any other, and is computed on each
shard apart, as it is on each set of new data.
}
\value{A list of class \code{gbt_cluster}, with \code{rank}, from 0, and \code{size}.}
\seealso{\code{vignette("cluster")}}
\examples{
\dontrun{
# mpirun -n 3 Rscript job.R
cluster <- gbt_mpi()
shard <- iris[seq_len(150) \%\% cluster$size == cluster$rank, ]
fit <- gbt_train(Species ~ ., shard, control = gbt_control(cluster = cluster))
}
}
