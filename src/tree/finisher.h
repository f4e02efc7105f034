// Turns grown trees into part of the model: numbers their nodes and fits their leaves.
#ifndef GBT_TREE_FINISHER_H
#define GBT_TREE_FINISHER_H

#include "../model/ensemble.h"
#include "grower.h"
#include "leaf_fit.h"

// Zero it, and set the first two fields.
typedef struct {
  LeafRule rule;
  Ensemble *ensemble;

  const TreeGrower *grower;
  int32_t *order;  // the grower's nodes, tree by tree and breadth first
  int32_t listed;  // in that order
  int32_t *leaf_of_node;
  int32_t *first_leaf;       // [tree] among the grower's leaves, and the total
  int32_t *subtree_of_node;  // for those that are subtrees
  int64_t *arena_word_of_node;
  int64_t *arena;     // the grower's nodes as GrownNodes, starting with the roots
  TreeStart *starts;  // [tree] in the ensemble, and its end
  LeafFit *fits;      // [thread]
} TreeFinisher;

// Appends the grower's trees to the ensemble.
bool finish_trees(TreeFinisher *finisher, const TreeGrower *grower);

// The same, if the leaves have been summed: each one's `sums` start at `stride` times its node.
bool finish_summed_trees(TreeFinisher *finisher, const TreeGrower *grower, const int64_t *sums,
                         int64_t stride);

#endif
