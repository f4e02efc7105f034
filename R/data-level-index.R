# Labels with their codes, for a factor that is met in many batches. match() would hash all the
# labels for each batch.

# About this many labels can be hashed by match() in the time of one look-up from R.
labels_per_lookup <- 64

# `codes(labels, adds)` gives NA for a label that is not there, unless it `adds` it at the end.
level_index <- function(known = character()) {
  known <- as.character(known)
  table <- utils::hashtab()
  hashed <- 0L
  find <- function(labels) {
    if (length(known) <= labels_per_lookup * length(labels)) return(match(labels, known))
    for (code in hashed + seq_len(length(known) - hashed)) utils::sethash(table, known[code], code)
    hashed <<- length(known)
    vapply(labels, utils::gethash, 0L, h = table, nomatch = NA_integer_, USE.NAMES = FALSE)
  }
  list(labels = function() known, codes = function(labels, adds = FALSE) {
    codes <- find(labels)
    if (!adds) return(codes)
    is_new <- is.na(codes) & !is.na(labels)
    new <- unique(labels[is_new])
    codes[is_new] <- length(known) + match(labels[is_new], new)
    known[length(known) + seq_along(new)] <<- new
    codes
  })
}

level_indexes <- function(schema) {
  Map(function(levels, kind) if (is_labelled_kind(kind)) level_index(levels), schema$levels,
      schema$kinds)
}

# As native_table(), with each factor's codes from its index.
indexed_table <- function(schema, indexes, read, adds = FALSE) {
  labelled <- which(is_labelled_kind(schema$kinds))
  raw <- read$raw
  raw$cells[read$places[labelled]] <- lapply(raw$cells[read$places[labelled]], without_spare_levels)
  table <- native_table(list(kinds = schema$kinds), raw, read$places)
  for (j in labelled[lengths(table$recodes[labelled]) > 0]) {
    labels <- level_labels(raw$cells[[read$places[j]]])
    table$recodes[[j]] <- c(indexes[[j]]$codes(labels, adds), NA)
  }
  table
}
