# The labels of an imported model's categories, which its trees know by their codes.

# Python keeps the labels of categories, as numbers or as UTF-8 bytes with each label's end. R does
# not. For pandas it counts those ends in characters, and drops the bytes after the last end. So
# labels that are not all ASCII are doubtful, and those that were cut off are NA.
stored_labels <- function(encoding) {
  values <- unlist(encoding$values)
  ends <- unlist(encoding$offsets)
  if (length(values) == 0) return(NULL)
  if (is.null(ends)) return(list(labels = format(values, scientific = FALSE, trim = TRUE)))
  bytes <- as.raw(values %% 256)
  labels <- cut_text(bytes, ends)
  if (!all(validUTF8(labels))) {
    first_bytes <- which(bytes < 128 | bytes >= 192)
    labels <- cut_text(bytes, c(first_bytes - 1, length(bytes))[ends + 1])
    labels[!validUTF8(labels)] <- NA
  }
  list(labels = labels, is_doubtful = any(bytes >= 128))
}

cut_text <- function(bytes, ends) {
  pieces <- vapply(seq_along(ends[-1]), function(i) {
    size <- ends[i + 1] - ends[i]
    if (is.na(size)) NA_character_ else rawToChar(bytes[ends[i] + seq_len(size)])
  }, "")
  Encoding(pieces) <- "UTF-8"
  pieces
}

given_labels <- function(given) {
  if (is.factor(given)) level_labels(given) else if (!is.null(given)) enc2utf8(as.character(given))
}

# Labels that are given name the codes in turn, unless they are the file's own in another order.
column_labels <- function(given, stored, name) {
  is_lost <- is.na(stored)
  if (is.null(given)) {
    return(if (!is.null(stored)) replace(stored, is_lost, paste("lost label", which(is_lost))))
  }
  known <- stored[!is_lost]
  is_reordered <- (all(known %in% given) || all(given %in% c(known, NA))) &&
    !identical(given[which(!is_lost)], known)
  if (is.null(stored) || !is_reordered) return(given)
  if (any(is_lost)) {
    abort("`levels` must give ", ticked(name), " its labels in the order of their codes, which ",
          "starts with ", listed(quoted(known), most = 3), ".")
  }
  stored
}

warn_labels <- function(unlabelled, doubtful) {
  notes <- c(
    if (length(unlabelled) > 0) {
      paste0("The file has no labels for ", listed(ticked(unlabelled)),
             ", so new data is matched by the order of its levels.")
    },
    if (length(doubtful) > 0) {
      paste0("The labels of ", listed(ticked(doubtful)), " are not all ASCII, and XGBoost cuts ",
             "such labels short when they come from pandas. Some may be wrong or lost.")
    }
  )
  if (length(notes) > 0) warn(paste(notes, collapse = " "), " Give `levels` to match by label.")
}

# `highest` has each column's highest code in any split, from 1, and 0 for a number.
imported_schema <- function(learner, trees, highest, given) {
  given_names <- unlist(learner$feature_names)
  names <- filled_names(given_names, length(highest))
  if (!is.null(given) && (!is.list(given) || is.null(names(given)))) {
    abort("`levels` must be the training data frame, or a named list of labels.")
  }
  is_factor <- highest > 0 | seq_along(names) %in% which(unlist(learner$feature_types) == "c")
  levels <- vector("list", length(names))
  is_doubtful <- logical(length(names))
  for (j in which(is_factor)) {
    own <- given_labels(given[[names[j]]])
    stored <- if (j <= length(trees$cats$enc)) stored_labels(trees$cats$enc[[j]])
    is_doubtful[j] <- is.null(own) && isTRUE(stored$is_doubtful)
    levels[j] <- list(column_labels(own, stored$labels, names[j]))
    if (!is.null(levels[[j]]) && (length(levels[[j]]) < highest[j] || anyDuplicated(levels[[j]]))) {
      abort("`levels` must give ", ticked(names[j]), " at least ", highest[j], " different labels.")
    }
  }
  coded <- which(is_factor & lengths(levels) == 0)
  levels[coded] <- lapply(highest[coded], function(count) {
    c(as.character(seq_len(count) - 1L), "higher")
  })
  warn_labels(names[coded], names[is_doubtful])
  list(names = names, is_named = !is.null(given_names),
       kinds = ifelse(is_factor, "factor", "number"),
       levels = levels, recipe = NULL, coded = if (length(coded) > 0) coded)
}

# As XGBoost reads it: a sparse matrix's absent entries are missing.
dense_matrix <- function(x) {
  if (!isS4(x)) return(x)
  entries <- cbind(x@i + 1, rep(seq_len(ncol(x)), diff(x@p)))
  replace(matrix(NA_real_, nrow(x), ncol(x)), entries, x[entries])
}

# Gives a factor's codes, or XGBoost's numbers from 0, the labels of a schema's `coded` column.
label_codes <- function(schema, raw, places) {
  if (!is.list(raw$cells)) raw$cells <- matrix_columns(dense_matrix(raw$cells))
  for (j in schema$coded) {
    column <- raw$cells[[places[j]]]
    if (!is.factor(column) && !is.numeric(column) && !all(is.na(column))) {
      abort("Column ", ticked(schema$names[j]),
            " must be a factor, as the model has only its codes.")
    }
    codes <- floor(as.double(column)) + !is.factor(column)
    last <- length(schema$levels[[j]])
    raw$cells[[places[j]]] <- structure(as.integer(ifelse(codes < 1, last, pmin(codes, last))),
                                        levels = schema$levels[[j]], class = "factor")
  }
  raw
}
