# From `folds`, in any of its forms, to checked splits. A split is `list(train =, test =)`: sorted
# numbers of the joined rows, in which a row that counts several times is repeated.

# Where `folds` is a count or each row's fold, the attribute `ids` has each row's fold, from 1.
resolve_folds <- function(folds, part, outcome, seed) {
  cluster <- part$cluster
  joined <- c(joined_labels(part), list(rows = joined_count(cluster, part$rows),
                                        kept = joined_numbers(cluster, part$kept, part$rows)))
  if (anywhere(cluster, is.list(folds))) {
    splits <- listed_splits(folds, joined$rows)
    check_agreement(from_ranks(cluster, list("`folds`" = splits)))
  } else if (is_fold_count(folds, cluster)) {
    count <- check_number(folds, "folds", count_rule(2))
    check_agreement(from_ranks(cluster, list("`folds`" = count)))
    splits <- splits_of_ids(assign_folds(count, joined, outcome, seed))
  } else {
    splits <- splits_of_ids(join_rows(cluster, check_fold_ids(folds, part$rows)))
  }
  for (k in seq_along(splits)) check_split(splits[[k]], fold_label(splits, k), joined)
  splits
}

is_fold_count <- function(folds, cluster) !anywhere(cluster, is.list(folds) || length(folds) != 1)

refuse_folds_form <- function(folds, mend = NULL) {
  abort("`folds` must be a count, a vector with each row's fold, a list of ",
        "`list(train =, test =)` or an rsample `rset`, not ", described(folds), ".", mend)
}

# A fold is called by its name only where that says more than its number.
fold_label <- function(splits, k) {
  name <- c(names(splits)[k], "")[1]
  paste("fold", if (name %in% c(NA, "", k)) k else quoted(name), "of `folds`")
}

check_fold_ids <- function(ids, rows) {
  if (!is.atomic(ids) || !is.null(dim(ids))) refuse_folds_form(ids)
  check_rows(ids, rows, "`folds`")
  refuse_row(is.na(ids), ids, "`folds`", "known")
  ids
}

splits_of_ids <- function(ids) {
  labels <- sort(unique(ids), method = "radix")
  if (length(labels) < 2) abort("`folds` must name at least two folds.")
  fold <- match(ids, labels)
  splits <- lapply(seq_along(labels), function(k) {
    list(train = which(fold != k), test = which(fold == k))
  })
  structure(splits, names = as.character(labels), ids = fold)
}

listed_splits <- function(folds, rows) {
  if (inherits(folds, "rset")) folds <- rset_splits(folds, rows)
  if (!is.list(folds) || is.data.frame(folds) || inherits(folds, "rsplit")) {
    refuse_folds_form(folds, if (is.list(folds) && "splits" %in% names(folds)) {
      " Some of an `rset`'s rows are no longer one; `rsample::manual_rset()` makes them so."
    })
  }
  if (length(folds) == 0) abort("`folds` is empty. It needs at least one fold.")
  splits <- lapply(seq_along(folds), function(k) {
    fold <- folds[[k]]
    if (!is.list(fold) || !identical(sort(names(fold)), c("test", "train"))) {
      abort("Each fold must be a `list(train =, test =)` of row numbers, but ",
            fold_label(folds, k), " is not.",
            if (setequal(names(folds), c("train", "test"))) " Put a single fold in a `list()` too.")
    }
    lapply(c(train = "train", test = "test"), function(side) {
      check_fold_rows(fold[[side]], paste(ticked(side), "in", fold_label(folds, k)), rows)
    })
  })
  structure(splits, names = names(folds))
}

check_fold_rows <- function(numbers, label, rows) {
  if (length(numbers) == 0) abort(label, " is empty.")
  if (!is.numeric(numbers) || is.object(numbers) || !is.null(dim(numbers))) {
    abort(label, " must be row numbers, not ", described(numbers), ".",
          if (is.logical(numbers)) " `which()` gives them.")
  }
  is_whole <- is.integer(numbers) || all(numbers == round(numbers))
  if (!isTRUE(is_whole && min(numbers) >= 1 && max(numbers) <= rows)) {
    wrong <- numbers[is.na(numbers) | numbers < 1 | numbers > rows | numbers != round(numbers)]
    abort(label, " lists row ", plain_number(wrong[1]), ", but the rows are the whole numbers ",
          "from 1 to ", plain_number(rows), ".")
  }
  sort(as.integer(numbers))
}

rset_splits <- function(rset, rows) {
  need_package("rsample", "An `rset` as `folds`")
  if (inherits(rset, "nested_cv")) {
    abort("`folds` cannot be nested. Give the outer resamples, or one of `inner_resamples` with ",
          "the rows that it was made from.")
  }
  ids <- do.call(paste, unname(as.list(rset)[grepl("^id[0-9]?$", names(rset))]))
  splits <- structure(rset$splits, names = ids)
  Map(function(split, k) {
    if (nrow(split$data) != rows) {
      abort("`folds` was made from data of ", counted(nrow(split$data), "row"),
            ", but the predictors have ", counted(rows, "row"), ". Make it from the same data.")
    }
    test <- tryCatch(as.integer(split, data = "assessment"), error = function(error) {
      abort("There are no assessment rows in ", fold_label(splits, k), ", an object of class ",
            ticked(class(split)[1]), ".")
    })
    list(train = as.integer(split, data = "analysis"), test = test)
  }, splits, seq_along(splits))
}

# `part` has the joined rows.
check_split <- function(split, label, part) {
  # The first of the test rows that shares its value with a training row, or NA.
  first_shared <- function(values) {
    is_trained <- tabulate(values[split$train], part$rows) > 0
    split$test[is_trained[values[split$test]]][1]
  }
  row <- first_shared(seq_len(part$rows))
  if (!is.na(row)) abort("Row ", plain_number(row), " is on both sides of ", label, ".")
  row <- if (is.null(part$groups)) NA else first_shared(part$groups)
  if (!is.na(row)) {
    abort("Folds must keep `groups` whole, but ", label, " tests on row ", plain_number(row),
          " and trains on another row of its group.")
  }
  if (!is.null(part$kept)) check_usable(split, label, part$kept, "with an outcome and some weight")
}

check_usable <- function(split, label, usable, condition) {
  for (side in c("test", "train")) {
    if (any(split[[side]] %in% usable)) next
    abort("There is no row ", condition, " to ", side, " on in ", label, ".")
  }
}
