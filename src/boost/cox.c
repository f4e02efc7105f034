#include "cox.h"

#include "../maths/cell_loss.h"

static double event_weight(const Dataset *set, int64_t row) {
  return isinf(*matrix_column(&set->labels, row, 1)) ? 0 : row_weight(set, row);
}

// Leaves in `values`, at each place in time, the risk of the rows from there on. Risks are taken
// relative to the score `*top`.
static bool sum_risks(Ordering *ordering, const double *scores, double *top) {
  const Dataset *set = ordering->set;
  int64_t rows = set->table.rows;
  TRY(order_by_time(ordering));
  RESERVE(ordering->job, ordering->values, rows);
  *top = -DBL_MAX;
  for (int64_t row = 0; row < rows; row++) *top = larger(*top, scores[row]);
  double risk = 0;
  for (int64_t i = rows - 1; i >= 0; i--) {
    int64_t row = ordering->by_time[0][i].row;
    risk += row_weight(set, row) * exact_exp(larger(scores[row] - *top, -300));
    ordering->values[i] = risk;
  }
  return true;
}

bool cox_gradients(Ordering *ordering, const double *scores, const MutableView *planes) {
  const Dataset *set = ordering->set;
  double top = 0, hazard = 0, squared = 0;
  TRY(sum_risks(ordering, scores, &top));
  const KeyedRow *by_time = ordering->by_time[0];
  double *g = mutable_column(planes, 0, 0), *h = mutable_column(planes, 0, 1);
  for (int64_t begin = 0, end = 0; begin < set->table.rows; begin = end) {
    end = end_of_tie(by_time, begin, set->table.rows);
    double events = 0, at_risk = ordering->values[begin];
    for (int64_t i = begin; i < end; i++) events += event_weight(set, by_time[i].row);
    hazard += events / at_risk;
    squared += events / at_risk / at_risk;
    for (int64_t i = begin; i < end; i++) {
      int64_t row = by_time[i].row;
      double risk = row_weight(set, row) * exact_exp(larger(scores[row] - top, -300));
      g[row] = risk * hazard - event_weight(set, row);
      h[row] = larger(risk * hazard - risk * risk * squared, row_weight(set, row) * MIN_HESSIAN);
    }
  }
  return true;
}

bool cox_loss(Ordering *ordering, const double *scores, double *value) {
  const Dataset *set = ordering->set;
  double top = 0, total = 0, events = 0;
  TRY(sum_risks(ordering, scores, &top));
  const KeyedRow *by_time = ordering->by_time[0];
  for (int64_t begin = 0, end = 0; begin < set->table.rows; begin = end) {
    end = end_of_tie(by_time, begin, set->table.rows);
    double log_risk = floored_log(ordering->values[begin]);
    for (int64_t i = begin; i < end; i++) {
      double weight = event_weight(set, by_time[i].row);
      total += weight * (log_risk - (scores[by_time[i].row] - top));
      events += weight;
    }
  }
  *value = total / events;
  return true;
}

// A Fenwick tree of weights by the rank of their score, from 1.
static double weight_up_to(const double *tree, int64_t rank) {
  double weight = 0;
  for (; rank > 0; rank &= rank - 1) weight += tree[rank - 1];
  return weight;
}

// Walks up the lower bounds. The tree holds the rows that are known to have ended by then.
bool concordance(Ordering *ordering, const double *scores, double sign, double *value) {
  const Dataset *set = ordering->set;
  int64_t rows = set->table.rows, ended = 0;
  const double *lower = matrix_column(&set->labels, 0, 0),
               *upper = matrix_column(&set->labels, 0, 1);
  TRY(order_by_time(ordering) && order_by_values(ordering, scores, lower));
  RESERVE(ordering->job, ordering->values, rows);
  double *tree = ordering->values, right = 0, pairs = 0, ended_weight = 0;
  CLEAR(tree, rows);
  KeyedRow *ranks = ordering->spare;
  for (int64_t begin = 0, end = 0; begin < rows; begin = end) {
    end = end_of_tie(ordering->rows, begin, rows);
    for (int64_t i = begin; i < end; i++) ranks[ordering->rows[i].row].row = begin + 1;
  }
  for (int64_t i = 0; i < rows; i++) {
    int64_t row = ordering->by_time[0][i].row, rank = ranks[row].row;
    for (; ended < rows; ended++) {
      int64_t other = ordering->by_time[1][ended].row;
      if (upper[other] > lower[row] || upper[other] == upper[row]) break;
      double weight = row_weight(set, other);
      for (int64_t at = ranks[other].row; at <= rows; at += at & -at) tree[at - 1] += weight;
      ended_weight += weight;
    }
    right += row_weight(set, row) * (weight_up_to(tree, rank - 1) + weight_up_to(tree, rank)) / 2;
    pairs += row_weight(set, row) * ended_weight;
  }
  *value = sign > 0 ? right / pairs : (pairs - right) / pairs;
  return true;
}
