air <- transform(subset(airquality, !is.na(Ozone)), hot = factor(Temp > 80))

test_that("the formula trains the same model again", {
  fit <- plain_fit(log(Ozone) ~ . - Day - Wind + scale(Wind) + offset(Month / 9), air, trees = 3)
  expect_identical(deparse1(formula(fit)),
                   "log(Ozone) ~ Solar.R + Temp + hot + scale(Wind) + offset(Month/9)")
  expect_identical(variable.names(fit), c("Solar.R", "Temp", "hot", "scale(Wind)"))
  expect_identical(update(fit, data = air), fit)
  expect_refusal(formula(plain_fit(air[-1], air$Ozone)), "variable.names()")
})

test_that("update() keeps the settings, and changes what is given", {
  fits <- list(
    gbt_train(Ozone ~ ., air, seed = 1), gbt_forest(hot ~ Wind + Ozone, air, trees = 40, seed = 1),
    gbt_train(Ozone ~ Wind + Temp, air, quantiles = c(0.2, 0.8), seed = 1),
    gbt_train(Ozone ~ Wind, air, loss = "tweedie", offset = log(Month), trees = 5, seed = 1),
    gbt_train(hot ~ Wind + Day, air, class_weights = "balanced", event = "FALSE", validation = 0.3,
              stop_iter = 3, metric = c("auc", "brier"), interactions = list(), seed = 1)
  )
  for (fit in fits) expect_identical(update(fit, air), fit)
  train <- function(formula, ...) gbt_train(formula, air, ..., preset = "xgboost", seed = 1)
  fit <- train(Ozone ~ ., trees = 4, control = gbt_control(max_bins = 9))
  changed <- update(fit, . ~ . - Temp - Day, air, weights = Day, tree_depth = 2,
                    control = gbt_control(leaf_smooth = 5))
  expect_identical(changed, train(Ozone ~ . - Temp, weights = Day, trees = 4, tree_depth = 2,
                                  control = gbt_control(max_bins = 9, leaf_smooth = 5)))
  plain <- plain_fit(air[-1], air$Ozone)
  expect_identical(update(plain, data = air[-1], y = air$Ozone), plain)
  expect_refusal(update(fit), "holds no data")
  expect_refusal(update(train(Ozone ~ Wind, weights = Day), air), "does not keep its `weights`")
})

test_that("fitted values and residuals work, or say what to call", {
  fit <- plain_fit(log(Ozone) ~ Wind, air)
  expect_identical(fitted(fit, air), predict(fit, air))
  expect_identical(residuals(fit, air), log(air$Ozone) - predict(fit, air))
  forest <- gbt_forest(Ozone ~ Wind, air, trees = 40, seed = 1)
  expect_identical(fitted(forest), predict(forest))
  expect_refusal(fitted(fit), "`predict(fit, data)`")
  expect_refusal(residuals(fit), "`residuals(fit, data)`")
  expect_refusal(residuals(plain_fit(hot ~ Wind, air), air), "Compare `predict")
})

test_that("SHAP values print on one screen", {
  x <- matrix(sin(1:40000), 400)
  shap <- gbt_shap(plain_fit(x, factor(1:400 %% 3)), x[1:50, ], interactions = TRUE)
  expect_lt(length(utils::capture.output(print(shap))), 20)
})
