# The input and the call that gbt_train() would plan from.
job_of <- function(...) {
  frame_of <- gbt_train
  body(frame_of) <- quote(environment())
  read_job(frame_of(..., verbose = FALSE), parent.frame(), "gbt_train")
}

plan_of <- function(...) {
  job <- job_of(...)
  plan <- plan_fit(job$input, job$call)
  with_request(plan, job$call, plan$request$cuts %||% plan_cuts(plan, job$call))
}

quiet_call <- list(verbose = FALSE)

pick <- function(...) list(...)[[sample.int(...length(), 1)]]

# Arguments of gbt_train(), drawn from among those of fits that can stay on a GPU.
draw_settings <- function(columns) {
  list(
    preset = pick("auto", "xgboost"), trees = pick(1, 2, 5), learn_rate = pick(0.1, 0.5),
    tree_depth = pick(1, 3, 4, 7), min_n = pick(1, 2, 30), min_child_weight = pick(0, 1, 5),
    l2 = pick(0, 2), l1 = pick(0, 0.3), loss_reduction = pick(0, 0, 0.2),
    sample_size = pick(1, 0.6), mtry = pick(1, columns %/% 2, Inf), seed = sample.int(1000, 1),
    leaves = pick("scalar", "vector"),
    control = gbt_control(mtry_by = pick("node", "level", "tree"), max_step = pick(NULL, 0.4),
                          parallel_trees = pick(1, 1, 2), max_onehot = pick(0, 3, 20),
                          max_cat_group = pick(NULL, 3), leaf_smooth = pick(NULL, 15))
  )
}

# An outcome, a loss and metrics for each loss that a device computes, from mixed_data().
device_losses <- function(data) {
  positive <- data$number - min(data$number) + 0.1
  masked <- replace(data$targets, seq(1, length(data$targets), 7), NA)
  has_survival <- requireNamespace("survival", quietly = TRUE)
  Filter(Negate(is.null), list(
    squared = list(y = data$number, metric = c("rmse", "mae")),
    wild = list(y = replace(data$number, c(3, 50, 51), c(1e6, -1e5, 3e4)), loss = "squared"),
    targets = list(y = data$targets),
    masked = list(y = masked),
    absolute = list(y = data$number, loss = "absolute"),
    quantile = list(y = positive, quantiles = c(0.1, 0.5, 0.8)),
    huber = list(y = data$number, loss = "huber"),
    expectile = list(y = data$number, loss = "expectile"),
    logistic = list(y = data$binary, metric = c("log_loss", "error")),
    poisson = list(y = round(positive), loss = "poisson", offset = data$x$smooth),
    gamma = list(y = positive, loss = "gamma"),
    tweedie = list(y = positive * (data$x$count > 3), loss = "tweedie"),
    multinomial = list(y = data$classes, metric = c("error", "loss")),
    aft = if (has_survival) list(y = survival::Surv(positive, data$x$flag), loss = "aft")
  ))
}
