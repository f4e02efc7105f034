# Calls the model for each row. A label is missing where `is_known` is 0.
driver <- c(
  "void gbt_predict(const double *, const char *const *, double *);",
  "void run(int *sizes, double *numbers, char **labels, int *is_known, double *out) {",
  "  for (int i = 0; i < sizes[0]; i++) {",
  "    const char *own[64];",
  "    for (int j = 0, at = i * sizes[2]; j < sizes[2]; j++, at++)",
  "      own[j] = is_known[at] ? labels[at] : 0;",
  "    gbt_predict(numbers + i * sizes[1], own, out + i * sizes[3]);",
  "  }",
  "}"
)

compiled_predictions <- function(fit, rows, type, compiler) {
  withr::local_dir(withr::local_tempdir())
  writeLines(driver, "driver.c")
  gbt_export(fit, "model.c", type = type)
  library <- tempfile("model", ".", .Platform$dynlib.ext)
  flags <- "-Wall -Wextra -Werror -shared -fPIC model.c driver.c -lm -o"
  stopifnot(system2(compiler[1], c(compiler[-1], flags, library)) == 0)
  loaded <- dyn.load(library)
  on.exit(dyn.unload(library), add = TRUE, after = FALSE)
  inputs <- export_inputs(fit, rows)
  numbers <- do.call(rbind, Filter(is.double, inputs))
  labels <- do.call(rbind, Filter(is.character, inputs))
  sizes <- c(nrow(rows), nrow(numbers), nrow(labels), length(export_plan(fit, type)$outputs))
  out <- .C(loaded$run, sizes, numbers, c(labels), c(!is.na(labels)), numeric(sizes[1] * sizes[4]),
            NAOK = TRUE)[[5]]
  matrix(out, nrow(rows), byrow = TRUE)
}

for (compiler in list(c("gcc", "-O2 -march=native"), c("clang", "-O1 -std=c99 -pedantic"))) {
  test_that(paste("the C file gives the bits of predict() under", compiler[1]), {
    skip_on_cran()
    skip_if(!nzchar(Sys.which(compiler[1])), paste("no", compiler[1]))
    expect_exports_agree(function(...) compiled_predictions(..., compiler), 0)
  })
}

test_that("a deep tree of many variables gets wider nodes", {
  skip_on_cran()
  skip_if(!nzchar(Sys.which("gcc")), "no gcc")
  withr::local_seed(1)
  rows <- data.frame(matrix(replace(rnorm(3000 * 140), sample(3000 * 140, 9000), NA), 3000),
                     wide = factor(sample(300, 3000, TRUE)), few = gl(3, 1000))
  fit <- plain_fit(rows, rnorm(3000), trees = 2, tree_depth = 24,
                   control = gbt_control(max_bins = 1000))
  expect_match(gbt_export(fit), "uint16_t left;\n  uint16_t slot;", fixed = TRUE)
  rows[c("wide", "few")] <- lapply(rows[c("wide", "few")], as.character)
  expect_identical(c(compiled_predictions(fit, rows, "response", "gcc")), predict(fit, rows))
})

test_that("the format follows the path, and a failure leaves the old file", {
  fit <- plain_fit(mpg ~ ., mtcars)
  withr::local_dir(withr::local_tempdir())
  gbt_export(fit, "model.C")
  expect_identical(readChar("model.C", 1e6), gbt_export(fit))
  expect_refusal(gbt_export(fit, "model.C", "sql"), "ends in")
  expect_refusal(gbt_export(fit, "model.json"), "gbt_to_xgboost()")
  expect_refusal(gbt_export(fit, "model.C", dialect = "sqlite"), "is for SQL")
  expect_refusal(gbt_export(fit, "absent/model.c"), "could not be written")
  expect_refusal(gbt_export(gbt_forest(mpg ~ ., mtcars, quantiles = 0.5), "model.C"), "its mean")
  expect_identical(list.files(), "model.C")
  expect_identical(readChar("model.C", 1e6), gbt_export(fit))
})

test_that("a term that cannot be translated is asked for by name", {
  log <- function(x) -x
  fit <- plain_fit(mpg ~ log(hp) + poly(wt, 2) + sqrt(disp), mtcars, offset = mtcars$am / 2)
  expect_warning(text <- gbt_export(fit), fixed = TRUE,
                 "`log(hp)`, `poly(wt, 2).1`, `poly(wt, 2).2` and `offset`")
  expect_match(text, "numbers[3]  \"disp\"", fixed = TRUE)
})
