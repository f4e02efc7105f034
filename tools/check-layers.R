# Fails if an include in src/ points up the layers, or if files include each other. A source file
# and its header count as one.
source("tools/layers.R")

includes <- do.call(rbind, lapply(source_files(c("c", "h", "cu", "cuh")), function(from) {
  lines <- grep("^#include \"", readLines(file.path("src", from)), value = TRUE)
  to <- sub("^[.]/|^[^/]*/[.][.]/", "", file.path(dirname(from), sub(".*\"(.*)\".*", "\\1", lines)))
  data.frame(from = rep(from, length(to)), to = to)
}))

is_allowed <- mapply(function(from, to) to %in% visible_layers(from), layer_of(includes$from),
                     layer_of(includes$to))

# What is left after taking away, again and again, the includes that start or end a chain.
in_cycles <- function(includes) {
  from <- tools::file_path_sans_ext(includes$from)
  to <- tools::file_path_sans_ext(includes$to)
  is_kept <- from != to & from %in% to & to %in% from
  if (all(is_kept)) includes else in_cycles(includes[is_kept, ])
}

report <- function(rows, fault) sprintf("src/%s includes %s, %s", rows$from, rows$to, fault)
faults <- c(report(includes[!is_allowed, ], "which is not below it"),
            report(in_cycles(includes), "in a cycle"))
writeLines(faults)
quit(status = as.integer(length(faults) > 0))
