holds_environment <- function(value) {
  is_found <- FALSE
  serialize(value, NULL, refhook = function(reference) {
    is_found <<- TRUE
    NULL
  })
  is_found
}

# As if typed at the console, where functions keep their source.
with_source <- function(text) eval(parse(text = text, keep.source = TRUE), new.env())

local_formula <- function() {
  with_source("{
    ballast <- runif(1e5)
    step <- 10
    helper <- function(v) { v + step } # a comment
    shift <- function(v, by = helper(0)) { ballast <- v; ballast + by }
    log(mpg) ~ shift(wt) + sapply(hp, function(v) { helper(v) }) + offset(shift(drat) / 99)
  }")
}

test_that("functions are those of the fit, wherever the model is used", {
  formula <- local_formula()
  plain <- plain_fit(log(mpg) ~ I(wt + 10) + I(hp + 10) + offset((drat + 10) / 99), mtcars,
                     validation = mtcars[1:9, ])
  binned <- unserialize(serialize(gbt_data(formula, mtcars), NULL))
  log <- function(v) -v
  fit <- unserialize(serialize(plain_fit(binned, NULL, validation = mtcars[1:9, ]), NULL))
  expect_identical(fit$history, plain$history)
  expect_identical(predict(fit, mtcars), predict(plain, mtcars))
  expect_identical(predict(fit, gbt_data(mtcars, reference = fit)), predict(plain, mtcars))
  expect_identical(c(gbt_shap(fit, mtcars)), c(gbt_shap(plain, mtcars)))
  expect_identical(gbt_partial(fit, mtcars, "wt"), gbt_partial(plain, mtcars, "wt"))
  expect_identical(gbt_importance(fit, "permutation", mtcars)$importance,
                   gbt_importance(plain, "permutation", mtcars)$importance)
})

test_that("so are those of the `offset` and `weights` arguments", {
  made <- local({
    half <- function(v) v / 2
    gbt_data(mpg ~ wt, mtcars, offset = half(drat), weights = half(gear))
  })
  expected <- plain_fit(mpg ~ wt, mtcars, offset = I(drat * 0.5), weights = gear / 2,
                        validation = mtcars)
  for (validation in list(mtcars, gbt_data(mtcars, reference = made))) {
    expect_identical(plain_fit(made, NULL, validation = validation)$history, expected$history)
  }
  expect_identical(predict(plain_fit(made, NULL), mtcars), predict(expected, mtcars))
})

test_that("a function that was written anew is refused if it gives other values", {
  fit <- plain_fit(local_formula(), mtcars)
  expected <- predict(fit, mtcars)
  shift <- function(v) 10 + v
  expect_identical(predict(fit, mtcars), expected)
  shift <- function(v) v - 10
  expect_refusal(predict(fit, mtcars), "`shift` is now another function")
})

test_that("functions of every make are saved", {
  lookup <- list2env(list(by = 2))
  functions <- list(log, stats::plogis, ecdf(mtcars$wt), approxfun(c(0, 9), c(1, 5)),
                    function(v) v * lookup$by, Negate(function(v) v > 3))
  for (f in functions) {
    fit <- plain_fit(mpg ~ f(wt), mtcars)
    expected <- predict(plain_fit(column(f(mtcars$wt)), mtcars$mpg), column(f(mtcars$wt)))
    f <- NULL
    expect_identical(predict(fit, mtcars), expected)
    expect_false(holds_environment(fit))
  }
})

test_that("what cannot be saved must be the same at prediction", {
  halve <- function(v) if (all(v < 1)) v else ifelse(v < 1, v, halve(v / 2))
  line <- lm(qsec ~ hp, mtcars)
  fit <- plain_fit(mpg ~ halve(wt) + predict(line, data.frame(hp)), mtcars)
  expect_false(holds_environment(fit))
  expect_identical(predict(fit, mtcars[1:3, ]), predict(fit, mtcars)[1:3])
  line <- lm(drat ~ hp, mtcars)
  expect_refusal(predict(fit, mtcars), "`line` could not be saved")
  halve <- function(v) v
  expect_refusal(predict(fit, mtcars), "`halve` could not be saved")
})

test_that("a term with no scope, as in format 1, takes its functions from the caller", {
  shift <- function(v) v + 1
  fit <- plain_fit(mpg ~ shift(wt), mtcars)
  expected <- predict(fit, transform(mtcars, wt = wt + 1))
  attr(fit$schema$recipe$calls[[1]], "scope") <- NULL
  shift <- function(v) v + 2
  expect_identical(predict(fit, mtcars), expected)
})

test_that("no result holds an environment or a source reference", {
  formula <- local_formula()
  path <- withr::local_tempfile()
  fit <- plain_fit(formula, mtcars, control = gbt_control(checkpoint = path))
  results <- list(
    fit, readRDS(path), gbt_data(formula, mtcars, weights = gear, groups = cyl),
    gbt_data(mtcars, reference = fit), gbt_cv(formula, mtcars, trees = 2, seed = 1),
    gbt_data(function(i) if (i == 1) mtcars, "mpg", weights = sqrt(gear)),
    gbt_forest(eval(bquote(mpg ~ .(function(v) -v)(wt))), mtcars, trees = 50, seed = 1),
    gbt_shap(fit, mtcars), gbt_importance(fit), gbt_partial(fit, mtcars, "wt"), summary(fit)
  )
  expect_true(holds_environment(formula))
  expect_equal(which(vapply(results, holds_environment, NA)), integer())
  expect_lt(length(serialize(fit, NULL)), 3e4)
  owner <- gbt_data(formula, mtcars, cache_dir = withr::local_tempdir())$store$file
  expect_identical(parent.env(owner), emptyenv())
  expect_false(holds_environment(as.list(owner)))
})
