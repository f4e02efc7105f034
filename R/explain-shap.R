gbt_shap <- function(object, newdata, ..., interactions = FALSE, trees = NULL,
                     device = c("auto", "cpu", "cuda"), threads = NULL) {
  refuse_unknown(dot_names(...), "gbt_shap", names(formals(gbt_shap)))
  check_object(object)
  interactions <- check_flag(interactions, "interactions")
  rounds <- check_rounds(trees, object)
  runtime <- check_runtime(device, threads)
  newdata <- check_newdata(if (!missing(newdata)) newdata, object)
  table <- newdata_table(object, newdata, parent.frame())
  shap <- shap_natively(object, table, rounds, interactions, runtime)

  variables <- object$schema$names
  outputs <- output_names(link_outcome(object))
  axes <- c(list(NULL, variables), if (interactions) list(variables),
            if (length(outputs) > 1) list(outputs))
  attributes(shap$values) <- list(
    dim = c(table$rows, lengths(axes[-1])), dimnames = axes,
    baseline = stats::setNames(shap$baseline, if (length(outputs) > 1) outputs),
    predictors = list(values = table_values(table, runtime), kinds = object$schema$kinds,
                      levels = object$schema$levels),
    class = c("gbt_shap", if (length(axes) == 2) "matrix", "array")
  )
  shap$values
}

# Refused before anything is allocated: 8 TB.
most_shap_cells <- 1e12

shap_natively <- function(model, table, rounds, interactions, runtime) {
  cells <- table$rows * length(table$places)^(1 + interactions) * length(model$intercept)
  if (cells > most_shap_cells) {
    abort("The result would have ", plain_number(cells), " values. Explain fewer rows at a time.")
  }
  request <- list(model = native_model(model, rounds), table = table, interactions = interactions,
                  scale = if (is_forest(model)) 1 / rounds else 1)
  nodes <- length(model$ensemble$variable) * leaf_width(model) * if (interactions) 4 else 1
  request$runtime <- settle_device(runtime, cpu_seconds = table$rows * nodes * 3e-9,
                                   gpu_seconds = nodes * (1e-6 + table$rows * 1e-11))
  native("shap", request)
}

# Each cell as the trees see it: a number, or a level's code.
table_values <- function(table, runtime) {
  native("table_values", list(table = table, runtime = runtime))$values
}

bare_values <- function(shap) array(shap, dim(shap), dimnames(shap))

print.gbt_shap <- function(x, ...) {
  print(bare_values(x), ...)
  cat("Baseline:\n")
  print(attr(x, "baseline"), ...)
  invisible(x)
}
