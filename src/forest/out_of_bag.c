#include "out_of_bag.h"

#include "../base/parallel.h"

// Leaves can be pure, and one sure mistake must not make the log loss infinite.
#define LEAST_SHARE 1e-6

enum { TASK_ROWS = 16384 };

typedef struct {
  int64_t loss;
  int64_t weight;
} LossSum;

typedef struct {
  const Forest *forest;
  const double *quantiles;
  int32_t per_output;  // columns
  View predictions;
  double unit;
  double scale;
  LossSum *sums;  // [task]
} Scoring;

static double cell_error(const Scoring *scoring, int32_t column, double label, double predicted) {
  if (scoring->forest->training.objective.link != LINK_IDENTITY) {
    return -exact_log(larger(label > 0 ? predicted : 1 - predicted, LEAST_SHARE));
  }
  double miss = label * scoring->unit - predicted * scoring->unit;
  if (!scoring->quantiles) return miss * miss;
  return miss * (scoring->quantiles[column % scoring->per_output] - (miss < 0));
}

static void score_rows(void *context, int64_t task, int32_t thread) {
  (void)thread;
  const Scoring *scoring = context;
  const Training *training = &scoring->forest->training;
  const Dataset *set = &training->sets[TRAINING_SET];
  LossSum sum = {0, 0};
  for (int32_t column = 0; column < scoring->predictions.shape.extent[1]; column++) {
    int32_t output = column / scoring->per_output;
    const double *predicted = matrix_column(&scoring->predictions, 0, column);
    for (int64_t row = task * TASK_ROWS; row < min_i64((task + 1) * TASK_ROWS, set->table.rows);
         row++) {
      double label = output_label(set, &training->objective, row, output);
      bool is_other_class = training->objective.link == LINK_SOFTMAX && label == 0;
      if (isnan(label) || isnan(predicted[row]) || is_other_class) continue;
      double weight = row_weight(set, row);
      sum.loss += to_fine(weight * cell_error(scoring, column, label, predicted[row]),
                          scoring->scale, false);
      sum.weight += to_fine(weight, scoring->scale, true);
    }
  }
  scoring->sums[task] = sum;
}

bool out_of_bag_error(const Forest *forest, const double *quantiles, View predictions,
                      double *error) {
  bool is_numeric = forest->training.objective.link == LINK_IDENTITY;
  // The fine scales have room for 16 draws, and so for a log loss.
  Scoring scoring = {forest,
                     quantiles,
                     (int32_t)predictions.shape.extent[1] / forest->training.shape.outputs,
                     predictions,
                     forest_label_unit(forest),
                     forest_weight_scale(forest, (double)predictions.shape.extent[1]),
                     NULL};
  int64_t tasks = divide_up(predictions.shape.extent[0], TASK_ROWS);
  RESERVE(forest->job, scoring.sums, tasks);
  TRY(parallel_for_long(forest->job, tasks, 10 * (double)shape_size(&predictions.shape), score_rows,
                        &scoring));
  LossSum total = {0, 0};
  for (int64_t task = 0; task < tasks; task++) {
    total.loss += scoring.sums[task].loss;
    total.weight += scoring.sums[task].weight;
  }
  double mean = total.weight > 0 ? (double)total.loss / (double)total.weight : (double)NAN;
  *error = !is_numeric ? mean : (quantiles ? mean : sqrt(mean)) / scoring.unit;
  return true;
}
