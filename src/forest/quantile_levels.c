#include "out_of_bag.h"

enum { CELLS = 1 << 16 };

// With few rows, or few trees for each, the ranks are noisy, so the levels are shrunk toward the
// quantiles asked for.
#define PRIOR_ROWS 30.0
#define PRIOR_TREES 10.0

static void calibrate_target(const Forest *forest, const double *ranks, int64_t *weights,
                             const double *quantiles, int32_t count, double *levels) {
  const Dataset *set = &forest->training.sets[TRAINING_SET];
  double scale = forest_weight_scale(forest, 1);
  int64_t total = 0, rows = 0;
  CLEAR(weights, CELLS);
  for (int64_t row = 0; row < set->table.rows; row++) {
    if (isnan(ranks[row])) continue;
    int64_t weight = to_fine(row_weight(set, row), scale, true);
    weights[min_i64((int64_t)(ranks[row] * CELLS), CELLS - 1)] += weight;
    total += weight;
    rows++;
  }
  COPY(levels, quantiles, count);
  if (rows == 0) return;
  double trees =
      forest->trees_grown * (1 - (double)forest->forest_training.bag.rate[0] / (double)EVERY_ROW);
  double own_share = 1 / (1 + PRIOR_ROWS / (double)rows + PRIOR_TREES / trees);
  for (int64_t q = 0, cell = 0, passed = weights[0]; q < count; q++) {
    while ((double)passed < quantiles[q] * (double)total) passed += weights[++cell];
    levels[q] =
        smaller((1 - own_share) * quantiles[q] + own_share * ((double)cell + 0.5) / CELLS, 1);
  }
}

bool calibrate_levels(const Forest *forest, Voting out_of_bag, const double *quantiles,
                      double *levels) {
  const Dataset *set = &forest->training.sets[TRAINING_SET];
  int64_t rows = set->table.rows, targets = forest->training.shape.outputs, *weights = NULL;
  double *ranks = NULL;
  RESERVE(forest->job, ranks, rows * targets);
  RESERVE(forest->job, weights, CELLS);
  out_of_bag.ranks_labels = true;
  TRY(forest_vote(&out_of_bag, set, mutable_matrix(ranks, rows, targets)));
  for (int64_t target = 0; target < targets; target++) {
    calibrate_target(forest, ranks + target * rows, weights, quantiles, out_of_bag.level_count,
                     levels + target * out_of_bag.level_count);
  }
  job_free(forest->job, ranks);
  return true;
}
