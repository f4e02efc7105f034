test_that("a few rows, for which the model is not packed, get what a batch gets", {
  data <- mixed_data(400)
  fits <- c(lapply(tasks, busy_fit, data = data), list(small_forest(data$x, data$classes)))
  for (fit in fits) {
    few <- suppressWarnings(lapply(1:25,
                                   function(i) as.matrix(predict(fit, data$x[4 * i - 3:0, ]))))
    expect_identical(do.call(rbind, few),
                     suppressWarnings(as.matrix(predict(fit, data$x[1:100, ]))))
  }
})

test_on_devices("many rows at once get what each gets alone", function(device) {
  data <- mixed_data(1500)
  numbers <- data.matrix(data$x)
  fits <- list(
    plain_fit(numbers, data$number, trees = 9, tree_depth = 8, learn_rate = 0.2),
    plain_fit(numbers, data$classes, trees = 3, leaves = "vector"),
    plain_fit(numbers, data$targets, trees = 3, tree_depth = 11),
    plain_fit(numbers, data$number + 9 * is.na(data$x$skewed), trees = 3),
    plain_fit(numbers[, 1:2], data$number, trees = 30, control = gbt_control(max_bins = 2000)),
    small_forest(numbers, data$number, tree_depth = 7)
  )
  # Values on a threshold, and beyond all of them.
  thresholds <- unique(fits[[1]]$ensemble$threshold)
  numbers[seq_along(thresholds), ] <- thresholds
  numbers[1499:1500, ] <- c(-Inf, Inf)
  for (fit in fits) {
    parts <- lapply(split(1:1500, rep(1:5, each = 300)), function(rows) {
      as.matrix(predict(fit, numbers[rows, ], "link", device = "cpu"))
    })
    for (isa in c("portable", "avx2", "avx512")) {
      withr::local_options(gbt.instruction_set = isa)
      expect_identical(as.matrix(predict(fit, numbers, "link", device = device)),
                       do.call(rbind, parts))
    }
    expect_identical(c(predict(fit, numbers[1500, , drop = FALSE], "link")),
                     unname(parts[[5]][300, ]))
  }
})

test_on_devices("a large batch with factors gets what small ones get", function(device) {
  data <- mixed_data(3000, wide_levels = 700)
  frame <- function(levels) cbind(data$x[1:3], code = factor(seq_len(3000) %% levels))
  for (x in list(data$x, frame(127), frame(128), frame(255))) {
    y <- data$number + sin(as.integer(x[[ncol(x)]]))
    x[[ncol(x)]][1:30] <- NA
    fits <- list(plain_fit(x, y, trees = 9, learn_rate = 0.2),
                 plain_fit(x, cbind(y, -y), trees = 2, tree_depth = 12, leaves = "vector"),
                 small_forest(x, y))
    # A GPU bins only this many.
    many <- x[rep_len(1:3000, 3e5), ]
    for (fit in fits) {
      parts <- lapply(split(x, rep(1:10, each = 300)), function(part) {
        as.matrix(predict(fit, part, "link", device = "cpu"))
      })
      for (isa in if (device == "cpu") instruction_sets else "portable") {
        withr::local_options(gbt.instruction_set = isa)
        all <- as.matrix(predict(fit, if (device == "cpu") x else many, "link", device = device))
        expect_identical(all[1:3000, , drop = FALSE], do.call(rbind, parts))
      }
    }
  }
})

test_that("single rows find their levels among very many", {
  labels <- c(sprintf("L%d", 1:3000), "\u00e9t\u00e9", "")
  y <- seq_along(labels) %% 7
  for (f in list(factor(labels), ordered(labels, rev(labels)))) {
    fit <- plain_fit(data.frame(f), y, trees = 2, control = gbt_control(max_cat_group = 2000))
    rows <- data.frame(f = addNA(f)[c(seq_along(f), NA)])
    for (type in c("response", "leaf")) {
      all <- as.matrix(predict(fit, rows, type))
      for (i in c(1:20, 2990:3003)) {
        text <- iconv(as.character(rows$f[i]), "UTF-8", "latin1")
        expect_identical(c(predict(fit, rows[i, , drop = FALSE], type)), all[i, ])
        expect_identical(c(predict(fit, data.frame(f = text), type)), all[i, ])
      }
    }
    expect_warning(unseen <- predict(fit, data.frame(f = "L77x")), "L77x")
    expect_identical(unseen, predict(fit, data.frame(f = NA)))
  }
})
