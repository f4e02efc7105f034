// The list of losses, and their gradients over a run of rows.
#ifndef GBT_MATHS_LOSS_H
#define GBT_MATHS_LOSS_H

#include "family.h"
#include "survival.h"
#include "tensor.h"

#define LINKS(LINK)               \
  LINK(LINK_IDENTITY, "identity") \
  LINK(LINK_LOG, "log")           \
  LINK(LINK_LOGIT, "logit")       \
  LINK(LINK_SOFTMAX, "softmax")   \
  LINK(LINK_FAMILY, "family")

#define LINK_ENUMERATOR(link, name) link,
typedef enum { LINKS(LINK_ENUMERATOR) } Link;

// Where the intercept starts. A start that is only near it is followed by Newton's steps.
typedef enum {
  START_MEAN,
  START_QUANTILE,
  START_ZERO,
  START_NEAR_MEAN,
  START_NEAR_MEDIAN,
  START_NEAR_GUESS
} InterceptStart;

// What a loss finds in CellRule's `spread`: 0, the size of the residuals, or a share of that size
// which shrinks as rows are added.
typedef enum { SPREAD_NONE, SPREAD_RESIDUAL, SPREAD_BANDWIDTH } Spread;

// A line is LOSS(name, InterceptStart, Spread). Each loss also has an entry in R/fit-loss.R.
// These depend on one score and one label, through the function <name>_loss in cell_loss.h.
#define CELL_LOSSES(LOSS)                          \
  LOSS(squared, START_MEAN, SPREAD_NONE)           \
  LOSS(absolute, START_QUANTILE, SPREAD_BANDWIDTH) \
  LOSS(quantile, START_QUANTILE, SPREAD_BANDWIDTH) \
  LOSS(huber, START_NEAR_MEDIAN, SPREAD_RESIDUAL)  \
  LOSS(expectile, START_NEAR_MEAN, SPREAD_NONE)    \
  LOSS(logistic, START_MEAN, SPREAD_NONE)          \
  LOSS(poisson, START_MEAN, SPREAD_NONE)           \
  LOSS(gamma, START_MEAN, SPREAD_NONE)             \
  LOSS(tweedie, START_MEAN, SPREAD_NONE)

// These need only a row's own scores and labels, so a back end computes them.
#define ROW_LOSSES(LOSS)                     \
  CELL_LOSSES(LOSS)                          \
  LOSS(multinomial, START_MEAN, SPREAD_NONE) \
  LOSS(aft, START_NEAR_MEAN, SPREAD_NONE)    \
  LOSS(distribution, START_NEAR_GUESS, SPREAD_RESIDUAL)

// These need other rows, through the passes of ordered.h, or the user's function.
#define OTHER_LOSSES(LOSS)            \
  LOSS(cox, START_ZERO, SPREAD_NONE)  \
  LOSS(rank, START_ZERO, SPREAD_NONE) \
  LOSS(custom, START_NEAR_GUESS, SPREAD_NONE)

#define LOSSES(LOSS) ROW_LOSSES(LOSS) OTHER_LOSSES(LOSS)

#define LOSS_ENUMERATOR(name, start, spread) LOSS_##name,
typedef enum { LOSSES(LOSS_ENUMERATOR) } LossKind;

// Makes the labels of a `switch` from one of the lists.
#define LOSS_CASE(name, start, spread) case LOSS_##name:

static inline bool is_row_loss(LossKind kind) {
#define IS_LOSS(name, start, spread) \
  if (kind == LOSS_##name) return true;
  ROW_LOSSES(IS_LOSS)
  return false;
}

static inline Spread loss_spread(LossKind kind) {
#define LOSS_SPREAD(name, start, spread) spread,
  static const Spread spreads[] = { LOSSES(LOSS_SPREAD) };
  return spreads[kind];
}

// A target is a column of labels. It has one output, or one for each class, quantile or parameter.
typedef struct {
  int32_t target;
  int32_t first;  // the target's outputs
  int32_t count;
  CellRule rule;
  double guess;  // of its intercept
} Output;

typedef struct {
  LossKind kind;
  Link link;
  Noise noise;
  Family family;
  int32_t output_count;
  const Output *outputs;
  bool shares_hessian;    // all outputs have one, the weight
  double residual_scale;  // a power of two that keeps squared residuals within range
} Objective;

// Whether a target's outputs make one prediction together.
MATHS bool joins_outputs(Link link) { return link == LINK_SOFTMAX || link == LINK_FAMILY; }

// The planes of a matrix of gradients are each output's gradient, then the hessians.
MATHS int32_t objective_planes(const Objective *objective) {
  return objective->output_count + (objective->shares_hessian ? 1 : objective->output_count);
}

typedef struct {
  Objective objective;
  View scores;  // rows x outputs
  // Rows x targets; a class is a number from 0, and NaN masks a cell. A survival time has two
  // columns, its lower and upper bound. Cox's may have two more: its entry and its stratum.
  View labels;
  View weights;  // one column; no data if all are 1
} LossInput;

MATHS double weight_of(const LossInput *input, int64_t row) {
  return input->weights.data ? *matrix_column(&input->weights, row, 0) : 1;
}

// Up to LANES rows of the input, from `first`.
typedef struct {
  const LossInput *input;
  int64_t first;
  int32_t count;
  double weight[LANES];
} LossRows;

MATHS void loss_rows(LossRows *rows, const LossInput *input, int64_t first, int32_t count) {
  rows->input = input;
  rows->first = first;
  rows->count = count;
  // Two loops: one would become masked loads from a null pointer, which are very slow.
  if (!input->weights.data) {
    for (int32_t i = 0; i < count; i++) rows->weight[i] = 1;
    return;
  }
  const double *weight = matrix_column(&input->weights, first, 0);
  for (int32_t i = 0; i < count; i++) rows->weight[i] = weight[i];
}

MATHS const double *scores_of(const LossRows *rows, int32_t output) {
  return matrix_column(&rows->input->scores, rows->first, output);
}

MATHS const double *labels_of(const LossRows *rows, int32_t target) {
  return matrix_column(&rows->input->labels, rows->first, target);
}

MATHS double unless_masked(double label, double value) { return label == label ? value : 0; }

// Softmax over the outputs of a target is exp(score - top) / total.
MATHS void softmax_parts(const View *scores, const Output *output, int64_t first, int32_t count,
                         double *top, double *total) {
  for (int32_t i = 0; i < count; i++) {
    top[i] = -DBL_MAX;
    total[i] = 0;
  }
  for (int32_t k = output->first; k < output->first + output->count; k++) {
    const double *score = matrix_column(scores, first, k);
    SIMD_LOOP
    for (int32_t i = 0; i < count; i++) top[i] = larger(top[i], score[i]);
  }
  for (int32_t k = output->first; k < output->first + output->count; k++) {
    const double *score = matrix_column(scores, first, k);
    SIMD_LOOP
    for (int32_t i = 0; i < count; i++) total[i] += exact_exp(score[i] - top[i]);
  }
}

// `kind` is a cell loss, and a constant, so that only its formula is compiled into the caller's
// loop.
MATHS CellLoss loss_of_cell(LossKind kind, double m, double y, CellRule rule) {
#define LOSS_OF_CELL(name, start, spread) \
  if (kind == LOSS_##name) return name##_loss(m, y, rule);
  CELL_LOSSES(LOSS_OF_CELL)
  __builtin_unreachable();
}

MATHS void cell_gradients(LossKind kind, const LossRows *rows, const MutableView *out) {
  const Objective *objective = &rows->input->objective;
  for (int32_t k = 0; k < objective->output_count; k++) {
    const Output output = objective->outputs[k];
    const double *score = scores_of(rows, k), *label = labels_of(rows, output.target);
    double *g = mutable_column(out, rows->first, k);
    if (kind == LOSS_squared && objective->shares_hessian && k > 0) {
      SIMD_LOOP
      for (int32_t i = 0; i < rows->count; i++) g[i] = rows->weight[i] * (score[i] - label[i]);
      continue;
    }
    double *h = mutable_column(out, rows->first, objective->output_count + k);
    SIMD_LOOP
    for (int32_t i = 0; i < rows->count; i++) {
      double y = label[i], weight = rows->weight[i];
      CellLoss loss = loss_of_cell(kind, score[i], y, output.rule);
      g[i] = unless_masked(y, weight * loss.g);
      h[i] = unless_masked(y, weight * loss.h);
    }
  }
}

MATHS void multinomial_gradients(const LossRows *rows, const MutableView *out) {
  const Objective *objective = &rows->input->objective;
  double top[LANES], total[LANES];
  for (int32_t first = 0; first < objective->output_count;) {
    const Output output = objective->outputs[first];
    softmax_parts(&rows->input->scores, &output, rows->first, rows->count, top, total);
    const double *label = labels_of(rows, output.target);
    for (int32_t k = 0; k < output.count; k++) {
      const double *score = scores_of(rows, first + k);
      double *g = mutable_column(out, rows->first, first + k);
      double *h = mutable_column(out, rows->first, objective->output_count + first + k);
      SIMD_LOOP
      for (int32_t i = 0; i < rows->count; i++) {
        double p = exact_exp(score[i] - top[i]) / total[i], y = label[i], weight = rows->weight[i];
        g[i] = unless_masked(y, weight * (p - (y == k ? 1.0 : 0.0)));
        h[i] = unless_masked(y, weight * larger(2 * p * (1 - p), MIN_HESSIAN));
      }
    }
    first += output.count;
  }
}

MATHS CellLoss aft_of_row(const LossRows *rows, int32_t i) {
  const Objective *objective = &rows->input->objective;
  return aft_loss(scores_of(rows, 0)[i], labels_of(rows, 0)[i], labels_of(rows, 1)[i],
                  objective->noise, objective->outputs[0].rule.parameter);
}

MATHS void aft_gradients(const LossRows *rows, const MutableView *out) {
  for (int32_t i = 0; i < rows->count; i++) {
    CellLoss loss = aft_of_row(rows, i);
    mutable_column(out, rows->first, 0)[i] = rows->weight[i] * loss.g;
    mutable_column(out, rows->first, 1)[i] = rows->weight[i] * loss.h;
  }
}

// `first` is the first output of a target.
MATHS Density density_of(const Objective *objective, const View *scores, int64_t row,
                         int32_t first) {
  const Output *outputs = objective->outputs + first;
  Density density = {
      objective->family, outputs->rule.parameter, larger(outputs->rule.spread, DBL_MIN), {0, 0, 0}};
  for (int32_t j = 0; j < MOST_PARAMETERS; j++) {
    if (j < outputs->count)
      density.scores[j] = within(outputs[j].rule.bounds, *matrix_column(scores, row, first + j));
  }
  return density;
}

LONG_MATHS void family_gradients(const LossInput *input, int64_t row, const MutableView *out) {
  const Objective *objective = &input->objective;
  double weight = weight_of(input, row);
  for (int32_t first = 0; first < objective->output_count; first += objective->outputs->count) {
    double y = *matrix_column(&input->labels, row, objective->outputs[first].target);
    Density density = density_of(objective, &input->scores, row, first);
    FamilyLoss loss = family_loss(density, unless_masked(y, y));
    for (int32_t j = 0; j < objective->outputs->count; j++) {
      Range bounds = objective->outputs[first + j].rule.bounds;
      bool is_held = density.scores[j] == (loss.g[j] > 0 ? bounds.low : bounds.high);
      *mutable_column(out, row, first + j) = unless_masked(y, is_held ? 0 : weight * loss.g[j]);
      *mutable_column(out, row, objective->output_count + first + j) =
          unless_masked(y, weight * loss.h[j]);
    }
  }
}

// Writes the weighted gradients and hessians of a row loss. `kind` is a constant.
MATHS void loss_gradients(LossKind kind, const LossRows *rows, const MutableView *out) {
  switch (kind) {
    OTHER_LOSSES(LOSS_CASE) { break; }
    CELL_LOSSES(LOSS_CASE) {
      cell_gradients(kind, rows, out);
      break;
    }
    case LOSS_multinomial:
      multinomial_gradients(rows, out);
      break;
    case LOSS_aft:
      aft_gradients(rows, out);
      break;
    case LOSS_distribution:
      for (int32_t i = 0; i < rows->count; i++) family_gradients(rows->input, rows->first + i, out);
      break;
  }
}

#endif
