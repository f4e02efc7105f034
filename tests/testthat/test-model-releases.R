# What earlier releases saved, in fixtures that tools/save-fixture.R wrote with those releases.
paths <- list.files(test_path("fixtures"), "^resumable-.*rds$", full.names = TRUE)

trained_parts <- function(fit) unclass(fit)[c("ensemble", "intercept", "history", "best_iter")]

resumed <- function(checkpoint, ...) {
  path <- withr::local_tempfile()
  saveRDS(checkpoint, path)
  train_with(..., checkpoint = path)
}

test_on_devices("a fit of any release goes on as that release would have", function(device) {
  expect_length(paths, format_version)
  calls <- resumable_calls()
  for (saved in lapply(paths, readRDS)) {
    for (name in names(saved$fits)) {
      case <- saved$fits[[name]]
      expected <- trained_parts(case$whole)
      more <- train_with(calls[[name]], init = case$first, trees = 3, device = device)
      expect_identical(trained_parts(more), expected)
      finished <- resumed(case$checkpoint, calls[[name]], trees = 6, device = device)
      expect_identical(trained_parts(finished), expected)
      expect_refusal(resumed(case$checkpoint, calls[[name]], trees = 6, l2 = 7), "`l2`")
    }
    finished <- resumed(saved$piloted$checkpoint, calls$counts, learn_rate = 0.2, device = device)
    expect_identical(trained_parts(finished), trained_parts(saved$piloted$whole))
  }
})

test_on_devices("binned data of any release gives the model that it gave", function(device) {
  for (saved in lapply(paths, readRDS)) {
    fit <- plain_fit(saved$binned$data, NULL, trees = 3, device = device)
    expect_identical(trained_parts(fit), trained_parts(saved$binned$fit))
    expect_identical(predict(fit, resumable_frame()), predict(saved$binned$fit, saved$binned$data))
  }
})
