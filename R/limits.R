# The sizes past which data is refused, before anything large is allocated. ?gbt_data_types has
# them.

limits <- c(rows = .Machine$integer.max, predictors = 1e7, levels = 1e7, outputs = 30000)

check_limit <- function(count, what, label) {
  if (count <= limits[[what]]) return(invisible())
  abort(label, " has ", plain_number(count), " ", what, "; the limit is ",
        plain_number(limits[[what]]), ".")
}
