// Gives the leaves of finished trees their terms, and fits the slopes by ridge regression.
#ifndef GBT_TREE_LINEAR_LEAVES_H
#define GBT_TREE_LINEAR_LEAVES_H

#include "finisher.h"

// Working memory. Zero it.
typedef struct {
  int32_t *nodes;   // [leaf]
  int32_t *starts;  // [leaf], and the total
  LinearTerm *terms;
  Bounds *ranges;  // [term] of the levels that can reach its leaf
} LinearLeaves;

// For the trees that the finisher has just appended. Adds their leaves to the scores.
bool fit_linear_leaves(LinearLeaves *linear, const TreeFinisher *finisher);

#endif
