in_c <- native("tables")

expect_unloadable <- function(text, ...) expect_refusal(check_native_tables(...), text)

with_fields <- function(table, name, ...) {
  replace(table, name, list(utils::modifyList(table[[name]], list(...))))
}

test_that("a name that only R or only C has stops the package from loading", {
  expect_no_error(check_native_tables())
  for (list in c("losses", "metrics", "links", "noises", "cell_types")) {
    names <- in_c[[list]]
    expect_unloadable("\"novel\" is in src/", replace(in_c, list, list(c(names, "novel"))))
    expect_unloadable(paste(quoted(names[1]), "is in R/"), replace(in_c, list, list(names[-1])))
  }
  expect_unloadable("\"gamma\" is twice", loss_entries = c(losses, losses["gamma"]))
  expect_unloadable("another position", replace(in_c, "links", list(rev(links))))
})

test_that("so does an entry that lacks a field, or has a misspelt one", {
  expect_fields_needed <- function(argument, table, name, optional = character()) {
    for (field in setdiff(names(table[[name]]), optional)) {
      table_without <- replace(table, name, list(table[[name]][names(table[[name]]) != field]))
      expect_error(do.call(check_native_tables, stats::setNames(list(table_without), argument)),
                   paste0(quoted(name), ".* lacks a valid `", field), class = "gbt_error")
    }
  }
  expect_fields_needed("loss_entries", losses, "cox")
  expect_fields_needed("metric_entries", metric_table, "auc", "check_set")
  expect_fields_needed("kind_entries", column_kinds, "Date")
  expect_unloadable("has `lables`", loss_entries = with_fields(losses, "huber", lables = relevance))
})

test_that("so do parameters that native code would lose, and metrics that face two ways", {
  for (added in list(list(width = number_parameter(1, 0, 2)), list(width = 1))) {
    expect_unloadable("valid `parameters`",
                      loss_entries = with_fields(losses, "huber", parameters = added))
  }
  expect_unloadable("higher is better for the metric \"mae\"",
                    metric_entries = with_fields(metric_table, "mae", higher_is_better = TRUE))
})

test_that("each kind of column is restored from what is read of it", {
  columns <- list(
    ordered = ordered(c("b", "a"), c("b", "a")), factor = factor(c("b", "a")),
    Date = .Date(c(3, 9)), POSIXt = .POSIXct(c(3, 9)), difftime = .difftime(c(3, 9), "secs"),
    number = c(3, 9)
  )
  expect_identical(unname(vapply(columns, column_kind, "")), names(column_kinds))
  for (kind in names(columns)) {
    read <- readable_column(columns[[kind]], kind, 2)
    expect_identical(column_kinds[[kind]]$restore(as.double(read), levels(read)), columns[[kind]])
  }
})
