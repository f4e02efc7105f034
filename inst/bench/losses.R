# Held-out loss of gbt over XGBoost's, for each loss that both have, at the same settings.
# Then the pinball loss on the Ames house prices, beside every peer.
library(gbt)

rounds <- 150
splits <- 5
pinball <- function(y, p, level) mean(pmax(level * (y - p), (level - 1) * (y - p)))

task <- function(x, y, loss, params, score, ...) {
  list(x = x, y = y, loss = loss, params = params, score = score, extra = list(...))
}
without <- function(data, names) as.data.frame(data)[setdiff(names(data), names)]

ames <- without(modeldata::ames, "Sale_Price")
price <- modeldata::ames$Sale_Price / 1000
log_loss <- function(y, p, ...) {
  if (is.null(dim(p))) p <- cbind(1 - p, p)
  -mean(log(p[cbind(seq_along(y), y)]))
}
patients <- survival::rotterdam[c("year", "age", "meno", "size", "grade", "nodes", "pgr", "er",
                                  "hormon", "chemo")]
survived <- with(survival::rotterdam, survival::Surv(dtime / 365, death))

# No public data at hand has claims or queries, so these are drawn.
set.seed(1)
drawn <- data.frame(matrix(rnorm(2e5), ncol = 10))
effect <- with(drawn, 0.5 * X1 + 0.4 * sin(2 * X2) + 0.3 * X3 * X4 + 0.5 * (X5 > 1))
claims <- rpois(nrow(drawn), exp(effect - 1))
amounts <- rgamma(nrow(drawn), 2 * claims, 2)
relevance <- findInterval(effect + rnorm(nrow(drawn), sd = 0.5), c(0.3, 1, 1.5, 2))
queries <- rep(seq_len(nrow(drawn) / 20), each = 20)

ndcg_loss <- function(y, p, rows) {
  gain <- function(y, by) sum((2^y[order(-by)] - 1) / log2(seq_along(y) + 1))
  each <- mapply(function(y, p) gain(y, p) / gain(y, y), split(y, queries[rows]),
                 split(p, queries[rows]))
  1 - mean(each, na.rm = TRUE)
}

tasks <- list(
  squared = task(ames, price, "squared", list(objective = "reg:squarederror"),
                 function(y, p, ...) sqrt(mean((y - p)^2))),
  absolute = task(ames, price, "absolute", list(objective = "reg:absoluteerror"),
                  function(y, p, ...) mean(abs(y - p))),
  huber = task(ames, log(price), gbt_loss("huber", slope = 0.5),
               list(objective = "reg:pseudohubererror", huber_slope = 0.5,
                    base_score = median(log(price))),
               function(y, p, ...) mean(sqrt(1 + 4 * (y - p)^2) - 1) / 4),
  quantile = task(ames, price, "quantile",
                  list(objective = "reg:quantileerror", quantile_alpha = 0.8),
                  function(y, p, ...) pinball(y, p, 0.8), quantiles = 0.8),
  gamma = task(ames, price, "gamma", list(objective = "reg:gamma"),
               function(y, p, ...) mean(y / p - log(y / p) - 1)),
  logistic = task(without(modeldata::credit_data, "Status"), modeldata::credit_data$Status,
                  "logistic",
                  list(objective = "binary:logistic"), log_loss),
  multinomial = task(without(modeldata::hpc_data, "class"), modeldata::hpc_data$class,
                     "multinomial",
                     list(objective = "multi:softprob", num_class = 4), log_loss),
  poisson = task(drawn, claims, "poisson", list(objective = "count:poisson"),
                 function(y, p, ...) mean(poisson()$dev.resids(y, p, 1)) / 2),
  tweedie = task(drawn, amounts, "tweedie", list(objective = "reg:tweedie"),
                 function(y, p, ...) mean(2 * (sqrt(y) - sqrt(p))^2 / sqrt(p))),
  cox = task(patients, survived, "cox", list(objective = "survival:cox"), function(y, p, ...) {
    -survival::coxph(y ~ offset(log(p)), ties = "breslow")$loglik / sum(y[, 2])
  }),
  aft = task(patients, survived, "aft", list(objective = "survival:aft"), function(y, p, ...) {
    -mean(ifelse(y[, 2] == 1, dlnorm(y[, 1], log(p), log = TRUE),
                 plnorm(y[, 1], log(p), lower.tail = FALSE, log.p = TRUE)))
  }),
  rank = task(drawn, relevance, "rank", list(objective = "rank:ndcg"), ndcg_loss)
)

# Runs of 20 rows stay together, as the queries do.
held_out <- function(rows, split) {
  set.seed(split)
  rep(runif(ceiling(rows / 20)) < 0.3, each = 20)[seq_len(rows)]
}

xgboost_matrix <- function(task, rows) {
  y <- task$y[rows]
  labels <- switch(task$params$objective,
    "survival:cox" = list(label = y[, 1] * (2 * y[, 2] - 1)),
    "survival:aft" = list(label_lower_bound = y[, 1], label_upper_bound = y[, 1] / y[, 2]),
    "rank:ndcg" = list(label = y, qid = queries[rows]),
    list(label = as.numeric(y) - is.factor(y))
  )
  do.call(xgboost::xgb.DMatrix, c(list(task$x[rows, ]), labels))
}

compare <- function(task, split) {
  test <- held_out(nrow(task$x), split)
  ours <- do.call(gbt_train, c(task$extra, list(
    task$x[!test, ], task$y[!test], loss = task$loss,
    groups = if (identical(task$loss, "rank")) queries[!test],
    preset = "xgboost", trees = rounds, learn_rate = 0.1, tree_depth = 4, verbose = FALSE
  )))
  theirs <- xgboost::xgb.train(c(task$params, eta = 0.1, max_depth = 4),
                               xgboost_matrix(task, !test), rounds)
  vapply(list(ours, theirs), function(fit) {
    task$score(task$y[test], drop(suppressWarnings(predict(fit, task$x[test, ]))), test)
  }, 0)
}

quantile_learners <- list(
  gbt = function(x, y, new, level) {
    predict(gbt_train(x, y, quantiles = level, seed = 1, verbose = FALSE), new)
  },
  xgboost = function(x, y, new, level) {
    params <- list(objective = "reg:quantileerror", quantile_alpha = level)
    predict(xgboost::xgb.train(params, xgboost::xgb.DMatrix(x, label = y), 100), new)
  },
  lightgbm = function(x, y, new, level) {
    set <- lightgbm::lgb.Dataset(data.matrix(x), label = y,
                                 categorical_feature = which(vapply(x, is.factor, NA)))
    predict(lightgbm::lgb.train(list(objective = "quantile", alpha = level, verbosity = -1), set),
            data.matrix(new))
  },
  catboost = function(x, y, new, level) {
    params <- list(loss_function = paste0("Quantile:alpha=", level), logging_level = "Silent",
                   allow_writing_files = FALSE)
    fit <- catboost::catboost.train(catboost::catboost.load_pool(x, y), params = params)
    catboost::catboost.predict(fit, catboost::catboost.load_pool(new))
  }
)

# Arguments pick losses, and libraries for the second table.
chosen <- function(items) {
  items[names(items) %in% commandArgs(TRUE) | length(commandArgs(TRUE)) == 0]
}

for (name in names(chosen(tasks))) {
  losses <- rowMeans(vapply(seq_len(splits), compare, numeric(2), task = tasks[[name]]))
  cat(sprintf("%-12s gbt %-9.5g xgboost %-9.5g ratio %.3f\n", name, losses[1], losses[2],
              losses[1] / losses[2]))
}

for (name in names(chosen(quantile_learners))) {
  losses <- vapply(c(0.1, 0.5, 0.9), function(level) {
    mean(vapply(1:3, function(split) {
      test <- held_out(nrow(ames), split)
      predicted <- suppressWarnings(quantile_learners[[name]](ames[!test, ], price[!test],
                                                              ames[test, ], level))
      pinball(price[test], predicted, level)
    }, 0))
  }, 0)
  cat(sprintf("%-12s pinball at 0.1, 0.5, 0.9: %s\n", name, toString(sprintf("%.3f", losses))))
}
