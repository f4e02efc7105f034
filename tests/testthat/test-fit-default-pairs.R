# At the default preset a model is more than its trees: it may have units, a calibration or a
# baseline. Each such kind goes through each way of fitting and of reading a model.
skip_if_not_installed("survival")

data <- mixed_data(300, wide_levels = 10)
x <- data$x
counts <- round(40 * abs(data$number))
times <- survival::Surv(counts + 1, data$weights > stats::quantile(data$weights, 0.2))
distribution <- function(family) gbt_loss("distribution", family = family)
kinds <- list(
  event = list(y = data$binary, event = "FALSE"),
  balanced = list(y = data$classes, class_weights = "balanced"),
  total = list(y = counts, loss = "tweedie"),
  normal = list(y = 1000 * data$number, loss = distribution("normal")),
  counts = list(y = counts, loss = distribution("negative_binomial")),
  cox = list(y = times), aft = list(y = times, loss = "aft")
)

fit_kind <- function(kind, ..., fit = gbt_train) {
  arguments <- c(kind, list(x = x, weights = data$weights, tree_depth = 2, learn_rate = 0.3,
                            seed = 1, verbose = FALSE))
  do.call(fit, replace(arguments, names(list(...)), list(...)))
}

readings <- function(fit) {
  c(list(predict(fit, x), predict(fit, x, type = "link")),
    if (fit$outcome$kind == "survival") list(predict(fit, x, type = "survival", times = 1:2 * 20)),
    if (fit$outcome$link == "family") list(predict(fit, x, type = "interval")))
}

for (name in names(kinds)) {
  kind <- kinds[[name]]

  test_on_devices(paste(name, "is the same in two goes, or from a checkpoint"), function(device) {
    fit <- function(...) fit_kind(kind, ..., device = device)
    expect_identical(readings(fit(init = fit(trees = 2), trees = 3)), readings(fit(trees = 5)))
    path <- withr::local_tempfile()
    cut_off <- function(iter, history) if (iter == 2) stop("cut off")
    expect_error(fit(control = gbt_control(checkpoint = path, callback = cut_off)), "cut off")
    expect_identical(readings(fit(control = gbt_control(checkpoint = path))), readings(fit()))
  })

  test_that(paste(name, "is the same from binned data"), {
    binned <- gbt_data(x, kind$y, weights = data$weights)
    expect_identical(readings(fit_kind(kind, x = binned, y = NULL, weights = NULL)),
                     readings(fit_kind(kind)))
  })

  test_that(paste(name, "adds up, alone, tuned and with linear leaves"), {
    tuned <- fit_kind(kind, grid = data.frame(mtry = 2:4), folds = 3, fit = gbt_tune)
    linear <- fit_kind(kind, control = gbt_control(linear_leaves = TRUE))
    for (fit in list(fit_kind(kind), tuned, linear)) {
      link <- c(predict(fit, x, type = "link"))
      for (parts in list(gbt_shap(fit, x), predict(fit, x, type = "terms"))) {
        constant <- attr(parts, "baseline") %||% attr(parts, "constant")
        sums <- apply(unclass(parts), setdiff(seq_along(dim(parts)), 2), sum)
        expect_equal(c(sums) + rep(constant, each = nrow(x)), link, ignore_attr = TRUE)
      }
      expect_true(all(is.finite(unlist(readings(fit)))))
    }
  })
}
