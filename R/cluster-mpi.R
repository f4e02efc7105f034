# The ranks of an MPI job, and what they tell each other. A NULL cluster is a cluster of one.

#' Train on several machines or GPUs with MPI
#'
#' @description
#' Lets several R processes train one model together, each holding a part of the rows. MPI calls
#' each process a *rank*, and its part is a *shard*. Save this as `job.R`, and run it with
#' `mpirun -n 3 Rscript job.R`:
#'
#' ```r
#' library(gbt)
#' cluster <- gbt_mpi()
#' shard <- quakes[seq_len(1000) %% cluster$size == cluster$rank, ]
#' fit <- gbt_train(mag ~ ., shard, seed = 1, control = gbt_control(cluster = cluster))
#' if (cluster$rank == 0) print(fit)
#' ```
#'
#' The print shows 1,000 rows, although each rank had a third of them. Every rank gets the same
#' model, [identical()] to that of one process on the shards joined in rank order. [gbt_forest()]
#' and [gbt_cv()] work in the same way.
#'
#' @section Setting up:
#' Install the package with `--configure-args=--with-mpi`; [gbt_info()] says whether it was. Every
#' rank must call `gbt_mpi()`. It starts MPI, which is then stopped when R ends. If the script uses
#' \pkg{Rmpi}, load that first, and gbt joins the MPI that it started.
#'
#' Shards may be uneven, empty or on disk, and may differ in their factor levels and classes. An
#' empty one must still have the columns. Together they may have up to 2,147,483,647 rows.
#'
#' @section What the ranks must agree on:
#' The ranks must make the same calls in the same order, with the same settings. Each may have its
#' own `device`, `threads`, `verbose`, `callback`, `max_cached_nodes`, `concat_pages` and
#' `device_memory`. By default the ranks on a host take its GPUs in turn, and share its cores.
#'
#' With no `seed`, rank 0 draws it. Only rank 0 prints progress, and reads and writes the
#' checkpoint, from which any number of ranks can resume.
#'
#' A disagreement, an error or an interrupt on any rank ends the call in an error on all of them.
#'
#' @section What differs on a cluster:
#' * Row numbers in `validation` count through the joined rows. A logical vector or a data frame is
#'   each rank's own.
#' * Each of the `groups` must lie within one rank.
#' * `loss = "cox"` is refused, but `"aft"` works.
#' * The metrics `"auc"`, `"pr_auc"` and `"concordance"` are refused.
#' * A custom metric sees all the rows, which each rank gathers in every round. A custom loss sees
#'   only the rank's own.
#' * A `callback` may stop the fit from any rank.
#' * Sparse matrices are binned as dense ones, at a byte for each cell.
#' * For a forest, each rank gathers all the binned rows, and grows its share of the trees.
#' * A formula's term that learns from its rows and records it, such as `scale(x)` or `poly(x, 2)`,
#'   is refused. One such as `I(x - mean(x))` is computed on each shard separately, as it is on each
#'   set of new data, so compute it beforehand.
#'
#' @returns A list of class `gbt_cluster`, with this process's `rank`, from 0, and the job's `size`,
#'   its number of ranks. Give it to `gbt_control(cluster =)`.
#' @seealso `vignette("cluster")`
#' @aliases print.gbt_cluster
#' @examples
#' \dontrun{
#' # mpirun -n 3 Rscript job.R
#' cluster <- gbt_mpi()
#' shard <- quakes[seq_len(1000) %% cluster$size == cluster$rank, ]
#' fit <- gbt_train(mag ~ ., shard, seed = 1, control = gbt_control(cluster = cluster))
#' if (cluster$rank == 0) print(fit)
#' }
#' @export
gbt_mpi <- function() {
  if (is_forked() && process$cpu$mpi) abort("MPI does not work in a forked process.")
  place <- native("cluster_start", list(cluster = TRUE))
  if (is.null(process$cluster)) {
    reg.finalizer(process, stop_mpi, onexit = TRUE)
    process$cluster <- structure(c(place, together(place, host_share(place))),
                                 class = "gbt_cluster")
  }
  process$cluster
}

stop_mpi <- function(unused) if (!is_forked()) native("cluster_stop")

# A launcher may have bound each rank to some of its host's cores, or to none.
host_share <- function(cluster) {
  own <- list(host = Sys.info()[["nodename"]],
              cores = asNamespace("parallel")$mcaffinity() %||% seq_len(process$cores))
  ranks <- from_ranks(cluster, own)
  neighbours <- which(vapply(ranks, `[[`, "", "host") == own$host)
  cores <- length(unique(unlist(lapply(ranks[neighbours], `[[`, "cores"))))
  list(host_rank = sum(neighbours <= cluster$rank),
       cores = max(1, min(cores, container_cores()) %/% length(neighbours)))
}

#' @export
print.gbt_cluster <- function(x, ...) {
  writeLines(paste0("Rank ", x$rank, " of an MPI job of ", counted(x$size, "rank")))
  invisible(x)
}

check_cluster <- function(cluster) {
  if (is.null(cluster) || (identical(cluster, process$cluster) && !is_forked())) return(cluster)
  abort("`cluster` must come from `gbt_mpi()` in this process, not be ", described(cluster), ".")
}

control_cluster <- function(control) {
  if (inherits(control, "gbt_control")) check_cluster(control[["cluster"]])
}

# If `code` ends early on any rank, it ends in an error on all.
together <- function(cluster, code) {
  if (is.null(cluster)) return(code)
  native("cluster_begin")
  reason <- "it was interrupted."
  on.exit(if (!is.null(reason)) native("cluster_withdraw", list(reason = reason)))
  withCallingHandlers(error = function(error) reason <<- conditionMessage(error), {
    force(code)
    from_ranks(cluster, NULL)
  })
  reason <- NULL
  code
}

is_first_rank <- function(cluster) is.null(cluster) || cluster$rank == 0

# A list of each rank's value.
from_ranks <- function(cluster, value) {
  if (is.null(cluster)) return(list(value))
  request <- list(cluster = cluster, bytes = serialize(value, NULL, xdr = FALSE))
  lapply(unname(native("cluster_share", request)), unserialize)
}

# Only that rank evaluates `value`.
from_rank <- function(cluster, rank, value) {
  from_ranks(cluster, if ((cluster$rank %||% 0) == rank) value)[[rank + 1]]
}

anywhere <- function(cluster, flags) Reduce(`|`, from_ranks(cluster, flags))

joined_count <- function(cluster, count) sum(unlist(from_ranks(cluster, as.double(count))))

count_before <- function(cluster, count) {
  sum(unlist(from_ranks(cluster, as.double(count)))[seq_len(cluster$rank %||% 0)])
}

# Vectors or matrices, one after another.
join_rows <- function(cluster, values) {
  if (is.null(cluster) || is.null(values)) return(values)
  parts <- from_ranks(cluster, values)
  has_rows <- vapply(parts, NROW, 0) > 0
  if (any(has_rows)) join_values(parts[has_rows], "A value of the rows") else values
}

# This rank's `rows` of values that all ranks' rows have.
own_rows <- function(cluster, values, rows) values[count_before(cluster, rows) + seq_len(rows)]

# `by_rank` has each rank's named list, or NULL to be skipped. All ranks raise the same error.
check_agreement <- function(by_rank, remedy = "Give each the same.") {
  ranks <- which(lengths(by_rank) > 0)
  for (rank in ranks[-1]) {
    pair <- by_rank[c(ranks[1], rank)]
    for (name in union(names(pair[[1]]), names(pair[[2]]))) {
      values <- lapply(pair, `[[`, name)
      if (identical(values[[1]], values[[2]])) next
      shown <- vapply(values, described, "")
      abort("Ranks ", ranks[1] - 1, " and ", rank - 1, " disagree on ", name,
            if (shown[1] != shown[2]) paste0(": ", shown[1], " and ", shown[2]), ". ", remedy)
    }
  }
}
