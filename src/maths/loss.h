// The losses. Each has a function for gradients, one for values, and a line in LOSSES.
#ifndef GBT_MATHS_LOSS_H
#define GBT_MATHS_LOSS_H

#include "elementary.h"
#include "tensor.h"

typedef enum { LINK_IDENTITY, LINK_LOGIT, LINK_SOFTMAX } Link;

// name, link, whether all outputs share one hessian
#define LOSSES(LOSS)                 \
  LOSS(squared, LINK_IDENTITY, true) \
  LOSS(logistic, LINK_LOGIT, false)  \
  LOSS(multinomial, LINK_SOFTMAX, false)

#define LOSS_ENUMERATOR(name, link, shared) LOSS_##name,
typedef enum { LOSSES(LOSS_ENUMERATOR) LOSS_KINDS } LossKind;

#define MIN_HESSIAN 1e-16

typedef struct {
  LossKind kind;
  int32_t outputs;
  double residual_scale;  // a power of two that keeps squared residuals within range
  View scores;            // rows x outputs
  View labels;            // rows x outputs, or one column of classes from 0
  View weights;           // one column; no data if all are 1
} LossInput;

// Up to LANES rows of the input, from `first`.
typedef struct {
  const LossInput *input;
  int64_t first;
  int32_t count;
  double weight[LANES];
} LossRows;

MATHS const double *scores_of(const LossRows *rows, int32_t output) {
  return matrix_column(&rows->input->scores, rows->first, output);
}

MATHS const double *labels_of(const LossRows *rows, int32_t output) {
  return matrix_column(&rows->input->labels, rows->first, output);
}

MATHS double sigmoid(double score) { return 1 / (1 + exact_exp(-score)); }

// Softmax is exp(score - top) / total.
MATHS void softmax_parts(const View *scores, int64_t first, int32_t count, double *top,
                         double *total) {
  for (int32_t i = 0; i < count; i++) {
    top[i] = -DBL_MAX;
    total[i] = 0;
  }
  for (int32_t k = 0; k < scores->shape.extent[1]; k++) {
    const double *score = matrix_column(scores, first, k);
    SIMD_LOOP
    for (int32_t i = 0; i < count; i++) top[i] = larger(top[i], score[i]);
  }
  for (int32_t k = 0; k < scores->shape.extent[1]; k++) {
    const double *score = matrix_column(scores, first, k);
    SIMD_LOOP
    for (int32_t i = 0; i < count; i++) total[i] += exact_exp(score[i] - top[i]);
  }
}

// The planes of `out` are the gradient of each output, then the hessians.
MATHS void squared_gradients(const LossRows *rows, const MutableView *out) {
  for (int32_t k = 0; k < rows->input->outputs; k++) {
    const double *score = scores_of(rows, k), *label = labels_of(rows, k);
    double *g = mutable_column(out, rows->first, k);
    SIMD_LOOP
    for (int32_t i = 0; i < rows->count; i++) g[i] = rows->weight[i] * (score[i] - label[i]);
  }
  double *h = mutable_column(out, rows->first, rows->input->outputs);
  for (int32_t i = 0; i < rows->count; i++) h[i] = rows->weight[i];
}

// A function for values adds each row's unweighted loss to `value`.
MATHS void squared_values(const LossRows *rows, double *value) {
  double scale = rows->input->residual_scale;
  for (int32_t k = 0; k < rows->input->outputs; k++) {
    const double *score = scores_of(rows, k), *label = labels_of(rows, k);
    SIMD_LOOP
    for (int32_t i = 0; i < rows->count; i++) {
      double residual = (score[i] - label[i]) * scale;
      value[i] += residual * residual;
    }
  }
}

MATHS void logistic_gradients(const LossRows *rows, const MutableView *out) {
  for (int32_t k = 0; k < rows->input->outputs; k++) {
    const double *score = scores_of(rows, k), *label = labels_of(rows, k);
    double *g = mutable_column(out, rows->first, k);
    double *h = mutable_column(out, rows->first, rows->input->outputs + k);
    SIMD_LOOP
    for (int32_t i = 0; i < rows->count; i++) {
      double p = sigmoid(score[i]);
      g[i] = rows->weight[i] * (p - label[i]);
      h[i] = rows->weight[i] * larger(p * (1 - p), MIN_HESSIAN);
    }
  }
}

MATHS void logistic_values(const LossRows *rows, double *value) {
  for (int32_t k = 0; k < rows->input->outputs; k++) {
    const double *score = scores_of(rows, k), *label = labels_of(rows, k);
    SIMD_LOOP
    for (int32_t i = 0; i < rows->count; i++) {
      double m = score[i];
      value[i] += (larger(m, 0) - label[i] * m) + exact_log(1 + exact_exp(-fabs(m)));
    }
  }
}

MATHS void multinomial_gradients(const LossRows *rows, const MutableView *out) {
  double top[LANES], total[LANES];
  softmax_parts(&rows->input->scores, rows->first, rows->count, top, total);
  const double *label = labels_of(rows, 0);
  for (int32_t k = 0; k < rows->input->outputs; k++) {
    const double *score = scores_of(rows, k);
    double *g = mutable_column(out, rows->first, k);
    double *h = mutable_column(out, rows->first, rows->input->outputs + k);
    SIMD_LOOP
    for (int32_t i = 0; i < rows->count; i++) {
      double p = exact_exp(score[i] - top[i]) / total[i];
      g[i] = rows->weight[i] * (p - (label[i] == k ? 1.0 : 0.0));
      h[i] = rows->weight[i] * larger(2 * p * (1 - p), MIN_HESSIAN);
    }
  }
}

MATHS void multinomial_values(const LossRows *rows, double *value) {
  double top[LANES], total[LANES];
  softmax_parts(&rows->input->scores, rows->first, rows->count, top, total);
  const double *label = labels_of(rows, 0);
  for (int32_t i = 0; i < rows->count; i++) top[i] -= scores_of(rows, (int32_t)label[i])[i];
  SIMD_LOOP
  for (int32_t i = 0; i < rows->count; i++) value[i] += top[i] + exact_log(total[i]);
}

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

MATHS void loss_gradients(const LossInput *input, int64_t first, int32_t count,
                          const MutableView *out) {
  LossRows rows;
  loss_rows(&rows, input, first, count);
#define LOSS_GRADIENTS(name, link, shared) \
  if (input->kind == LOSS_##name) name##_gradients(&rows, out);
  LOSSES(LOSS_GRADIENTS)
}

// Writes the weighted loss of each row.
MATHS void loss_values(const LossInput *input, int64_t first, int32_t count, double *value) {
  LossRows rows;
  loss_rows(&rows, input, first, count);
  for (int32_t i = 0; i < count; i++) value[i] = 0;
#define LOSS_VALUES(name, link, shared) \
  if (input->kind == LOSS_##name) name##_values(&rows, value);
  LOSSES(LOSS_VALUES)
  SIMD_LOOP
  for (int32_t i = 0; i < count; i++) value[i] *= rows.weight[i];
}

#endif
