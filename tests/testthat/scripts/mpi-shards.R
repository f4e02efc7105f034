# Whether each kind of fit, and each kind of shard, gives what one process gives.
rows <- 2000
data <- mixed_data(rows, wide_levels = 40)
d <- cbind(data$x, y = data$number, w = replace(data$weights, 1:700, 0))
long <- mixed_data(45000, wide_levels = 40)
long$x$rare <- replace(numeric(45000), c(7, 30001, 44000), 1:3)

# `fit` gets a function that takes rows, and the other arguments.
compare <- function(name, fit, rows = 2000, ends = round(rows * c(0.3, 0.85)), ...) {
  own <- shard(rows, ends)
  results <- Map(function(rows, cluster, device) {
    suppressWarnings(fit(function(values) take_rows(values, rows), cluster, seed = 1,
                         verbose = FALSE, device = device,
                         control = gbt_control(cluster = cluster, ...)))
  }, list(own, NULL), list(cluster, NULL), c(device, "cpu"))
  found[[name]] <<- identical(results[[1]], results[[2]])
}

compare("defaults", function(take, cluster, ...) gbt_train(y ~ ., take(d), weights = w, ...))
compare("calibrated quantiles", function(take, cluster, ...) {
  gbt_train(take(d[1:300, ]), "y", quantiles = c(0.2, 0.7), learn_rate = 0.5, ...)
}, 300, c(1, 1))
compare("sampled cuts and a held-out pilot", function(take, cluster, ...) {
  gbt_train(take(long$x), take(long$number), learn_rate = 0.9, tree_depth = 2, ...)
}, 45000)
compare("sparse cuts", function(take, cluster, ...) {
  x <- Matrix::Matrix(cbind(a = long$x$smooth, b = long$x$rare, c = -long$x$flag), sparse = TRUE)
  gbt_train(take(x), take(long$number + 9 * long$x$rare), preset = "xgboost", trees = 2, ...)
}, 45000)
compare("few columns to a node", function(take, cluster, ...) {
  gbt_train(take(as.matrix(d[rep(c(1, 2, 6), 6)])), take(d$y), trees = 3, mtry = 2, ...)
})
# More chunks than can be in flight, with features that span chunks and some of two bins.
set.seed(1)
wide <- data.frame(matrix(stats::rnorm(rows * 250), rows),
                   matrix(stats::rbinom(rows * 900, 1, 0.5), rows),
                   id = factor(sample(1500, rows, replace = TRUE)))
compare("many chunks of sums", function(take, cluster, ...) {
  lapply(list(d$y, outer(d$y, 1:50, function(y, i) sin(i * y))), function(y) {
    gbt_train(take(wide[if (is.matrix(y)) c(1:3, 1151) else TRUE]), take(y), preset = "xgboost",
              trees = 2, tree_depth = 7, leaves = "vector", ...,
              threads = if (is.null(cluster)) 1 else 1 + cluster$rank %% 2)
  })
})
compare("cross-validation", function(take, cluster, ...) {
  gbt_cv(take(data$x), take(data$classes), folds = 3, trees = 5, weights = take(d$w), ...)
})
rolling <- list(list(train = 1:900, test = 901:1300),
                list(train = c(1:1750, 800:900), test = 1801:2000))
compare("listed folds and fold ids", function(take, cluster, ...) {
  lapply(list(rolling, take(rep(c("b", "a"), 1000))), function(folds) {
    gbt_cv(take(data$x), take(d$y), folds = folds, trees = 3, weights = take(d$w), ...)
  })
})
compare("folds of the pilots", function(take, cluster, ...) {
  lapply(list(rolling, 3, take(rep(2:1, 1000))), function(folds) {
    gbt_train(take(data$x), take(d$y), folds = folds, quantiles = 0.7, learn_rate = 0.9,
              tree_depth = 1, weights = take(d$w), validation = 1001:1100, ...)
  })
})
compare("tuning", function(take, cluster, ...) {
  list(gbt_tune(take(data$x), take(d$y), trials = 6, trees = 4, weights = take(d$w), ...),
       gbt_tune(take(data$x), take(d$y), grid = data.frame(mtry = 1:3), trees = 8,
                learn_rate = 1, quantiles = 0.3, folds = rolling, ...,
                metric = function(y, prediction, weights) mean(abs(y - prediction))))
})
compare("validation rows", function(take, cluster, ...) {
  list(gbt_train(take(d), "y", trees = 3, validation = 1:600, ...),
       gbt_train(take(d), "y", trees = 3, validation = take(d$flag), ...),
       gbt_train(take(d), "y", trees = 30, stop_iter = 2, learn_rate = 1,
                 validation = take(d)[take(seq_len(rows)) > 1900, ], ...))
})

# Each shard has only its own levels and classes. The first has a column of nothing but NA.
sorted <- d[order(data$classes, d$many, decreasing = TRUE), ]
sorted$y <- sort(data$classes, decreasing = TRUE)
sorted$some[1:600] <- NA
starts <- c(601, 1701)[seq_len(cluster$size - 1)]
pieces <- lapply(split(sorted, findInterval(seq_len(rows), starts)), droplevels)
if (cluster$size > 1) pieces[[1]]$some <- NA
pieces[-1] <- lapply(pieces[-1], rev)
joined <- do.call(rbind, c(pieces, make.row.names = FALSE))
joined$some <- sorted$some
for (learner in c("gbt_train", "gbt_forest")) {
  compare(paste("own levels,", learner), function(take, cluster, ...) {
    own <- if (is.null(cluster)) joined else pieces[[cluster$rank + 1]]
    get(learner)(y ~ ., own, trees = 4, ...)
  })
}

compare("forest", function(take, cluster, ...) {
  gbt_forest(y ~ ., take(d), weights = w, trees = 7, importance = TRUE, ...)
}, ends = c(0, 900))
compare("quantile forest of few trees", function(take, cluster, ...) {
  gbt_forest(take(data$x), take(data$targets), trees = 2, quantiles = c(0.1, 0.9), ...)
})

for (ends in list(c(600, 1700), c(0, 0))) {
  compare(paste("pages to", ends[1]), function(take, cluster, ...) {
    own <- take(d)
    batches <- function(i) if (i <= nrow(own) / 100) own[(i - 1) * 100 + 1:100, ]
    sources <- list(own, batches)
    lapply(sources, function(source) {
      binned <- gbt_data(source, "y", weights = w, page_rows = 250, cache_dir = tempdir(),
                         cluster = cluster)
      list(gbt_train(binned, trees = 3, validation = 0.2, sample_size = 0.5, ...),
           gbt_forest(binned, trees = 3, sample_size = 0.5, ...))
    })
  }, ends = ends, concat_pages = cluster$rank == 1, device_memory = 4e4)
}
compare("long batches", function(take, cluster, ...) {
  own <- take(cbind(long$x, y = long$number))
  gbt_data(function(i) if (i <= 2) own[seq_len(nrow(own)) %/% 9000 %in% list(0, 1:9)[[i]], ], "y",
           cluster = cluster)[c("schema", "cuts")]
}, 45000)

set.seed(cluster$rank)
drawn <- gbt_train(d[shard(rows), ], "y", trees = 1, control = gbt_control(cluster = cluster))
set.seed(0)
found$seed <- identical(drawn, gbt_train(d, "y", trees = 1))
