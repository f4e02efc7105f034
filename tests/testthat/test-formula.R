predictors <- function(formula, ...) plain_fit(formula, mtcars[1:5], ...)$schema$names

test_that("data and formula are taken by position or name, in any order", {
  fit <- function(...) gbt_train(..., trees = 2, seed = 1, verbose = FALSE)
  expected <- fit(mpg ~ ., mtcars)
  expect_identical(mtcars |> fit(mpg ~ .), expected)
  expect_identical(fit(data = mtcars, mpg ~ .), expected)
  expect_identical(fit(mtcars, formula = mpg ~ .), expected)
  expect_identical(fit(data = mtcars, formula = mpg ~ .), expected)
  for (other in list(fit(y = mtcars$mpg, x = mtcars[-1]), fit(mtcars, "mpg"),
                     fit(as.matrix(mtcars[-1]), mtcars$mpg), fit(mpg ~ ., as.matrix(mtcars)))) {
    expect_identical(predict(other, mtcars), predict(expected, as.matrix(mtcars)))
  }
})

test_that("a formula picks variables", {
  expect_equal(predictors(mpg ~ . - disp), c("cyl", "hp", "drat"))
  expect_equal(predictors(log(mpg) ~ . - (disp + hp) - 1), c("cyl", "drat"))
  expect_equal(predictors(cbind(mpg, hp) ~ .), c("cyl", "disp", "drat"))
  expect_equal(predictors(mpg ~ 0 + hp * cyl + (hp + drat)^2 - hp:cyl), c("hp", "cyl", "drat"))
  expect_equal(predictors(mpg ~ log(hp) + I(cyl - drat)), c("log(hp)", "I(cyl - drat)"))
})

test_that("a column of weights is no predictor", {
  by_name <- plain_fit(mpg ~ ., mtcars, weights = wt)
  expect_false("wt" %in% by_name$schema$names)
  expect_identical(plain_fit(mpg ~ ., mtcars, weights = "wt"), by_name)
  expect_identical(plain_fit(mpg ~ . - wt, mtcars, weights = mtcars$wt), by_name)
  expect_identical(plain_fit(mtcars[-1], mtcars$mpg, weights = wt)$ensemble, by_name$ensemble)
})

test_that("transforms treat new data as they treated the training data", {
  limit <- 100
  fit <- plain_fit(mpg ~ scale(wt) + poly(disp, 2) + I(hp > limit) + factor(cyl), mtcars)
  limit <- 0
  expect_equal(fit$schema$names[2:3], paste0("poly(disp, 2).", 1:2))
  expect_equal(predict(fit, mtcars[3:5, ]), predict(fit, mtcars)[3:5])
  expect_equal(predict(fit, mtcars), predict(plain_fit(
    with(mtcars, data.frame(wt, poly(disp, 2), hp > 100, factor(cyl))), mtcars$mpg
  ), with(mtcars, data.frame(wt, poly(disp, 2), hp > 100, factor(cyl)))))
})

test_that("a model captures no environment", {
  fit <- local({
    ballast <- numeric(1e6)
    plain_fit(mpg ~ log(hp) + wt, mtcars)
  })
  expect_lt(length(serialize(fit, NULL)), 2e4)
})

test_that("wide formulas work", {
  frame <- as.data.frame(matrix(0, 4, 20000))
  frame$V20000 <- frame$y <- c(1, 2, 3, 4)
  expect_equal(predict(plain_fit(y ~ ., frame), frame), frame$y)
  long <- reformulate(paste0("V", 17001:20000), "y")
  expect_equal(predict(plain_fit(long, frame), frame), frame$y)
})

test_that("odd names stay text", {
  frame <- data.frame(`a {b}` = 1:4, "c`d" = c(1, 1, 2, 2), y = 1:4, check.names = FALSE)
  fit <- plain_fit(y ~ ., frame)
  expect_equal(predict(fit, frame), 1:4)
  expect_refusal(predict(fit, frame[-1]), "`a {b}`")
})

test_that("bad formulas are refused", {
  expect_refusal(predictors(~hp), "needs an outcome")
  expect_refusal(predictors(mpg ~ 1), "no predictors")
  expect_refusal(predictors(mpg ~ dips), "no column `dips`. Did you mean `disp`?")
  expect_refusal(predictors(mpg ~ . - dips), "no column `dips`")
  expect_refusal(predictors(mgp ~ .), "no column `mgp`")
  expect_refusal(predictors(mpg ~ mpg + hp), "both sides")
  expect_refusal(predictors(mpg ~ mean(hp)), "gives 1 value")
  expect_refusal(predictors(mpg ~ absent(hp)), "`absent(hp)` could not be computed")
  expect_refusal(predictors(mpg ~ ., weights = cly), "Did you mean `cyl`?")
})
