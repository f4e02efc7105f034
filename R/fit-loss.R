# The losses: what each can fit, its link and its parameters. Their formulas are in src/maths.

# Native code takes these by position.
links <- c("identity", "log", "logit", "softmax", "family")
noises <- c("normal", "logistic", "extreme")

# A parameter has its default, its check, and the `field` in which native code reads it. This one
# lies strictly between two limits, and is the `parameter` of CellRule in src/maths/cell_loss.h.
number_parameter <- function(default, lowest, highest) {
  list(default = default, field = "parameter", check = function(value, name) {
    if (is.finite(highest)) return(check_between(value, name, lowest, highest))
    check_number(value, name, number_rule(lowest, above = TRUE))
  })
}

noise_parameter <- list(default = "normal", field = "noise",
                        check = function(value, name) check_choice(value, name, noises))

family_parameter <- list(default = "normal", field = "family",
                         check = function(value, name) check_option(value, name, names(families)))

numeric_outcomes <- c("number", "targets")

relevance <- list(lowest = 0, highest = 31, words = "a relevance from 0 to 31")

# An entry for each line of the lists in src/maths/loss.h. check_native_tables() requires
# - `kinds`: the outcomes that it fits, from `outcome_descriptions`;
# - `link`, and the default `metric`;
# - `is_robust`: whether it resists outliers in a numeric outcome, which may then be clipped;
# - with the log link, `hessian_power`: a function of the parameters, giving the power of the
#   outcome that the hessian grows as; and each preset's `max_step`, as Newton's step can overshoot;
# - if it is computed on the host, `sorts_rows`: whether it needs one order of all the rows.
# It may have `parameters`, and `labels`: the range of a numeric outcome, with the words for it.
losses <- list(
  squared = list(kinds = numeric_outcomes, link = "identity", metric = "rmse", is_robust = FALSE),
  absolute = list(kinds = numeric_outcomes, link = "identity", metric = "mae", is_robust = TRUE),
  huber = list(kinds = numeric_outcomes, link = "identity", metric = "loss", is_robust = TRUE,
               parameters = list(slope = number_parameter(1, 0, Inf))),
  quantile = list(kinds = numeric_outcomes, link = "identity", metric = "loss", is_robust = TRUE),
  expectile = list(kinds = numeric_outcomes, link = "identity", metric = "loss", is_robust = FALSE,
                   parameters = list(level = number_parameter(0.5, 0, 1))),
  logistic = list(kinds = c("classes", "labels", numeric_outcomes), link = "logit",
                  metric = "log_loss", is_robust = FALSE,
                  labels = list(lowest = 0, highest = 1, words = "between 0 and 1")),
  multinomial = list(kinds = c("classes", "factors"), link = "softmax", metric = "log_loss",
                     is_robust = FALSE),
  poisson = list(kinds = numeric_outcomes, link = "log", metric = "loss", is_robust = FALSE,
                 hessian_power = function(own) 1, max_step = c(xgboost = 0.7, auto = 0.7),
                 labels = not_negative),
  gamma = list(kinds = numeric_outcomes, link = "log", metric = "loss", is_robust = FALSE,
               hessian_power = function(own) 0, max_step = c(xgboost = Inf, auto = 2),
               labels = positive),
  tweedie = list(kinds = numeric_outcomes, link = "log", metric = "loss", is_robust = FALSE,
                 hessian_power = function(own) 2 - own$power, max_step = c(xgboost = Inf, auto = 2),
                 labels = not_negative, parameters = list(power = number_parameter(1.5, 1, 2))),
  cox = list(kinds = "survival", link = "log", metric = "loss", is_robust = FALSE,
             hessian_power = function(own) 0, max_step = c(xgboost = Inf, auto = Inf),
             sorts_rows = TRUE),
  aft = list(kinds = "survival", link = "log", metric = "loss", is_robust = FALSE,
             hessian_power = function(own) 0, max_step = c(xgboost = Inf, auto = 2),
             parameters = list(distribution = noise_parameter,
                               scale = number_parameter(1, 0, Inf))),
  distribution = list(kinds = numeric_outcomes, link = "family", metric = "loss", is_robust = FALSE,
                      parameters = list(family = family_parameter)),
  rank = list(kinds = "number", link = "identity", metric = "ndcg", is_robust = FALSE,
              sorts_rows = FALSE, labels = relevance),
  custom = list(kinds = c(numeric_outcomes, "classes", "labels", "factors", "survival"),
                link = "identity", metric = character(), is_robust = FALSE, sorts_rows = FALSE)
)

label_rule <- function(outcome) (family_of(outcome) %||% losses[[outcome$loss]])$labels

check_between <- function(value, name, lowest, highest) {
  if (is_number(value) && value > lowest && value < highest) return(as.double(value))
  abort(ticked(name), " must lie between ", lowest, " and ", highest, ", not be ", described(value),
        ".")
}

#' Choose a loss, or write one
#'
#' The loss is what training makes small, so it decides what the model predicts: a mean, a median,
#' a probability or a time. It does the job of `family` in [glm()] and of `objective` in XGBoost.
#' [gbt_train()] picks one from the type of the outcome. To pick another, give its name; use
#' `gbt_loss()` to set its parameters, or to supply your own function.
#'
#' ```r
#' # Breaks of yarn are counts, so fit them as glm(family = poisson) would.
#' gbt_train(breaks ~ wool + tension, warpbreaks, loss = "poisson")
#'
#' # Their variance grows faster than their mean, which the Tweedie loss allows.
#' gbt_train(breaks ~ wool + tension, warpbreaks, loss = gbt_loss("tweedie", power = 1.3))
#' ```
#'
#' @section Which loss for which outcome:
#'
#' | Outcome | Loss | Predicts | Link | `metric = "loss"` reports |
#' |---|---|---|---|---|
#' | A number | `"squared"` (default) | The mean, like [lm()] | | RMSE |
#' | A number, with outliers | `"absolute"` | The median | | MAE |
#' | A number, with outliers | `"huber"` | Between mean and median | | Pseudo-Huber loss |
#' | A number, for an interval | `"quantile"` | Quantiles | | Pinball loss |
#' | A number, with uneven costs | `"expectile"` | An expectile | | Asymmetric squared error |
#' | A count | `"poisson"` | The mean | log | Half the deviance |
#' | An amount above 0 | `"gamma"` | The mean | log | Half the deviance |
#' | An amount that is often 0 | `"tweedie"` | The mean | log | Half the deviance |
#' | A number, with its spread | `"distribution"` | Its parameters | | Negative log likelihood |
#' | Two classes | `"logistic"` (default) | Probabilities | logit | Log loss |
#' | More classes | `"multinomial"` (default) | Probabilities | softmax | Log loss |
#' | A censored time | `"cox"` | Relative risk | log | Negative log partial likelihood per event |
#' | A censored time | `"aft"` | A time | log | Negative log likelihood |
#' | Relevance within groups | `"rank"` | A score to sort by | | 1 - NDCG |
#'
#' * `"absolute"`, `"huber"` and `"quantile"` resist outliers in the outcome. The other losses of a
#'   number fit a mean, which outliers dominate, and `preset = "auto"` warns of extreme ones.
#' * `"quantile"` fits the `quantiles` that you give to [gbt_train()], by default 0.5.
#'   `vignette("auto")` says when they are calibrated. If at least 1% of the outcomes equal the
#'   smallest or the largest, as when many claims are 0, no prediction goes past that value.
#' * `"logistic"` also takes proportions: numbers from 0 to 1.
#' * `"cox"` and `"aft"` take a `survival::Surv()`; see Survival times.
#' * `"poisson"`, `"gamma"` and `"tweedie"` predict the outcome's own total on the training rows,
#'   under `preset = "auto"`.
#' * `"rank"` is LambdaMART. It needs `groups`, relevances from 0 to 31, and weights that are the
#'   same within a group. A pair of rows counts if one of them is ranked among its group's first 32.
#'
#' @section Parameters:
#'
#' * `slope`, of `"huber"`, is the size of residual, in the outcome's units, beyond which the loss
#'   grows linearly instead of as a square. Lower it to resist outliers more; raise it to come
#'   nearer the mean. Unless you give it, `preset = "auto"` takes half the outcome's median distance
#'   from its median, and `preset = "xgboost"` takes 1.
#' * `level`, of `"expectile"`, is the weight of a prediction that is too low, between 0 and 1; one
#'   that is too high has `1 - level`. The default, 0.5, gives the mean. Raise it when predicting
#'   too little costs more: 0.8 makes that four times as costly.
#' * `power`, of `"tweedie"`, says how the variance grows: as the mean to this power. It lies
#'   between 1 (Poisson) and 2 (gamma), and is 1.5 by default. Lower it for outcomes that are like
#'   counts; raise it for amounts with a long tail.
#' * `distribution`, of `"aft"`, is that of the error in log time: `"normal"` (the default) for
#'   log-normal times, `"logistic"` for log-logistic ones, which have heavier tails, or `"extreme"`
#'   for Weibull ones.
#' * `scale`, of `"aft"`, is the spread of that error, in units of log time. With `NULL`, or by
#'   default under `"auto"`, it is estimated on rows that extra pilot fits hold out. Under
#'   `"xgboost"` it is 1 by default. Printing the model shows it.
#' * `family`, of `"distribution"`, is one of those below.
#'
#' @section Distributions:
#'
#' The distribution loss lets the spread of the outcome vary with the predictors, as its mean does.
#' [predict.gbt()] then gives the mean, `"parameters"`, any `"quantile"` and any `"interval"`.
#'
#' | `family` | For | Parameters | Raw scores |
#' |---|---|---|---|
#' | `"normal"` (default) | Any number | `mean`, `sd` | `mean`, log `sd` |
#' | `"student"` | Outliers | `location`, `scale`, `df` | `location`, log `scale`, log(`df`-1) |
#' | `"lognormal"` | Amounts above 0 | `meanlog`, `sdlog` | `meanlog`, log `sdlog` |
#' | `"gamma"` | Amounts above 0 | `shape`, `rate` | log mean, log `shape` |
#' | `"negative_binomial"` | Counts | `size`, `mu` | log `mu`, log `size` |
#'
#' One tree serves all the raw scores, and `monotone` holds for each. An offset of one column adds
#' to the first. To compare families, cross-validate each with `metric = "crps"`.
#'
#' Fitted distributions are too narrow for new rows, so `"auto"` calibrates their spread on held-out
#' rows, whenever it would calibrate quantiles: see [gbt_train()].
#'
#' @section Survival times:
#'
#' `"cox"` is the default for right-censored times and for `Surv(start, stop, event)`. It uses
#' Breslow's rule for ties. `strata()` in the formula gives each stratum its own baseline hazard, as
#' in `coxph()`. Give `groups` if one person has several rows.
#'
#' `"aft"`, the accelerated failure time model, takes right, left and interval censoring, and is the
#' default for the last two. Its response is `exp()` of the raw score: the median time, or for
#' `"extreme"` the Weibull scale.
#'
#' Both give curves with `predict(type = "survival", times =)`. For competing risks, fit a model of
#' each cause, with the other events as censored.
#'
#' @section Your own loss:
#'
#' Give `gradient`, a `function(score, y)` that returns `list(gradient =, hessian =)`: the first and
#' second derivatives of each row's loss with respect to its score.
#'
#' `score` is a vector, or a matrix with a column for each output. `y` has the same shape, with
#' classes as 0 and 1; a `Surv` outcome comes as it is. The hessian must not be negative, and may be
#' one number. gbt applies the weights, leaves out missing outcomes, fits the intercept by calling
#' the function, and grows the trees on the chosen device.
#'
#' Predictions are the raw scores, except that classes still get probabilities. There is no history
#' unless you give a `metric`. The model does not store the function, so give it again with `init`.
#'
#' @param name The name of a loss, from the table below.
#' @param ... The loss's parameters, by name; or, with no `name`, your own `gradient` function.
#' @returns A list of class `gbt_loss`, for the `loss` argument of [gbt_train()].
#' @examples
#' # Ozone has a few very high days. They pull up the mean, but hardly the Huber fit.
#' air <- na.omit(airquality)
#' by_mean <- gbt_train(Ozone ~ ., air, seed = 1)
#' by_huber <- gbt_train(Ozone ~ ., air, loss = gbt_loss("huber", slope = 5), seed = 1)
#' summary(cbind(mean = predict(by_mean, air), huber = predict(by_huber, air)))
#'
#' # Counts whose variance grows faster than their mean.
#' gbt_train(breaks ~ ., warpbreaks, loss = gbt_loss("tweedie", power = 1.3), seed = 1)
#'
#' # Your own loss: log(cosh(score - y)), with a constant in place of its second derivative.
#' log_cosh <- gbt_loss(gradient = function(score, y) {
#'   list(gradient = tanh(score - y), hessian = 0.5)
#' })
#' gbt_train(mpg ~ ., mtcars, loss = log_cosh, metric = "mae", seed = 1)
#' @export
gbt_loss <- function(name, ...) {
  given <- list(...)
  loss <- list(name = "custom", parameters = list())
  if ("gradient" %in% names(given)) {
    refuse_unknown(setdiff(dot_names(...), "gradient"), "gbt_loss", "gradient")
    if (!missing(name)) abort("Give `gbt_loss()` a name or a `gradient`, not both.")
    loss$gradient <- check_function(given$gradient, "gradient", "function(score, y)")
  } else {
    if (missing(name)) abort("`gbt_loss()` needs the name of a loss, or a `gradient` function.")
    loss$name <- check_choice(name, "loss", setdiff(names(losses), "custom"))
    own <- losses[[loss$name]]$parameters
    loss$parameters <- lapply(own, `[[`, "default")
    unknown <- setdiff(dot_names(...), names(loss$parameters))
    if (length(unknown) > 0) {
      abort("The ", name, " loss takes ",
            listed(ticked(names(loss$parameters)), none = "no parameter"),
            ", not ", if (unknown[1] == "") "an unnamed one" else ticked(unknown[1]), ".",
            if (name == "quantile") " Give `quantiles` to `gbt_train()`.")
    }
    if (name == "aft" && "scale" %in% names(given) && is.null(given$scale)) {
      loss$estimates_scale <- TRUE
      given$scale <- NULL
    }
    check <- function(value, name) own[[name]]$check(value, name)
    loss$parameters[names(given)] <- Map(check, given, names(given))
    loss$defaulted <- setdiff(names(loss$parameters), names(given))
  }
  structure(loss, class = "gbt_loss")
}

check_loss <- function(loss) {
  if (is.null(loss)) return(NULL)
  if (is.function(loss)) abort("Give a function as `loss = gbt_loss(gradient = ...)`.")
  if (!inherits(loss, "gbt_loss")) return(gbt_loss(loss))
  if (!is.null(loss$gradient)) return(loss)
  do.call(gbt_loss, c(list(loss$name), given_parameters(loss),
                      if (isTRUE(loss$estimates_scale)) list(scale = NULL)))
}

given_parameters <- function(loss) loss$parameters[!names(loss$parameters) %in% loss$defaulted]

check_quantiles <- function(quantiles) {
  if (!is.numeric(quantiles) || length(quantiles) == 0 || anyDuplicated(quantiles) > 0) {
    abort("`quantiles` must be distinct numbers between 0 and 1, not ", described(quantiles), ".")
  }
  sort(vapply(as.vector(quantiles), check_between, 0, "quantiles", 0, 1))
}

native_objective <- function(outcome) {
  widths <- target_widths(outcome)
  own <- losses[[outcome$loss]]$parameters
  fields <- list(parameter = outcome$quantiles %||% outcome$units %||% 1, noise = noises[1],
                 family = "normal")
  for (name in names(own)) fields[[own[[name]]$field]] <- outcome$parameters[[name]]
  list(loss = outcome$loss, link = match(outcome$link, links) - 1, widths = widths,
       noise = match(fields$noise, noises) - 1, family = match(fields$family, names(families)) - 1,
       parameters = rep_len(fields$parameter, sum(widths)),
       bounds = if (outcome$link == "family") family_bounds(outcome) else
         outcome$bounds[rep(seq_along(widths), widths), ])
}
