# Refuses to load a build in which a loss, a metric or a kind of column is only partly defined.

check_same_entries <- function(what, r_names, r_place, c_names, c_place) {
  refuse <- function(names, place, other) {
    if (length(names) == 0) return(invisible())
    abort("The ", what, " ", quoted(names[1]), " is in ", place, ", but not in ", other, ".")
  }
  refuse(setdiff(r_names, c_names), r_place, c_place)
  refuse(setdiff(c_names, r_names), c_place, r_place)
  if (anyDuplicated(r_names) > 0) {
    abort("The ", what, " ", quoted(r_names[anyDuplicated(r_names)]), " is twice in ", r_place, ".")
  }
}

check_same_positions <- function(what, r_names, c_names, c_place) {
  check_same_entries(what, r_names, "R/fit-loss.R", c_names, c_place)
  if (identical(r_names, c_names)) return(invisible())
  abort("The ", what, " ", quoted(r_names[r_names != c_names][1]), " has another position in ",
        "R/fit-loss.R than in ", c_place, ".")
}

# `valid` says of each field that the entry needs whether it has a valid one.
check_entry <- function(what, name, place, entry, valid, optional = character()) {
  label <- paste0("The ", what, " ", quoted(name), " in ", place)
  if (!all(valid)) abort(label, " lacks a valid ", ticked(names(valid)[!valid][1]), ".")
  unused <- setdiff(names(entry), c(names(valid), optional))
  if (length(unused) > 0) abort(label, " has ", ticked(unused[1]), ", which nothing reads.")
}

is_flag <- function(value) isTRUE(value) || isFALSE(value)

# No two may share a field of native code, or one of them would be lost.
are_parameters <- function(parameters) {
  is_whole <- function(one) is.list(one) && setequal(names(one), names(noise_parameter))
  all(vapply(parameters, is_whole, NA)) && !anyDuplicated(lapply(parameters, `[[`, "field"))
}

check_loss_entry <- function(name, loss, is_on_host) {
  valid <- c(
    kinds = length(loss$kinds) > 0 && all(loss$kinds %in% names(outcome_descriptions)),
    link = isTRUE(loss$link %in% links),
    metric = is.character(loss$metric) && all(loss$metric %in% metric_names),
    is_robust = is_flag(loss$is_robust), parameters = are_parameters(loss$parameters),
    sorts_rows = if (is_on_host) is_flag(loss$sorts_rows),
    if (identical(loss$link, "log")) {
      c(hessian_power = is.function(loss$hessian_power),
        max_step = setequal(names(loss$max_step), c("xgboost", "auto")))
    }
  )
  check_entry("loss", name, "R/fit-loss.R", loss, valid, "labels")
}

check_metric_entry <- function(name, metric, higher_is_better) {
  valid <- c(needs = is.function(metric$needs), sorts_rows = is_flag(metric$sorts_rows),
             higher_is_better = is_flag(metric$higher_is_better))
  check_entry("metric", name, "R/fit-metric.R", metric, valid, "check_set")
  if (metric$higher_is_better != higher_is_better) {
    abort("R/fit-metric.R and src/boost/metrics.h differ on whether higher is better for the ",
          "metric ", quoted(name), ".")
  }
}

check_kind_entry <- function(name, kind) {
  valid <- c(words = is_string(kind$words), is_labelled = is_flag(kind$is_labelled),
             read = is.function(kind$read), restore = is.function(kind$restore))
  check_entry("kind of column", name, "R/input-columns.R", kind, valid)
}

check_native_tables <- function(in_c = native("tables"), loss_entries = losses,
                                metric_entries = metric_table, kind_entries = column_kinds) {
  check_same_entries("loss", names(loss_entries), "R/fit-loss.R", in_c$losses, "src/maths/loss.h")
  check_same_entries("metric", names(metric_entries), "R/fit-metric.R", in_c$metrics,
                   "src/boost/metrics.h")
  check_same_entries("type", cell_types, "R/input-columns.R", in_c$cell_types, "src/r/tables.c")
  check_same_positions("link", links, in_c$links, "src/maths/loss.h")
  check_same_positions("distribution", noises, in_c$noises, "src/maths/survival.h")
  check_same_positions("family", names(families), in_c$families, "src/maths/family.h")
  Map(check_loss_entry, in_c$losses, loss_entries[in_c$losses], in_c$losses %in% in_c$other_losses)
  Map(check_metric_entry, in_c$metrics, metric_entries[in_c$metrics], in_c$higher_is_better)
  Map(check_kind_entry, names(kind_entries), kind_entries)
  invisible()
}
