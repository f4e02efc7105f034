#' Check for a GPU, and count the threads
#'
#' @description
#' Reports what gbt can use on this machine. Call it after installing, or when a fit is slower than
#' you expect.
#'
#' ```r
#' gbt_info()
#' ```
#'
#' The line `GPU:` names each GPU, or says why none can be used: for example, that gbt was built
#' without CUDA. With a usable GPU, large fits run on it by themselves, and give the same model.
#'
#' @details
#' It takes no memory on any GPU, so it cannot tell whether another process has filled or reserved
#' one.
#' @section Options:
#' Set these with [options()]. Neither changes any result.
#' * `gbt.threads`: the default number of threads. Lower it on a shared machine.
#' * `gbt.instruction_set`: the widest CPU instructions to use, of `"portable"`, `"avx2"` and
#'   `"avx512"`. By default it is the widest that the processor has. Lower it only to compare speeds
#'   or to track down a fault.
#' @returns A list of class `gbt_info`:
#' * `cuda`: whether a GPU is usable.
#' * `cuda_build`: whether the package was built with CUDA.
#' * `devices`: a data frame of GPUs, with `device`, `name`, `memory` in bytes, and `usable`.
#' * `reason`: why no GPU is usable, or `NA`.
#' * `threads`: the default number of threads.
#' * `instruction_set`: the instructions that are used on the CPU.
#' * `mpi`: whether the package was built with MPI, for [gbt_mpi()].
#' @seealso `vignette("gpu")`
#' @aliases print.gbt_info
#' @examples
#' gbt_info()
#'
#' # Insist on the GPU where there is one
#' device <- if (gbt_info()$cuda) "cuda" else "cpu"
#' gbt_train(mag ~ ., quakes, trees = 50, device = device, seed = 1)
#' @export
gbt_info <- function() {
  first <- inspect_gpu(0)
  gpus <- lapply(seq_len(first$count) - 1, inspect_gpu)
  devices <- data.frame(
    device = sprintf("cuda:%d", seq_along(gpus) - 1L),
    name = vapply(gpus, `[[`, "", "name"),
    memory = vapply(gpus, `[[`, 0, "memory"),
    usable = vapply(gpus, `[[`, NA, "usable")
  )
  cuda <- any(devices$usable)
  structure(
    list(cuda = cuda, cuda_build = process$cpu$cuda_build, devices = devices,
         reason = if (cuda) NA_character_ else first$reason,
         threads = as.integer(choose_threads(NULL)),
         instruction_set = instruction_sets[choose_instruction_set() + 1], mpi = process$cpu$mpi),
    class = "gbt_info"
  )
}

#' @export
print.gbt_info <- function(x, ...) {
  devices <- x$devices
  writeLines(c(
    paste("gbt", utils::packageVersion("gbt")),
    paste0("CPU: ", counted(x$threads, "thread"), ", ", x$instruction_set, " instructions"),
    if (!x$cuda) paste("GPU: none, as", x$reason),
    sprintf("GPU: %s, %s, %.0f GiB%s", devices$device, devices$name, devices$memory / 2^30,
            ifelse(devices$usable, "", " (not usable)")),
    paste("MPI:", if (x$mpi) "built in" else "not built in")
  ))
  invisible(x)
}
