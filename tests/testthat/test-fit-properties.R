# Properties of fits on generated data, with generated settings.
skip_if_not_installed("Matrix")

pick <- function(...) list(...)[[sample(...length(), 1)]]

draw_column <- function(rows) {
  codes <- sample(pick(2, 5, 40, 400), rows, TRUE)
  column <- pick(codes, codes - 3 + 0, runif(rows), codes > 1, (codes == 2) * sample(9, rows, TRUE),
                 factor(codes), paste0("k", codes), ordered(codes), .Date(codes),
                 .POSIXct(1.7e9 + codes))
  replace(column, runif(rows) < pick(0, 0, 0.2, 0.97), NA)
}

draw_case <- function(seed) {
  withr::local_seed(seed)
  rows <- pick(12, 60, 250)
  x <- list2DF(stats::setNames(replicate(6, draw_column(rows), FALSE), paste0("x", 1:6)))
  score <- rowSums(scale(apply(data.matrix(x), 2, rank, ties.method = "random"))[, 1:3]) +
    rnorm(rows)
  y <- pick(score, score > stats::median(score), cut(rank(score), 3), cbind(a = score, b = score^2))
  settings <- list(trees = 3, tree_depth = pick(2, 5, Inf), mtry = pick(2, 6),
                   sample_size = pick(0.7, 1), seed = seed)
  if (runif(1) < 0.3) return(list(x = x, y = y, learner = gbt_forest, settings = settings))
  list(x = x, y = y, learner = gbt_train, settings = c(settings, list(
    preset = pick("auto", "xgboost"), leaves = pick("vector", "scalar"), max_leaves = pick(NULL, 5),
    l1 = pick(0, 0.1)
  )))
}

check_property <- function(description, holds) {
  test_on_devices(description, function(device) {
    broken <- Filter(function(seed) {
      case <- draw_case(seed)
      fit <- function(x = case$x, y = case$y, ...) {
        do.call(case$learner, c(list(x, y, ..., device = device, verbose = FALSE), case$settings))
      }
      !suppressWarnings(withr::with_seed(seed, holds(case$x, case$y, fit)), classes = "gbt_warning")
    }, 1:40)
    testthat::expect_identical(broken, integer())
  })
}

check_property("the order of new data's columns, levels and rows changes nothing",
               function(x, y, fit) {
  model <- fit()
  order <- sample(nrow(x))
  other <- list2DF(lapply(rev(x[order, ]), function(column) {
    if (!is.factor(column) && !is.character(column)) return(column)
    pick(as.character(column), factor(column, sample(c("unused", unique(as.character(column))))))
  }))
  identical(predict(model, other), take_rows(predict(model, x), order))
})

# A row that a tree has not drawn may lie between two bins of a node, but never inside one.
check_property("a rising transform of a column changes no training prediction",
               function(x, y, fit) {
  other <- list2DF(lapply(x, function(column) {
    if (is.numeric(column)) exp(column / 7) - 9 else column
  }))
  identical(predict(fit(other), other), predict(fit(), x))
})

check_property("a row of weight zero changes nothing", function(x, y, fit) {
  weights <- sample(0:3, nrow(x), TRUE)
  kept <- which(weights > 0)
  identical(predict(fit(weights = weights), x),
            predict(fit(x[kept, ], take_rows(y, kept), weights = weights[kept]), x))
})

check_property("integer, double, sparse and binned copies agree", function(x, y, fit) {
  doubles <- round(data.matrix(x) %% 1000)
  copies <- list(`storage.mode<-`(doubles, "integer"), methods::as(doubles, "CsparseMatrix"),
                 as.data.frame(doubles), gbt_data(doubles, page_rows = 50))
  expected <- fit(doubles)
  all(vapply(copies, function(copy) identical(fit(copy), expected), NA))
})

check_property("SHAP values add up", function(x, y, fit) {
  model <- fit()
  shap <- gbt_shap(model, x)
  totals <- colSums(aperm(array(shap, c(nrow(x), 6, length(model$intercept))), c(2, 1, 3)))
  max(abs(totals + rep(attr(shap, "baseline"), each = nrow(x)) - predict(model, x, "link"))) < 1e-9
})
