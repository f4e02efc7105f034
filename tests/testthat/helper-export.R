# Models and rows on which every format must agree with predict().

awkward <- c("O'Brien\"; --", "*/ ??/ \\", "Z\u00fcrich %s", "", "NA", "line\nbreak")

export_frame <- function(rows = 400) {
  data <- mixed_data(rows, wide_levels = 40)
  frame <- data$x
  frame$few <- factor(awkward[as.integer(frame$some) %% 6 + 1])
  frame$rank <- ordered(letters[frame$count])
  frame$day <- .Date(-40 + 9 * frame$count + seq_len(rows) %% 5)
  frame$moment <- .POSIXct(1.7e9 + round(1e4 * frame$smooth), "UTC")
  frame$skewed[1:12] <- c(Inf, -Inf)
  frame$exposure <- data$weights
  names(frame)[1] <- awkward[1]
  c(data, list(frame = frame))
}

export_rows <- function(frame) {
  rows <- frame[1:90, ]
  rows[] <- lapply(rows, function(column) if (is.factor(column)) as.character(column) else column)
  rows[1:5, 1] <- c(NaN, Inf, -Inf, 0, -3)
  rows[6, c("few", "many", "rank")] <- "unseen"
  rows[7, names(rows) != "exposure"] <- NA
  rows$count[8:9] <- c(0L, 77L)
  rows
}

export_cases <- function() {
  data <- export_frame()
  frame <- data$frame
  boosted <- function(y, ...) {
    train_with(list(frame, y, trees = 11, tree_depth = 4, learn_rate = 0.4, seed = 1), ...)
  }
  grown <- function(y) gbt_forest(frame, y, trees = 30, seed = 1)
  calibrate <- function(fit, y) gbt_calibrate(fit, frame, y)
  costs <- pmax(data$number - 2, 0)
  formula <- stats::as.formula(bquote(
    y ~ log(.(as.name(awkward[1]))) + sqrt(abs(skewed)) + factor(count) + I(skewed > 2) +
      I(-exposure^2 / (count - 3)) + scale(exposure) + log1p(count) + exp(skewed) + factor(few) +
      log10(exposure) + offset(log(exposure))
  ))
  list(
    number = boosted(data$number), stump = boosted(data$number, loss_reduction = 1e9),
    event = boosted(data$binary, event = "FALSE"),
    classes = boosted(replace(frame$few, is.na(frame$few), ""), leaves = "scalar",
                      parallel_trees = 2),
    factors = boosted(data.frame(data[c("classes", "binary")])),
    quantiles = boosted(cbind(a = costs, b = -costs), quantiles = 4:7 / 11),
    lognormal = boosted(costs + 1, loss = gbt_loss("distribution", family = "lognormal")),
    student = boosted(1e3 * costs, loss = gbt_loss("distribution", family = "student")),
    blend = blended(list(boosted(data$targets, linear_leaves = TRUE, leaves = "vector"),
                         boosted(data$targets, leaves = "vector")), c(0.5, 0.5)),
    stopped = boosted(data$number, linear_leaves = TRUE, validation = 0.3, stop_iter = 2,
                      trees = 40),
    forest = grown(data$binary), calibrated = calibrate(boosted(data$classes), data$classes),
    calibrated_forest = calibrate(grown(data$binary), data$binary),
    formula = gbt_train(formula, cbind(frame, y = costs), loss = "tweedie", trees = 20, seed = 1)
  )
}

# `run(fit, rows, type)` gives the exported model's predictions, as rows by outputs.
expect_exports_agree <- function(run, tolerance) {
  cases <- export_cases()
  rows <- export_rows(export_frame()$frame)
  types <- c(rep("response", length(cases)), "link", "parameters")
  for (k in seq_along(types)) {
    name <- c(names(cases), "event", "student")[k]
    expected <- suppressWarnings(predict(cases[[name]], rows, type = types[k]))
    expected <- matrix(unlist(expected), nrow(rows))
    found <- unname(as.matrix(run(cases[[name]], rows, types[k])))
    error <- max(abs(found - expected) / pmax(1, abs(expected)))
    testthat::expect_lte(error, tolerance, label = name)
  }
}

# The columns that a model takes, as numbers and text.
export_inputs <- function(fit, rows) {
  inputs <- export_plan(fit, "link")$inputs
  Map(function(name, kind) if (kind == "text") rows[[name]] else as.double(rows[[name]]),
      inputs$name, inputs$kind)
}
