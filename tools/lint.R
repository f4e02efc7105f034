# testthat and the tests' helpers are loaded so that lintr knows their names.
library(testthat)
source("tools/layers.R")
for (helper in Sys.glob("tests/testthat/helper-*.R")) source(helper)
# The tests' scripts get their variables from whatever runs them.
scripts <- Sys.glob("tests/testthat/scripts/*.R")
exclusions <- c(as.list(dir(".", "^[.][a-z]", all.files = TRUE)),
                sapply(scripts, function(script) list(object_usage_linter = Inf), simplify = FALSE))
lints <- lintr::lint_dir(".", exclusions = exclusions)
print(lints)
quit(status = as.integer(length(lints) > 0))
