# The ranks of an MPI job, and what they tell each other. A NULL cluster is a cluster of one.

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
