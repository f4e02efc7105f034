# Prints the number of GPUs with a context after each step. The argument is the library of probes.
dyn.load(commandArgs(trailingOnly = TRUE))
contexts_after <- function(step) {
  force(step)
  .C("count_contexts", 0L)[[1]]
}
fit <- function(device) gbt::gbt_train(mpg ~ ., mtcars, trees = 2, device = device)
last <- function() utils::tail(gbt::gbt_info()$devices$device, 1)
writeLines(paste(contexts_after(gbt::gbt_info()), contexts_after(gbt:::own_gpu()),
                 contexts_after(fit("auto")), contexts_after(fit(last())),
                 contexts_after(gbt::gbt_info())))
