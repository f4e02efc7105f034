# Calls every native entry on tiny data, for checkers too slow for the tests.
#
#   Rscript tools/short-tour.R torture        collects garbage at each allocation of native code
#   R -d "valgrind --error-exitcode=1" -f tools/short-tour.R
library(gbt)
if ("torture" %in% commandArgs()) {
  invisible(trace("native", quote({
    force(request)
    gctorture(TRUE)
  }), exit = quote(gctorture(FALSE)), print = FALSE, where = asNamespace("gbt")))
}
x <- transform(iris, Sepal.Width = replace(Sepal.Width, 1:9, NA))
fit <- gbt_train(Sepal.Length ~ ., x, trees = 2, validation = 0.2, seed = 1,
                 control = gbt_control(checkpoint = tempfile()))
custom <- gbt_train(Sepal.Length ~ ., x, trees = 1, metric = function(...) 1,
                    loss = gbt_loss(gradient = function(score, y) {
                      list(gradient = score - y, hessian = 1)
                    }))
forest <- gbt_forest(Sepal.Length ~ ., x, trees = 20, quantiles = 0.5, importance = TRUE, seed = 1)
binned <- gbt_data(function(i) if (i < 3) x, "Species", cache_dir = tempdir(), page_rows = 100)
results <- list(
  predict(fit, x[1, ]), predict(fit, x[rep(1:150, 4), ]), predict(forest, x), predict(custom, x),
  gbt_shap(fit, x, interactions = TRUE), as.data.frame(forest)$cover,
  gbt_importance(fit, "permutation", x, repeats = 1)$importance,
  gbt_cv(binned, trees = 1, folds = 2)$predictions
)
stopifnot(is.finite(unlist(results)))
