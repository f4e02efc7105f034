# Checks that the ranks have one job, and reads its outcome as if their shards were joined.

check_same_job <- function(input, call) {
  # A rank may have its own of those that change only the time.
  given <- call$given[setdiff(names(call$given), unrecorded_settings)]
  given$checkpoint <- !is.null(call$given[["checkpoint"]])
  validation <- call$validation
  if (is.list(validation) || is.logical(validation)) validation <- typeof(validation)
  arguments <- c(given, list(
    preset = call$preset, loss = as_code(unclass(call$loss)), metric = as_code(call$metrics),
    monotone = call$monotone, interactions = call$interactions, validation = validation,
    `names(validation)` = c(call$validation_name, names(call$watched)),
    init = if (!is.null(call$init)) c(call$init$settings, model_hash(call$init, call$runtime))
  ))
  extras <- lapply(c(weights = "weights", offset = "offset", groups = "groups"), function(name) {
    !is.null(input[[name]]$value)
  })
  check_agreement(from_ranks(call$cluster, c(
    stats::setNames(arguments, ticked(names(arguments))),
    stats::setNames(extras, paste("whether there is", ticked(names(extras)))),
    list(`whether the data is a gbt_data` = !is.null(input$binned),
         "whether there is `folds`" = !is.null(call$folds),
         `the number of offsets` = length(input$offsets))
  )))
  if (is.null(input$binned)) return(invisible())
  check_agreement(from_ranks(call$cluster, list(
    `the columns or levels of the gbt_data` = input$binned$schema,
    `the cuts of the gbt_data` = input$binned[c("cuts", "max_bins")]
  )), "Bin the shards together, with `gbt_data(cluster =)`.")
}

as_code <- function(parts) {
  lapply(parts, function(part) if (is.function(part)) deparse(part) else part)
}

# Gives the input a few rows that show the whole outcome.
join_input <- function(input, call) {
  if (is.null(call$cluster)) return(input)
  check_same_job(input, call)
  y <- input$y
  outcome_kind(y, input$y_label)
  samples <- from_ranks(call$cluster, if (NROW(y) > 0) take_rows(y, rows_of_each_class(y)))
  check_agreement(lapply(samples, function(y) {
    if (!is.null(y)) list(`the outcome's columns` = c(NCOL(y), colnames(y)))
  }))
  input$y_sample <- join_values(Filter(Negate(is.null), samples), input$y_label)
  input$y <- conform_outcome(y, input)
  input
}

outcome_columns <- function(y) if (is.data.frame(y)) flatten_columns(as.list(y)) else list(y)

# A factor carries its levels, but text must show each.
rows_of_each_class <- function(y) {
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

refuse_global_order <- function(outcome, metrics) {
  refuse <- function(argument, name, mend) {
    abort("`", argument, " = ", quoted(name), "` sorts all the rows, so it cannot be used with ",
          "`cluster`.", mend)
  }
  if (isTRUE(losses[[outcome$loss]]$sorts_rows)) {
    refuse("loss", outcome$loss, if (outcome$kind == "survival") " `loss = \"aft\"` can.")
  }
  for (kind in metrics) {
    if (metric_table[[kind]]$sorts_rows) refuse("metric", kind, " A metric that is a function can.")
  }
}
