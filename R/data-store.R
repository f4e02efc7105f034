# Storage for binned rows: a raw vector, or a cache file that is removed with its `gbt_data`.

# A step reads one page at a time. Small pages would spend most of their time on histograms.
page_bytes <- 2^28
most_pages <- 1e5
most_bytes_in_memory <- 2^30

check_cache_dir <- function(path) {
  if (is.null(path)) return(NULL)
  if (!is_string(path) || !dir.exists(path) || file.access(path, 2) != 0) {
    abort("`cache_dir` must be a folder that exists and can be written, not ", described(path), ".")
  }
  normalizePath(path)
}

# A forked child, or a copy from readRDS(), leaves the file to the process that made it.
remove_file <- function(file) if (Sys.getpid() == file$owner) unlink(file$path, expand = FALSE)

own_file <- function(folder) {
  file <- list2env(list(path = tempfile("gbt-", folder, ".pages"), owner = Sys.getpid()),
                   parent = emptyenv())
  reg.finalizer(file, remove_file, onexit = TRUE)
  file
}

native_store <- function(data, store = data$store, levels = level_counts(data$schema)) {
  list(cuts = data$cuts, levels = levels, cells = store$cells,
       path = store$file$path, header = store$header, page_rows = store$page_rows)
}

choose_page_rows <- function(given, rows, stride, is_on_disk) {
  page_rows <- min(given %||% if (is_on_disk) ceiling(page_bytes / stride) else Inf, max(1, rows))
  if (rows / page_rows > most_pages) {
    abort("`page_rows` of ", plain_number(page_rows), " makes more than ", plain_number(most_pages),
          " pages. Raise it.")
  }
  page_rows
}

# `fill(add)` calls `add(table)` with all the rows, in order.
make_store <- function(data, call, fill, is_from_batches = FALSE,
                       levels = level_counts(data$schema)) {
  shape <- native("store_shape", list(store = native_store(data, NULL, levels), rows = data$rows))
  folder <- call$cache_dir %||% if (is_from_batches && shape$bytes > most_bytes_in_memory) tempdir()
  if (data$rows == 0) folder <- NULL
  store <- list(bytes = shape$bytes,
                page_rows = choose_page_rows(call$page_rows, data$rows, shape$stride,
                                             !is.null(folder)))
  if (is.null(folder)) store$cells <- raw(shape$bytes) else store$file <- own_file(folder)
  on.exit(if (is.null(store$header) && !is.null(store$file)) remove_file(store$file))
  request <- list(store = native_store(data, store, levels), rows = data$rows,
                  runtime = call$runtime)
  first <- 0
  fill(function(table) {
    stopifnot(first + table$rows <= data$rows)
    native("store_rows", c(request, list(table = table, first = first)))
    first <<- first + table$rows
  })
  store$header <- native("seal_store", request)$header
  store
}
