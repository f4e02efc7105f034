# Sources of batches, and the joining of what their batches hold.

arrow_sources <- c("Dataset", "arrow_dplyr_query", "ArrowTabular")

is_batch_source <- function(x) is.function(x) || inherits(x, c(arrow_sources, "RecordBatchReader"))

# Arrow reads several files ahead, so they are scanned one by one, unless their paths hold columns.
file_scans <- function(x) {
  is_query <- inherits(x, "arrow_dplyr_query")
  dataset <- if (is_query) x$.data else x
  if (!inherits(dataset, "FileSystemDataset") || length(dataset$files) < 2) return(list(x))
  open <- function(file, schema = NULL) {
    factory <- arrow::FileSystemDatasetFactory$create(dataset$filesystem, NULL, file,
                                                      dataset$format)
    factory$Finish(schema)
  }
  if (!all(names(dataset) %in% names(open(dataset$files[1])))) return(list(x))
  lapply(dataset$files, function(file) {
    part <- open(file, dataset$schema)
    if (!is_query) return(part)
    x$.data <- part
    x
  })
}

# A scanner keeps the order of the files, but can only filter and project. Any other query runs
# through Arrow's engine, whose order is fixed only by arrange().
is_scan <- function(x) {
  !inherits(x, "arrow_dplyr_query") ||
    (length(c(x$arrange_vars, x$aggregations, x$join, x$union_all, x$head, x$tail)) == 0 &&
       !inherits(x$.data, "arrow_dplyr_query"))
}

# R's collector cannot see Arrow's memory, so it is run after this many cells.
cells_between_collections <- 2^24

each_arrow_batch <- function(x, visit) {
  count <- cells <- 0
  read <- function(reader) {
    on.exit(reader$Close())
    while (!is.null(batch <- reader$read_next_batch())) {
      count <<- count + 1
      cells <<- cells + prod(dim(batch))
      if (nrow(batch) > 0) visit(as.data.frame(batch), paste("batch", count))
      if (cells < cells_between_collections) next
      cells <<- 0
      gc()
    }
  }
  if (!is_scan(x)) return(read(arrow::as_record_batch_reader(x)))
  for (scan in file_scans(x)) read(arrow::Scanner$create(scan)$ToRecordBatchReader())
}

# Calls `visit(batch, label)` for each batch that has rows.
each_batch <- function(source, visit) {
  if (inherits(source, "RecordBatchReader")) {
    abort("A `RecordBatchReader` can be read only once. Give its dataset or query.")
  }
  if (!is.function(source)) return(each_arrow_batch(source, visit))
  for (i in seq_len(.Machine$integer.max)) {
    batch <- source(i)
    if (is.null(batch)) break
    label <- paste("batch", i)
    if (is.matrix(batch)) batch <- as.data.frame(batch)
    if (!is.data.frame(batch)) {
      abort("A source must give data frames, then NULL, but ", label, " is ", described(batch), ".")
    }
    if (nrow(batch) > 0) visit(batch, label)
  }
}

# Values in a form that does not depend on their levels or storage.
plain_values <- function(values) {
  if (is.data.frame(values)) {
    return(do.call(cbind, unname(lapply(flatten_columns(as.list(values)), plain_values))))
  }
  if (is.factor(values) || is.character(values)) return(as.character(values))
  values <- as_doubles(values)
  structure(as.vector(values), dim = dim(values))
}

join_factors <- function(parts, label) {
  is_ordered <- vapply(parts, is.ordered, NA)
  declared <- lapply(parts, function(part) if (is.factor(part)) levels(part) else unique(part))
  # Parts that were cut from one factor share its levels, which are then matched once.
  is_new <- !c(FALSE, as.logical(Map(identical, declared[-1], declared[-length(declared)])))
  is_blank <- vapply(parts, is.logical, NA)
  if (any(is_ordered) &&
        !(all(is_ordered | is_blank) && length(unique(declared[is_new & !is_blank])) == 1)) {
    abort(label, " is an ordered factor, so every batch or rank must declare the same levels.")
  }
  labels <- unlist(declared[is_new], use.names = FALSE)
  levels <- setdiff(labels, NA)
  starts <- cumsum(c(0, lengths(declared[is_new])))[cumsum(is_new)]
  places <- Map(function(part, own, start) {
    start + if (is.factor(part)) c(unclass(part)) else match(part, own)
  }, parts, declared, starts)
  codes <- match(labels, levels)[unlist(places, use.names = FALSE)]
  structure(codes, levels = levels, class = c(if (any(is_ordered)) "ordered", "factor"))
}

# As rbind() would. A part that is all NA fits any type.
join_values <- function(parts, label) {
  first <- parts[[1]]
  if (is.data.frame(first)) {
    return(list2DF(Map(function(name) join_values(lapply(parts, `[[`, name), ticked(name)),
                       names(first))))
  }
  is_text <- vapply(parts, function(part) is.factor(part) || is.character(part), NA)
  if (any(is_text)) {
    if (!all(is.na(unlist(parts[!is_text])))) {
      abort(label, " holds text in some batches or ranks, and numbers in others.")
    }
    parts[!is_text] <- lapply(parts[!is_text], as.logical)
    if (any(vapply(parts, is.factor, NA))) return(join_factors(parts, label))
  }
  # Arrow gives a 64-bit column as integers in the batches where they fit.
  parts <- lapply(parts, function(part) {
    if (inherits(part, "integer64")) widened(part, label) else part
  })
  if (is.null(dim(first))) return(unlist(parts, use.names = FALSE))
  structure(do.call(rbind, lapply(parts, unclass)), type = attr(first, "type"),
            class = oldClass(first))
}

widened <- function(values, label) {
  doubles <- suppressWarnings(as_doubles(values))
  if (any(abs(doubles) >= 2^53, na.rm = TRUE)) {
    abort(label, " has integers too large for a double. Give them as text, or as doubles.")
  }
  doubles
}
