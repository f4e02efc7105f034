data <- mixed_data(300, wide_levels = 10)

test_on_devices("models of every released format still predict the same", function(device) {
  paths <- list.files(test_path("fixtures"), "^format-.*rds$", full.names = TRUE)
  expect_length(paths, format_version)
  for (path in paths) {
    saved <- readRDS(path)
    for (case in saved$cases) {
      expect_identical(predict(case$fit, saved$data, device = device), case$predictions)
      expect_identical(as.data.frame(case$fit)[names(case$nodes)], case$nodes)
      expect_output(print(case$fit), "Gradient-boosted trees|Random forest")
      if (!is.null(case$curves)) {
        expect_equal(predict(case$fit, saved$data, "survival", times = 1:3), case$curves)
      }
      if (is_forest(case$fit)) expect_identical(predict(case$fit), case$out_of_bag)
    }
  }
})

test_that("a model survives saveRDS()", {
  fit <- busy_fit(data, tasks$classes_vector)
  path <- withr::local_tempfile()
  saveRDS(fit, path)
  expect_identical(predict(readRDS(path), data$x), predict(fit, data$x))
})

test_that("a damaged or newer model is an error", {
  fit <- busy_fit(data, tasks$targets_vector)
  damaged <- function(path, value) {
    fit[[path]] <- value
    expect_refusal(predict(fit, data$x), "The model is damaged")
  }
  for (part in setdiff(names(fit$ensemble), c("gain", "cover"))) {
    damaged(c("ensemble", part), fit$ensemble[[part]][1:2])
    damaged(c("ensemble", part), "text")
  }
  for (part in c("tree_size", "tree_output", "variable", "levels")) {
    for (index in c(-7L, 1000000L)) {
      damaged(c("ensemble", part), replace(fit$ensemble[[part]], 1, index))
    }
  }
  for (part in c("format_version", "settings", "schema", "outcome", "intercept")) {
    damaged(part, NULL)
  }
  damaged("best_iter", 99L)
  fit$format_version <- 99L
  expect_refusal(predict(fit, data$x), "newer gbt")
})

test_that("print() says what was fitted", {
  fit <- gbt_train(Species ~ ., iris, validation = 0.2, stop_iter = 5, seed = 1, verbose = FALSE)
  text <- capture_output(expect_invisible(print(fit)))
  for (part in c("multinomial", "setosa", "120 rows, 4 predictors", "validation log_loss",
                 paste("the best,", fit$best_iter))) {
    expect_match(text, part, fixed = TRUE)
  }
})

test_that("plot() draws the learning curves", {
  skip_if(system.file("afm", package = "grDevices") == "", "this R has no font metrics")
  withr::local_pdf(NULL)
  for (trees in c(1, 20)) {
    fit <- busy_fit(data, tasks$squared, trees = trees)
    plot(fit, main = "Curves")
    expect_equal(par("usr")[3:4], extendrange(fit$history$value, f = 0.04))
  }
})

test_that("as.data.frame() lists the nodes", {
  x <- data.frame(size = c(1, 2, 1, 2, 2), colour = c("red", "red", "blue", "blue", "blue"))
  fit <- plain_fit(x, c(0, 2, 10, 10, 10), control = gbt_control(intercept = 0, max_onehot = 0))
  expect_equal(as.list(as.data.frame(fit)), list(
    tree = rep(1, 5), node = 1:5, variable = c("colour", "size", NA, NA, NA),
    threshold = c(NA, 1.5, NA, NA, NA), levels = list("red", NULL, NULL, NULL, NULL),
    missing = c("right", "left", NA, NA, NA), left = c(2, 4, NA, NA, NA),
    right = c(3, 5, NA, NA, NA), gain = c(97.2, 2, NA, NA, NA), cover = c(5, 2, 3, 1, 1),
    value = c(NA, NA, 10, 0, 2)
  ))
})
