// Losses that depend on one score and one label. m is the score, y the label, and r = m - y.
#ifndef GBT_MATHS_CELL_LOSS_H
#define GBT_MATHS_CELL_LOSS_H

#include "elementary.h"

#define MIN_HESSIAN 1e-16

typedef struct {
  double low;
  double high;
} Range;

MATHS double within(Range range, double x) { return larger(range.low, smaller(x, range.high)); }

// What a loss may know besides the score and the label.
typedef struct {
  double parameter;  // its slope, power, scale or unit, or the output's quantile or expectile level
  double spread;     // a width that follows the size of the output's residuals in this round
  double residual_cap;  // a larger residual counts as this in the spread, to resist outliers
  Range edges;          // that the labels pile up against, as costs do against 0; or infinite
  Range bounds;         // of a predicted quantile, or of the score of a parameter
} CellRule;

typedef struct {
  double value;
  double g;
  double h;
} CellLoss;

MATHS CellLoss cell_loss(double value, double g, double h) {
  CellLoss loss = {value, g, h};
  return loss;
}

MATHS double sigmoid(double score) { return 1 / (1 + exact_exp(-score)); }

// log(1 + exp(x))
MATHS double softplus(double x) { return larger(x, 0) + exact_log(1 + exact_exp(-fabs(x))); }

MATHS double floored_log(double x) { return exact_log(larger(x, DBL_MIN)); }

MATHS CellLoss squared_loss(double m, double y, CellRule rule) {
  (void)rule;
  return cell_loss((m - y) * (m - y) / 2, m - y, 1);
}

MATHS CellLoss expectile_loss(double m, double y, CellRule rule) {
  double r = m - y, side = r > 0 ? 1 - rule.parameter : rule.parameter;
  return cell_loss(side * r * r, 2 * side * r, 2 * side);
}

// With q = sqrt(1 + (r / slope)^2) the hessian is 1 / q^3, whose Newton steps diverge; 1 / q is
// the curvature of a parabola above the loss. A common factor keeps it near 1 for a small slope,
// or `l2` and `min_child_weight` would stop all learning.
MATHS CellLoss huber_loss(double m, double y, CellRule rule) {
  double r = m - y, size = smaller(fabs(r / rule.parameter), 1e150), q = sqrt(1 + size * size);
  double h = larger(1, rule.spread / rule.parameter) / q;
  return cell_loss(r * (r / (q + 1)), r * h, h);
}

// How far either side of its kink the pinball loss is smoothed. Near an edge the labels lie closer
// together, and smoothing that reached over it would pull the quantile across.
MATHS double smoothing_width(double m, CellRule rule) {
  double room = smaller(fabs(m - rule.edges.low), fabs(m - rule.edges.high));
  return larger(smaller(rule.spread, room / 2), larger(rule.spread / 64, DBL_MIN));
}

// The value is the pinball loss. The derivatives are those of that loss with a parabola for its
// kink, times `spread`, which gives them the units of the squared loss. Beyond the parabola, h
// makes a step cover at least half the residual, even on the gentle side of an extreme quantile.
MATHS CellLoss quantile_loss(double m, double y, CellRule rule) {
  double r = m - y, level = rule.parameter, width = smoothing_width(m, rule);
  double side = r > 0 ? 1 - level : level, steepness = larger(rule.spread, DBL_MIN) / width;
  double h = fabs(r) <= width ? 1 : smaller(1, 4 * side) * (width / larger(fabs(r), width));
  return cell_loss(side * fabs(r),
                   steepness * larger(-width, smaller(r, width)) + (1 - 2 * level) * rule.spread,
                   larger(steepness * h, MIN_HESSIAN));
}

MATHS CellLoss absolute_loss(double m, double y, CellRule rule) {
  rule.parameter = 0.5;
  CellLoss loss = quantile_loss(m, y, rule);
  return cell_loss(fabs(m - y), loss.g, loss.h);
}

MATHS CellLoss logistic_loss(double m, double y, CellRule rule) {
  (void)rule;
  double p = sigmoid(m);
  return cell_loss(softplus(m) - y * m, p - y, larger(p * (1 - p), MIN_HESSIAN));
}

// The values of these three are half the deviance.
MATHS CellLoss poisson_loss(double m, double y, CellRule rule) {
  (void)rule;
  double mean = exact_exp(m);
  return cell_loss(y * (floored_log(y) - m) + (mean - y), mean - y, mean);
}

MATHS CellLoss gamma_loss(double m, double y, CellRule rule) {
  (void)rule;
  double ratio = y * exact_exp(-m);
  return cell_loss((m - floored_log(y)) + (ratio - 1), 1 - ratio, larger(ratio, MIN_HESSIAN));
}

MATHS CellLoss tweedie_loss(double m, double y, CellRule rule) {
  double above = 2 - rule.parameter, below = rule.parameter - 1;
  double rising = exact_exp(above * m), falling = y * exact_exp(-below * m);
  double least = y > 0 ? exact_exp(above * floored_log(y)) / (above * below) : 0;
  return cell_loss(rising / above + falling / below - least, rising - falling,
                   above * rising + below * falling);
}

#endif
