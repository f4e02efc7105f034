// A one-way analysis of variance tells the noise within a factor's levels from the variance between
// them. Their ratio is the number of rows at which a level's mean is half signal. A bootstrap
// doubles the noise.
#include "level_smoothing.h"

#include "../base/parallel.h"

#define MOST_SMOOTHING 24.0

typedef struct {
  int64_t weight;
  int64_t sum;
} LevelSums;

typedef struct {
  const Forest *forest;
  double label_unit;
  double weight_unit;  // brings every weight under 1
  double scale;
  LevelSums *levels;  // [thread][bin]
} Anova;

// Summed over outputs.
typedef struct {
  double within;
  double between;
  double within_df;
  double between_df;
  double mass;  // by which the variance of the levels' effects adds to `between`
} SumsOfSquares;

static void add_output(const Anova *anova, int32_t column, int32_t output, LevelSums *levels,
                       SumsOfSquares *squares) {
  const Training *training = &anova->forest->training;
  const Dataset *set = &training->sets[TRAINING_SET];
  int32_t bins = training->binning.features[column].bins;
  double unit = anova->label_unit, centre = anova->forest->ranges[output].centre * unit;
  int64_t all_squares = 0, rows = 0;
  CLEAR(levels, bins);
  for (Run run = {0}; table_next_run(&set->table, column, &run);) {
    for (int32_t i = 0; i < run.count; i++) {
      double label = output_label(set, &training->objective, run.rows[i], output) * unit - centre;
      if (isnan(label)) continue;
      double weight = row_weight(set, run.rows[i]) * anova->weight_unit;
      LevelSums *level = &levels[isnan(run.values[i]) ? MISSING_BIN : (int32_t)run.values[i]];
      level->weight += to_fine(weight, anova->scale, true);
      level->sum += to_fine(weight * label, anova->scale, false);
      all_squares += to_fine(weight * label * label, anova->scale, false);
      rows++;
    }
  }
  double weight = 0, squared_weights = 0, sum = 0, explained = 0, present = 0;
  for (int32_t bin = 0; bin < bins; bin++) {
    if (levels[bin].weight == 0) continue;
    double own_weight = (double)levels[bin].weight, own_sum = (double)levels[bin].sum;
    weight += own_weight;
    squared_weights += own_weight * own_weight;
    sum += own_sum;
    explained += own_sum * own_sum / own_weight;
    present++;
  }
  squares->within += larger((double)all_squares - explained, 0);
  squares->between += explained - sum * sum / weight;
  squares->within_df += (double)rows - present;
  squares->between_df += present - 1;
  squares->mass += (weight - squared_weights / weight) * (double)rows / weight;
}

static void analyse_factor(void *context, int64_t column, int32_t thread) {
  const Anova *anova = context;
  const Training *training = &anova->forest->training;
  if (!isnan(anova->forest->cat_smooth[column])) return;
  SumsOfSquares squares = {0};
  for (int32_t k = 0; k < training->shape.outputs; k++) {
    add_output(anova, (int32_t)column, k,
               anova->levels + thread * (training->binning.most_levels + 1LL), &squares);
  }
  double noise = squares.within / larger(squares.within_df, 1);
  double signal = (squares.between - squares.between_df * noise) / larger(squares.mass, DBL_MIN);
  bool is_known = squares.within_df > squares.between_df / 4 && signal > 0;
  anova->forest->cat_smooth[column] =
      is_known ? floor(smaller(2 * noise / signal, MOST_SMOOTHING)) : MOST_SMOOTHING;
}

bool smooth_factors(Forest *forest) {
  Job *job = forest->job;
  const Binning *binning = &forest->training.binning;
  const Dataset *set = &forest->training.sets[TRAINING_SET];
  int64_t rows = set->table.rows, total = 0;
  RESERVE(job, forest->cat_smooth, binning->count);
  for (int32_t j = 0; j < binning->count; j++)
    forest->cat_smooth[j] = binning->features[j].smoothing;
  if (binning->factors == 0) return true;
  double heaviest = 0;
  for (int64_t row = 0; row < rows; row++) heaviest = larger(heaviest, row_weight(set, row));
  Anova anova = {forest, forest_label_unit(forest), scale_under(exponent_field(heaviest), 0),
                 sum_scale(exponent_field(1), rows), NULL};
  for (int64_t row = 0; row < rows; row++) {
    total += to_fine(row_weight(set, row) * anova.weight_unit, anova.scale, true);
  }
  RESERVE(job, anova.levels, job->threads * (binning->most_levels + 1LL));
  TRY(parallel_for_long(job, binning->count,
                        5.0 * (double)rows * binning->factors * forest->training.shape.outputs,
                        analyse_factor, &anova));
  double mean_weight = (double)total / anova.scale / (double)rows / anova.weight_unit;
  for (int32_t j = 0; j < binning->count; j++) {
    binning->features[j].smoothing = forest->cat_smooth[j] * mean_weight;
  }
  job_free(job, anova.levels);
  return true;
}
