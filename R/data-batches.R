# Two passes over a source of batches: one for cuts and levels, and one to bin. No batch is kept.

# Gives a function that reads a batch as read_input() would. The first batch settles the columns.
batch_reader <- function(given, columns_in, reference) {
  y <- given[["y"]]
  if (!is.null(given[["formula"]]) || !(is.null(y) || (is.character(y) && !anyNA(y)))) {
    abort("With a source of batches, `y` must name the outcome's columns.")
  }
  columns <- NULL
  function(batch, label) {
    columns <<- columns %||% columns_in(batch)
    own <- Map(function(column, name) {
      if (is.null(column$value)) return(column)
      if (length(column$inputs) == 0) {
        abort("With a source of batches, ", ticked(name), " must name a column.")
      }
      find_columns(column$inputs, names(batch), capitalised(label))
      replace(column, "value", list(column_argument_in(column, batch)))
    }, columns, names(columns))
    places <- find_columns(y, names(batch), capitalised(label))
    input <- read_like(list(x = list2DF(as.list(batch)[!names(batch) %in% y], nrow(batch))), own,
                       reference)
    if (!is.null(y)) {
      input$y <- if (length(y) == 1) batch[[places]] else list2DF(as.list(batch)[places])
      input$y_label <- if (length(y) == 1) ticked(y) else "`y`"
      input$response <- if (length(y) == 1) as.name(y) else as.call(c(quote(cbind),
                                                                      lapply(y, as.name)))
    }
    replace(input, "x_label", label)
  }
}

capitalised <- function(text) paste0(toupper(substr(text, 1, 1)), substring(text, 2))

# A batch's outcome, weights, offsets and groups.
batch_extras <- function(input) {
  extras <- c(list(y = input[["y"]]), lapply(input[c("weights", "offset", "groups")], `[[`,
                                             "value"),
              stats::setNames(as.list(input$offsets),
                              sprintf("offsets%d", seq_along(input$offsets))))
  # An Arrow column would otherwise keep its whole batch alive.
  lapply(Filter(Negate(is.null), extras), function(values) take_rows(values, seq_len(NROW(values))))
}

# The schema so far. A factor's labels are indexed in the order met, so their codes never change.
update_schema <- function(seen, input) {
  if (is.null(seen$schema)) {
    seen$schema <- list(names = input$raw$names, is_named = TRUE,
                        kinds = check_predictors(input$raw, input$x_label))
    seen$schema$levels <- vector("list", length(input$raw$names))
    seen$indexes <- seen$factors <- seen$schema$levels
    seen$is_blank <- rep(TRUE, length(input$raw$names))
  }
  schema <- seen$schema
  places <- find_columns(schema$names, input$raw$names, capitalised(input$x_label))
  kinds <- raw_kinds(input$raw, places)
  for (j in which(seen$is_blank & !is.na(kinds))) {
    column <- input$raw$cells[[places[j]]]
    seen$is_blank[j] <- all(is.na(column))
    if (seen$is_blank[j] && is.logical(column)) next
    schema$kinds[j] <- kinds[j]
    schema$levels[j] <- list(if (kinds[j] == "ordered") learn_levels(column, "ordered"))
    if (!is_labelled_kind(kinds[j])) next
    seen$indexes[[j]] <- level_index(schema$levels[[j]])
    seen$factors[[j]] <- seen$factors[[j]] %||% list2env(list(is_used = logical()))
  }
  raw <- reconcile_kinds(schema, input$raw, places, input$x_label, "earlier batches")
  seen$schema <- schema
  list(raw = readable_table(raw, places), places = places)
}

check_same_order <- function(column, schema, j) {
  is_ordered <- c(schema$kinds[j] == "ordered", is.ordered(column))
  if (!any(is_ordered)) return(invisible())
  if (!all(is_ordered) || !identical(learn_levels(column, "ordered"), schema$levels[[j]])) {
    abort("Column ", ticked(schema$names[j]),
          " is an ordered factor, so every batch must declare the same levels.")
  }
}

# `table` is what `read` gave. Batches that were cut from one factor share its levels, which are
# then read once.
update_levels <- function(seen, read, table, usable) {
  for (j in which(lengths(table$recodes) > 0)) {
    state <- seen$factors[[j]]
    column <- read$raw$cells[[read$places[j]]]
    form <- list(attr(column, "levels"), class(column))
    if (!identical(form, state$last)) {
      state$declared <- shared_levels(list(state$declared, declared_levels(column)))
    }
    state$last <- form
    if (!identical(form, state$checked) && !all(is.na(column))) {
      check_same_order(column, seen$schema, j)
      state$checked <- form
    }
    codes <- table$recodes[[j]][take_rows(unclass(table$cells[[read$places[j]]]), usable)]
    state$is_used[codes[!is.na(codes)]] <- TRUE
  }
}

hash_rows <- function(tally, table, call) {
  request <- list(table = table, first = tally$rows, runtime = call$runtime,
                  hashes = tally$hashes %||% raw(8 * length(table$places)))
  tally$hashes <- native("hash_batch", request)$hashes
  tally$rows <- tally$rows + table$rows
  check_limit(tally$rows, "rows", "The source")
}

# As match_table(), with the codes of `indexes`.
batch_table <- function(schema, indexes, input) {
  label <- input$x_label
  raw <- if (is.null(schema$recipe)) raw_table(input$data) else
    raw_columns(apply_recipe(schema$recipe, as.list(input$data), input$raw$rows, input$env, label),
                input$raw$rows)
  places <- locate_predictors(schema, raw, label)
  raw <- readable_table(reconcile_kinds(schema, raw, places, label), places)
  indexed_table(schema, indexes, list(raw = raw, places = places))
}

# A rank's rows are numbered after those of the ranks before, which takes a pass to count.
usable_before <- function(source, read, call) {
  if (is.null(call$cluster) || !is.null(call$reference)) return(0)
  count <- 0
  each_batch(source, function(batch, label) {
    count <<- count + length(usable_rows(read(batch, label)) %||% seq_len(nrow(batch)))
  })
  count_before(call$cluster, count)
}

# A rank whose source gave no rows copies the layout of its outcome and extras from another.
fill_empty_ranks <- function(seen, cluster) {
  input <- seen$input[intersect(c("y_label", "response"), names(seen$input))]
  for (name in c("weights", "offset", "groups")) {
    input[[name]] <- seen$input[[name]][c("expression", "inputs")]
  }
  own <- list(input = input, extras = lapply(seen$extras, take_rows, integer()))
  form <- Find(Negate(is.null), from_ranks(cluster, if (seen$rows > 0) own))
  if (seen$rows == 0) list2env(form, seen)
}

# Gives a sampler that also holds the schema, each column's hash, and all the batches' extras.
first_pass <- function(source, read, call) {
  seen <- new_sampler(usable_before(source, read, call), rows = 0, schema = call$reference$schema)
  seen$indexes <- level_indexes(seen$schema)
  extras <- list()
  each_batch(source, function(batch, label) {
    input <- read(batch, label)
    extras[[length(extras) + 1]] <<- batch_extras(input)
    seen$input <- input[setdiff(names(input), c("raw", "data"))]
    if (!is.null(call$reference)) {
      return(hash_rows(seen, batch_table(seen$schema, seen$indexes, input), call))
    }
    usable <- usable_rows(input)
    columns <- update_schema(seen, input)
    table <- indexed_table(seen$schema, seen$indexes, columns, adds = TRUE)
    update_levels(seen, columns, table, usable)
    hash_rows(seen, table, call)
    sample_rows(seen, replace(table, "selected", list(usable)), call)
  })
  if (joined_count(call$cluster, seen$rows) == 0) abort("The source gave no rows.")
  seen$extras <- Map(function(name) join_values(lapply(extras, `[[`, name), ticked(name)),
                     if (seen$rows > 0) names(extras[[1]]))
  fill_empty_ranks(seen, call$cluster)
  seen
}

unbinned_data <- function(seen, call) {
  input <- seen$input
  input["y"] <- list(seen$extras[["y"]])
  for (name in c("weights", "offset", "groups")) input[[name]]$value <- seen$extras[[name]]
  input$offsets <- unname(seen$extras[startsWith(as.character(names(seen$extras)), "offsets")])
  if (!is.null(call$reference)) {
    return(new_data(input, call$reference$schema, call$reference$cuts, seen$rows, call))
  }
  if (joined_count(call$cluster, seen$usable) == 0) refuse_unusable()
  schema <- seen$schema
  if (seen$rows > 0) {
    is_factor <- schema$kinds == "factor"
    schema$levels[is_factor] <- Map(function(index, state) {
      sort(index$labels()[which(state$is_used)], method = "radix")
    }, seen$indexes[is_factor], seen$factors[is_factor])
    schema["recipe"] <- list(NULL)
  }
  declared <- lapply(seen$factors, function(state) state$declared)
  schema <- if (is.null(call$cluster)) with_declared_levels(schema, declared) else
    join_schemas(call$cluster, schema, seen$is_blank, declared)
  schema <- replace_offset(schema, input$offset)
  cuts <- sampled_cuts(seen, schema, call, match(schema$names, seen$schema$names))
  new_data(input, schema, cuts, seen$rows, call)
}

refuse_second_pass <- function(difference) {
  abort("The source gave other data on its second pass: ", difference, ". It must give the same ",
        "rows in the same order, so sort a query with `arrange()` or `ORDER BY`.")
}

check_same_extras <- function(input, seen, first) {
  rows <- first + seq_len(input$raw$rows)
  if (max(rows) > seen$rows) refuse_second_pass("there were more rows")
  extras <- batch_extras(input)
  for (name in names(seen$extras)) {
    then <- plain_values(take_rows(seen$extras[[name]], rows))
    now <- plain_values(extras[[name]])
    if (identical(now, then) || (all(is.na(now)) && all(is.na(then)))) next
    refuse_second_pass(paste(ticked(name), "differs in", input$x_label))
  }
}

bin_batches <- function(given, columns_in, call) {
  read <- batch_reader(given, columns_in, call$reference)
  seen <- first_pass(given[["x"]], read, call)
  data <- unbinned_data(seen, call)
  seen$sample <- NULL
  again <- list2env(list(rows = 0))
  unseen <- list()
  is_recoded <- is.null(call$reference) &&
    (any(data$schema$kinds == "factor") || !is.null(call$cluster))
  indexes <- if (is_recoded) level_indexes(data$schema) else seen$indexes
  data$store <- make_store(data, call, is_from_batches = TRUE, function(add) {
    each_batch(given[["x"]], function(batch, label) {
      input <- read(batch, label)
      check_same_extras(input, seen, again$rows)
      table <- batch_table(data$schema, indexes, input)
      if (length(unseen) == 0 && !is.null(call$reference)) {
        unseen <<- unseen_levels(data$schema, table)
      }
      as_first_read <- if (is_recoded) batch_table(seen$schema, seen$indexes, input) else table
      hash_rows(again, as_first_read, call)
      add(table)
    })
    if (again$rows < seen$rows) refuse_second_pass("there were fewer rows")
    column <- (which(again$hashes != seen$hashes)[1] + 7) %/% 8
    if (!is.na(column)) {
      refuse_second_pass(paste("column", ticked(data$schema$names[column]), "differs"))
    }
  })
  warn_unseen(unseen, "The source")
  if (data$store$bytes > most_bytes_in_memory) release_memory()
  data
}

# The memory that the batches used would otherwise stay allocated during the fit.
release_memory <- function() {
  gc()
  native("trim_memory")
}
