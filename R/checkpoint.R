# A file from which a killed call goes on. It holds the model so far, and what the call was.

# NULL if there is no file yet.
read_checkpoint <- function(path) {
  if (is.null(path)) return(NULL)
  if (dir.exists(path) || !dir.exists(dirname(path)) || file.access(dirname(path), 2) != 0) {
    abort("`checkpoint` must be a file in a folder that exists and can be written, not ",
          quoted(path), ".")
  }
  if (!file.exists(path)) return(NULL)
  saved <- tryCatch(readRDS(path), error = identity, warning = identity)
  if (!inherits(saved, "gbt_checkpoint")) {
    abort("The file ", quoted(path),
          " is not a whole checkpoint. Delete it, or give `checkpoint` another path.")
  }
  check_model(saved$model)
  refuse_damaged("The checkpoint", settings = are_sound_settings(saved$model$settings))
  saved
}

hash_tables <- function(tables, runtime, cluster = NULL) {
  native("fingerprint", list(tables = unname(tables), runtime = runtime, cluster = cluster))$hash
}

model_hash <- function(model, runtime) {
  hash_tables(lapply(Filter(is.double, c(model$ensemble, list(model$intercept))), matrix_table),
              runtime)
}

# Everything that decides the model, however its rows are sharded. Functions are compared by their
# code.
call_fingerprint <- function(plan, call) {
  hash_set <- function(set) {
    extras <- Filter(Negate(is.null), set[c("labels", "weights", "offset", "groups")])
    hash_tables(c(list(set$table), lapply(extras, matrix_table)), call$runtime, call$cluster)
  }
  list(settings = plan$settings, columns = plan$schema, outcome = plan$outcome,
       data = lapply(plan$sets, hash_set),
       functions = lapply(Filter(is.function, c(call$loss$gradient, call$metrics)), deparse),
       init = model_hash(call$init, call$runtime))
}

check_same_call <- function(saved, fingerprint, path) {
  differs <- function(now, then) {
    names <- union(names(now), names(then))
    names[!vapply(names, function(name) identical(now[[name]], then[[name]]), NA)]
  }
  parts <- differs(fingerprint, saved$fingerprint)
  if (length(parts) == 0) return(invisible())
  if (parts[1] == "settings") {
    parts <- ticked(differs(fingerprint$settings, saved$fingerprint$settings))
  }
  abort("The checkpoint ", quoted(path), " is from another call, which differs in its ",
        listed(parts),
        ". Delete it, or give `checkpoint` another path.")
}

# The old file stays until the new one is whole.
replace_file <- function(path, label, write) {
  draft <- tempfile(basename(path), dirname(path))
  on.exit(unlink(draft, expand = FALSE))
  problem <- tryCatch({
    write(draft)
    file.rename(draft, path)
  }, error = identity, warning = identity)
  if (inherits(problem, "condition")) {
    abort(label, " ", quoted(path), " could not be written: ", conditionMessage(problem))
  }
}

write_checkpoint <- function(path, fingerprint, model, is_finished) {
  saved <- structure(list(fingerprint = fingerprint, model = model, is_finished = is_finished),
                     class = "gbt_checkpoint")
  replace_file(path, "The checkpoint", function(draft) saveRDS(saved, draft, compress = FALSE))
}

# Saves after every round for as long as that takes under a second, and a twentieth of the time.
checkpoint_hooks <- function(path, fingerprint, plan) {
  now <- function() proc.time()[["elapsed"]]
  start <- asked <- now()
  spent <- 0
  list(
    wants_checkpoint = function(unused) {
      asked <<- now()
      spent < 1 + (asked - start) / 20
    },
    checkpoint = function(fit) {
      write_checkpoint(path, fingerprint, new_model(plan, fit), FALSE)
      spent <<- spent + now() - asked
    }
  )
}
