# The tests' helpers are loaded so that lintr knows their names.
for (helper in Sys.glob("tests/testthat/helper-*.R")) source(helper)
lints <- lintr::lint_dir(".", exclusions = as.list(dir(".", "^[.][a-z]", all.files = TRUE)))
print(lints)
quit(status = as.integer(length(lints) > 0))
