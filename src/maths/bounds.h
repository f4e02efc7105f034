// Monotone constraints. Each node has bounds on the weight of each output, and a split of a
// constrained feature divides them between its children.
#ifndef GBT_MATHS_BOUNDS_H
#define GBT_MATHS_BOUNDS_H

#include "penalty.h"

typedef struct {
  double low;
  double high;
} Bounds;

MATHS Bounds no_bounds(void) {
  Bounds bounds = {-(double)INFINITY, (double)INFINITY};
  return bounds;
}

MATHS double bounded_weight(const Penalty *penalty, Bounds bounds, double g, double h) {
  return larger(bounds.low, smaller(leaf_weight(penalty, g, h), bounds.high));
}

typedef struct {
  double left;
  double right;
} ChildWeights;

// Children in the wrong order both keep their parent's weight, so with vector leaves one output
// that disagrees does not veto the split. `direction` is 1, -1 or 0.
MATHS ChildWeights ordered_weights(double left, double right, double parent, double direction) {
  bool is_wrong = direction * (left - right) > 0;
  ChildWeights weights = {is_wrong ? parent : left, is_wrong ? parent : right};
  return weights;
}

// Where the children's bounds meet.
MATHS double middle_weight(ChildWeights weights) { return weights.left / 2 + weights.right / 2; }

MATHS Bounds child_bounds(Bounds bounds, double middle, int32_t direction, int32_t side) {
  if (direction == 0) return bounds;
  middle = larger(bounds.low, smaller(middle, bounds.high));
  *((direction > 0) == (side == 0) ? &bounds.high : &bounds.low) = middle;
  return bounds;
}

// Position 0 parts missing values from present ones, between which there is no order.
MATHS int32_t direction_at(int32_t direction, int32_t position) {
  return position > 0 ? direction : 0;
}

#endif
