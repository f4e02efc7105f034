# What a user may have meant by a name that we do not have.

# Case and separators do not tell names apart.
name_key <- function(name) gsub("[._ ]", "", tolower(encodeString(name)))

name_words <- function(name) {
  name <- tolower(encodeString(name))
  regmatches(name, gregexpr("[0-9]+|[^0-9._ ]+", name))[[1]]
}

# One swap of neighbours, or one letter too many, too few or wrong. A short word, or a different
# first letter, is more likely another word: `date` and `data`, `height` and `weight`.
is_mistyped_word <- function(typed, meant) {
  words <- strsplit(c(typed, meant), "")
  size <- max(lengths(words))
  if (lengths(words)[1] != lengths(words)[2]) {
    return(size >= 4 && words[[1]][1] == words[[2]][1] && utils::adist(typed, meant) == 1)
  }
  wrong <- which(words[[1]] != words[[2]])
  if (length(wrong) == 1) return(size >= 5 && wrong > 1)
  size >= 3 && identical(diff(wrong), 1L) && all(words[[1]][wrong] == words[[2]][rev(wrong)])
}

# Numbers are never taken to be mistyped: `x12` is not `x21`.
is_misspelling <- function(meant, typed) {
  words <- lapply(c(typed, meant), name_words)
  numbers <- lapply(words, grep, pattern = "[0-9]", value = TRUE)
  if (!identical(numbers[[1]], numbers[[2]])) return(FALSE)
  if (name_key(typed) == name_key(meant)) return(TRUE)
  if (lengths(words)[1] != lengths(words)[2]) return(FALSE)
  wrong <- which(words[[1]] != words[[2]])
  length(wrong) == 1 && is_mistyped_word(words[[1]][wrong], words[[2]][wrong])
}

# The candidate of which `name` is a misspelling; NULL unless there is just one.
intended_name <- function(name, candidates) {
  candidates <- setdiff(candidates, c(name, NA))
  distance <- drop(utils::adist(name_key(name), name_key(candidates)))
  near <- Filter(function(meant) is_misspelling(meant, name),
                 candidates[distance <= if (any(distance == 0)) 0 else 2])
  if (length(near) == 1) near
}

did_you_mean <- function(marked) paste0(sprintf(" Did you mean %s?", marked), collapse = "")

suggestion <- function(name, candidates) did_you_mean(ticked(intended_name(name, candidates)))

# `context` is the function that was called, or the choices of an argument.
foreign_entry <- function(name, kind, context) {
  entries <- Filter(function(entry) is.null(entry$only) || any(entry$only %in% context),
                    foreign_names[[kind]])
  # A value may carry parameters: "ndcg@5", "Quantile:alpha=0.1".
  key <- name_key(name)
  for (key in c(key, sub("([@:]).*", "\\1", key), sub("[@:].*", "", key))) {
    entry <- Find(function(entry) key %in% name_key(entry$theirs), entries)
    if (!is.null(entry)) return(entry)
  }
  NULL
}

entry_note <- function(entry) paste0(sprintf(" %s", entry$note), collapse = "")

# The sentences that follow the refusal of `value` for the argument `name`.
choice_advice <- function(value, name, choices = character()) {
  if (!is_string(value)) return("")
  entry <- foreign_entry(value, name, choices) %||% list(ours = intended_name(value, choices))
  if (!all(entry$ours %in% choices)) return("")
  paste0(did_you_mean(quoted(as.character(entry$ours))), entry_note(entry))
}

# The first of our functions that takes an argument.
argument_owner <- function(argument) {
  owners <- list(gbt_control = gbt_control, gbt_train = gbt_train, gbt_cv = gbt_cv,
                 gbt_forest = gbt_forest, gbt_data = gbt_data, predict = predict.gbt,
                 gbt_tune = gbt_tune)
  Find(function(owner) argument %in% names(formals(owners[[owner]])), names(owners))
}

# Why `caller` has no use for an argument of `owner`, if it has none.
inapplicable_argument <- function(argument, owner, caller) {
  if (caller %in% c("gbt_cv", "gbt_tune") &&
        argument %in% c("validation", "init", "checkpoint")) {
    return(" Leave it out: each fold is trained afresh, and validated on its own rows.")
  }
  is_for_boosting <- owner %in% c("gbt_train", "gbt_cv", "gbt_control") &&
    !argument %in% c(names(formals(gbt_forest)), forest_controls())
  if (caller == "gbt_forest" && is_for_boosting) {
    paste0(" It is for boosting, not for a forest.",
           if (owner == "gbt_train") paste0(" Give ", ticked(argument), " to `gbt_train()`."))
  }
}

# R itself completes no name that comes after `...`.
completed_name <- function(name, known) {
  completions <- known[startsWith(known, name)]
  if (nchar(name, "bytes") >= 4 && length(completions) == 1) completions
}

# The sentences that follow the refusal of an argument. `related` are those of other functions
# that are likely to be given to this one.
argument_advice <- function(name, caller, known, related) {
  entry <- foreign_entry(name, "arguments", caller)
  if (is.null(entry)) {
    ours <- if (!is.null(argument_owner(name))) name else
      intended_name(name, c(known, related)) %||% completed_name(name, known)
    theirs <- intended_name(name, unlist(lapply(foreign_names$arguments, `[[`, "theirs")))
    entry <- if (is.null(ours) && !is.null(theirs)) foreign_entry(theirs, "arguments", caller) else
      list(ours = ours)
  }
  if (is.null(entry$ours)) return(entry_note(entry))
  argument <- sub(" =.*", "", entry$ours)
  owner <- argument_owner(argument) %||% caller
  advice <- if (argument %in% known) did_you_mean(ticked(entry$ours)) else
    paste0(" Give ", ticked(entry$ours), " to `", owner, "()`.")
  inapplicable_argument(argument, owner, caller) %||% paste0(advice, entry_note(entry))
}
