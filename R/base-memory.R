# Which sizes made a native call run out of memory, from rough estimates of what its request needs.

# `sizes` are the part's dimensions, of which those above 1 are shown. `remedies` make it smaller.
memory_part <- function(what, bytes, sizes, remedies) {
  sizes <- sizes[sizes > 1]
  list(bytes = bytes, text = paste0(
    " Up to about ", plain_number(signif(bytes / 1e6, 2)), " MB go to ", what,
    if (length(sizes) > 0) {
      paste0(", for ", paste(vapply(ceiling(sizes), plain_number, ""), names(sizes),
                             collapse = " x "))
    },
    ". To need less, ", paste(remedies, collapse = ", or "), "."
  ))
}

table_rows <- function(table) {
  as.double(if (is.null(table$selected)) table$rows else length(table$selected))
}

binned_data_part <- function(table, max_bins, is_gpu) {
  sizes <- c(rows = table_rows(table), columns = length(table$places))
  # Dense cells are kept by row and by column.
  bytes <- if (is.null(table$slots)) 2 * prod(sizes) else 12 * length(table$slots$i)
  memory_part("the binned data", bytes, sizes, c(
    if (is_gpu) "lower `device_memory`" else "page it with `gbt_data(cache_dir =, page_rows =)`",
    if (max_bins > 255) "lower `max_bins` to 255", "use fewer rows or columns"
  ))
}

# `width` is the number of outputs that one tree's histograms hold.
histogram_part <- function(request, rows, width, is_forest) {
  settings <- request$settings
  table <- request$training$table
  levels <- as.double(request$levels)
  numeric_bins <- sum(levels == 0) * min(settings$max_bins, rows)
  if (!is.null(table$slots)) numeric_bins <- min(numeric_bins, length(table$slots$i))
  one <- 16 * width * (numeric_bins + sum(levels))
  # Unless told otherwise, the cache keeps to about a gigabyte.
  nodes <- max(2, min(2^(settings$tree_depth - 1), 2 * settings$max_leaves, rows,
                      settings$max_cached_nodes %||% floor(1e9 / one)))
  widest <- which.max(levels)
  is_factor <- sum(levels) > numeric_bins
  factor <- ticked(names(table$cells)[table$places[widest]] %||% paste("column", widest))
  sizes <- if (is_factor) c(`levels of factors` = sum(levels)) else
    c(columns = sum(levels == 0), bins = numeric_bins / sum(levels == 0))
  memory_part("histograms", one * nodes, c(sizes, outputs = width, `cached nodes` = nodes), c(
    if (nodes > 2) "lower `max_cached_nodes` or `tree_depth`",
    if (is_factor) paste("merge some of the", plain_number(levels[widest]), "levels of", factor),
    if (!is_factor) c("lower `max_bins`", "use fewer columns"),
    if (width > 1) if (is_forest) "fit fewer classes or outcomes" else "set a small `sketch`"
  ))
}

tree_part <- function(settings, rows, outputs, is_forest) {
  leaves <- min(2^settings$tree_depth, settings$max_leaves,
                rows * min(1, settings$sample_size) / max(1, settings$min_n / 2))
  sizes <- c(trees = settings$trees * (settings$parallel_trees %||% 1), leaves = leaves,
             outputs = outputs)
  leaf_bytes <- if (identical(settings$leaves, "scalar")) 45 else 8 + 37 / outputs
  memory_part("the trees", prod(sizes) * leaf_bytes, sizes,
              c("lower `trees` or `tree_depth`", "raise `min_n`"))
}

training_parts <- function(request, is_forest, is_gpu) {
  settings <- request$settings
  table <- request$training$table
  rows <- table_rows(table)
  outputs <- sum(request$objective$widths)
  width <- if (identical(settings$leaves, "scalar")) 1 else
    min(outputs, settings$sketch[settings$sketch > 0])
  c(list(
    binned_data_part(table, settings$max_bins, is_gpu),
    histogram_part(request, rows, width, is_forest),
    memory_part("scores and gradients", rows * (32 * outputs + 8),
                c(rows = rows, `classes or outputs` = outputs),
                c(if (outputs > 1) "fit fewer classes or outputs", "use fewer rows"))
  ), if (!is_gpu) list(tree_part(settings, rows, outputs, is_forest)))
}

result_part <- function(request, entry) {
  columns <- length(request$table$places)
  has_pairs <- isTRUE(request$interactions)
  is_leaf <- identical(request$what, "leaf")
  sizes <- c(rows = table_rows(request$table), variables = if (entry == "shap") columns,
             variables = if (has_pairs) columns, trees = if (is_leaf) request$model$trees,
             outputs = if (!is_leaf) length(request$model$intercept),
             quantiles = max(1, length(request$quantiles)))
  memory_part(if (has_pairs) "the SHAP interactions" else "the result",
              prod(sizes) * if (is_leaf) 4 else 8, sizes,
              c("give fewer rows at a time", if (has_pairs) "set `interactions = FALSE`",
                if (is_leaf) "lower `trees`"))
}

model_part <- function(model) {
  sizes <- c(trees = model$trees, `nodes each` = mean(model$ensemble$tree_size))
  memory_part("the model", prod(sizes) * (24 + 4 * model$width), sizes, "use fewer `trees`")
}

memory_parts <- function(entry, request, is_gpu) {
  switch(entry,
    train = training_parts(request$fits[[1]], FALSE, is_gpu),
    forest = training_parts(request, TRUE, is_gpu),
    predict = ,
    shap = list(result_part(request, entry), model_part(request$model)),
    node_sums = list(model_part(request$model)),
    if (!is.null(request[["table"]])) list(binned_data_part(request$table, 0, is_gpu))
  )
}

# Names the largest part, and any other that could have used the memory by itself.
memory_advice <- function(entry, request, is_gpu = FALSE, wanted_bytes = Inf) {
  parts <- memory_parts(entry, request, is_gpu)
  bytes <- vapply(parts, `[[`, 0, "bytes")
  largest_first <- order(-bytes)
  causes <- largest_first[bytes[largest_first] >= min(max(bytes, 0), wanted_bytes / 2)]
  fits <- min(length(request$fits), request$most_open)
  paste(c(vapply(parts[causes], `[[`, "", "text"),
          if (fits > 1) {
            paste0(" That is for each of ", fits, " fits, which are held at once.")
          },
          if (is_gpu) " `device = \"cpu\"` gives the same result."), collapse = "")
}

# Adds the cause to a native failure, if it was for want of memory.
explained_failure <- function(message, entry, request) {
  pattern <- "^Out of (GPU )?memory: ([0-9]+) MB more were needed beside the ([0-9]+) MB in use[.]"
  found <- regmatches(message, regexec(pattern, message, useBytes = TRUE))[[1]]
  if (length(found) == 0) return(message)
  wanted_bytes <- 1e6 * sum(as.double(found[3:4]))
  paste0(found[1], memory_advice(entry, request, is_gpu = nzchar(found[2]), wanted_bytes))
}

# Results are allocated by R, whose error has no class and is in the user's language.
is_allocation_error <- function(error) {
  templates <- gettext(domain = "R", c(
    paste("cannot allocate vector of size", c("%0.1f Gb", "%0.1f Mb", "%0.f Kb")),
    "vector memory exhausted (limit reached?)",
    "vector memory limit of %0.1f %s reached, see mem.maxVSize()"
  ))
  is_in_message <- function(piece) grepl(piece, conditionMessage(error), fixed = TRUE)
  any(vapply(strsplit(templates, "%[0-9.$]*[fs]"), function(pieces) {
    all(vapply(pieces, is_in_message, NA))
  }, NA))
}
