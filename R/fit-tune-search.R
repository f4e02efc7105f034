# The trials that gbt_tune() chooses for itself. Each setting has a rising ladder of values, and a
# point is a position on each ladder. Values are written out, so every platform tries the same.

# Those in hessians or rows are multiplied as the defaults are. `mtry` is a share of the columns.
search_values <- list(
  learn_rate = c(0.01, 0.02, 0.05, 0.1, 0.2, 0.3),
  tree_depth = c(2, 3, 4, 5, 6, 7, 8, 10),
  min_n = c(2, 5, 10, 20, 50),
  min_child_weight = c(0.001, 0.01, 0.1, 1, 5),
  l2 = c(0.01, 0.05, 0.3, 2, 10),
  sample_size = c(0.5, 0.7, 0.9, 1),
  mtry = c(0.1, 0.2, 0.35, 0.5, 0.75, 1),
  max_onehot = c(3, 64),
  cat_smooth = c(0.5, 2, 10, 40),
  level_cost = c(0, 0.1, 0.3, 1),
  split_noise = c(0, 0.3, 1, 3, 10, 30, 100),
  leaf_smooth = c(0, 3, 10, 40, 120, 400),
  linear_leaves = c(FALSE, TRUE)
)

# Under the squared loss a row's hessian is its weight, so all `min_child_weight` up to 1 are alike.
child_row_counts <- c(3, 10, 30)

# These matter most, and on any data, so every random point draws them. It keeps each of the others
# at its default half of the time: a point that is far off in all of them seldom does well.
always_drawn <- c("learn_rate", "tree_depth", "mtry", "split_noise", "linear_leaves")

# A user who constrains a model wants one that can be read. Lines would make a sparse matrix dense.
may_gain_from_lines <- function(plan) {
  is.null(c(plan$settings$monotone, plan$settings$interactions, plan$sets$train$table$slots)) &&
    any(plan$request$cuts$counts > 1)
}

searched_settings <- function(plan, call) {
  has_wide_factor <- max(level_counts(plan$schema)) > 3
  setdiff(names(search_values), c(
    unlist(lapply(names(call$given), same_setting)),
    # With rounds to match, a lower rate is only slower and a little better.
    if (finds_own_rounds(call)) "learn_rate",
    if (!has_wide_factor) c("max_onehot", "cat_smooth", "level_cost"),
    if (!may_gain_from_lines(plan)) "linear_leaves",
    if (call$preset == "xgboost") settings_of("gbt_control")
  ))
}

# Each ladder holds the setting's default, and those of the `candidates`.
search_ladders <- function(plan, call, copies, candidates) {
  ladder <- function(name) {
    values <- search_values[[name]]
    if (name == "min_child_weight" && plan$outcome$loss == "squared") values <- child_row_counts
    traits <- setting_table[[name]]$traits
    if ("weight" %in% traits) values <- values * penalty_unit(plan$outcome, plan)
    if ("per_copy" %in% traits) values <- values * round(copies)
    if (name == "mtry") values <- ceiling(signif(values * length(plan$schema$names), 9))
    needs_sample <- plan$settings$sampling == "gradient" || isTRUE(call$given[["concat_pages"]])
    if (name == "sample_size" && needs_sample) values <- values[values < 1]
    starts <- unlist(lapply(unname(candidates), `[[`, name))
    sort(unique(c(values, plan$settings[[name]], starts)))
  }
  sapply(searched_settings(plan, call), ladder, simplify = FALSE)
}

# Gives `draw(values, count)`, which takes each of `values` about equally often, in a random order.
even_drawer <- function(seed) {
  draws <- 0
  function(values, count) {
    draws <<- draws + 1
    size <- ceiling(count / length(values)) * length(values)
    order <- native("shuffle", list(rows = size, draw = draws, seed = seed))$order
    rep_len(values, size)[order[seq_len(count)]]
  }
}

# A matrix of points by settings.
point_matrix <- function(ladders, count, positions) {
  matrix(vapply(names(ladders), positions, numeric(count)), count, length(ladders),
         dimnames = list(NULL, names(ladders)))
}

# The candidates of the pilots, and then each with linear leaves.
starting_points <- function(ladders, settings, candidates) {
  points <- point_matrix(ladders, length(candidates), function(name) {
    values <- lapply(candidates, function(changes) changes[[name]] %||% settings[[name]])
    as.double(match(unlist(values), ladders[[name]]))
  })
  if (!"linear_leaves" %in% names(ladders)) return(points)
  rbind(points, `[<-`(points, , "linear_leaves", 2))
}

random_points <- function(count, ladders, defaults, draw) {
  point_matrix(ladders, count, function(name) {
    drawn <- as.double(draw(seq_along(ladders[[name]]), count))
    if (name %in% always_drawn) drawn else ifelse(draw(0:1, count), drawn, defaults[1, name])
  })
}

# Each point takes each setting from one of two `parents`, and a third of the time moves it a step.
nearby_points <- function(count, ladders, parents, draw) {
  pairs <- cbind(draw(seq_len(nrow(parents)), count), draw(seq_len(nrow(parents)), count))
  point_matrix(ladders, count, function(name) {
    inherited <- parents[pairs[cbind(seq_len(count), draw(1:2, count))], name]
    pmin(pmax(inherited + draw(c(-1, 0, 0, 0, 0, 1), count), 1), length(ladders[[name]]))
  })
}

# The first `count` points that `make(count)` gives and that are not `tried`; fewer if it has none.
untried_points <- function(count, tried, make) {
  points <- tried
  for (attempt in 1:20) {
    if (ncol(tried) == 0 || nrow(points) >= nrow(tried) + count) break
    points <- unique(rbind(points, make(count)))
  }
  utils::head(points[-seq_len(nrow(tried)), , drop = FALSE], count)
}

# How many times higher the rate of the quick trials is. They need that many times fewer rounds.
quick_speedup <- function(plan, call) {
  if (!finds_own_rounds(call) || !is.null(call$given[["learn_rate"]])) return(1)
  max(1, min(4, (if (plan$outcome$link == "softmax") 0.8 else 0.4) / plan$settings$learn_rate))
}

# A deep tree costs more than a shallow one and learns more, so quick trials get about equal work.
quick_limits <- function(settings, speedup) {
  list(trees = ceiling(1200 / min(10, settings$tree_depth)), stop_iter = ceiling(60 / speedup))
}

# The number of trials in each stage. The first begins with the defaults.
stage_sizes <- function(count, speedup) {
  repeated <- if (speedup > 1) round(count / 10) else 0
  nearby <- floor((count - repeated) / 4)
  c(random = count - repeated - 2 * nearby, nearby = nearby, nearby = nearby, repeated = repeated)
}

search_own <- function(tuner, count, copies) {
  plan <- tuner$plan
  starts <- plan_candidates(plan, tuner$call)
  ladders <- search_ladders(plan, tuner$call, copies, starts)
  speedup <- quick_speedup(plan, tuner$call)
  sizes <- stage_sizes(count, speedup)
  total_cost <- count - 1 - sizes[["repeated"]] + (1 + sizes[["repeated"]]) * speedup
  draw <- even_drawer(plan$settings$seed)
  # A short search must still have room for points that are far from these.
  points <- utils::head(starting_points(ladders, plan$settings, starts),
                        ceiling(sizes[["random"]] / 2))
  defaults <- points[1, , drop = FALSE]
  for_copies <- if (round(copies) > 1) plan$settings[settings_with("per_copy")]
  try_points <- function(points, speedups) {
    trials <- lapply(seq_len(nrow(points)), function(i) {
      rate <- plan$settings$learn_rate
      trial <- c(list(learn_rate = if (speedups[i] > 1) signif(rate * speedups[i], 2) else rate),
                 for_copies)
      replace(trial, names(ladders), Map(`[`, ladders, points[i, ]))
    })
    if (length(trials) == 0) return(invisible())
    candidates <- Map(function(trial, speedup) {
      plan_trial(tuner, trial, if (speedup > 1) quick_limits(c(trial, plan$settings), speedup))
    }, trials, speedups)
    run_trials(tuner, trials, candidates, speedup / speedups / total_cost, least_gain_share(plan))
  }
  best_points <- function(count, but = NULL) {
    ranked <- setdiff(ranked_trials(tuner$ended$scores, plan$settings), but)
    points[utils::head(ranked, count), , drop = FALSE]
  }

  points <- rbind(points, untried_points(sizes[["random"]] - nrow(points), points, function(count) {
    random_points(count, ladders, defaults, draw)
  }))
  try_points(points, c(1, rep(speedup, nrow(points) - 1)))
  for (size in sizes[names(sizes) == "nearby"]) {
    parents <- best_points(max(2, ceiling(size / 2)))
    added <- untried_points(size, points, function(count) {
      nearby_points(count, ladders, parents, draw)
    })
    points <- rbind(points, added)
    try_points(added, rep(speedup, nrow(added)))
  }
  repeated <- best_points(sizes[["repeated"]], but = 1)
  try_points(repeated, rep(1, nrow(repeated)))
}
