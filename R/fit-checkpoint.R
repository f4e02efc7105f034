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
  refuse_damaged("The checkpoint", settings = are_valid_settings(saved$model$settings) &&
                   are_valid_settings(saved$fingerprint$settings),
                 patience_from = is_number(saved$patience_from %||% 0))
  saved$fingerprint$settings <- upgraded_settings(saved$fingerprint$settings)
  saved
}

# The seed and the defaults of the first call, which a second call might choose differently.
resumed_choices <- function(saved, call) {
  if (is.null(saved) || !is.null(call$init)) return(NULL)
  settings <- saved$fingerprint$settings
  chosen <- c("seed", names(setting_column(if (call$preset == "auto") "auto" else "older")))
  parameters <- saved$model$outcome$parameters
  list(settings = settings[chosen],
       parameters = parameters[!names(parameters) %in% names(given_parameters(call$loss))])
}

# A fit that its callback stopped goes on, unless the callback stops it there again.
has_ended <- function(saved, call) {
  model <- saved$model
  rounds <- round_count(model)
  waited <- rounds - (saved$patience_from %||% model$best_iter)
  callback <- call$given[["callback"]]
  isTRUE(saved$is_finished) && anywhere(
    call$cluster,
    rounds >= model$settings$trees || waited >= (model$settings$stop_iter %||% Inf) ||
      (!is.null(callback) && identical(callback(rounds, model$history), "stop"))
  )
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
call_fingerprint <- function(plan, call, folds) {
  hash_set <- function(set) {
    extras <- Filter(Negate(is.null), set[c("labels", "weights", "offset", "groups")])
    hash_tables(c(list(set$table), lapply(extras, matrix_table)), call$runtime, call$cluster)
  }
  list(settings = plan$settings, columns = plan$schema,
       outcome = plan$outcome[names(plan$outcome) != "bounds"],
       given = setdiff(names(call$given), c("seed", unrecorded_settings)),
       data = lapply(plan$sets, hash_set), folds = folds_hash(folds, call$runtime),
       functions = lapply(Filter(is.function, c(call$loss$gradient, call$metrics)), deparse),
       init = model_hash(call$init, call$runtime))
}

check_same_call <- function(saved, fingerprint, path) {
  differs <- function(now, then, parts = union(names(now), names(then))) {
    parts[!vapply(parts, function(name) identical(now[[name]], then[[name]]), NA)]
  }
  then <- saved$fingerprint
  given <- then$given %||% fingerprint$given
  settings <- c(differs(fingerprint$settings, then$settings), setdiff(given, fingerprint$given),
                setdiff(fingerprint$given, given))
  columns <- differs(fingerprint$columns, then$columns, c("names", "kinds", "levels"))
  parts <- c(ticked(setdiff(settings, "calibration")), if (length(columns) > 0) "columns",
             differs(fingerprint, then, c("outcome", "data", "folds", "functions", "init")))
  if (length(parts) == 0) return(invisible())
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

write_checkpoint <- function(path, fingerprint, model, fit, is_finished) {
  saved <- structure(list(fingerprint = fingerprint, model = model, is_finished = is_finished,
                          patience_from = fit$patience_from), class = "gbt_checkpoint")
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
      model <- calibrated(new_model(plan, fit), plan$calibration)
      write_checkpoint(path, fingerprint, model, fit, FALSE)
      spent <<- spent + now() - asked
    }
  )
}
