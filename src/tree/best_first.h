// Growth that splits the best leaf first, without a pass over the rows for each leaf.
//
// Best-first order is played through on the nodes known so far, and all that it picks are split in
// one step. Their children may push some of those picks out again, but can never bring back a node
// that was left out. When no pick is new, the tree is the one that one split at a time would give.
#ifndef GBT_TREE_BEST_FIRST_H
#define GBT_TREE_BEST_FIRST_H

#include "grower.h"

// Marks the picks as split, and makes pending those that have no children yet.
bool choose_best_first(TreeGrower *grower);

#endif
