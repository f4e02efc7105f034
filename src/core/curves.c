#include "curves.h"

#include "outcome.h"

// Walks down the scores, with ties as one step. Precision is averaged over the positive rows.
// `class` is the positive one, or -1 if each label is its row's share of being positive.
static double area(const Ordering *ordering, const double *labels, int32_t class, Curve curve) {
  double positives = 0, negatives = 0, total = 0;
  for (int64_t i = ordering->count - 1; i >= 0;) {
    double positive = 0, negative = 0;
    for (uint64_t key = ordering->rows[i].key; i >= 0 && ordering->rows[i].key == key; i--) {
      int64_t row = ordering->rows[i].row;
      double share = class < 0 ? labels[row] : labels[row] == class;
      positive += row_weight(ordering->set, row) * share;
      negative += row_weight(ordering->set, row) * (1 - share);
    }
    positives += positive;
    negatives += negative;
    total += curve == CURVE_ROC ? negative * (positives - positive / 2)
                                : positive * (positives / (positives + negatives));
  }
  if (positives == 0 || negatives == 0) return NAN;
  return total / positives / (curve == CURVE_ROC ? negatives : 1);
}

bool mean_area(Ordering *ordering, const Objective *objective, View scores, Curve curve,
               double *value) {
  int64_t rows = ordering->set->table.rows;
  bool is_softmax = objective->link == LINK_SOFTMAX;
  double *shares = NULL, total = 0, curves = 0;
  // A class's score ranks the rows only beside those of the other classes.
  if (is_softmax) {
    RESERVE(ordering->job, shares, rows * objective->output_count);
    for (int32_t k = 0; k < objective->output_count; k++)
      COPY(shares + k * rows, matrix_column(&scores, 0, k), rows);
    MutableView responses = mutable_matrix(shares, rows, objective->output_count);
    TRY(invert_link(ordering->job, objective, responses));
    scores = view_of(responses);
  }
  for (int32_t k = 0; k < objective->output_count; k++) {
    const Output *output = &objective->outputs[k];
    const double *labels = matrix_column(&ordering->set->labels, 0, output->target);
    TRY(order_by_values(ordering, matrix_column(&scores, 0, k), labels));
    double own = area(ordering, labels, is_softmax ? k - output->first : -1, curve);
    total += isnan(own) ? 0 : own;
    curves += !isnan(own);
  }
  job_free(ordering->job, shares);
  *value = total / curves;
  return true;
}
