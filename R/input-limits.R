# The sizes past which data is refused, before anything large is allocated: see ?gbt_data_types.

limits <- c(rows = .Machine$integer.max, predictors = 1e7, levels = 1e7, outputs = 30000)

check_limit <- function(count, what, label) {
  if (count <= limits[[what]]) return(invisible())
  abort(label, " has ", plain_number(count), " ", what, "; the limit is ",
        plain_number(limits[[what]]), ".")
}

# Fixed-point scales end at 2^1000, so what is summed must stay well above 2^-1000.
least_magnitude <- 1e-280

check_magnitudes <- function(set, label) {
  refuse <- function(what) abort(what, " is within ", least_magnitude, " of 0. Rescale them.")
  weight <- min(1, max(unlist(from_ranks(set$cluster, max(set$weights %||% 1, 0)))))
  if (weight < least_magnitude) refuse("Every value of `weights`")
  reaches <- function(labels) any(abs(labels) >= least_magnitude / weight, na.rm = TRUE)
  if (!anywhere(set$cluster, reaches(utils::head(set$labels, 1000)) || reaches(set$labels)) &&
        anywhere(set$cluster, any(set$labels != 0, na.rm = TRUE))) {
    refuse(paste0("Every value of ", label, if (weight < 1) " times `weights`"))
  }
}
