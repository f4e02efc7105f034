data <- mixed_data(500, wide_levels = 10)
fit <- plain_fit(data$x, data$number, trees = 3, l2 = 1)
expected <- predict(fit, data$x)

test_on_devices("new data is matched by name and label", function(device) {
  same <- function(x, rows = TRUE) {
    expect_identical(predict(fit, x, device = device), expected[rows])
  }
  same(rev(data$x))
  same(cbind(extra = I(as.list(1:500)), data$x))
  same(transform(data$x, some = factor(some, rev(levels(some))), few = as.character(few)))
  same(transform(data$x, count = as.double(count), flag = as.integer(flag), some = addNA(some)))
  same(droplevels(data$x[1:3, ]), 1:3)
})

test_that("the order of the training levels is recorded, and changes nothing else", {
  x <- transform(data$x, some = factor(some, c("unused", rev(levels(some)))),
                 few = as.character(few))
  other <- plain_fit(x, data$number, trees = 3, l2 = 1)
  expect_identical(other$schema$declared_levels, list(some = levels(x$some)))
  other$schema$declared_levels <- NULL
  expect_identical(other, fit)
})

test_on_devices("an unseen level goes the way of NA, with one warning", function(device) {
  unseen <- transform(data$x, some = "new", few = "other")
  warnings <- capture_warnings(predicted <- predict(fit, unseen, device = device))
  expect_length(warnings, 1)
  expect_match(warnings, "`few` (\"other\") and `some` (\"new\")", fixed = TRUE)
  expect_identical(predicted, predict(fit, transform(data$x, some = NA, few = NA_real_)))
})

test_that("times and ordered factors are numbers", {
  days <- c(1, 5, 9)
  x <- list(as.Date("2020-01-01") + days, as.POSIXlt(as.POSIXct("2020-01-01", "UTC") + days),
            as.difftime(days, units = "days"),
            ordered(c("low", "mid", "high"), c("low", "mid", "high")))
  for (values in x) {
    frame <- data.frame(id = 1:3)
    frame$x <- values
    model <- plain_fit(days ~ x, frame)
    expect_equal(predict(model, frame), days)
    expect_false(is.na(as.data.frame(model)$threshold[1]))
  }
  expect_equal(predict(model, data.frame(x = c("high", "low"))), c(9, 1))
  model <- plain_fit(data.frame(x = x[[3]]), days)
  expect_equal(predict(model, data.frame(x = as.difftime(120, units = "hours"))), 5)
})

test_on_devices("missing values follow the heavier child where none was seen", function(device) {
  for (y in list(c(0, 1, 1), c(1, 1, 0))) {
    model <- plain_fit(column(1:3), y, device = device)
    expect_equal(predict(model, column(NA), device = device), 1)
  }
})

test_on_devices("constant and empty columns give the mean", function(device) {
  x <- data.frame(a = 1, b = NA, c = factor(NA), d = rep("only", 4))
  model <- plain_fit(x, 1:4, device = device)
  expect_equal(predict(model, x, device = device), rep(2.5, 4))
  expect_equal(nrow(as.data.frame(model)), 1)
})

test_that("a matrix with no names is matched by position", {
  x <- unname(as.matrix(mtcars[-1]))
  model <- plain_fit(x, mtcars$mpg)
  expect_identical(predict(model, mtcars[-1]), predict(model, x))
  expect_refusal(predict(model, x[, -1]), "has 9 columns, but the training data had 10")
})

test_that("new data that does not fit is refused", {
  expect_refusal(predict(fit), "`newdata` is needed")
  expect_refusal(predict(fit, data$x[-2]), "no column `skewed`")
  expect_refusal(predict(fit, cbind(data$x, count = 1)), "more than one column named `count`")
  expect_refusal(predict(fit, transform(data$x, count = "1")),
                 "`count` of `newdata` holds a factor")
  expect_refusal(predict(fit, data.matrix(data$x)), "`few` of `newdata` holds numbers")
  expect_refusal(predict(fit, matrix(0, 1, 7)), "no column names")
  expect_refusal(predict(fit, 1:7), "`drop = FALSE`")
  expect_refusal(predict(fit, data$x, type = "class"), "needs a model of classes")
  expect_refusal(predict(fit, new_data = data$x), "Did you mean `newdata`?")
  dates <- data.frame(day = as.Date("2020-01-01") + 1:3)
  expect_refusal(predict(plain_fit(dates, 1:3), data.frame(day = Sys.time())), "`day`")
  short <- structure(list(day = 1), class = "data.frame", row.names = 1:3)
  expect_refusal(plain_fit(short, 1:3), "one value for each")
})
