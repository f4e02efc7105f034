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
  cuts <- nearest_floats(cuts)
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
         list(cbind(size > 3, 0, 1), objective = "binary:logistic"),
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
    expect_close(predict(fit, x, "link", device = device), predict(peer, x, outputmargin = TRUE))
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

test_on_devices("an imported model takes a sparse matrix's gaps as missing", function(device) {
  skip_if_not_installed("xgboost", "3.0")
  mushrooms <- get(utils::data("agaricus.test", package = "xgboost", envir = environment()))
  x <- mushrooms$data
  peer <- peer_fit(x, mushrooms$label, objective = "binary:logistic")
  # A zero that is stored stays a zero.
  x@x[seq(1, length(x@x), 50)] <- 0
  fit <- gbt_from_xgboost(path)
  expect_close(predict(fit, x, device = device)[, 2], predict(peer, x))
  expect_close(predict(fit, x[1:3, ])[, 2], predict(peer, x[1:3, ]))
  expect_close(gbt_shap(fit, x, device = device), predict(peer, x, predcontrib = TRUE)[, 1:126])
  dense <- replace(as.matrix(x), as.matrix(mushrooms$data) == 0, NA)
  uses <- list(
    function(x) predict(fit, x, "leaf", device = device),
    function(x) gbt_partial(fit, x, "odor=none", list(`odor=none` = c(NA, 1)), device = device),
    function(x) gbt_importance(fit, "shap", x, device = device),
    function(x) gbt_importance(fit, "permutation", x, factor(mushrooms$label), device = device)
  )
  for (use in uses) expect_identical(use(x), use(dense))
  expect_identical(predict(fit, gbt_data(x), device = device), predict(fit, dense))
  expect_silent(gbt_to_xgboost(fit, path))
  expect_close(predict(xgboost::xgb.load(path), x), predict(peer, x))
})

test_that("codes in a sparse matrix are missing where they are absent", {
  skip_if_not_installed("xgboost", "3.0")
  peer <- peer_fit(frame, data$number)
  codes <- sweep(data.matrix(frame), 2, c(0, 0, 1, 1, 1))
  x <- Matrix::Matrix(replace(codes, is.na(codes), 0), sparse = TRUE)
  expect_close(predict(quietly(gbt_from_xgboost(path)), x), predict(peer, x))
})

test_on_devices("an offset is XGBoost's base margin, both ways", function(device) {
  skip_if_not_installed("xgboost", "3.0")
  with_margin <- function(peer, margin) {
    predict(peer, xgboost::xgb.DMatrix(numbers, base_margin = margin, nthread = 1))
  }
  cases <- list(list(size, objective = "count:poisson"), list(data$targets),
                list(size > 3, objective = "reg:logistic"),
                list(as.integer(data$classes) - 1, objective = "multi:softprob", num_class = 4))
  for (case in cases) {
    peer <- do.call(peer_fit, c(list(numbers), case))
    fit <- gbt_from_xgboost(path)
    margin <- drop(data$weights %o% seq_along(fit$intercept))
    expect_close(predict(fit, numbers, offset = margin, device = device), with_margin(peer, margin))
    again <- xgboost::xgb.load(gbt_to_xgboost(fit, path))
    expect_close(with_margin(again, margin), with_margin(peer, margin))
    expect_close(predict(again, numbers), predict(peer, numbers))
  }
  fit <- plain_fit(numbers, size, loss = "poisson", offset = data$weights, device = device)
  expect_close(with_margin(xgboost::xgb.load(quietly(gbt_to_xgboost(fit, path))), data$weights),
               predict(fit, numbers, offset = data$weights))
})

test_that("an imported model stops at XGBoost's best iteration", {
  skip_if_not_installed("xgboost", "3.0")
  peer <- peer_fit(numbers, size, booster = "dart", rate_drop = 0.5)
  xgboost::xgb.attr(peer, "best_iteration") <- 1
  xgboost::xgb.save(peer, path)
  expect_close(predict(gbt_from_xgboost(path), numbers), predict(peer, numbers))
})

test_that("the labels in a file from Python are used, or said to be damaged", {
  labels <- c("caf\u00e9", "na\u00efve", "zed", "\u65e5\u672c\u8a9e")
  x <- data.frame(f = factor(labels, labels))
  quietly(gbt_to_xgboost(plain_fit(x, 1:4), path))
  text <- readLines(path)
  store <- function(labels, unit) {
    ends <- c(0, cumsum(nchar(labels, unit)))
    values <- as.integer(charToRaw(paste(labels, collapse = "")))[seq_len(max(ends))]
    cats <- list(enc = list(list(offsets = ends, values = values - 256 * (values > 127))))
    writeLines(sub("\"trees\"", paste0("\"cats\":", jsonlite::toJSON(cats), ",\"trees\""), text),
               path)
  }
  store(labels, "bytes")
  expect_warning(fit <- gbt_from_xgboost(path), "not all ASCII")
  expect_close(predict(fit, x), 1:4)
  # As for pandas.
  store(labels, "chars")
  expect_warning(fit <- gbt_from_xgboost(path), "not all ASCII")
  expect_close(predict(fit, x[1:3, , drop = FALSE]), 1:3)
  expect_warning(predict(fit, x), "not seen in training")
  expect_close(predict(expect_silent(gbt_from_xgboost(path, x)), x), 1:4)
  expect_refusal(gbt_from_xgboost(path, list(f = rev(labels))), "in the order of their codes")
  store(c("d", "b", "a", "c"), "chars")
  x <- data.frame(f = factor(c("d", "b", "a", "c")))
  expect_close(predict(expect_silent(gbt_from_xgboost(path, x)), x), 1:4)
})

test_that("a value that stood for missing is announced", {
  gbt_to_xgboost(plain_fit(numbers, size), path, sparse = FALSE)
  text <- readLines(path)
  read_with <- function(value) {
    settings <- sprintf(r"({"scikit_learn": "{\"missing\": %s, \"n_jobs\": 1}"})", value)
    regmatches(text, regexpr("{}", text, fixed = TRUE)) <- settings
    writeLines(text, path)
    gbt_from_xgboost(path)
  }
  expect_warning(read_with("-999.0"), "took -999.0 for a missing value")
  expect_silent(read_with("NaN"))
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
      rows <- if (is.matrix(x)) rbind(x, max(fit$ensemble$threshold), -Inf, Inf) else x
      own <- predict(fit, rows)
      expect_close(if (identical(colnames(own), c("FALSE", "TRUE"))) own[, 2] else own,
                   predict(xgboost::xgb.load(path), rows))
    }
  }
})

test_that("an exported factor has its training codes, and other levels go the way of NA", {
  skip_if_not_installed("xgboost", "3.0")
  x <- transform(frame, few = addNA(ordered(few, c("L002", "unused", "L003", "L001"))),
                 some = factor(some, c("unused", rev(levels(some)))), many = as.character(many))
  y <- size + 3 * is.na(frame$some) + 2 * is.na(frame$few)
  new <- x
  levels(new$some) <- c(levels(new$some), "later")
  new$some[1:200] <- c("unused", "later")
  fits <- list(plain_fit(x, y, trees = 3), plain_fit(gbt_data(x, y), NULL), small_forest(x, y))
  for (fit in fits) {
    expect_warning(gbt_to_xgboost(fit, path),
                   "`few` and `some` by code, so give the training .*`many` by code")
    coded <- transform(new, many = factor(many, fit$schema$levels[[5]]))
    expect_close(predict(xgboost::xgb.load(path), coded), quietly(predict(fit, new)))
  }
})

test_that("an export agrees on a sparse matrix if asked to, and otherwise says that it will not", {
  skip_if_not_installed("xgboost", "3.0")
  x <- Matrix::Matrix(replace(numbers - 0.5, is.na(numbers) | data$weights < 1, 0), sparse = TRUE)
  for (fit in list(plain_fit(x, size, trees = 3), small_forest(x, size, min_n = 40))) {
    expect_warning(gbt_to_xgboost(fit, path), "`sparse = TRUE`")
    expect_silent(gbt_to_xgboost(fit, path, sparse = TRUE))
    expect_close(predict(xgboost::xgb.load(path), x), predict(fit, x))
    expect_close(predict(xgboost::xgb.load(path), as.matrix(x)), predict(fit, x))
  }
  expect_refusal(gbt_to_xgboost(fit, path, sparse = "yes"), "`sparse`")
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
  expect_silent(gbt_to_xgboost(plain_fit(numbers, size), path, sparse = FALSE))
  expect_silent(gbt_to_xgboost(plain_fit(data.frame(day = .Date(4e4 + 0:9)), 0:9), path))
  says(plain_fit(column(1.7e9 + c(-1, 1)), 0:1), "single precision")
  says(plain_fit(column(1e4 + data$x$smooth), size, tree_depth = 1), "single precision")
  says(plain_fit(data.frame(wait = as.difftime(1:2, units = "days")), 0:1), "`wait` in seconds")
  says(plain_fit(column(c(0, 1e-50)), 0:1), "single precision")
  says(plain_fit(cbind(`a[1]` = 1:2, `b<2` = 0, c = 0), 0:1), "as in `a\\[1\\]` and `b<2`:")
  says(plain_fit(column(1.7e9 + 0:1), 0:1), "single precision")
  says(plain_fit(mpg ~ log(wt) + offset(cyl), mtcars), "already computed.*base_margin")
  says(plain_fit(numbers, size, quantiles = 1:2 / 3), "may cross")
  expect_refusal(gbt_to_xgboost(small_forest(numbers, size, quantiles = 0.5), path),
                 "no quantile forest")
  expect_refusal(gbt_to_xgboost(plain_fit(numbers, size), file.path(path, "below"), FALSE),
                 "could not be written")
})

test_that("a file that is no model is refused with the cause", {
  gbt_to_xgboost(plain_fit(numbers, size), path, sparse = FALSE)
  text <- readLines(path)
  refused <- function(content, cause) {
    writeBin(if (is.raw(content)) content else charToRaw(content), path)
    expect_refusal(gbt_from_xgboost(path), cause)
  }
  refused(substr(text, 1, 900), "cut short")
  refused("", "is empty")
  refused(c(charToRaw("{L"), raw(7), as.raw(7), charToRaw("learner{")),
          if (requireNamespace("xgboost", quietly = TRUE)) "could not be read" else "is UBJSON")
  refused("a,b\n1,2", "is not JSON")
  refused("[1, 2]", "not an XGBoost model")
  refused(sub("gbtree\"", "gblinear\"", text), "Only trees")
  refused(sub("reg:squarederror", "reg:new", text), "has no match")
  refused(sub("\"left_children\":[1", "\"left_children\":[0", text, fixed = TRUE), "a loop")
  refused(sub("\"split_indices\":[", "\"split_indices\":[99", text, fixed = TRUE), "damaged")
  expect_refusal(gbt_from_xgboost(tempfile()), "does not exist")
})

test_that("boosters and UBJSON files are read through XGBoost's package", {
  skip_if_not_installed("xgboost", "3.0.0")
  booster <- xgboost::xgboost(iris[1:4], iris$Species, nrounds = 4, nthreads = 1)
  fit <- gbt_from_xgboost(booster)
  expect_equal(predict(fit, iris), `rownames<-`(predict(booster, iris[1:4]), NULL),
               tolerance = 1e-6)
  path <- withr::local_tempfile(fileext = ".ubj")
  xgboost::xgb.save(booster, path)
  expect_identical(gbt_from_xgboost(path)$ensemble, fit$ensemble)
  writeBin(readBin(path, "raw", 900), path)
  expect_refusal(gbt_from_xgboost(path), "could not be read by XGBoost")
})
