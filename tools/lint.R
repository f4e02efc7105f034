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

# R lets a later file replace an earlier one's function without a word.
defined <- unlist(lapply(Sys.glob("R/*.R"), function(file) {
  assignments <- Filter(function(code) is.call(code) && code[[1]] == "<-", parse(file))
  vapply(assignments, function(code) deparse1(code[[2]]), "")
}))
repeated <- defined[duplicated(defined)]
writeLines(sprintf("`%s` is defined more than once in R/", repeated))
quit(status = as.integer(length(lints) + length(repeated) > 0))
