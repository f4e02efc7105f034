# What a fit learns from its data, learnt from the shards of all ranks as if they were joined.

# A rank may have its own of these.
local_settings <- c("max_cached_nodes", "concat_pages", "device_memory", "callback", "cluster")

check_same_job <- function(input, call) {
  given <- call$given[setdiff(names(call$given), local_settings)]
  given$checkpoint <- !is.null(given[["checkpoint"]])
  validation <- call$validation
  if (is.list(validation) || is.logical(validation)) validation <- typeof(validation)
  arguments <- c(given, list(
    preset = call$preset, loss = as_code(unclass(call$loss)), metric = as_code(call$metrics),
    monotone = call$monotone, interactions = call$interactions, validation = validation,
    init = if (!is.null(call$init)) c(call$init$settings, model_hash(call$init, call$runtime))
  ))
  extras <- lapply(c(weights = "weights", offset = "offset", groups = "groups"), function(name) {
    !is.null(input[[name]]$value)
  })
  check_agreement(from_ranks(call$cluster, c(
    stats::setNames(arguments, ticked(names(arguments))),
    stats::setNames(extras, paste("whether there is", ticked(names(extras)))),
    list(`whether the data is a gbt_data` = !is.null(input$binned),
         `the number of offsets` = length(input$offsets))
  )))
  if (is.null(input$binned)) return(invisible())
  check_agreement(from_ranks(call$cluster, list(
    `the columns or levels of the gbt_data` = input$binned$schema,
    `the cuts of the gbt_data` = input$binned[c("cuts", "max_bins")]
  )), "Bin the shards together, with `gbt_data(cluster =)`.")
}

as_code <- function(parts) lapply(parts, function(part) if (is.function(part)) deparse(part) else part)

# Checks that the ranks have one job, and gives the input a few rows that show the whole outcome.
join_input <- function(input, call) {
  if (is.null(call$cluster)) return(input)
  check_same_job(input, call)
  y <- input$y
  outcome_kind(y, input$y_label)
  samples <- from_ranks(call$cluster, if (NROW(y) > 0) take_rows(y, telling_rows(y)))
  check_agreement(lapply(samples, function(y) {
    if (!is.null(y)) list(`the outcome's columns` = c(NCOL(y), colnames(y)))
  }))
  input$y_sample <- join_values(Filter(Negate(is.null), samples), input$y_label)
  input$y <- conform_outcome(y, input)
  input
}

outcome_columns <- function(y) if (is.data.frame(y)) flatten_columns(as.list(y)) else list(y)

# A factor carries its levels, but text must show each.
telling_rows <- function(y) {
  rows <- lapply(outcome_columns(y), function(column) {
    if (is.character(column)) which(!duplicated(column))
  })
  sort(unique(c(1L, unlist(rows))))
}

is_blank <- function(column) is.na(column[1]) && all(is.na(column))

# No rows, or a column of nothing but NA, may have any type.
conform_outcome <- function(y, input) {
  sample <- input$y_sample
  if (is.null(sample)) return(y)
  if (NROW(y) == 0) return(take_rows(sample, integer()))
  is_untyped <- vapply(outcome_columns(y), function(part) is.logical(part) && is_blank(part), NA)
  if (!any(is_untyped)) return(y)
  take_rows(join_values(list(sample, y), input$y_label), -seq_len(NROW(sample)))
}

# From 1, in the order met.
joined_group_codes <- function(cluster, groups, label) {
  own <- unique(groups)
  codes <- match(groups, own)
  if (is.null(cluster)) return(codes)
  all <- join_rows(cluster, if (is.factor(own)) as.character(own) else as.vector(own))
  if (anyDuplicated(all) > 0) {
    abort(label, " must keep each group within one rank, but ", described(all[anyDuplicated(all)]),
          " is on several.")
  }
  codes + as.integer(count_before(cluster, length(own)))
}

check_same_names <- function(schemas) {
  ranks <- which(lengths(schemas) > 0)
  all <- unique(unlist(lapply(schemas, `[[`, "names")))
  for (rank in ranks) {
    absent <- setdiff(all, schemas[[rank]]$names)
    if (length(absent) == 0) next
    abort("The ranks disagree on the columns: rank ", rank - 1, " lacks ", listed(ticked(absent)), ".")
  }
  check_agreement(lapply(schemas, function(schema) {
    if (!is.null(schema)) list(`whether the columns have names` = schema$is_named)
  }))
  check_agreement(lapply(schemas, function(schema) {
    terms <- lapply(c(schema$recipe$calls, schema$recipe$offsets), deparse1, control = "exact")
    if (!is.null(schema)) list(`the formula's terms` = sort(unlist(terms, use.names = FALSE)))
  }), "Give each the same formula, with no term, such as `scale(x)`, that learns from its rows.")
}

# `views` has each rank's `kind` and `levels` of a column, and whether it `is_blank` there.
join_column <- function(views, name) {
  is_telling <- vapply(views, function(view) isFALSE(view$is_blank), NA)
  if (!any(is_telling)) {
    kinds <- vapply(views, function(view) view$kind %||% NA_character_, "")
    return(views[[c(which(kinds != "number"), which(!is.na(kinds)))[1]]])
  }
  check_agreement(Map(function(view, is_telling) {
    if (!is_telling) return(NULL)
    stats::setNames(list(kind_descriptions[[view$kind]], if (view$kind == "ordered") view$levels),
                    paste(c("the type of column", "the levels of the ordered column"), ticked(name)))
  }, views, is_telling))
  column <- views[[which(is_telling)[1]]]
  if (column$kind == "factor") {
    labels <- as.character(unlist(lapply(views[is_telling], `[[`, "levels")))
    column$levels <- sort(unique(labels), method = "radix")
  }
  column
}

# `schema` is NULL on a rank with no rows.
join_schemas <- function(cluster, schema, is_blank) {
  shared <- from_ranks(cluster, list(schema = schema, is_blank = is_blank))
  schemas <- lapply(shared, `[[`, "schema")
  check_same_names(schemas)
  joined <- Find(Negate(is.null), schemas)
  places <- lapply(schemas, function(schema) match(joined$names, schema$names))
  typed <- unlist(lapply(schemas, function(schema) schema$names[schema$kinds != "number"]))
  for (j in which(joined$names %in% typed)) {
    column <- join_column(Map(function(own, places) {
      at <- places[j]
      if (!is.na(at)) {
        list(kind = own$schema$kinds[at], levels = own$schema$levels[[at]],
             is_blank = own$is_blank[at])
      }
    }, shared, places), joined$names[j])
    joined$kinds[j] <- column$kind
    joined$levels[j] <- list(column$levels)
  }
  joined
}

# The same, from raw columns.
joined_schema <- function(cluster, schema, raw) {
  are_blank <- if (is.list(raw$cells)) vapply(raw$cells, is_blank, NA) else
    logical(length(raw$names))
  join_schemas(cluster, if (raw$rows > 0) schema, are_blank)
}

refuse_global_order <- function(outcome, metrics) {
  wanted <- c(if (outcome$loss == "cox") "`loss = \"cox\"`",
              sprintf("`metric = \"%s\"`", intersect(metrics, c("auc", "pr_auc", "concordance"))))
  if (length(wanted) == 0) return(invisible())
  abort(wanted[1], " sorts all the rows, so it cannot be used with `cluster`. ",
        if (outcome$loss == "cox") "`loss = \"aft\"` can." else "A metric that is a function can.")
}

# The rows of a set, or of a part, without their predictors.
joined_labels <- function(set) {
  own <- set[intersect(c("labels", "weights", "groups", "surv"), names(set))]
  lapply(own, join_rows, cluster = set$cluster)
}

# Numbers of a rank's `rows` rows, or NULL for all, among those of all ranks.
joined_numbers <- function(cluster, numbers, rows) {
  if (!anywhere(cluster, !is.null(numbers))) return(NULL)
  join_rows(cluster, (numbers %||% seq_len(rows)) + as.integer(count_before(cluster, rows)))
}

cells_sent_at_once <- 2^22

# A forest is far larger than its binned rows, so each rank takes them all, and grows its own trees.
gather_set <- function(set, data, call) {
  cluster <- call$cluster
  table <- set$table
  counts <- unlist(from_ranks(cluster, table$rows))
  data$rows <- sum(counts)
  at_once <- ceiling(cells_sent_at_once / length(table$places))
  path <- table$store$path
  store_call <- list(runtime = call$runtime, cache_dir = if (!is.null(path)) dirname(path))
  data$store <- make_store(data, store_call, is_from_batches = TRUE, function(add) {
    for (rank in seq_along(counts)) for (nth in seq_len(ceiling(counts[rank] / at_once))) {
      table$selected <- as.integer(((nth - 1) * at_once + 1):min(nth * at_once, counts[rank]))
      add(matrix_table(from_rank(cluster, rank - 1, table_values(table, call$runtime))))
    }
  })
  selected <- joined_numbers(cluster, set$table$selected, table$rows)
  # The table names the cache file, but `owner` keeps it.
  c(joined_labels(set), set[c("has_masks", "joined_rows")],
    list(table = binned_table(data, selected), owner = data$store$file))
}
