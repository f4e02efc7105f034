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

test_that("a formula leaves the variables that terms() does", {
  sides <- c("hp * cyl - hp", "hp + hp:cyl - hp:cyl", "hp + cyl - hp / cyl", ". - (hp:cyl)",
             ".^2 - hp", ".^2 - .", "hp + (-hp) + cyl", ". - (hp - cyl)", "hp - hp + cyl + hp",
             "cyl + hp - hp %in% cyl", "cyl + hp:offset(drat)", "hp * offset(drat)", "-hp + cyl")
  for (side in sides) {
    formula <- as.formula(paste("mpg ~", side))
    factors <- attr(terms(formula, data = mtcars[1:5]), "factors")
    expect_setequal(predictors(formula), rownames(factors)[rowSums(factors) > 0])
  }
  expect_refusal(predictors(mpg ~ hp - offset(cyl)), "cannot take away")
  expect_refusal(predictors(mpg ~ hp + stats::offset(cyl)), "not read as an offset")
  expect_refusal(predictors(mpg ~ hp^cyl), "use `I()`")
})

test_that("an outcome is no predictor, however it is reached", {
  cars <- mtcars[1:5]
  name <- "mpg"
  cells <- as.matrix(cars)
  nest <- list(cars = cars)
  first_of <- function(frame) log(frame[[1]])
  outcomes <- expression(
    cars$mpg, cars[["mpg"]], cars[, "mpg"], cars[[name]], cars[, 1], cars[[1]], log(cars[, 1]),
    get("mpg"), get(name), base::get(name, cars), with(cars, mpg), eval(as.name(name)), cars[1],
    eval(parse(text = "log(mpg)")), cells[, 1], nest$cars[[1]], first_of(cars), mtcars[, 1]
  )
  for (outcome in outcomes) {
    expect_equal(predictors(eval(call("~", outcome, quote(.)))), names(cars)[-1],
                 label = deparse(outcome))
    expect_refusal(predictors(eval(call("~", outcome, quote(hp + mpg)))), "both sides")
  }
  expect_equal(predictors(as.matrix(cars[, 1:2]) ~ .), names(cars)[-(1:2)])
  expect_equal(plain_fit(log(cars[, 1])[1:20] ~ ., cars[1:20, ])$schema$names, names(cars)[-1])
  expect_refusal(predictors(mpg ~ hp + cars[, 1]), "both sides")
  twins <- cbind(copy = cars$mpg, cars)
  expect_equal(plain_fit(twins[, 2] ~ ., twins)$schema$names, names(twins)[-2])
})

test_that("an outcome from elsewhere takes no predictor away", {
  other <- data.frame(hp = mtcars$qsec)
  expect_equal(predictors(other[, 1] ~ .), names(mtcars)[1:5])
  expect_equal(predictors(I(mtcars$mpg - mtcars$hp) ~ hp), "hp")
})

test_that("terms written with a table's name follow new data", {
  cars <- mtcars
  name <- "disp"
  other <- mtcars[32:1, ]
  fit <- plain_fit(cars$mpg ~ cars$wt + log(cars[["hp"]]) + with(cars, qsec / 2) + get(name) +
                     offset(cars$drat), cars, weights = with(cars, gear), validation = other[1:9, ])
  expected <- plain_fit(mpg ~ wt + log(hp) + I(qsec / 2) + disp + offset(drat), cars,
                        weights = gear, validation = other[1:9, ])
  expect_identical(fit$history, expected$history)
  watched <- function(...) {
    gbt_train(mpg ~ wt, cars, ..., validation = other, trees = 1, seed = 1, verbose = FALSE)$history
  }
  expect_identical(watched(offset = with(cars, drat)), watched(offset = drat))
  expect_refusal(watched(weights = gear * other$hp), "no column `other`")
  expect_identical(predict(fit, other), predict(expected, other))
  expect_equal(predictors(mpg ~ . - cars$hp), c("cyl", "disp", "drat"))
  extra <- list(z = sqrt(1:32))
  expect_refusal(predict(plain_fit(mpg ~ extra$z, cars), other), "no column `extra$z`")
})

test_that("constants from lists and tables keep their values", {
  cars <- mtcars
  config <- list(limit = 100)
  power <- 2
  fit <- plain_fit(mpg ~ I(wt - mean(cars$wt)) + I(hp > config$limit) +
                     findInterval(qsec, sort(cars$qsec)) + sapply(drat, function(v) v^power), cars)
  expected <- predict(fit, cars)
  cars <- config <- power <- NULL
  expect_identical(predict(fit, mtcars[3:5, ]), expected[3:5])
})

test_that("a term that depends on other rows is announced", {
  for (term in c("I(wt - mean(wt))", "rank(wt)", "cut(wt, 3)", "I(scale(wt)^2)", "cumsum(wt)",
                 "as.integer(factor(carb))", "I(wt > median(wt))", "wt + offset(hp / max(hp))")) {
    expect_warning(plain_fit(reformulate(term, "mpg"), mtcars), "other rows", class = "gbt_warning")
  }
  expect_silent(plain_fit(mpg ~ scale(wt) + poly(hp, disp, degree = 2) + splines::ns(qsec, 3) +
                            factor(cyl) + cut(wt, c(0, 3, 9)) + interaction(am, vs), mtcars))
})

test_that("the checks of a term draw no random numbers", {
  drawn_after <- function(code) withr::with_seed(1, c(is.null(code), runif(1)))
  expect_identical(drawn_after(suppressWarnings(gbt_data(mpg ~ jitter(wt), mtcars))),
                   drawn_after(jitter(mtcars$wt)))
})

test_that("the special terms of other models are refused", {
  skip_if_not_installed("survival")
  strata <- layers <- survival::strata
  for (term in c("strata(cyl)", "survival::strata(cyl)", "hp:strata(cyl)")) {
    expect_refusal(predictors(as.formula(paste("mpg ~ hp +", term))), "strata(")
  }
  for (term in c("layers(cyl)", "s(wt)",
                 "survival::cluster(cyl)", "mgcv::te(wt, hp)", "survival::pspline(wt)", "tt(wt)",
                 "survival::frailty(cyl)", "survival::ridge(wt)", "Error(cyl)")) {
    expect_refusal(predictors(as.formula(paste("mpg ~ hp +", term))), "special meaning")
  }
  expect_refusal(predictors(mpg ~ hp + (1 | cyl)), "random effect")
  expect_refusal(predictors(mpg ~ hp + (hp || cyl)), "random effect")
  expect_refusal(predictors(mpg ~ hp | cyl), "random effect")
  s <- function(v) v^2
  expect_length(predictors(mpg ~ s(hp) + I(hp | cyl) + (hp > 99 | cyl > 4)), 3)
})
