data <- mixed_data(200, wide_levels = 5)

test_that("DALEX explains every kind of outcome with no glue", {
  skip_if_not_installed("DALEX")
  outcomes <- list(regression = data$number, classification = data$binary,
                   multiclass = data$classes)
  for (type in names(outcomes)) for (train in list(gbt_train, gbt_forest)) {
    y <- outcomes[[type]]
    fit <- train(data$x, y, trees = 40, seed = 1)
    is_binary <- type == "classification"
    explainer <- DALEX::explain(fit, data$x, if (is_binary) as.numeric(y) - 1 else y,
                                verbose = FALSE)
    expect_identical(explainer$model_info$type, type)
    expected <- predict(fit, data$x)
    expect_identical(explainer$y_hat, if (is_binary) expected[, 2] else expected)
    losses <- DALEX::model_parts(explainer, B = 1)
    expect_gt(max(losses$dropout_loss), min(losses$dropout_loss))
  }
})

test_that("vip shows gbt's importance", {
  skip_if_not_installed("vip")
  fit <- plain_fit(data$x, data$number)
  expect_identical(vip::vi(fit)$Importance, gbt_importance(fit)$importance)
  expect_s3_class(vip::vip(fit), "ggplot")
})
