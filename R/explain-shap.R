#' Explain each prediction with SHAP values
#'
#' @description
#' Splits each row's prediction into a baseline and one part for each variable, much as
#' `predict(type = "terms")` does for [lm()].
#'
#' ```r
#' air <- subset(airquality, !is.na(Ozone))
#' fit <- gbt_train(Ozone ~ ., air, seed = 1)
#' gbt_shap(fit, air[1, ])
#' ```
#'
#' The baseline, about 41 ppb of ozone, is the model's average prediction. This day was cool, so
#' `Temp` takes off about 15. The other variables add about 7, which gives the prediction of 34.
#'
#' @section What is explained:
#' The values add up to `predict(type = "link")`, less any offset. That is:
#' * for two classes, the log odds of the `event`, by default the second, or that one's share in a
#'   forest;
#' * for boosted quantiles, each level's score before the levels are sorted;
#' * for a quantile forest, the mean;
#' * for a model from [gbt_from_xgboost()], the score with no offset given. It includes the
#'   intercept that an offset would replace.
#'
#' The method is exact, path-dependent TreeSHAP, and gives the same values on any device. To leave a
#' variable out, it follows both sides of its splits, in proportion to their `cover`. A factor is
#' one variable, and so is a term such as `log(x)`.
#'
#' @param object A model from [gbt_train()] or [gbt_forest()].
#' @param newdata The rows to explain, as in [predict.gbt()].
#' @param ... Must be empty, except for graphical or printing parameters in the methods.
#' @param interactions Whether to split each value further, among pairs of variables. The result is
#'   larger by a factor of the number of variables, so explain fewer rows.
#' @param x A result of `gbt_shap()`.
#' @param type The plot. `"beeswarm"` has a dot for each row and variable, coloured by the
#'   variable's value or level. `"dependence"` draws one variable's SHAP values against its own
#'   values, with missing ones along the axis. `"waterfall"` shows the steps from the baseline to
#'   one row's score.
#' @param variable The name of the variable for a dependence plot. Giving it picks that `type`.
#' @param by A second variable, whose values colour the dependence plot. If `x` has `interactions`,
#'   the plot then shows the pair's part alone.
#' @param row The number of the row for a waterfall. Giving it picks that `type`.
#' @param output The name or number of the output to draw; by default the `event`, or the first.
#' @param top How many variables to draw, or to print.
#' @param rows How many rows to print.
#' @inheritParams predict.gbt
#' @returns An array of rows by variables. It has a second axis of variables with `interactions`,
#'   and a last axis of outputs if there are several. Each row's sum plus the attribute `"baseline"`
#'   is its raw score. A pair's effect is halved between its two cells. The attribute `"predictors"`
#'   keeps the rows' values for `plot()`.
#' @examples
#' air <- subset(airquality, !is.na(Ozone))
#' fit <- gbt_train(Ozone ~ ., air, seed = 1)
#' shap <- gbt_shap(fit, air)
#' all.equal(rowSums(shap) + attr(shap, "baseline"), predict(fit, air))
#'
#' plot(shap)
#' plot(shap, variable = "Temp", by = "Wind")
#' plot(shap, row = 1)
#' @order 1
#' @export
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
    event = shown_output(object),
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
  visits <- table$rows * nodes
  request$runtime <- settle_device(runtime, visits * 3e-9,
                                   gpu_cost(nodes * 1e-6, visits * 1e-11, visits * 20))
  native("shap", request)
}

# Each cell as the trees see it: a number, or a level's code.
table_values <- function(table, runtime) {
  native("table_values", list(table = table, runtime = runtime))$values
}

#' @rdname gbt_shap
#' @export
print.gbt_shap <- function(x, ..., rows = 6, top = 6, output = NULL) {
  rows <- min(nrow(x), check_number(rows, "rows", count_rule(unlimited = TRUE)))
  top <- check_number(top, "top", count_rule(unlimited = TRUE))
  shap <- one_output(x, output)
  columns <- utils::head(order(-colSums(abs(shap$values))), min(top, ncol(x)))
  outputs <- length(attr(x, "baseline"))
  write_fields(paste0("SHAP values", shap$of), c(
    Size = paste0(counted(nrow(x), "row"), " by ", counted(ncol(x), "variable"),
                  if (!is.null(shap$pair)) ", with interactions",
                  if (outputs > 1) paste(", for", counted(outputs, "output"))),
    Baseline = format(shap$baseline, digits = 4),
    Shown = if (rows < nrow(x) || top < ncol(x)) "the first rows of the variables that matter most"
  ))
  shown <- signif(shap$values[seq_len(rows), columns, drop = FALSE], 3)
  print(`colnames<-`(shown, shortened(colnames(shown), 20)), ...)
  invisible(x)
}
