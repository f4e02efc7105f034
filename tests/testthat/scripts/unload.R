# Prints how many threads a fit on four has added, and how many remain once gbt is unloaded.
threads <- function() length(list.files("/proc/self/task"))
x <- matrix(rnorm(1e6), ncol = 10)
invisible(gbt::gbt_train(x, x[, 1], trees = 2, device = "cpu", threads = 1))
before <- threads()
invisible(gbt::gbt_train(x, x[, 1], trees = 2, device = "cpu", threads = 4))
during <- threads()
library.dynam.unload("gbt", system.file(package = "gbt"))
# A thread that has been joined may stay listed for a moment.
for (attempt in 1:100) if (threads() > before) Sys.sleep(0.05)
writeLines(paste(during - before, threads() - before))
