// Turns grown trees into part of the model: numbers their nodes and fits their leaves.
#ifndef GBT_CORE_HARVEST_H
#define GBT_CORE_HARVEST_H

#include "ensemble.h"
#include "grow.h"

typedef struct {
  Penalty penalty;
  double learn_rate;
  Ensemble *ensemble;

  int32_t *order;  // the grower's nodes, tree by tree and breadth first
  int32_t *leaf_of_node;
  int32_t *tree_start;
  int64_t *sums;  // [node][channel]
  double *scores;
  Bounds *bounds;   // [node][output]
  double *weights;  // [node][output]
  int32_t listed;   // nodes in `order`
} Harvester;

// Appends the grower's trees to the ensemble, and adds them to the scores.
bool harvest_trees(Harvester *harvester, const Grower *grower);

#endif
