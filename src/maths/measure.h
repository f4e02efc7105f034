// Measures of fit that are a weighted sum over rows.
#ifndef GBT_MATHS_MEASURE_H
#define GBT_MATHS_MEASURE_H

#include "crps.h"
#include "fixed.h"
#include "loss.h"

// The squared error and the root of the absolute error are of residuals times `residual_scale`.
typedef enum {
  MEASURE_LOSS,
  MEASURE_SQUARED,
  MEASURE_ABSOLUTE,
  MEASURE_ROOT,
  MEASURE_MISTAKES,
  MEASURE_BRIER,
  MEASURE_CRPS
} MeasureKind;

typedef struct {
  MeasureKind kind;
  LossKind loss;  // the row loss whose value or predictions are measured; else LOSS_squared
  int32_t begin;  // the outputs that are summed over
  int32_t end;
} Measure;

// The scale of the sum depends on its largest value, which seldom changes its exponent from one
// round to the next. So a pass is made at a guess, and repeated if it finds another exponent.
typedef struct {
  int64_t top_exponent;
  double scale;
} MeasureScale;

typedef struct {
  int64_t fixed;
  int64_t top_exponent;
} MeasureSum;

MATHS MeasureScale measure_scale(int64_t top_exponent, int64_t rows) {
  MeasureScale scale = {top_exponent, sum_scale((int32_t)top_exponent, rows)};
  return scale;
}

MATHS bool values_overflow(MeasureScale scale) { return scale.top_exponent == EXPONENTS - 1; }

MATHS void add_measured(MeasureScale scale, const double *values, int32_t count, MeasureSum *sum) {
  int64_t top = sum->top_exponent, fixed = sum->fixed;
  for (int32_t i = 0; i < count; i++) top = max_i64(top, exponent_field(values[i]));
  sum->top_exponent = top;
  // Such values would overflow.
  if (top > scale.top_exponent || values_overflow(scale)) return;
  for (int32_t i = 0; i < count; i++) fixed += to_fine(values[i], scale.scale, false);
  sum->fixed = fixed;
}

// Of a sum that was taken at the right scale; infinite after an overflow.
MATHS double measured_total(MeasureScale scale, int64_t fixed) {
  return values_overflow(scale) ? (double)INFINITY : (double)fixed / scale.scale;
}

// How an output's CellRule gets its `spread`.
typedef struct {
  double share;
  double weight;  // of the training rows that have its label
} SpreadRule;

MATHS Measure spread_measure(int32_t output) {
  Measure measure = {MEASURE_ROOT, LOSS_squared, output, output + 1};
  return measure;
}

// The square of the mean root residual, which an outlier moves far less than it moves the mean.
MATHS double spread_of(const Objective *objective, SpreadRule rule, double total) {
  double mean = total / rule.weight;
  return rule.share * mean * mean / objective->residual_scale;
}

LONG_MATHS double family_mean(const Objective *objective, const View *scores, int64_t row,
                              int32_t first) {
  Density density = density_of(objective, scores, row, first);
  return density_mean(&density);
}

// An output's predictions in the labels' units, which are its scores or are written to `room`.
MATHS const double *responses_of(const LossRows *rows, int32_t k, double *room) {
  const double *score = scores_of(rows, k);
  switch (rows->input->objective.link) {
    case LINK_LOG:
      for (int32_t i = 0; i < rows->count; i++) room[i] = exact_exp(score[i]);
      return room;
    case LINK_LOGIT:
      for (int32_t i = 0; i < rows->count; i++) room[i] = sigmoid(score[i]);
      return room;
    case LINK_FAMILY:
      for (int32_t i = 0; i < rows->count; i++)
        room[i] = family_mean(&rows->input->objective, &rows->input->scores, rows->first + i, k);
      return room;
    case LINK_IDENTITY:
    case LINK_SOFTMAX:  // has no residuals
      break;
  }
  return score;
}

MATHS void add_squared_errors(const LossRows *rows, int32_t k, double *value) {
  const Objective *objective = &rows->input->objective;
  double room[LANES], scale = objective->residual_scale;
  const double *response = responses_of(rows, k, room);
  const double *label = labels_of(rows, objective->outputs[k].target);
  SIMD_LOOP
  for (int32_t i = 0; i < rows->count; i++) {
    double residual = (response[i] - label[i]) * scale;
    value[i] += unless_masked(label[i], residual * residual);
  }
}

// A distribution's own spread stands for the size of its residual.
LONG_MATHS double root_of_spread(const LossInput *input, int64_t row, int32_t first) {
  Density density = density_of(&input->objective, &input->scores, row, first);
  return sqrt(density_spread(&density)) * sqrt(input->objective.residual_scale);
}

MATHS void add_absolute_errors(const LossRows *rows, int32_t k, bool is_root, double *value) {
  const Objective *objective = &rows->input->objective;
  double room[LANES], scale = objective->residual_scale;
  const double *label = labels_of(rows, objective->outputs[k].target);
  if (is_root && objective->link == LINK_FAMILY) {
    for (int32_t i = 0; i < rows->count; i++)
      value[i] += unless_masked(label[i], root_of_spread(rows->input, rows->first + i, k));
    return;
  }
  const double *response = responses_of(rows, k, room);
  double cap = objective->outputs[k].rule.residual_cap;
  SIMD_LOOP
  for (int32_t i = 0; i < rows->count; i++) {
    double size = fabs(response[i] - label[i]);
    value[i] += unless_masked(label[i], is_root ? sqrt(smaller(size, cap) * scale) : size);
  }
}

// The predicted class is the first with the highest score.
MATHS void add_mistakes(const LossRows *rows, const Output *output, double *value) {
  const double *label = labels_of(rows, output->target);
  for (int32_t i = 0; i < rows->count; i++) {
    int32_t best = 0;
    for (int32_t k = 1; k < output->count; k++) {
      if (scores_of(rows, output->first + k)[i] > scores_of(rows, output->first + best)[i])
        best = k;
    }
    bool is_wrong = output->count > 1 ? label[i] != best
                                      : (scores_of(rows, output->first)[i] > 0) != (label[i] > 0.5);
    value[i] += unless_masked(label[i], is_wrong);
  }
}

// Predicted quantiles are sorted, so each score is measured against the level at its rank.
MATHS void add_pinball(const LossRows *rows, int32_t k, double *value) {
  const Output *outputs = rows->input->objective.outputs, own = outputs[k];
  const double *score = scores_of(rows, k), *label = labels_of(rows, own.target);
  int64_t rank[LANES];
  for (int32_t i = 0; i < rows->count; i++) rank[i] = own.first;
  for (int32_t j = own.first; j < own.first + own.count; j++) {
    const double *other = scores_of(rows, j);
    for (int32_t i = 0; i < rows->count && j != k; i++) {
      rank[i] += (other[i] < score[i]) | ((other[i] == score[i]) & (j < k));
    }
  }
  for (int32_t i = 0; i < rows->count; i++) {
    double loss =
        quantile_loss(within(own.rule.bounds, score[i]), label[i], outputs[rank[i]].rule).value;
    value[i] += unless_masked(label[i], loss);
  }
}

MATHS void add_multinomial(const LossRows *rows, const Output *output, double *value) {
  double top[LANES], total[LANES];
  softmax_parts(&rows->input->scores, output, rows->first, rows->count, top, total);
  const double *label = labels_of(rows, output->target);
  for (int32_t i = 0; i < rows->count; i++) {
    top[i] -= scores_of(rows, output->first + (int32_t)unless_masked(label[i], label[i]))[i];
  }
  SIMD_LOOP
  for (int32_t i = 0; i < rows->count; i++) {
    value[i] += unless_masked(label[i], top[i] + exact_log(total[i]));
  }
}

MATHS void add_cell_losses(LossKind kind, const LossRows *rows, int32_t k, double *value) {
  const Output output = rows->input->objective.outputs[k];
  const double *score = scores_of(rows, k), *label = labels_of(rows, output.target);
  SIMD_LOOP
  for (int32_t i = 0; i < rows->count; i++) {
    value[i] += unless_masked(label[i], loss_of_cell(kind, score[i], label[i], output.rule).value);
  }
}

MATHS void add_brier(LossKind kind, const LossRows *rows, const Output *output, double *value) {
  const double *label = labels_of(rows, output->target);
  double top[LANES], total[LANES];
  if (kind == LOSS_multinomial)
    softmax_parts(&rows->input->scores, output, rows->first, rows->count, top, total);
  for (int32_t k = 0; k < output->count; k++) {
    const double *score = scores_of(rows, output->first + k);
    for (int32_t i = 0; i < rows->count; i++) {
      double miss = kind == LOSS_multinomial
                        ? exact_exp(score[i] - top[i]) / total[i] - (label[i] == k)
                        : sigmoid(score[i]) - label[i];
      value[i] += unless_masked(label[i], miss * miss);
    }
  }
}

LONG_MATHS double family_measure(const LossInput *input, MeasureKind kind, int64_t row,
                                 int32_t first) {
  double y = *matrix_column(&input->labels, row, input->objective.outputs[first].target);
  if (isnan(y)) return 0;
  Density density = density_of(&input->objective, &input->scores, row, first);
  return kind == MEASURE_CRPS ? family_crps(density, y) : family_loss(density, y).value;
}

MATHS void add_loss(LossKind kind, MeasureKind measure, const LossRows *rows, int32_t k,
                    double *value) {
  const Output output = rows->input->objective.outputs[k];
  if ((kind == LOSS_logistic || kind == LOSS_multinomial) && measure == MEASURE_BRIER) {
    add_brier(kind, rows, &output, value);
    return;
  }
  switch (kind) {
    OTHER_LOSSES(LOSS_CASE) { break; }
    CELL_LOSSES(LOSS_CASE) {
      if (kind == LOSS_quantile) {
        add_pinball(rows, k, value);
      } else {
        add_cell_losses(kind, rows, k, value);
      }
      break;
    }
    case LOSS_multinomial:
      add_multinomial(rows, &output, value);
      break;
    case LOSS_aft:
      for (int32_t i = 0; i < rows->count; i++) value[i] += aft_of_row(rows, i).value;
      break;
    case LOSS_distribution:
      for (int32_t i = 0; i < rows->count; i++)
        value[i] += family_measure(rows->input, measure, rows->first + i, k);
      break;
  }
}

// Writes each row's weighted part of the measure. `loss` is the measure's, as a constant.
MATHS void measure_rows(LossKind loss, const Measure *measure, const LossRows *rows,
                        double *value) {
  MeasureKind kind = loss == LOSS_squared ? measure->kind : MEASURE_LOSS;
  for (int32_t i = 0; i < rows->count; i++) value[i] = 0;
  for (int32_t k = measure->begin; k < measure->end; k++) {
    const Output *output = &rows->input->objective.outputs[k];
    if (joins_outputs(rows->input->objective.link) && k != output->first) continue;
    switch (kind) {
      case MEASURE_LOSS:
      case MEASURE_BRIER:
      case MEASURE_CRPS:
        add_loss(loss, measure->kind, rows, k, value);
        break;
      case MEASURE_SQUARED:
        add_squared_errors(rows, k, value);
        break;
      case MEASURE_ABSOLUTE:
      case MEASURE_ROOT:
        add_absolute_errors(rows, k, measure->kind == MEASURE_ROOT, value);
        break;
      case MEASURE_MISTAKES:
        add_mistakes(rows, output, value);
        break;
    }
  }
  SIMD_LOOP
  for (int32_t i = 0; i < rows->count; i++) value[i] *= rows->weight[i];
}

#endif
