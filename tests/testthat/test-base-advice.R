refusal <- function(code) tryCatch(code, gbt_error = conditionMessage)
boosted <- function(...) refusal(gbt_train(mpg ~ ., mtcars, ...))
forest <- function(...) refusal(gbt_forest(mpg ~ ., mtcars, ...))
model <- plain_fit(mtcars[-1], mtcars$mpg)
with_argument <- function(caller, name) do.call(caller, structure(list(1), names = name))

test_that("other libraries' arguments get ours, with any change of meaning", {
  expect_match(boosted(colsample_bytree = 0.5), "mean `mtry_prop`.*mtry_by = \"tree\"")
  expect_match(boosted(rsm = 0.5), "mean `mtry_prop`.*mtry_by = \"level\"")
  expect_match(boosted(min_data_in_leaf = 5), "mean `min_child_weight`.*`min_n` is not the same")
  expect_match(boosted(alpha = 1), "mean `l1`.*LightGBM's is `quantiles`")
  expect_match(boosted(group = 1), "mean `groups`.*not the sizes")
  expect_match(boosted(border_count = 9), "Give `max_bins` to `gbt_control\\(\\)`")
  expect_match(boosted(params = list(eta = 1)), "argument of its own")
  expect_match(boosted(cat_l2 = 1), "`cat_l2`. gbt has no equivalent.$")
  expect_match(boosted(eta = 1, nrounds = 2), "`eta`.*`learn_rate`.*\n.*`nrounds`.*`trees`")
  expect_match(boosted(n_estimator = 1), "mean `trees`")
  expect_match(boosted(learn = 1), "mean `learn_rate`")
})

test_that("advice fits the function that was called", {
  expect_match(forest(eta = 1), "not for a forest. Give `learn_rate` to `gbt_train\\(\\)`.$")
  expect_match(forest(max_delta_step = 1), "not for a forest.$")
  expect_match(forest(num_parallel_tree = 9), "mean `trees`")
  expect_match(forest(max_bin = 9), "Give `max_bins` to `gbt_control\\(\\)`")
  expect_match(forest(importance = "permutation"), "`importance = TRUE`")
  expect_no_match(forest(colsample_bytree = 1), "mtry_by")
  expect_match(refusal(gbt_cv(mpg ~ ., mtcars, evals = 1)), "Leave it out")
  expect_match(refusal(gbt_cv(mpg ~ ., mtcars, nfold = 3)), "mean `folds`")
  expect_match(boosted(nfold = 3), "mean `folds`.*For scores, use `gbt_cv\\(\\)`")
  expect_match(refusal(gbt_cv(mpg ~ ., mtcars, train_folds = 3)), "mean `folds`.*train =, test =")
  expect_match(forest(folds = 3), "not for a forest. Give `folds` to `gbt_train\\(\\)`.$")
  expect_match(refusal(gbt_data(mtcars, label = 1)), "mean `y`")
  expect_match(refusal(predict(model, data = mtcars)), "mean `newdata`")
  expect_match(refusal(predict(model, mtcars, outputmargin = TRUE)), "mean `type = \"link\"`")
  expect_match(refusal(predict(model, mtcars, predcontrib = TRUE)), "gbt_shap")
})

test_that("other libraries' losses, metrics, devices and types get ours", {
  expect_match(boosted(loss = "reg:squarederror"), "mean \"squared\"")
  expect_match(boosted(loss = "Quantile:alpha=0.1"), "mean \"quantile\".*`quantiles`")
  expect_match(boosted(loss = "mape"), "no such loss")
  expect_match(boosted(metric = "aucpr"), "mean \"pr_auc\"")
  expect_match(boosted(metric = "RMSE"), "mean \"rmse\"")
  expect_match(boosted(metric = "ndcg@5"), "mean \"ndcg\".*whole groups")
  for (name in c("mape", "rmsle", "map@3")) expect_match(boosted(metric = name), "no such metric")
  for (name in c("gpu", "GPU", "gpu:1")) expect_match(boosted(device = name), "mean \"cuda\"")
  expect_match(refusal(predict(model, mtcars, "RawFormulaVal")), "mean \"link\"")
  expect_match(refusal(gbt_importance(model, "impurity")), "mean \"gain\"")
  expect_match(refusal(gbt_importance(model, "raw")), "not \"raw\".$")
})

test_that("everything that the table offers exists, and no name is listed twice", {
  choices <- c(Filter(is.character, setting_column("check")), list(
    loss = names(losses), metric = metric_names, device = eval(formals(gbt_train)$device),
    type = c(usual_types, further_types, eval(formals(gbt_importance)$type))
  ))
  for (kind in names(foreign_names)) {
    entries <- foreign_names[[kind]]
    ours <- unlist(lapply(entries, `[[`, "ours"))
    exists <- if (kind != "arguments") ours %in% choices[[kind]] else
      lengths(lapply(sub(" =.*", "", ours), argument_owner)) == 1
    expect_length(ours[!exists], 0)
    keys <- unlist(lapply(entries, function(entry) {
      unique(paste(name_key(entry$theirs), entry$only[1]))
    }))
    expect_identical(keys[duplicated(keys)], character())
  }
})

test_that("every argument of XGBoost is ours or is answered", {
  skip_if_not_installed("xgboost", "3.0.0")
  functions <- c("xgb.params", "xgb.train", "xgboost", "xgb.cv", "xgb.DMatrix",
                 "predict.xgb.Booster", "predict.xgboost")
  theirs <- unlist(lapply(mget(functions, asNamespace("xgboost")), function(f) names(formals(f))))
  is_known <- vapply(setdiff(theirs, "data"), function(name) {
    !is.null(argument_owner(name) %||% foreign_entry(name, "arguments", "gbt_train"))
  }, NA)
  expect_identical(names(which(!is_known)), character())
})

test_that("`gamma` and `loss_reduction` stop the same splits", {
  skip_if_not_installed("xgboost", "3.0.0")
  x <- column(rep(0:1, each = 50))
  for (least in c(99, 101)) {
    theirs <- xgboost::xgb.train(list(gamma = least, lambda = 0, eta = 1, nthread = 1),
                                 xgboost::xgb.DMatrix(x, label = 2 * x), 1)
    expect_equal(predict(plain_fit(x, 2 * x[, 1], loss_reduction = least), x), predict(theirs, x))
  }
})

test_that("only a slip of the keys is corrected", {
  slips <- c(wieght = "weight", Age = "age", sepal_length = "Sepal.Length", incme = "income",
             sales_2019x = "", temperture_max = "temperature_max", height = "", wage = "",
             date = "", x21 = "", x1 = "", sales_2020 = "", temperature_min = "", group_b = "",
             Petal.Length = "", ag = "", hp = "")
  columns <- c("weight", "age", "Sepal.Length", "income", "data", "x12", "sales_2019", "mpg",
               "temperature_max", "group_a", NA, "", "caf\xe9")
  found <- vapply(names(slips), function(name) intended_name(name, columns) %||% "", "")
  expect_identical(found, slips)
  expect_null(intended_name("scors", c("score", "scores")))
  expect_null(intended_name("age", character()))
  for (name in c("min_leaves", "l3", "max_trees")) {
    expect_match(with_argument(boosted, name), paste0("`", name, "`.$"))
  }
})
