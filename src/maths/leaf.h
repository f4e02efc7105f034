// From the sums of a tree's nodes to the values of its leaves.
#ifndef GBT_MATHS_LEAF_H
#define GBT_MATHS_LEAF_H

#include "gain.h"

typedef struct {
  double lowest;
  double centre;  // was taken from each label
  double highest;
} LabelRange;

typedef struct {
  Penalty penalty;
  double learn_rate;
  // The share of the root's hessian at which a child moves halfway from its parent.
  double smoothing;
  const LabelRange *ranges;  // [output] of a forest, whose leaves are means; null in boosting
} LeafRule;

typedef struct {
  double g;
  double h;
} Sums;

// `sums` are one node's, at the fine scales.
MATHS Sums fine_sums(TreeShape shape, const Channel *channels, const int64_t *sums,
                     int32_t output) {
  int32_t hessian = hessian_channel(shape, output);
  Sums own = {(double)sums[output] / channels[output].fine_scale,
              (double)sums[hessian] / channels[hessian].fine_scale};
  return own;
}

// The weight of a node other than the root, from its `own` and its parent's.
MATHS double smoothed_weight(const LeafRule *rule, Bounds bounds, double own, double parent,
                             double h, double root_h) {
  if (!(rule->smoothing > 0)) return own;
  double own_share = h / larger(h + rule->smoothing * root_h, DBL_MIN);
  return larger(bounds.low, smaller(parent + own_share * (own - parent), bounds.high));
}

// A weight has the opposite sign to its gradient. Rounding must not take a mean out of its range.
MATHS double leaf_value(const LeafRule *rule, int32_t output, double weight) {
  if (!rule->ranges) return weight * rule->learn_rate;
  LabelRange range = rule->ranges[output];
  return larger(range.lowest, smaller(range.centre - weight, range.highest));
}

#endif
