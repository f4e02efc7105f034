# Large enough that nodes are built in parts.
data <- mixed_data(90000)

# Every device must give these. They change only with the algorithm.
pinned <- c(
  squared = "2761a223333b1d2af742ff7a264092b7",
  targets_scalar = "213481ac68d4f44c7b18451524cd0fe1",
  targets_vector = "19b7ba268424423e091eaced9b91efe9",
  logistic = "f90b53d4ec4c974184199de2140d9913",
  classes_scalar = "4b88b90e3b8181d8b02260edcc19dbad",
  classes_vector = "c0cf43b93ca6a4adae4023cf87932f87"
)

fit_and_predict <- function(task, ...) {
  fit <- busy_fit(data, task, ...)
  predictions <- lapply(c("response", "link", "leaf"), function(type) {
    predict(fit, data$x[1:20000, ], type = type, ...)
  })
  list(fit = fit, predictions = predictions)
}

baselines <- lapply(tasks, fit_and_predict, device = "cpu", threads = 1)

test_on_devices("models and predictions have their pinned hashes", function(device) {
  results <- lapply(tasks, fit_and_predict, device = device)
  hashes <- vapply(results, function(result) {
    hash_of(result$fit$ensemble, result$fit$intercept,
            split(result$fit$history$value, result$fit$history$set), result$predictions)
  }, "")
  expect_identical(hashes, pinned)
  expect_true(identical(results, baselines, num.eq = FALSE))
})

test_that("threads change no bit", {
  skip_if(default_threads() < process$cores, "threads are limited")
  for (threads in c(2, 16)) {
    expect_identical(lapply(tasks, fit_and_predict, device = "cpu", threads = threads), baselines)
  }
})

test_that("nor do many threads, which cut nodes by rows and by columns at once", {
  skip_if(default_threads() < process$cores, "threads are limited")
  wide <- replace(data, "x", list(cbind(data$x, shifted = embed(c(1:69, data$number), 70)[, -1])))
  binned <- gbt_data(wide$x, wide$number, page_rows = 40000)
  fits <- lapply(c(1, 11, 19), function(threads) {
    list(lapply(tasks[c("logistic", "classes_vector")], busy_fit, data = wide, trees = 1,
                device = "cpu", threads = threads),
         plain_fit(binned, NULL, device = "cpu", threads = threads))
  })
  expect_identical(fits[2:3], fits[c(1, 1)])
})

for (instruction_set in instruction_sets) {
  test_that(paste(instruction_set, "instructions change no bit"), {
    withr::local_options(gbt.instruction_set = instruction_set)
    skip_if(gbt_info()$instruction_set != instruction_set, "the processor lacks them")
    expect_identical(lapply(tasks, fit_and_predict, device = "cpu"), baselines)
  })
}

test_that("the GPU agrees with the CPU on awkward shapes", {
  need_cuda()
  withr::local_seed(1)
  agrees <- function(x, y, ...) {
    fits <- lapply(c("cpu", "cuda"), function(device) {
      fit <- plain_fit(x, y, ..., trees = 2, l2 = 0.01, device = device)
      list(fit, predict(fit, x, device = device))
    })
    expect_identical(fits[[2]], fits[[1]])
  }
  wide <- matrix(rnorm(3000 * 300), ncol = 300)
  agrees(wide, wide[, 300] + rt(3000, 1), mtry = 40)
  agrees(wide[, 1:20], wide[, 1:70], leaves = "vector", sample_size = 0.5)
  agrees(wide[, 1:20], gl(40, 1, 3000), leaves = "scalar", tree_depth = 3)
  agrees(wide[, 1:3], wide[, 4], control = gbt_control(max_bins = 3000))
  agrees(wide[1, , drop = FALSE], 1)
  agrees(data$x[1:30000, ], data$number[1:30000], tree_depth = Inf)
  levels <- data.frame(a = factor(sample(6000, 20000, TRUE)), b = gl(300, 1, 20000))
  for (max_onehot in c(0, Inf)) {
    control <- gbt_control(max_onehot = max_onehot)
    agrees(levels, data$number[1:20000], control = control)
    agrees(levels, data$classes[1:20000], leaves = "vector", control = control)
  }
})

test_that("a forked child gets its parent's answer", {
  skip_on_os("windows")
  fit <- function(i) busy_fit(data, tasks$squared, threads = 2)
  expect_identical(fit(), baselines$squared$fit)
  for (child in parallel::mclapply(1:2, fit, mc.cores = 2)) {
    expect_identical(child, baselines$squared$fit)
  }
})

test_on_devices("scaling the outcome or a column by 2^k changes no split", function(device) {
  small <- mixed_data(2000)
  fit <- function(x, y) plain_fit(x, y, trees = 3, l2 = 1, device = device)
  expected <- predict(fit(small$x, small$number), small$x)
  for (scale in 2^c(-300, 300)) {
    x <- transform(small$x, smooth = smooth * scale)
    expect_identical(predict(fit(x, small$number * scale), x), expected * scale)
  }
})

test_on_devices("of two identical columns the first is chosen", function(device) {
  small <- mixed_data(2000)
  twice <- cbind(small$x, copy = small$x)
  for (task in tasks) {
    fit <- plain_fit(twice, small[[task$outcome]], leaves = task$leaves, device = device)
    expect_true(all(as.data.frame(fit)$variable %in% c(names(small$x), NA)))
  }
})

test_that("a card with less shared memory gives the same bits", {
  need_cuda()
  data <- mixed_data(3e5, wide_levels = 10)
  x <- data.matrix(data$x[rep(1:7, 6)])
  results <- lapply(c(NA, 100, 64, 8), function(kilobytes) {
    withr::local_envvar(GBT_CUDA_SHARED_KB = kilobytes)
    device <- if (is.na(kilobytes)) "cpu" else "cuda"
    fit <- plain_fit(unname(x), data$number, trees = 2, tree_depth = 9, device = device)
    list(fit, predict(fit, x, device = device), gbt_shap(fit, x[1:200, ], device = device))
  })
  for (capped in results[-1]) expect_identical(capped, results[[1]])
})
