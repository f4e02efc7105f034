skip_if(system.file("afm", package = "grDevices") == "", "this R has no font metrics")
data <- mixed_data(300, wide_levels = 8)
x <- cbind(data$x, day = .Date(floor(300 * data$weights)), none = NA)
names(x)[1] <- paste0("{smooth}", strrep("_long", 20))

# The text that a plot draws. It must leave the margins as they were.
drawn_text <- function(code) {
  path <- withr::local_tempfile()
  withr::with_pdf(path, compress = FALSE, useKerning = FALSE, {
    before <- graphics::par("mar")
    force(code)
    testthat::expect_identical(graphics::par("mar"), before)
  })
  lines <- grep(" Tj$", readLines(path), value = TRUE, useBytes = TRUE)
  paste(sub(".*Tm [(](.*)[)] Tj$", "\\1", lines), collapse = "|")
}

test_that("every plot names what it shows, for every kind of model", {
  fits <- list(plain_fit(x, data$number, trees = 2), plain_fit(x, data$classes, leaves = "vector"),
               small_forest(x, data$targets))
  for (fit in fits) {
    shap <- gbt_shap(fit, x)
    expect_match(drawn_text(plot(gbt_importance(fit, "shap", x))), "{smooth}_long_l..",
                 fixed = TRUE)
    expect_match(drawn_text(plot(shap, main = "Mine")), "Mine.*skewed")
    expect_match(drawn_text(plot(shap, variable = "some")), "L012")
    for (name in c("skewed", "day", "none")) expect_match(drawn_text(plot(shap, variable = name)),
                                                          name)
    expect_match(drawn_text(plot(shap, row = 2, top = 3)), "Row 2.*6 others")
    expect_match(drawn_text(plot(gbt_shap(fit, x[1, ], interactions = TRUE), "waterfall")),
                 "day = 197")
    for (vars in list("few", "day", c("day", "few"), c("day", "skewed"))) {
      expect_match(drawn_text(plot(gbt_partial(fit, x, vars, 9))), vars[length(vars)])
    }
    nodes <- as.data.frame(fit)
    last <- max(nodes$tree)
    expect_match(drawn_text(plot(fit, tree = last, depth = 2)),
                 substr(nodes$variable[nodes$tree == last][1], 1, 8), fixed = TRUE)
    expect_output(print(summary(fit)), "Share of the gain")
  }
  expect_match(drawn_text(plot(gbt_cv(x, data$number, trees = 3, verbose = FALSE))), "validation")
  expect_match(drawn_text(plot(plain_fit(column(rep(1, 3)), 1:3), tree = 1)), "Tree 1")
  expect_refusal(plot(shap, output = "d"), "`output` must be")
  expect_refusal(plot(fit, tree = 4), "at most 3")
})

test_that("one tree's nodes are those of the whole model's table", {
  for (fit in list(busy_fit(data, tasks$classes_vector), small_forest(data$x, data$number))) {
    nodes <- as.data.frame(fit)
    expect_equal(node_table(fit, 2)[-1], nodes[nodes$tree == 2, -1], ignore_attr = "row.names")
  }
})

test_that("a tuned model's plot puts the setting that mattered first", {
  grid <- expand.grid(l2 = c(0.1, 0.2), mtry_by = c("node", "tree"), learn_rate = c(0.01, 0.1, 0.5))
  fit <- quick_tune(data$x, data$number, grid = grid, trees = 3, blend = 1)
  expect_match(drawn_text(plot(fit, main = "Mine")), "learn_rate: 9.%.*l2: .*node[|]tree.*Mine")
  expect_match(drawn_text(plot(fit, metric = "rmse")), "Round")
  rounds <- quick_tune(data$x, data$number, grid = data.frame(trees = 1:2))
  expect_match(drawn_text(plot(rounds)), "trees: 100%")
  expect_match(drawn_text(plot(tuned_blend(data$x, data$number), tree = 20)), "Tree 20")
})

test_that("plots speak of the event, and show levels, pairs and calibration", {
  outcomes <- list(`FALSE` = data$binary, `3` = data$classes)
  for (event in names(outcomes)) {
    y <- outcomes[[event]]
    fit <- plain_fit(x, y, event = event, trees = 9, tree_depth = 2, learn_rate = 0.5)
    shap <- gbt_shap(fit, x, interactions = TRUE)
    drawings <- c(drawn_text(plot(shap)), drawn_text(plot(shap, variable = "count", by = "some")),
                  drawn_text(plot(gbt_partial(fit, x, "skewed", individual = 5))),
                  drawn_text(plot(gbt_terms(fit), terms = "some")),
                  drawn_text(plot(fit, y, newdata = x)), drawn_text(plot(gbt_calibrate(fit, x, y))))
    for (drawing in drawings) expect_match(drawing, paste("(of|on)", event))
    expect_match(drawings[1], "L002")
    expect_match(drawings[2], "SHAP interaction.*L00")
    expect_match(drawn_text(plot(gbt_terms(fit))), " by ")
  }
  linear <- plain_fit(x["skewed"], data$number, tree_depth = 2,
                      control = gbt_control(linear_leaves = TRUE))
  expect_match(drawn_text(plot(linear, tree = 1)), "slope")
})
