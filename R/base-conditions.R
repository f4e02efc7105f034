# Messages are pasted, never interpolated, so that users' names and labels stay text.

abort <- function(...) {
  stop(errorCondition(paste0(...), class = "gbt_error"))
}

warn <- function(...) {
  warning(warningCondition(paste0(...), class = "gbt_warning"))
}

# A native entry takes one named list, and gives another or the reason that it failed.
native <- function(entry, request = list()) {
  result <- withCallingHandlers(.Call(C_enter, entry, request), error = function(error) {
    if (!is_allocation_error(error)) return()
    abort("Out of memory: ", conditionMessage(error), ".", memory_advice(entry, request))
  })
  if (is.character(result)) abort(explained_failure(result, entry, request))
  result
}

# Each of `...` says whether the part of that name is sound. It may also fail, which means no.
refuse_damaged <- function(what, ...) {
  parts <- ...names()
  refuse <- function(...) abort(what, " is damaged: its ", ticked(parts[i]), " is not valid.")
  withCallingHandlers(error = refuse, {
    for (i in seq_along(parts)) if (!(is_valid <- isTRUE(...elt(i)))) break
  })
  if (!is_valid) refuse()
}

ticked <- function(name) sprintf("`%s`", name)

quoted <- function(text) encodeString(text, quote = "\"")

plain_number <- function(x) {
  format(x, big.mark = ",", decimal.mark = ".", scientific = FALSE, trim = TRUE)
}

counted <- function(count, noun, plural = paste0(noun, "s")) {
  paste(plain_number(count), if (count == 1) noun else plural)
}

listed <- function(items, last = "and", most = 5, none = "none") {
  if (length(items) == 0) return(none)
  if (length(items) > most) items <- c(items[seq_len(most)], paste(length(items) - most, "more"))
  if (length(items) == 1) return(items)
  paste(paste(items[-length(items)], collapse = ", "), last, items[length(items)])
}

described <- function(value) {
  if (is.null(value)) return("NULL")
  if (is.data.frame(value)) return("a data frame")
  if (is.object(value) || !is.atomic(value)) {
    return(paste("an object of class", ticked(class(value)[1])))
  }
  if (is.array(value)) return(paste("a", mode(value), class(value)[1]))
  if (length(value) != 1) return(paste("a", mode(value), "vector of length", length(value)))
  if (is.character(value)) quoted(value) else format(value)
}

`%||%` <- function(value, default) if (is.null(value)) default else value
