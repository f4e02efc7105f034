test_that("the ONNX file passes the checker, and onnxruntime agrees with predict()", {
  skip_on_cran()
  skip_if_not_installed("RProtoBuf")
  python <- function(...) system2("env", c("-u LD_PRELOAD python3", ...))
  skip_if(python("-c 'import onnx, onnxruntime' 2> /dev/null") != 0, "no onnxruntime")
  script <- normalizePath(test_path("scripts", "run_onnx.py"))
  withr::local_dir(withr::local_tempdir())
  expect_exports_agree(tolerance = 1e-12, function(fit, rows, type) {
    gbt_export(fit, "model.onnx", type = type)
    jsonlite::write_json(path = "model.json", lapply(export_inputs(fit, rows), function(column) {
      if (is.double(column)) sub("NA", "nan", sprintf("%.17g", column)) else
        replace(column, is.na(column), "no level")
    }))
    stopifnot(python(shQuote(script), "model.onnx") == 0)
    utils::read.table("model.txt")
  })
})
