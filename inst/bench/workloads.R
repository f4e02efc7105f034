# The benchmarks' data: drawn columns, and a signal of linear, sine, product and step terms.

# Targets are mixtures of `latent` signals. With `entries` a row, the matrix is sparse. The
# columns are normal, unless the workload `is_uneven`.
workload <- function(rows, columns, depth, rounds, task = "number", outputs = 1, leaves = "scalar",
                     levels = integer(), latent = outputs, sketch = 0, entries = 0,
                     is_real = FALSE, is_uneven = FALSE) {
  as.list(environment())
}

flights <- workload(25e4, 12, 8, 200, is_real = TRUE)

uneven <- function(rows, rounds) {
  workload(rows, 24, 8, rounds, levels = c(3, 12, 50, 200), is_uneven = TRUE)
}

workloads <- list(
  cuda = list(
    small = workload(5e4, 50, 6, 500),
    tall = workload(1e7, 28, 8, 200, "binary"),
    large = workload(1e7, 100, 8, 200),
    wide = workload(4e5, 2000, 8, 50, "binary"),
    factors = workload(1e7, 2, 8, 100, "binary", levels = c(7, 12, 22, 31, 300, 300)),
    multi = workload(1e6, 100, 6, 30, outputs = 32, leaves = "vector"),
    classes = workload(5e5, 54, 8, 50, "classes", 7),
    classes_vector = workload(5e5, 54, 8, 50, "classes", 7, "vector"),
    flights = flights,
    uneven = uneven(5e6, 200),
    rank = workload(1e6, 24, 6, 50, "rank"),
    cox = workload(1e6, 24, 6, 50, "cox")
  ),
  cpu = list(
    small = workload(5e4, 50, 6, 200),
    tall = workload(1e6, 28, 8, 50, "binary"),
    wide = workload(2e4, 2000, 6, 15, "binary"),
    classes = workload(1e5, 54, 8, 20, "classes", 7),
    multi = workload(1e5, 100, 6, 10, outputs = 32, leaves = "vector"),
    flights = flights,
    uneven = uneven(5e5, 50),
    rank = workload(2e5, 24, 6, 50, "rank"),
    cox = workload(2e5, 24, 6, 50, "cox")
  )
)

# These run only when they are named.
sketched <- function(rows, rounds, sketch) {
  workload(rows, 100, 6, rounds, outputs = 100, leaves = "vector", latent = 5, sketch = sketch)
}
extras <- function(rows, rounds) {
  list(unsketched = sketched(rows, rounds, 0), sketched = sketched(rows, rounds, 5),
       sparse = workload(1e6, 5e4, 6, 50, entries = 20),
       sparse_10k = workload(1e5, 1e4, 6, 50, entries = 20))
}
few_rows <- lapply(c(rows_1k = 1e3, rows_4k = 4e3, rows_16k = 16e3, rows_64k = 64e3), workload,
                   columns = 20, depth = 6, rounds = 100)
extra_workloads <- list(
  cuda = c(extras(1e6, 200), few_rows),
  cpu = c(extras(5e4, 50), few_rows,
          list(large = workload(1e7, 100, 8, 10), columns_2k = workload(200, 2000, 6, 100),
               columns_20k = workload(200, 2e4, 6, 100)))
)

signal_terms <- 40
held_out_rows <- 1e5
group_rows <- 100

groups_of <- function(y) (seq_along(y) - 1L) %/% as.integer(group_rows)

# Columns are windows on one long draw, which is far quicker than a draw each. The cells of a row
# are still independent.
normal_matrix <- function(rows, columns, gap = 101) {
  pool <- rnorm(rows + gap * columns)
  vapply(seq_len(columns) * gap, function(start) pool[(start + 1):(start + rows)], numeric(rows))
}

# In turn: skewed, heavy-tailed, four fifths zero, counts, a fifth missing, and left as it is.
made_uneven <- function(x) {
  shapes <- list(function(x) exp(x), function(x) sinh(1.5 * x) / 2,
                 function(x) pmax(exp(x) - 2.3, 0), function(x) floor(exp(x)),
                 function(x) replace(x, runif(length(x)) < 0.2, NA), identity)
  for (j in seq_len(ncol(x))) x[, j] <- shapes[[(j - 1) %% length(shapes) + 1]](x[, j])
  x
}

draw_truth <- function(work) {
  inputs <- work$columns + length(work$levels)
  truth <- list(first = sample(inputs, signal_terms, TRUE),
                second = sample(inputs, signal_terms, TRUE),
                weights = matrix(rnorm(signal_terms * work$latent),
                                 signal_terms) / sqrt(signal_terms) * 2,
                level_effects = lapply(work$levels, rnorm))
  if (work$latent < work$outputs) {
    mixing <- matrix(rnorm(work$latent * work$outputs), work$latent) / sqrt(work$latent)
    truth$weights <- truth$weights %*% mixing
  }
  truth
}

# `input(j)` gives the j-th column as numbers.
signal <- function(truth, input) {
  terms <- lapply(seq_len(signal_terms), function(term) {
    a <- input(truth$first[term])
    switch(term %% 4 + 1, a, sin(2 * a), a * input(truth$second[term]), (a > 0.5) * 2 - 0.6)
  })
  do.call(cbind, terms) %*% truth$weights
}

draw_rows <- function(work, truth, rows) {
  x <- normal_matrix(rows, work$columns)
  if (work$is_uneven) x <- made_uneven(x)
  skew <- if (work$is_uneven) 3 else 1
  codes <- lapply(work$levels, function(levels) as.integer(runif(rows)^skew * levels) + 1L)
  blocks <- lapply(seq(1, rows, by = 1e5), function(first) first:min(rows, first + 1e5 - 1))
  scores <- do.call(rbind, parallel::mclapply(blocks, function(block) {
    signal(truth, function(j) {
      factor <- j - work$columns
      if (factor > 0) return(truth$level_effects[[factor]][codes[[factor]][block]])
      replace(x[block, j], is.na(x[block, j]), 1)
    })
  }, mc.cores = parallel::detectCores()))
  scores <- scores + rnorm(length(scores))
  if (length(codes) > 0) {
    factors <- Map(function(codes, levels) {
      structure(codes, levels = sprintf("%03d", seq_len(levels)), class = "factor")
    }, codes, work$levels)
    x <- data.frame(x, structure(factors, names = paste0("F", seq_along(factors))))
  }
  classes <- function(codes, count) {
    structure(codes, levels = paste0("c", 1:count), class = "factor")
  }
  list(x = x, groups = if (work$task == "rank") groups_of(scores), y = switch(work$task,
    number = drop(scores),
    binary = classes((drop(scores) > 0) + 1L, 2),
    classes = classes(max.col(scores, "first"), work$outputs),
    rank = structure(pmin(4, pmax(0, round(drop(scores) / 2))), task = "rank"),
    # As the peers take it: a time that is negative if it is censored.
    cox = structure(exp(-drop(scores)) * ifelse(runif(rows) < 0.3, -1, 1), task = "cox")
  ))
}

# Uniform values in random columns, of which one in a hundred has an effect.
draw_sparse_rows <- function(work, effects, rows) {
  cells <- rows * work$entries
  x <- Matrix::sparseMatrix(rep(seq_len(rows), work$entries), sample(work$columns, cells, TRUE),
                            x = runif(cells), dims = c(rows, work$columns))
  list(x = x, y = as.vector(x %*% effects) + rnorm(rows))
}

# Arrival delays from nycflights13, with labels as numbers so that every library gets one matrix.
read_flights <- function(rows) {
  found <- new.env()
  utils::data("flights", package = "nycflights13", envir = found)
  columns <- unclass(found$flights)
  x <- data.matrix(list2DF(columns[c(
    "month", "day", "sched_dep_time", "dep_delay", "sched_arr_time", "carrier", "flight", "origin",
    "dest", "distance", "hour", "minute"
  )])) + 0
  order <- sample(which(!is.na(columns$arr_delay)))
  lapply(list(train = order[seq_len(rows)], test = order[-seq_len(rows)]), function(rows) {
    list(x = x[rows, ], y = columns$arr_delay[rows])
  })
}

make_data <- function(work) {
  set.seed(1)
  if (work$is_real) return(read_flights(work$rows))
  if (work$entries > 0) {
    effects <- 5 * rnorm(work$columns) * (runif(work$columns) < 0.01)
    return(lapply(c(train = work$rows, test = held_out_rows), draw_sparse_rows, work = work,
                  effects = effects))
  }
  truth <- draw_truth(work)
  list(train = draw_rows(work, truth, work$rows), test = draw_rows(work, truth, held_out_rows))
}

mean_ndcg <- function(predicted, y) {
  discounted <- function(by) {
    colSums(matrix(2^y[order(groups_of(y), -by)] - 1, group_rows) / log2(1 + seq_len(group_rows)))
  }
  mean(discounted(predicted) / discounted(y), na.rm = TRUE)
}

partial_likelihood <- function(risk, y) {
  latest <- order(-abs(y))
  mean(log(risk[latest] / cumsum(risk[latest]))[y[latest] > 0])
}

# RMSE, log loss, 1 - NDCG or Cox's loss. For two classes, `predicted` may hold only the second's
# probability.
held_out_loss <- function(predicted, y) {
  if (identical(attr(y, "task"), "rank")) return(1 - mean_ndcg(predicted, y))
  if (identical(attr(y, "task"), "cox")) return(-partial_likelihood(predicted, y))
  if (!is.factor(y)) return(sqrt(mean((predicted - y)^2)))
  predicted <- matrix(predicted, length(y))
  if (ncol(predicted) == 1) predicted <- cbind(1 - predicted, predicted)
  -mean(log(predicted[cbind(seq_along(y), y)]))
}
