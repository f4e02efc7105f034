# Fits of one table at the same cuts read one binned copy of it, each through its own list of rows.

whole_table <- function(table) table[names(table) != "selected"]

# NULL unless its sets are rows of one dense table that has yet to be binned, at known cuts.
shareable_source <- function(request) {
  table <- whole_table(request$training$table)
  held <- request$validation$table
  is_raw <- is.null(table$store) && is.null(table$slots) && table$rows > 0
  if (is_raw && !is.null(request$cuts) && (is.null(held) || identical(whole_table(held), table))) {
    list(table = table, cuts = request$cuts, levels = request$levels)
  }
}

binned_copy <- function(source, runtime) {
  data <- list(cuts = source$cuts, rows = source$table$rows)
  store <- make_store(data, list(runtime = runtime), function(add) add(source$table),
                      levels = source$levels)
  list(store = c(native_store(data, store, source$levels), is_fresh = TRUE),
       places = seq_along(source$levels), rows = data$rows)
}

share_bins <- function(requests) {
  if (length(requests) == 1) return(requests)
  sources <- lapply(requests, shareable_source)
  # Equal cuts have equal sums, so each source is compared with only one other.
  sums <- vapply(sources, function(source) sum(atan(source$cuts$values %||% NA)), 0)
  first <- match(sums, sums)
  first[is.na(sums) | !mapply(identical, sources, sources[first])] <- NA
  for (sharers in Filter(function(places) length(places) > 1, split(seq_along(first), first))) {
    copy <- binned_copy(sources[[sharers[1]]], requests[[1]]$runtime)
    requests[sharers] <- lapply(requests[sharers], function(request) {
      for (set in c("training", if (!is.null(request$validation)) "validation")) {
        request[[set]]$table <- c(copy, list(selected = request[[set]]$table$selected))
      }
      request
    })
  }
  requests
}
