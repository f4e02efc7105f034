# A stored expression carries a "scope" attribute in place of an environment: for each name that it
# looks up, plain code that makes the value again. One from format 1 has no scope.

is_plain <- function(value) {
  type <- typeof(value)
  has_parts <- type %in% c("list", "language", "pairlist", "expression")
  if (!has_parts && !is.atomic(value) && !type %in% c("NULL", "symbol", "S4")) return(FALSE)
  all(vapply(c(if (has_parts) as.list(unclass(value)), attributes(value)), is_plain, NA))
}

# Code without source references, and without the objects that bquote() can put in it.
plain_code <- function(code, open = list()) {
  if (is_plain(code)) return(code)
  if (inherits(code, "srcref")) return(NULL)
  if (!is.call(code) && !is.pairlist(code)) return(value_code(code, open))
  parts <- lapply(as.list(unclass(code)), plain_code, open)
  if (is.call(code)) as.call(parts) else as.pairlist(parts)
}

# Marks code that tells a value from others, but cannot make it.
unsaved <- function(code) call(".unsaved", code)

is_unsaved <- function(code) ".unsaved" %in% all.names(code)

# Gives `package::name` for a function that a package holds, under `name` or as another export.
package_code <- function(value, name = NULL, package = NULL) {
  if (is.primitive(value)) package <- "base"
  if (isNamespace(environment(value))) package <- getNamespaceName(environment(value))
  if (is.null(package) || !isNamespaceLoaded(package)) return(NULL)
  namespace <- asNamespace(package)
  find <- function(names) {
    Find(function(name) identical(get0(name, namespace, inherits = FALSE), value), names)
  }
  name <- find(name) %||% find(sort(getNamespaceExports(namespace), method = "radix"))
  if (!is.null(name)) call(":::", as.name(package), as.name(name))
}

# What these look up cannot be seen in the code.
dynamic_lookups <- c("get", "get0", "mget", "exists", "eval", "environment", "UseMethod")

definition_of <- function(closure, open = list()) {
  plain_code(call("function", formals(closure), body(closure)), open)
}

closure_code <- function(value, open) {
  definition <- definition_of(value, open)
  scope <- scope_of(definition, environment(value), open = open)
  code <- bquote(eval(quote(.(definition)), list(..(scope$any)),
                      list2env(list(..(scope$`function`)), parent = globalenv())), splice = TRUE)
  if (any(dynamic_lookups %in% names(scope$`function`))) unsaved(code) else code
}

# `open` holds the functions and environments that are being written, to find cycles.
value_code <- function(value, open) {
  if (is_plain(value)) return(call("quote", value))
  code <- if (is.function(value)) package_code(value)
  if (!is.null(code)) return(code)
  if (any(vapply(open, identical, NA, value))) return(unsaved("cycle"))
  open <- c(open, list(value))
  list_code <- function(values) as.call(c(quote(list), lapply(values, value_code, open)))
  code <- switch(typeof(value),
    closure = closure_code(value, open),
    list = list_code(unclass(value)),
    language = call("quote", plain_code(value, open)),
    environment = if (nzchar(environmentName(value))) unsaved(environmentName(value)) else
      call("list2env", list_code(as.list.environment(value, all.names = TRUE, sorted = TRUE))),
    if (is.atomic(value)) `attributes<-`(value, NULL) else unsaved(typeof(value))
  )
  kept <- attributes(value)
  kept[c("srcref", "srcfile", "wholeSrcref", ".Environment")] <- NULL
  if (length(kept) > 0) code <- call("attributes<-", code, list_code(kept))
  if (is.null(attr(value, ".Environment"))) code else unsaved(code)
}

# NULL if nothing has that name.
binding_code <- function(name, mode, env, open = list()) {
  found <- tryCatch(list(get(name, env, mode = mode)), error = function(...) NULL)
  if (is.null(found)) return(NULL)
  while (!exists(name, env, mode = mode, inherits = FALSE)) env <- parent.env(env)
  # An S4 generic's own environment does not say which package has it.
  package <- sub("^package:", "", environmentName(env))
  code <- if (is.function(found[[1]])) package_code(found[[1]], name, if (nzchar(package)) package)
  code %||% value_code(found[[1]], open)
}

scope_of <- function(code, env, supplied = character(), open = list()) {
  found <- looked_up(code)
  wanted <- list(`function` = found[names(found) == "function"],
                 any = setdiff(found[names(found) == "any"], supplied))
  Map(function(names, mode) {
    Filter(Negate(is.null), Map(binding_code, as.character(unique(names)), mode, list(env),
                                list(open)))
  }, wanted, names(wanted))
}

# The data will have the `supplied` names.
scoped <- function(term, env, supplied) {
  if (!is.call(term) || !is.null(attr(term, "scope"))) return(term)
  term <- plain_code(term)
  structure(term, scope = scope_of(term, env, supplied))
}

unscoped <- function(term) if (is.call(term)) `attr<-`(term, "scope", NULL) else term

# What could not be saved is taken from `env`, if it is still the same there.
scope_environment <- function(term, env) {
  scope <- attr(term, "scope")
  inner <- env
  for (mode in names(scope)) {
    inner <- list2env(parent = inner, Map(function(code, name) {
      if (!is_unsaved(code)) return(eval(code, baseenv()))
      if (!identical(binding_code(name, mode, env), code)) {
        abort(ticked(name), " could not be saved with the model, and is now missing or has ",
              "changed. Define it as it was in training.")
      }
      get(name, env, mode = mode)
    }, scope[[mode]], names(scope[[mode]])))
  }
  inner
}

is_own_function <- function(value) typeof(value) == "closure" && !isNamespace(environment(value))

# Gives `values`, unless the user has since written another function of a `saved` one's name, and it
# gives other values. Either may be the one meant: lm() would take a global function's new version.
check_redefined <- function(term, values, columns, saved, env) {
  for (name in names(attr(term, "scope")$`function`)) {
    then <- get(name, saved, mode = "function")
    now <- if (is_own_function(then)) get0(name, env, mode = "function")
    if (!is_own_function(now) || identical(definition_of(now), definition_of(then))) next
    other <- try_term(term, columns, list2env(stats::setNames(list(now), name), parent = saved))
    if (is.null(other) || have_same_values(other, values)) next
    abort(ticked(name), " is now another function than in training. Remove or rename it to use ",
          "the saved one, or train again.")
  }
  values
}

# A term with no scope can be compared only by its code.
are_same_terms <- function(terms, others) {
  identical(terms, others) ||
    (identical(lapply(terms, unscoped), lapply(others, unscoped)) &&
       (identical(terms, lapply(terms, unscoped)) || identical(others, lapply(others, unscoped))))
}
