# Every device and platform must give these hashes. They change only with the algorithm.
skip_if_not_installed("Matrix")

source(test_path("scripts", "pairs.R"), local = TRUE)

test_on_devices("every loss has its pinned hash", function(device) {
  hashes <- vapply(setdiff(names(outcomes), "distribution"), function(outcome) {
    arguments <- arguments_of(c(outcome, "weights", "offset", "gradient", "sketch", "max_leaves",
                                "stopping"))
    fit <- train_with(arguments, device = device)
    hash_of(fit$ensemble, fit$history$value,
            predict(fit, frame, offset = arguments$offset, device = device))
  }, "")
  expect_identical(hash_of(utf8ToInt(paste(hashes, collapse = ""))),
                   "86d10bccf8d923f1b02b1bd7b6ef7279")
})

test_on_devices("default fits and their calibrations have their pinned hash", function(device) {
  x <- frame[1:300, 1:7]
  train <- function(y, ...) gbt_train(x, y, ..., learn_rate = 0.2, seed = 1, device = device)
  counts <- ceiling(3 * size[1:300])
  times <- structure(unclass(timed)[1:300, ], type = "right", class = "Surv")
  fits <- c(
    lapply(names(families), function(name) {
      train(counts, loss = gbt_loss("distribution", family = name))
    }),
    list(train(counts, loss = "tweedie", tree_depth = 2), train(times), train(times, loss = "aft"),
         gbt_calibrate(train(data$classes[1:300], class_weights = "balanced"), frame, data$classes),
         train(counts, control = gbt_control(linear_leaves = TRUE)))
  )
  learnt <- lapply(fits, function(fit) {
    list(fit[c("ensemble", "intercept", "covers")], fit$baseline$hazard,
         predict(fit, x, device = device))
  })
  expect_identical(hash_of(learnt), "a4364908101a38dfd722d4af12ad9394")
})
