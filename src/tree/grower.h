// The state of a batch of trees while they grow.
#ifndef GBT_TREE_GROWER_H
#define GBT_TREE_GROWER_H

#include "../backend/backend.h"
#include "constraints.h"
#include "hist_cache.h"
#include "split_merge.h"

typedef struct {
  int32_t tree;
  int32_t depth;
  int32_t rows;
  int32_t own_rows;  // those on this rank
  int32_t parent;    // NONE in a root
  int32_t left;      // NONE if it has no children; the right child is next to it
  int32_t slot;      // of its kept histogram, or NONE
  bool is_split;     // a node may have children and still be a leaf: see best_first.h
  bool is_subtree;   // for the back end to grow
  uint64_t path_key;
  Split split;
  int64_t level_set;  // where its set lies in the grower's, if it splits a factor
} TreeNode;

typedef struct {
  Job *job;
  const Backend *backend;
  Engine *engine;
  const Training *training;
  Capacity capacity;
  MtryByChoice mtry_by;
  Constraints constraints;
  HistCache cache;

  const Batch *batch;
  double min_gain;
  TreeNode *nodes;
  int32_t node_count;
  uint32_t *level_sets;
  int64_t level_words;
  int32_t *pending;  // a stack of roots to search and nodes to split
  int32_t pending_count;
  int32_t *frontier;  // a heap, for choosing the best leaves

  Partition *partitions;
  Build *builds;
  int32_t *built_rows;  // [build] on all ranks
  int32_t *places;
  Step step;
  SplitMerge split_merge;

  Subtree *subtrees;  // the nodes that the back end grows, in their order
  int32_t subtree_count;
  int64_t *arena;
} TreeGrower;

static inline bool has_split(const TreeNode *node) { return node->split.score != NO_SCORE; }

#endif
