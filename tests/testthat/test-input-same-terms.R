test_that("`init` refuses other predictors, in any form", {
  refuses <- function(init, x, y, words) expect_refusal(plain_fit(x, y, init = init), words)
  cars <- mtcars[c("wt", "hp")]
  for (init in list(plain_fit(mpg ~ wt + hp, mtcars), plain_fit(cars, mtcars$mpg),
                    plain_fit(as.matrix(cars), mtcars$mpg))) {
    refuses(init, mpg ~ wt + hp + cyl, mtcars, "adds `cyl`")
    refuses(init, mpg ~ ., mtcars, "adds `cyl`")
    refuses(init, mpg ~ wt, mtcars, "lacks `hp`")
    refuses(init, mpg ~ wt + log(hp), mtcars, "adds `log(hp)`")
    refuses(init, mtcars[c("wt", "hp", "cyl")], mtcars$mpg, "adds `cyl`")
    refuses(init, as.matrix(mtcars[c("wt", "hp", "cyl")]), mtcars$mpg, "adds `cyl`")
    refuses(init, cars["wt"], mtcars$mpg, "`hp`")
    whole <- plain_fit(cars, mtcars$mpg, trees = 2)$ensemble
    expect_identical(plain_fit(mpg ~ hp * wt, mtcars, init = init)$ensemble, whole)
    expect_identical(plain_fit(cars[2:1], mtcars$mpg, init = init)$ensemble, whole)
  }
})

test_that("`init` refuses a changed constant or function, but not what a term learns", {
  limit <- 100
  f <- sqrt
  formula <- mpg ~ I(hp > limit) + scale(f(wt)) + poly(disp, 2)
  init <- plain_fit(formula, mtcars)
  expect_identical(plain_fit(formula, mtcars[1:20, ], init = init)$schema, init$schema)
  f <- log
  expect_refusal(plain_fit(formula, mtcars, init = init), "changed in `scale(f(wt))`")
  limit <- 150
  expect_refusal(plain_fit(formula, mtcars, init = init), "changed in `I(hp > limit)`")
})

test_that("`init` refuses another offset, however it is given", {
  for (init in list(plain_fit(mpg ~ wt + offset(log(hp)), mtcars),
                    plain_fit(mpg ~ wt, mtcars, offset = log(hp)))) {
    more <- function(...) plain_fit(..., init = init)
    expect_refusal(more(mpg ~ wt + offset(log(disp)), mtcars), "another offset")
    expect_refusal(more(mpg ~ wt, mtcars, offset = hp), "another offset")
    expect_refusal(more(mpg ~ wt, mtcars, offset = mtcars$hp), "another offset")
    expect_refusal(more(mpg ~ wt + offset(log(hp)), mtcars, offset = cyl), "another offset")
    expect_refusal(more(gbt_data(mpg ~ wt + offset(cyl), mtcars), NULL), "another offset")
    same <- more(mpg ~ wt + offset(log(hp)), mtcars)
    expect_identical(more(mpg ~ wt, mtcars, offset = log(hp)), same)
    expect_identical(more(mtcars["wt"], mtcars$mpg, offset = log(mtcars$hp)), same)
    expect_identical(more(gbt_data(mpg ~ wt + offset(log(hp)), mtcars), NULL), same)
  }
})

test_that("a reference refuses other named terms, and ignores extra columns", {
  reference <- gbt_data(mpg ~ wt + log(hp) + offset(drat), mtcars)
  like <- function(...) gbt_data(..., reference = reference)
  expect_refusal(like(mpg ~ wt + log(hp) + cyl, mtcars), "adds `cyl`")
  expect_refusal(like(mpg ~ wt + hp, mtcars), "adds `hp`")
  expect_refusal(like(mpg ~ wt, mtcars), "lacks `log(hp)`")
  expect_refusal(like(mpg ~ wt + log(hp) + offset(cyl), mtcars), "another offset")
  expect_refusal(like(mtcars, offset = cyl), "another offset")
  expect_refusal(gbt_data(mpg ~ wt + offset(cyl), mtcars, reference = gbt_data(mpg ~ wt, mtcars)),
                 "another offset")
  for (data in list(like(mtcars), like(mpg ~ ., mtcars), like(mpg ~ log(hp) + wt, mtcars))) {
    expect_identical(plain_fit(data, NULL), plain_fit(reference, NULL))
  }
})
