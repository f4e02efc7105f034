// The weight of a leaf, and the score of a node, from its sums of gradients and hessians.
#ifndef GBT_MATHS_PENALTY_H
#define GBT_MATHS_PENALTY_H

#include "portable.h"

typedef struct {
  double l1;
  double l2;
  double max_step;  // infinite for none
  double min_child_weight;
} Penalty;

MATHS Penalty no_penalty(void) {
  Penalty penalty = {0, 0, (double)INFINITY, 0};
  return penalty;
}

MATHS double shrunk_gradient(const Penalty *penalty, double g) {
  return larger(fabs(g) - penalty->l1, 0);
}

// The floor matters only in an empty node, where G is 0 too.
MATHS double regularised_hessian(const Penalty *penalty, double h) {
  return larger(h + penalty->l2, DBL_MIN);
}

MATHS double unclipped_weight(const Penalty *penalty, double g, double h) {
  double size = shrunk_gradient(penalty, g) / regularised_hessian(penalty, h);
  return g > 0 ? 0 - size : size;
}

MATHS double leaf_weight(const Penalty *penalty, double g, double h) {
  return larger(-penalty->max_step, smaller(unclipped_weight(penalty, g, h), penalty->max_step));
}

MATHS double score_at(const Penalty *penalty, double g, double h, double w) {
  return -(w * (2 * g + regularised_hessian(penalty, h) * w) + 2 * penalty->l1 * fabs(w));
}

// The score at the leaf weight.
MATHS double node_score(const Penalty *penalty, double g, double h) {
  double gradient = shrunk_gradient(penalty, g), hessian = regularised_hessian(penalty, h);
  double step = smaller(gradient / hessian, penalty->max_step);
  return step * (2 * gradient - hessian * step);
}

#endif
