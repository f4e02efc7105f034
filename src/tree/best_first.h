// Growth that splits the best leaf first, without a pass over the rows for each leaf.
//
// Best-first growth is simulated on the nodes known so far, and all the nodes that it chooses are
// split in one step. Their children may displace some of those choices, but can never bring back a
// node that was left out. When no choice is new, the tree is the one that one split at a time would
// give.
#ifndef GBT_TREE_BEST_FIRST_H
#define GBT_TREE_BEST_FIRST_H

#include "grower.h"

// Marks the chosen nodes as split, and makes pending those that have no children yet.
bool choose_best_first(TreeGrower *grower);

#endif
