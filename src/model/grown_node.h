// Trees as they come from growth: linked records in an arena of 64-bit words.
#ifndef GBT_MODEL_GROWN_NODE_H
#define GBT_MODEL_GROWN_NODE_H

#include "../maths/portable.h"

enum { LEAF = -1 };

// A split links to its two children. For a factor, the rising codes of its left levels follow them.
// A leaf links to its sums at the fine scales, [leaf channel].
typedef struct {
  int32_t feature;   // or LEAF
  int32_t position;  // for a factor, how many levels go left
  int32_t link;      // in words, from this node
  int32_t missing_left;
} GrownNode;

enum { GROWN_NODE_WORDS = sizeof(GrownNode) / sizeof(int64_t) };

MATHS int64_t split_words(int32_t levels) { return 2LL * GROWN_NODE_WORDS + (levels + 1) / 2; }

MATHS GrownNode *grown_node_at(int64_t *word) { return (GrownNode *)(void *)word; }

MATHS int32_t *levels_after(int64_t *children) {
  return (int32_t *)(void *)(children + split_words(0));
}

MATHS const int64_t *grown_sums(const GrownNode *node) {
  return (const int64_t *)(const void *)node + node->link;
}

MATHS const GrownNode *grown_children(const GrownNode *node) {
  return (const GrownNode *)(const void *)grown_sums(node);
}

MATHS const int32_t *grown_levels(const GrownNode *node) {
  return (const int32_t *)(const void *)(grown_children(node) + 2);
}

// A small node of a forest, which a back end grows to the end on its own.
typedef struct {
  int32_t tree;
  int32_t node;
  int32_t depth;
  uint64_t path_key;
  // The back end fills the rest.
  int64_t first;  // in its list of rows
  int32_t rows;
  int32_t splits;
  int64_t levels;  // that its splits list
  int64_t root;    // in the arena
} Subtree;

#endif
