# Where a job runs: its device, threads and instruction set. None of them changes a result.

instruction_sets <- c("portable", "avx2", "avx512")

process <- new.env(parent = emptyenv())

.onLoad <- function(libname, pkgname) {
  # The package may be first loaded in a fork, of a process in which another has used CUDA.
  is_child <- if (isNamespaceLoaded("parallel")) asNamespace("parallel")$isChild
  process$id <- if (!is.null(is_child) && is_child()) 0L else Sys.getpid()
  process$tables <- native("tables")
  check_native_tables(process$tables)
  process$cpu <- native("cpu_info")
  process$cores <- min(process$cpu$threads, container_cores(), environment_cores())
  when_loaded("parsnip", register_parsnip)
  when_loaded("mlr3", register_mlr3)
}

when_loaded <- function(package, register) {
  setHook(packageEvent(package, "onLoad"), register)
  if (isNamespaceLoaded(package)) register()
}

# A container's CPU quota does not show in the number of processors.
container_cores <- function(limit = "/sys/fs/cgroup/cpu.max") {
  quota <- if (file.exists(limit)) scan(limit, na.strings = "max", quiet = TRUE) else NA
  if (is.na(quota[1])) Inf else ceiling(quota[1] / quota[2])
}

# Schedulers and users limit the threads of every library through OpenMP's variables.
environment_cores <- function() {
  limits <- strtoi(sub(",.*", "", Sys.getenv(c("OMP_NUM_THREADS", "OMP_THREAD_LIMIT"))), 10)
  min(limits[limits > 0], Inf, na.rm = TRUE)
}

# A fork lacks its parent's threads, and CUDA fails in it.
is_forked <- function() Sys.getpid() != process$id

default_threads <- function() {
  is_checked <- nzchar(Sys.getenv("_R_CHECK_PACKAGE_NAME_")) ||
    !tolower(Sys.getenv("_R_CHECK_LIMIT_CORES_")) %in% c("", "false")
  min(process$cores, if (is_checked) 2)
}

thread_rule <- count_rule(1, 1024)

choose_threads <- function(threads, cluster = NULL) {
  name <- if (is.null(threads)) "options(gbt.threads)" else "threads"
  threads <- threads %||% getOption("gbt.threads")
  threads <- if (is.null(threads)) min(default_threads(), cluster$cores) else
    check_number(threads, name, thread_rule)
  if (is_forked()) 1 else threads
}

# From 0. The option can only narrow what the processor has.
choose_instruction_set <- function() {
  widest <- getOption("gbt.instruction_set")
  if (is.null(widest)) return(process$cpu$instruction_set)
  widest <- check_choice(widest, "options(gbt.instruction_set)", instruction_sets)
  min(match(widest, instruction_sets) - 1, process$cpu$instruction_set)
}

# `reason` is empty if the GPU can be used. `starts` opens a CUDA context, which takes GPU memory,
# so it is only for a job that will run there.
inspect_gpu <- function(index, starts = FALSE) {
  if (is_forked()) {
    return(list(count = 0L, usable = FALSE, reason = "CUDA does not work in a forked process"))
  }
  gpu <- native("gpu_info", list(device = index, starts = as.integer(starts)))
  if (starts && gpu$usable) process$has_started_cuda <- TRUE
  if (gpu$count > 0 && index >= gpu$count) {
    gpu$reason <- paste0("this machine has ", counted(gpu$count, "GPU"), ", numbered from 0")
  }
  gpu
}

# The ranks on a host take its GPUs in turn, also for what each does alone, such as predicting.
own_gpu <- function() (process$cluster$host_rank %||% 0) %% max(1, inspect_gpu(0)$count)

check_runtime <- function(device, threads, cluster = NULL) {
  runtime <- list(threads = choose_threads(threads, cluster),
                  instruction_set = choose_instruction_set())
  if (is_string(device) && startsWith(device, "cuda:") && grepl("^cuda:[0-9]+$", device)) {
    runtime$gpu <- as.double(substring(device, nchar("cuda:") + 1))
  } else {
    device <- check_option(device, "device", c("auto", "cpu", "cuda"))
    if (device == "cuda") runtime$gpu <- own_gpu()
  }
  runtime$is_auto <- device == "auto"
  if (is.null(runtime$gpu)) return(runtime)
  gpu <- inspect_gpu(runtime$gpu, starts = TRUE)
  if (!gpu$usable) {
    abort("`device = ", quoted(device), "` cannot be used: ", gpu$reason,
          ". `device = \"cpu\"` gives the same result.")
  }
  runtime
}

# A job's rough time on a GPU. `waits` take as long on any card, and `passes` over memory are an
# H100's, both in seconds. `doubles` counts operations, which most cards do 30 to 60 times slower.
gpu_cost <- function(waits = 0, passes = 0, doubles = 0) {
  c(waits = waits, passes = passes, doubles = doubles)
}

h100 <- list(bytes_a_second = 3.35e12, doubles_a_second = 1.7e13)

gpu_seconds <- function(cost, card = h100) {
  cost[["waits"]] + cost[["passes"]] * h100$bytes_a_second / card$bytes_a_second +
    cost[["doubles"]] / card$doubles_a_second
}

# Settles `device = "auto"` from the GPU's cost, the rough time of one CPU thread, and the least to
# which threads can bring it. A job that even an H100 would not speed up never touches CUDA.
# docs/benchmarks.md has the measurements.
settle_device <- function(runtime, cpu_seconds, cost, least_cpu_seconds = 0) {
  start_seconds <- if (isTRUE(process$has_started_cuda)) 0.02 else 0.3
  threaded <- max(cpu_seconds / runtime$threads^0.75, min(cpu_seconds, least_cpu_seconds))
  gains <- function(card) isTRUE(threaded > start_seconds + gpu_seconds(cost, card))
  if (runtime$is_auto && gains(h100) && gains(inspect_gpu(own_gpu())) &&
        inspect_gpu(own_gpu(), starts = TRUE)$usable) {
    runtime$gpu <- own_gpu()
  }
  runtime
}
