// The values, covers and gains of one tree, from its leaves' sums at the fine scales.
#ifndef GBT_TREE_LEAF_FIT_H
#define GBT_TREE_LEAF_FIT_H

#include "../backend/backend.h"
#include "../maths/leaf.h"

typedef struct {
  const Training *training;
  const LeafRule *rule;
  const Channel *channels;
  const GrownNode **nodes;  // breadth first
  int32_t count;
  // Room for every node, if keeps_gains.
  int64_t *sums;    // [node][channel]
  double *weights;  // [node][output]
  Bounds *bounds;   // [node][output]
  double *scores;
  // The tree's part of the ensemble.
  double *gain;
  double *cover;
  double *value;
} LeafFit;

// A forest's gains follow from its means and covers, unless outputs have covers of their own.
static inline bool keeps_gains(const Training *training) {
  return !training->forest || !training->objective.shares_hessian;
}

void fit_leaves(const LeafFit *fit);

#endif
