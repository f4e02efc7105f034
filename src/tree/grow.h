// Grows a batch of trees on any back end.
#ifndef GBT_TREE_GROW_H
#define GBT_TREE_GROW_H

#include "grower.h"

// Leaves the trees in `nodes` and `subtrees`, and every row in a node with no children.
// `min_gain` is in the channels' units.
bool grow_trees(TreeGrower *grower, const Batch *batch, const uint64_t *column_keys,
                double min_gain);

#endif
