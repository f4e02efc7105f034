// Areas under the ROC, precision-recall and Lorenz curves. Rows are ranked from the highest score
// down, and each tie adds one step. Masses and steps are integers, so their order cannot change a
// bit.
#ifndef GBT_MATHS_CURVE_H
#define GBT_MATHS_CURVE_H

#include "fixed.h"
#include "loss.h"

// That of one label, or of one class against the rest.
typedef struct {
  bool is_precision;
  bool is_reversed;  // of two classes, the first is the positive one
  int32_t output;
  double scale;  // of the weights
  // Only for a Lorenz curve, which sets the weighted labels against the weights.
  double label_scale;
  bool ranks_labels;  // in place of the scores
} Curve;

typedef struct {
  int64_t positive;
  int64_t negative;
} Masses;

MATHS Masses add_masses(Masses a, Masses b) {
  Masses sum = {a.positive + b.positive, a.negative + b.negative};
  return sum;
}

// These rise as the scores fall. A class's score ranks the rows only beside those of the others.
MATHS void curve_keys(const LossInput *input, const Curve *curve, int64_t first, int32_t count,
                      uint64_t *keys) {
  const double *score =
      matrix_column(curve->ranks_labels ? &input->labels : &input->scores, first, curve->output);
  if (input->objective.link != LINK_SOFTMAX) {
    for (int32_t i = 0; i < count; i++)
      keys[i] = ~key_of(curve->is_reversed ? -score[i] : score[i]);
    return;
  }
  double top[LANES], total[LANES];
  softmax_parts(&input->scores, &input->objective.outputs[curve->output], first, count, top, total);
  for (int32_t i = 0; i < count; i++) keys[i] = ~key_of(exact_exp(score[i] - top[i]) / total[i]);
}

// A label that is no class is its row's share of being positive.
MATHS Masses row_masses(const LossInput *input, const Curve *curve, int64_t row) {
  const Output *output = &input->objective.outputs[curve->output];
  double label = *matrix_column(&input->labels, row, output->target);
  double weight = weight_of(input, row);
  if (curve->label_scale > 0) {
    Masses amounts = {to_fine(weight * label, curve->label_scale, true),
                      to_fine(weight, curve->scale, true)};
    return amounts;
  }
  double share =
      input->objective.link == LINK_SOFTMAX ? label == curve->output - output->first : label;
  if (curve->is_reversed) share = 1 - share;
  Masses masses = {to_fine(unless_masked(label, weight * share), curve->scale, true),
                   to_fine(unless_masked(label, weight * (1 - share)), curve->scale, true)};
  return masses;
}

#define AREA_SCALE 0x1p61

// From the masses before a tie and through it. Precision is averaged over the positive rows.
MATHS int64_t area_step(const Curve *curve, Masses before, Masses through, Masses all) {
  double positive = (double)(through.positive - before.positive);
  double negative = (double)(through.negative - before.negative);
  double found = (double)through.positive;
  double step = curve->is_precision
                    ? positive * (found / larger(found + (double)through.negative, 1))
                    : negative / larger((double)all.negative, 1) * (found - positive / 2);
  return to_fine(step / larger((double)all.positive, 1), AREA_SCALE, false);
}

// NaN unless there are both kinds of row.
MATHS double area_of(int64_t steps, Masses all) {
  return all.positive > 0 && all.negative > 0 ? smaller((double)steps / AREA_SCALE, 1)
                                              : (double)NAN;
}

#endif
