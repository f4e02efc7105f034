data <- mixed_data(500, wide_levels = 10)
data$x$count <- ordered(data$x$count)
data$x$day <- .Date(18000 + 1:500 %% 50)

paired <- function(y, ...) {
  train_with(list(data$x, y, trees = 12, learn_rate = 0.5, tree_depth = 2, seed = 1), ...)
}

new_rows <- transform(data$x[1:60, ], smooth = c(NA, -Inf, Inf, 7, smooth[-(1:4)]),
                      count = replace(count, 5, NA), day = day + 20)

# Which rows of a table hold a value.
holds <- function(table, value, suffix) {
  column <- function(name) table[[paste0(name, suffix)]]
  if (is.na(value)) return(is.na(column("level") %||% column("lower")))
  if (is.factor(value)) return(column("level") %in% value)
  (column("lower") <= value & (value < column("upper") | unclass(column("upper")) == Inf)) %in% TRUE
}

test_on_devices("terms add up to the raw score, for every kind of model", function(device) {
  groups <- list(c("smooth", "count"), c("skewed", "some"), c("day", "smooth"))
  fits <- list(
    paired(data$number, device = device), paired(data$classes, leaves = "scalar"),
    paired(data$classes), paired(data$binary, event = "FALSE", parallel_trees = 2),
    paired(data$number, loss = "distribution"), paired(data$number, loss_reduction = 1e9),
    paired(data$targets, tree_depth = 5, interactions = groups, linear_leaves = TRUE),
    gbt_forest(data$x, data$classes, trees = 30, tree_depth = 2, seed = 1, device = device)
  )
  for (fit in fits) {
    terms <- predict(fit, new_rows, type = "terms", device = device)
    constant <- attr(terms, "constant")
    totals <- apply(array(terms, c(60, ncol(terms), length(constant))), c(1, 3), sum)
    expect_equal(c(totals) + rep(unname(constant), each = 60), c(predict(fit, new_rows, "link")))
    expect_identical(dim(predict(fit, new_rows[0, ], type = "terms")), c(0L, dim(terms)[-1]))
  }
  fit <- paired(data$number, offset = data$weights)
  terms <- predict(fit, new_rows, type = "terms", offset = 1:60)
  expect_equal(rowSums(terms) + attr(terms, "constant"), predict(fit, new_rows, offset = 1:60))
})

test_that("the tables, read by hand, give the prediction", {
  fit <- paired(data$number, trees = 40)
  tables <- gbt_terms(fit)
  for (i in 1:12) {
    effects <- vapply(tables, function(table) {
      variables <- attr(table, "variables")
      suffixes <- if (length(variables) == 2) 1:2 else ""
      row <- new_rows[i, variables, drop = FALSE]
      table$effect[Reduce(`&`, Map(holds, list(table), row, suffixes))]
    }, 0)
    expect_equal(sum(effects) + attr(tables, "constant"), predict(fit, new_rows[i, ]))
  }
  expect_output(print(tables), "more rows")
})

test_that("terms are centred on the training weights, and so do not depend on the trees", {
  fit <- paired(data$number, weights = data$weights)
  tables <- gbt_terms(fit)
  expect_equal(tables$some$cover, unname(c(tapply(data$weights, addNA(data$x$some), sum))))
  is_main <- !grepl(":", names(tables))
  parts <- predict(fit, data$x, type = "terms")[, is_main]
  expect_lt(max(abs(colSums(parts * data$weights))), 1e-9)
  for (table in tables[!is_main]) for (side in 1:2) {
    cells <- paste(table[[paste0("level", side)]] %||% table[[paste0("lower", side)]])
    expect_lt(max(abs(tapply(table$effect * table$cover, cells, sum))), 1e-9)
  }
  square <- expand.grid(a = 0:1, b = 0:1)[rep(1:4, c(1, 3, 2, 6)), ]
  product <- gbt_terms(plain_fit(square, square$a * square$b))
  expect_equal(attr(product, "constant"), mean(square$a) * mean(square$b))
  expect_equal(product$a$effect[1:2], (0:1 - mean(square$a)) * mean(square$b))
})

test_that("a model that recorded no covers still has terms, and a deeper one says what to do", {
  fit <- paired(data$number)
  fit$covers <- NULL
  expect_true(all(is.na(gbt_terms(fit)[[1]]$cover)))
  terms <- predict(fit, new_rows, type = "terms")
  expect_equal(rowSums(terms) + attr(terms, "constant"), predict(fit, new_rows))
  deep <- paired(data$number, tree_depth = 4)
  expect_refusal(gbt_terms(deep), "`tree_depth = 2`")
  expect_refusal(predict(deep, new_rows, type = "terms"), "`interactions`")
})

test_that("individual curves are each row's own predictions", {
  fit <- paired(data$classes)
  partial <- gbt_partial(fit, data$x[1:5, ], "smooth", list(smooth = c(0.1, 0.6)), individual = 9)
  expect_equal(unname(attr(partial, "individual")[, "4"]),
               c(predict(fit, transform(data$x[c(4, 4), ], smooth = c(0.1, 0.6)))))
  expect_equal(rowMeans(attr(partial, "individual")), partial$prediction)
  expect_refusal(gbt_partial(fit, data$x, c("smooth", "day"), individual = 2), "one variable")
})
