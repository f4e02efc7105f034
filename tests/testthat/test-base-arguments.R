fit <- function(...) gbt_train(mpg ~ ., mtcars, ..., verbose = FALSE)

test_that("unknown arguments are refused, with the mend", {
  expect_refusal(fit(learn_rat = 0.1), "no argument `learn_rat`. Did you mean `learn_rate`?")
  expect_refusal(fit(weigths = wt), "Did you mean `weights`?")
  expect_refusal(fit(nrounds = 3), "Did you mean `trees`?")
  expect_refusal(fit(max_bins = 3), "Give `max_bins` to `gbt_control()`")
  expect_refusal(gbt_control(trees = 3), "Give `trees` to `gbt_train()`")
  expect_refusal(gbt_control(max_bin = 3), "Did you mean `max_bins`?")
  expect_refusal(fit(100), "no name")
  expect_refusal(gbt_train(mtcars), "Give predictors and an outcome")
})

test_that("every numeric setting refuses what is not in its range", {
  for (name in names(Filter(is.list, setting_column("check")))) {
    caller <- if (name %in% names(formals(gbt_control))) gbt_control else fit
    for (bad in list(-1e17, -Inf, NA, NaN, "1", c(1, 1), TRUE, numeric())) {
      expect_refusal(do.call(caller, structure(list(bad), names = name)),
                     paste0("`", name, "` must"))
    }
  }
  expect_refusal(fit(trees = 2.5), "`trees` must be a whole number of at least 1, not 2.5.")
  expect_refusal(fit(sample_size = 0), "`sample_size` must be a number above 0 and at most 1")
  expect_refusal(fit(trees = Inf), "`trees` must")
})

test_that("other bad settings are refused", {
  expect_refusal(fit(loss = "sqared"), "Did you mean \"squared\"?")
  expect_refusal(fit(leaves = 1), "`leaves` must be \"vector\" or \"scalar\"")
  expect_refusal(fit(mtry = 2, mtry_prop = 0.5), "not both")
  expect_refusal(fit(mtry = 11), "only 10 predictors")
  expect_refusal(fit(threads = 0), "`threads` must")
  expect_refusal(fit(device = "gpu"), "`device` must")
  expect_refusal(fit(device = "cuda:99"), "cannot be used")
  expect_refusal(fit(control = list(max_bins = 3)), "`gbt_control()`")
  expect_refusal(fit(control = gbt_control(intercept = 1:2)), "`intercept` has 2 values")
})

test_that("bad predictors are refused", {
  expect_refusal(plain_fit(letters, 1:26), "numeric matrix or a data frame")
  expect_refusal(plain_fit(mtcars[0, ], numeric()), "has no rows")
  expect_refusal(plain_fit(mtcars[0], mtcars$mpg), "no predictors")
  expect_refusal(plain_fit(data.frame(z = 1i), 1), "`z` has type complex")
  expect_refusal(plain_fit(cbind(a = 1, a = 2), 1), "more than one column named `a`")
})

test_that("a preset fills only the settings left NULL", {
  expect_equal(
    fit(preset = "xgboost", seed = 1)$settings[c("trees", "learn_rate", "tree_depth", "max_bins")],
    list(trees = 100, learn_rate = 0.3, tree_depth = 6, max_bins = 255)
  )
  given <- list(trees = 3, learn_rate = 0.7, min_n = 4, sample_size = 1, mtry = 2,
                leaves = "scalar")
  expect_equal(do.call(fit, given)$settings[names(given)], given)
  expect_identical(fit(trees = 3L, seed = 1L), fit(trees = 3, seed = 1))
})

test_that("gbt_info() describes the machine", {
  withr::local_options(gbt.threads = 3)
  info <- gbt_info()
  expect_identical(info$threads, 3L)
  expect_identical(is.na(info$reason), info$cuda)
  expect_output(print(info), "CPU: 3 threads")
  if (!info$cuda) expect_refusal(fit(device = "cuda"), info$reason)
})
