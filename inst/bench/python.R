# The peers' R packages lack CUDA, so Python gets the data as column-major doubles.

write_doubles <- function(values, path) {
  connection <- file(path, "wb")
  on.exit(close(connection))
  if (is.null(dim(values))) values <- data.frame(values)
  for (j in seq_len(ncol(values))) {
    writeBin(as.double(unclass(values[, j])) - is.factor(values[, j]), connection)
  }
}

# Gives the folder.
write_for_python <- function(data) {
  folder <- tempfile()
  dir.create(folder)
  Map(write_doubles, list(data$train$x, data$train$y, data$test$x),
      file.path(folder, c("x", "y", "test")))
  folder
}
