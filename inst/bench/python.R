# The peers' R packages lack CUDA, so they run in Python processes (worker.py). These stay up
# between turns, and get the data as column-major doubles.

write_doubles <- function(values, path) {
  connection <- file(path, "wb")
  on.exit(close(connection))
  if (is.null(dim(values))) values <- data.frame(values)
  for (j in seq_len(ncol(values))) {
    column <- values[, j]
    writeBin(if (is.factor(column)) as.double(column) - 1 else as.double(column), connection)
  }
}

# Each of the named `commands` is a script in `here`, with the arguments that follow the data's
# folder. The processes start while R goes on. `patience` limits the seconds of each job.
start_python <- function(here, commands, patience = 0) {
  folder <- tempfile()
  dir.create(folder)
  workers <- lapply(commands, function(command) {
    path <- tempfile(tmpdir = folder)
    system2("mkfifo", shQuote(path))
    words <- shQuote(c("python3", file.path(here, command[1]), folder, command[-1]))
    list(replies = pipe(paste(c(words, "<", shQuote(path)), collapse = " "), "r"),
         requests = fifo(path, "w", blocking = TRUE))
  })
  # A process ends if it fails, runs out of patience or lacks the task. Its figures are then NA.
  send <- function(worker, job, ...) {
    try(writeLines(paste(job, patience, ...), worker$requests), silent = TRUE)
  }
  receive <- function(worker) {
    as.double(strsplit(c(readLines(worker$replies, 1), NA_character_)[1], " ")[[1]])
  }
  list(
    folder = folder,
    load = function(data) {
      if (length(workers) == 0) return(invisible())
      Map(write_doubles, list(data$train$x, data$train$y, data$test$x),
          file.path(folder, c("x", "y", "test")))
      for (worker in workers) send(worker, "load")
      for (worker in workers) receive(worker)
    },
    ask = function(name, job, ...) {
      send(workers[[name]], job, ...)
      receive(workers[[name]])
    },
    # The later processes hold the earlier ones' pipes open.
    close = function() {
      for (worker in rev(workers)) for (pipe in rev(worker)) close(pipe)
      unlink(folder, recursive = TRUE)
    }
  )
}
