skip_if_not_installed("generics")

test_that("tidy(), glance() and augment() give tibbles", {
  fit <- plain_fit(log(mpg) ~ ., mtcars, trees = 3, validation = 0.25)
  expect_identical(c(generics::tidy(fit)), c(gbt_importance(fit)))
  summary <- generics::glance(fit)
  expect_s3_class(summary, "tbl_df")
  expect_identical(c(summary$nobs, summary$validation_rmse), c(24, fit$history$value[6]))
  expect_equal(generics::augment(fit, mtcars)$.resid, log(mtcars$mpg) - predict(fit, mtcars))
  forest <- small_forest(iris[1:4], iris$Species)
  for (rows in list(integer(), c(1, 150))) {
    added <- generics::augment(forest, data = iris[rows, ])
    expect_named(added, c(names(iris), ".pred_class", paste0(".pred_", levels(iris$Species))))
    expect_identical(added$.pred_virginica, unname(predict(forest, iris[rows, ])[, 3]))
  }
  expect_identical(generics::glance(forest)$oob_log_loss, forest$oob_error)
  expect_refusal(generics::augment(fit), "`newdata` is needed")
})
