skip_if_not_installed("rsample")
rows <- cbind(quakes[1:200, ], site = rep(1:20, 10))

rset_cv <- function(folds, data = rows, ...) {
  gbt_cv(mag ~ ., data, folds = folds, trees = 3, seed = 1, verbose = FALSE, ...)
}

test_that("each split of an rset trains on its analysis rows and predicts its assessment rows", {
  withr::local_seed(1)
  numbered <- cbind(rows, row = 1:200)
  rsets <- list(rsample::vfold_cv(numbered, 2, repeats = 2), rsample::bootstraps(numbered, 2),
                rsample::rolling_origin(numbered, 100, 40, cumulative = FALSE, skip = 29),
                rsample::group_vfold_cv(numbered, site, 2), rsample::mc_cv(numbered, times = 2))
  for (rset in rsets) {
    cv <- rset_cv(rset)
    expected <- rep(NA_real_, 200)
    for (split in rset$splits) {
      draws <- tabulate(rsample::analysis(split)$row, 200)
      fit <- gbt_train(mag ~ ., rows, weights = draws, trees = 3, seed = 1, verbose = FALSE)
      tested <- rsample::assessment(split)
      expected[tested$row] <- predict(fit, tested, trees = cv$best_iter)
    }
    expect_identical(cv$predictions, expected)
    expect_identical(rset_cv(cv$folds), cv)
  }
})

test_that("an rset that cannot serve is refused", {
  withr::local_seed(1)
  folds <- rsample::vfold_cv(rows, 3)
  expect_refusal(rset_cv(folds, rows[-1, ]), "made from data of 200 rows")
  expect_refusal(rset_cv(folds, groups = site), "fold \"Fold1\" of `folds` tests on row")
  expect_refusal(rset_cv(folds[1:2, ]), "manual_rset")
  expect_refusal(rset_cv(rsample::nested_cv(rows, folds, rsample::vfold_cv(v = 2))), "nested")
  expect_refusal(rset_cv(rsample::bootstraps(rows, 2, apparent = TRUE)), "fold \"Apparent\"")
  expect_refusal(rset_cv(rsample::permutations(rows, mag, 2)), "fold \"Permutations1\"")
  expect_refusal(rset_cv(rsample::initial_split(rows)), "not an object of class")
})
