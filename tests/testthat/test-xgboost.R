data <- mixed_data(700, wide_levels = 40)
numbers <- data.matrix(data$x)
frame <- data$x[c("smooth", "skewed", "few", "some", "many")]
size <- abs(data$number) + 0.1
path <- withr::local_tempfile(fileext = ".json")
quietly <- function(code) suppressWarnings(code, classes = "gbt_warning")

expect_close <- function(own, peer) {
  testthat::expect_length(own, length(peer))
  testthat::expect_lt(max(abs(c(own) - c(peer)) / pmax(1, abs(c(peer)))), 1e-5)
}

# Rows whose every cell is on a threshold, or next to one.
on_thresholds <- function(fit, shifts) {
  cuts <- utils::head(unique(fit$ensemble$threshold[is.finite(fit$ensemble$threshold)]), 300)
  cuts <- native("round_to_floats", list(values = cuts))$nearest
  matrix(c(cuts %o% (1 + shifts)), length(cuts) * length(shifts), 7, dimnames = dimnames(numbers))
}

peer_fit <- function(x, y, ..., bounds = list()) {
  set <- do.call(xgboost::xgb.DMatrix, c(list(x, label = y, nthread = 1), bounds))
  fit <- xgboost::xgb.train(list(..., max_depth = 4, nthread = 1, verbosity = 0), set, 4)
  xgboost::xgb.save(fit, path)
  fit
}

test_on_devices("imported models predict as XGBoost does", function(device) {
  skip_if_not_installed("xgboost", "3.0")
  classes <- as.integer(data$classes) - 1
  cases <- c(
    lapply(c("reg:squarederror", "reg:absoluteerror", "reg:pseudohubererror", "count:poisson",
             "reg:gamma",
             "reg:tweedie", "survival:cox"), function(name) list(size, objective = name)),
    lapply(c("binary:logistic", "reg:logistic", "binary:logitraw", "rank:pairwise"),
           function(name) list(size > 3, objective = name)),
    list(list(classes, objective = "multi:softprob", num_class = 4, num_parallel_tree = 2,
              subsample = 0.7),
         list(classes, objective = "multi:softprob", num_class = 4,
              multi_strategy = "multi_output_tree"),
         list(data$targets), list(data$targets, multi_strategy = "multi_output_tree"),
         list((data$targets > 1) + 0, objective = "binary:logistic"),
         list(size, objective = "reg:quantileerror", quantile_alpha = 0.3),
         list(size, booster = "dart", rate_drop = 0.5),
         list(size, tree_method = "exact", gamma = 9),
         list(size, grow_policy = "lossguide", max_leaves = 9),
         list(NULL, objective = "survival:aft",
              bounds = list(label_lower_bound = size, label_upper_bound = size)))
  )
  for (case in cases) {
    peer <- do.call(peer_fit, c(list(numbers), case))
    fit <- expect_silent(gbt_from_xgboost(path))
    x <- rbind(numbers, on_thresholds(fit, c(0, -2^-26, -2^-25, -2^-24, -2^-23)))
    own <- predict(fit, x, device = device)
    if (identical(colnames(own), c("0", "1"))) own <- own[, 2]
    expect_close(own, predict(peer, x))
  }
})

test_on_devices("categories are matched by code, or by the labels given", function(device) {
  skip_if_not_installed("xgboost", "3.0")
  frame$some <- factor(frame$some, rev(levels(frame$some)))
  peer <- peer_fit(frame, data$number)
  expect_warning(coded <- gbt_from_xgboost(path), "no labels for `few`, `some` and `many`")
  labelled <- expect_silent(gbt_from_xgboost(path, levels = frame))
  expect_close(predict(coded, frame, device = device), predict(peer, frame))
  codes <- sweep(data.matrix(frame), 2, c(0, 0, 1, 1, 1))
  expect_identical(predict(coded, codes), predict(coded, frame))
  text <- transform(frame, some = as.character(some))
  expect_identical(predict(labelled, text), predict(coded, frame))
  expect_refusal(predict(coded, text), "must be a factor")
  expect_close(gbt_shap(labelled, frame, device = device),
               predict(peer, frame, predcontrib = TRUE)[, 1:5])
  expect_output(print(summary(coded)), "imported, 5 predictors")
  expect_refusal(gbt_train(frame, size, init = labelled), "imported")
})

exports <- function(x) {
  timed <- structure(cbind(time = size, status = 1), type = "right", class = "Surv")
  fit <- function(y, ...) plain_fit(x, y, trees = 3, learn_rate = 0.3, l2 = 1, tree_depth = 4, ...)
  list(fit(size), fit(data$binary), fit(data$classes, control = gbt_control(parallel_trees = 2),
                                        sample_size = 0.7),
       fit(data$classes, leaves = "vector"), fit(data$targets, leaves = "vector"),
       fit(data$targets > 1),
       fit(size, quantiles = 0.3), fit(size, loss = "poisson"), fit(size, loss = "gamma"),
       fit(size, loss = "tweedie"),
       fit(timed), fit(timed, loss = "aft"),
       fit(size + 9 * is.na(frame$skewed) + 9 * is.na(frame$few)),
       small_forest(x, size, min_n = 40), small_forest(x, data$classes, min_n = 40))
}

test_that("exported models predict the same inside XGBoost", {
  skip_if_not_installed("xgboost", "3.0")
  for (x in list(numbers, transform(frame, some = ordered(some)))) {
    for (fit in exports(x)) {
      quietly(gbt_to_xgboost(fit, path))
      rows <- if (is.matrix(x)) rbind(x, max(fit$ensemble$threshold)) else x
      own <- predict(fit, rows)
      expect_close(if (identical(colnames(own), c("FALSE", "TRUE"))) own[, 2] else own,
                   predict(xgboost::xgb.load(path), rows))
    }
  }
})

test_that("a model comes back from its own file, names and all", {
  names(frame)[1] <- "a \"NaN\" \\ \u00e9"
  for (fit in exports(frame)[c(1, 4, 8, 13, 15)]) {
    expect_warning(gbt_to_xgboost(fit, path), "by code")
    expect_close(predict(gbt_from_xgboost(path, frame), frame, "link"), predict(fit, frame, "link"))
  }
})

test_that("what cannot be carried over is said", {
  says <- function(fit, text) expect_warning(gbt_to_xgboost(fit, path), text, class = "gbt_warning")
  expect_silent(gbt_to_xgboost(plain_fit(numbers, size), path))
  says(plain_fit(column(1.7e9 + 0:1), 0:1), "single precision")
  says(plain_fit(mpg ~ log(wt) + offset(cyl), mtcars), "already computed.*base_margin")
  says(plain_fit(numbers, size, quantiles = 1:2 / 3), "may cross")
  expect_refusal(gbt_to_xgboost(small_forest(numbers, size, quantiles = 0.5), path),
                 "no quantile forest")
  expect_refusal(gbt_to_xgboost(plain_fit(numbers, size), file.path(path, "below")),
                 "could not be written")
})

test_that("a file that is no model is refused with the cause", {
  gbt_to_xgboost(plain_fit(numbers, size), path)
  text <- readLines(path)
  refused <- function(content, cause) {
    writeBin(if (is.raw(content)) content else charToRaw(content), path)
    expect_refusal(gbt_from_xgboost(path), cause)
  }
  refused(substr(text, 1, 900), "cut short")
  refused("", "is empty")
  refused(c(charToRaw("{L"), raw(7), as.raw(7), charToRaw("learner{")), "is UBJSON")
  refused("a,b\n1,2", "is not JSON")
  refused("[1, 2]", "not an XGBoost model")
  refused(sub("gbtree\"", "gblinear\"", text), "Only trees")
  refused(sub("reg:squarederror", "reg:new", text), "has no match")
  refused(sub("\"left_children\":[1", "\"left_children\":[0", text, fixed = TRUE), "a loop")
  refused(sub("\"split_indices\":[", "\"split_indices\":[99", text, fixed = TRUE), "damaged")
  expect_refusal(gbt_from_xgboost(tempfile()), "does not exist")
})
