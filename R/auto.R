# `preset = "auto"`: settings from the size and kind of the data, and rounds from a pilot fit.
# docs/benchmarks.md says what each is worth.

# With more scores than this, the pilot holds out one set of rows instead of each fold in turn.
most_folded_scores <- 30000
fewest_pilot_rows <- 20

# A power of two near the spread of each numeric target; 1 unless they differ much.
target_scales <- function(outcome, set) {
  if (outcome$kind != "targets" || outcome$link != "identity") return(1)
  wanted <- max(0, 1e4 - count_before(set$cluster, NROW(set$labels)))
  first <- join_rows(set$cluster, utils::head(set$labels, wanted))
  spreads <- apply(first, 2, stats::sd, na.rm = TRUE)
  is_known <- is.finite(spreads) & spreads > 0
  is_even <- !any(is_known) || max(spreads[is_known]) <= 4 * min(spreads[is_known])
  if (is_even) 1 else ifelse(is_known, 2^round(log2(spreads)), 1)
}

# The power of two nearest the weights' geometric mean. Whole logarithms add up alike in any order.
weight_unit <- function(set) {
  if (is.null(set$weights)) return(1)
  total <- joined_count(set$cluster, sum(floor(log2(set$weights) + 0.5)))
  2^floor(total / set$joined_rows + 0.5)
}

auto_settings <- function(given, outcome, set, columns) {
  rows <- set$joined_rows
  widest <- max(target_widths(outcome))
  is_softmax <- outcome$link == "softmax"
  rate <- if (rows < 5000) 0.03 else if (rows < 1e5) 0.05 else 0.1
  settings <- list(
    # Many classes share each step, and their hessians are doubled.
    learn_rate = if (is_softmax) min(0.3, signif(rate * widest^0.6, 2)) else rate,
    trees = if (is.null(given[["stop_iter"]])) 300 else 3000,
    tree_depth = if (is.finite(given[["max_leaves"]] %||% Inf)) Inf else if (rows < 1e5) 6 else 8,
    min_n = if (rows < 100) 5 else 10, min_child_weight = 0.01, l2 = 0.3, sample_size = 0.9,
    mtry = min(columns, ceiling(max(3 * sqrt(columns), columns / 5))),
    # With vector leaves, a target of far more spread would choose every split.
    leaves = if (outcome$loss == "squared" &&
                   length(target_scales(outcome, set)) > 1) "scalar" else "vector",
    max_cat_group = Inf, cat_smooth = if (has_classes(outcome)) 2 else 10, level_cost = 0.3,
    split_noise = 1, leaf_smooth = min(40, ceiling(rows / 10))
  )
  # The gradients of a quantile are little more than signs, and its value for few rows is noise.
  if (outcome$loss == "quantile") {
    settings <- utils::modifyList(settings, list(min_child_weight = min(10, max(1, rows / 100)),
                                                 learn_rate = max(rate, 0.05), split_noise = 0))
  }
  # Or weights that add up to 1 would leave nothing to outweigh the penalties.
  weighed <- c("min_child_weight", "l2", "cat_smooth")
  replace(settings, weighed, lapply(settings[weighed], `*`, weight_unit(set)))
}

chooses_rounds <- function(plan, call) {
  call$preset == "auto" &&
    is.null(c(call$init, call$given[["trees"]], call$given[["stop_iter"]])) &&
    plan$outcome$loss != "custom" && plan$sets$train$joined_rows >= fewest_pilot_rows
}

# The sets of each pilot fit, as rows of the training set.
pilot_sets <- function(set, outcome, seed) {
  rows <- NROW(set$labels)
  units <- joined_count(set$cluster, if (is.null(set$groups)) rows else length(unique(set$groups)))
  if (units < 2) return(list())
  # Calibration needs every row that it can get.
  scores <- set$joined_rows * if (outcome$loss == "quantile") 1 else output_count(outcome)
  held <- if (scores > most_folded_scores) {
    share <- min(0.2, 1e5 / set$joined_rows)
    list(draw_hold_out(share, seq_len(rows), set$groups, seed, set$cluster))
  } else {
    fold <- joined_folds(min(4, units), c(set, rows = rows), outcome, seed)
    own <- own_rows(set$cluster, fold, rows)
    lapply(sort(unique(fold)), function(k) which(own == k))
  }
  lapply(held, function(held) {
    list(train = part_of_set(set, without(seq_len(rows), held)),
         validation = part_of_set(set, held))
  })
}

part_of_set <- function(set, rows) {
  table <- set$table
  table$selected <- rows
  part <- native_dataset(table, c(set, has_gaps = set$has_masks))
  part$table$selected <- set$table$selected[rows] %||% rows
  part
}

can_be_judged <- function(sets, outcome) {
  all(vapply(sets, function(set) all(has_labels(set)) && !lacks_events(set, outcome), NA))
}

# Pilots take steps several times as long, and the fit then takes that many times their rounds.
choose_rounds <- function(plan, call) {
  outcome <- plan$outcome
  set <- plan$sets$train
  # Each target must count alike in the pilots' loss.
  scales <- if (outcome$loss == "huber") 1 else target_scales(outcome, set)
  output_scales <- rep(scales, each = max(1, length(outcome$quantiles)))
  if (length(scales) > 1) {
    set$labels <- sweep(set$labels, 2, scales, `/`)
    if (!is.null(set$offset)) {
      set$offset <- sweep(matrix(set$offset, nrow(set$labels), length(output_scales)), 2,
                          output_scales, `/`)
    }
  }
  folds <- Filter(function(sets) can_be_judged(sets, outcome),
                  pilot_sets(set, outcome, plan$settings$seed))
  if (length(folds) == 0) return(plan)
  cuts <- plan$request$cuts %||% plan_cuts(plan, call)
  haste <- max(1, min(4, (if (outcome$link == "softmax") 0.8 else 0.4) / plan$settings$learn_rate))
  # Calibration needs pilots that err as the fit will.
  if (outcome$loss == "quantile") haste <- 1
  settings <- plan$settings
  settings$metric <- c(loss = "loss")
  if (!is.null(settings$intercept)) settings$intercept <- settings$intercept / output_scales
  settings$learn_rate <- haste * settings$learn_rate
  settings$trees <- ceiling((if (length(folds) > 1) 2000 else 1000) / haste)
  settings$stop_iter <- min(100, max(10, ceiling(2 / settings$learn_rate)))
  if (outcome$loss == "quantile") settings$stop_iter <- 100
  pilots <- lapply(folds, function(sets) {
    pilot <- list(schema = plan$schema, sets = sets, outcome = outcome, settings = settings)
    pilot$request <- c(train_request(pilot, call), list(cuts = cuts))
    pilot
  })
  run <- train_folds(pilots, call[c("verbose", "cluster")], least_gain = 3e-4)
  # More rows bear more rounds.
  growth <- set$joined_rows / folds[[1]]$train$joined_rows
  plan$settings$trees <- ceiling(run$best_iter * haste * growth)
  if (outcome$loss == "quantile" && is.null(settings$intercept)) {
    plan$settings$trees <- rounds <- min(plan$settings$trees, max(run$history$iter))
    plan$settings$calibration <- output_scales * calibrate_quantiles(run$models, rounds, pilots,
                                                                     call$runtime)
  }
  plan$request <- c(train_request(plan, call), list(cuts = cuts))
  plan
}

weighted_quantile <- function(values, weights, level) {
  order <- order(values, na.last = NA)
  values[order[which(cumsum(weights[order]) >= level * sum(weights[order]))[1]]]
}

# Fitted quantiles are too close together for new rows. Each is shifted so that the right share of
# the pilots' held-out rows lies below it. A shift changes how they sort, so it takes a few passes.
calibrate_quantiles <- function(models, rounds, pilots, runtime) {
  sets <- lapply(pilots, function(pilot) pilot$sets$validation)
  levels <- pilots[[1]]$outcome$quantiles
  joined <- lapply(sets, joined_labels)
  labels <- do.call(rbind, lapply(joined, function(set) as.matrix(set$labels)))
  labels <- labels[, rep(seq_len(ncol(labels)), each = length(levels)), drop = FALSE]
  weights <- unlist(lapply(joined, `[[`, "weights")) %||% rep(1, nrow(labels))
  shifts <- numeric(ncol(labels))
  for (pass in 1:3) {
    predicted <- do.call(rbind, Map(function(model, set) {
      model$intercept <- model$intercept + shifts
      join_rows(set$cluster, predict_natively(model, set, "response", rounds, runtime))
    }, models, sets))
    shifts <- shifts + mapply(weighted_quantile, matrix_columns(labels - predicted), list(weights),
                              levels, USE.NAMES = FALSE)
  }
  shifts
}
