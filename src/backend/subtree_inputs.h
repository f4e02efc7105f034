// What the growth of subtrees reads and writes. The subtree headers are compiled into both back
// ends: a warp of the device, or a thread of the host, takes one subtree at a time.
#ifndef GBT_BACKEND_SUBTREE_INPUTS_H
#define GBT_BACKEND_SUBTREE_INPUTS_H

#include "../maths/factor.h"
#include "backend.h"

typedef struct {
  SearchRule rule;  // a forest's trees share their channels
  ForestTraining forest;
  ColumnDraw column_draw;
  int32_t max_depth;
  int32_t min_n;
  const uint64_t *row_keys;  // [tree]
  View planes;

  const Feature *features;
  int32_t dense;
  const uint8_t *by_row;
  int64_t row_stride;
  Layout layout;
  // [tree, by this stride][row] where its cells are, from 1; null if they are in the order of the
  // rows.
  const int32_t *cell_rows;
  int64_t cell_rows_stride;
  SparseBins sparse;
  // [tree][row] its index in the last node that held it; only with sparse features.
  int32_t *index_in_node;

  const int32_t *coarse;  // [tree][row and pair of channels, by these strides][2]
  int64_t coarse_tree_stride;
  int64_t coarse_row_stride;
  int64_t coarse_pair_stride;

  Subtree *subtrees;
  int32_t *rows;  // of each subtree in turn
  int32_t most_rows;
  int32_t most_bins;
  bool has_factors;

  int64_t *arena;
  int64_t arena_words;
  int64_t *claimed_words;  // beyond the arena's if it was too small
} SubtreeInputs;

// One of the gradients and hessians that a row adds to its bin.
typedef struct {
  int32_t channel;
  int32_t value;
} Addend;

// A row of classes has one addend for each target and one for its weight; the rest are 0.
MATHS int32_t row_addends(const SubtreeInputs *inputs) {
  int32_t targets = inputs->forest.class_targets;
  return targets > 0 ? targets + 1 : inputs->rule.shape.channels;
}

// The bins that a node has rows in, and how many of them lie before each word.
typedef struct {
  uint32_t *present;
  int32_t *before;
} BinSet;

typedef struct {
  int64_t arena_word;  // of its GrownNode
  uint64_t path_key;
  int32_t first;  // among the subtree's rows
  int32_t count;
  int32_t depth;
} PendingNode;

// The smaller child goes first, so each one that waits at least halves the rows.
enum { MOST_PENDING = 32 };

// The sizes of FastScratch, which is in shared memory on the device and on the stack on the host.
enum {
  FAST_SUMS = 2 * BYTE_BINS + 64,
  FAST_SET_WORDS = 16,
  BRUTE_FORCE_ROWS = 64,
  BRUTE_FORCE_VALUES = 512,
  FEATURES_AT_ONCE = 8
};

typedef struct {
  int32_t bins[BRUTE_FORCE_ROWS][FEATURES_AT_ONCE];
  int32_t values[BRUTE_FORCE_VALUES];  // [channel][row]
} BruteForceNode;

typedef struct {
  union {
    int64_t sums[FAST_SUMS];
    BruteForceNode brute_force;
  };
  uint32_t present[FAST_SET_WORDS];
  int32_t before[FAST_SET_WORDS];
  int32_t features[FEATURES_AT_ONCE];  // features
  PendingNode pending[MOST_PENDING];
} FastScratch;

typedef struct {
  FastScratch *fast;  // on the host
  int64_t *sums;
  BinSet bins;
  Addend *addends;  // [addend][row of the node]
  int64_t *totals;
  int32_t *kept_channel;  // [channel] its number among those that the node keeps
  int32_t *spare_rows;
  uint32_t *staged_bins;
  LevelScratch levels;
  uint32_t *left_levels;  // of the best factor so far
} SubtreeWorkspace;

// nvcc 13.0 takes other pointers of the workspace for shared ones if it holds one that is.
MATHS FastScratch *fast_scratch(const SubtreeWorkspace *workspace) {
#ifdef __CUDA_ARCH__
  __shared__ FastScratch fast;
  return &fast;
#else
  return workspace->fast;
#endif
}

MATHS int32_t set_words(int32_t members) { return (members + 31) / 32; }

MATHS int32_t most_compact_bins(const SubtreeInputs *inputs) {
  return (int32_t)min_i64(inputs->most_bins, inputs->most_rows + 2LL);
}

MATHS int32_t most_ranked(const SubtreeInputs *inputs) {
  return inputs->has_factors ? most_compact_bins(inputs) : 0;
}

// field, type, count
#define WORKSPACE_ARRAYS(ARRAY, inputs)                                                    \
  ARRAY(totals, int64_t, (inputs)->rule.shape.channels)                                    \
  ARRAY(kept_channel, int32_t, (inputs)->rule.shape.channels)                              \
  ARRAY(addends, Addend, (int64_t)(inputs)->most_rows *row_addends(inputs))                \
  ARRAY(spare_rows, int32_t, (inputs)->most_rows)                                          \
  ARRAY(staged_bins, uint32_t, (inputs)->most_rows)                                        \
  ARRAY(sums, int64_t, (int64_t)most_compact_bins(inputs) * (inputs)->rule.shape.channels) \
  ARRAY(bins.present, uint32_t, set_words((inputs)->most_bins))                            \
  ARRAY(bins.before, int32_t, set_words((inputs)->most_bins))                              \
  ARRAY(left_levels, uint32_t, set_words((inputs)->most_bins))                             \
  ARRAY(levels.hist, int64_t, level_hist_size((inputs)->rule.shape, most_ranked(inputs)))  \
  ARRAY(levels.ranked, RankedLevel, 2LL * most_ranked(inputs))                             \
  ARRAY(levels.workspace, double,                                                          \
        ranking_workspace((inputs)->rule.shape.outputs, most_ranked(inputs)))

MATHS int64_t array_bytes(int64_t count, size_t size) {
  return round_up(count * (int64_t)size, 64);
}

MATHS int64_t workspace_bytes(const SubtreeInputs *inputs) {
  int64_t bytes = 0;
#define COUNT_BYTES(field, type, count) bytes += array_bytes(count, sizeof(type));
  WORKSPACE_ARRAYS(COUNT_BYTES, inputs)
  return bytes;
}

// A warp's scratch.
MATHS SubtreeWorkspace lay_out_workspace(const SubtreeInputs *inputs, char *memory,
                                         FastScratch *fast) {
  SubtreeWorkspace workspace;
  workspace.fast = fast;
#define LAY_OUT(field, type, count)         \
  workspace.field = (type *)(void *)memory; \
  memory += array_bytes(count, sizeof(type));
  WORKSPACE_ARRAYS(LAY_OUT, inputs)
  return workspace;
}

// Words that a warp claims at a time.
enum { ARENA_BLOCK_WORDS = 256 };

// The fields that do not depend on the back end, for subtrees whose rows have been counted. It sets
// where each one's rows start in the list, and returns their total in `*listed`.
static inline SubtreeInputs plan_subtrees(const Training *training, const Batch *batch,
                                          Subtree *subtrees, int32_t count, int64_t *listed) {
  SubtreeInputs inputs;
  memset(&inputs, 0, sizeof inputs);
  inputs.rule = search_rule(training, batch, NULL);
  inputs.forest = *training->forest;
  inputs.column_draw = training->column_draw;
  inputs.max_depth = training->max_depth;
  inputs.min_n = training->min_n;
  inputs.row_keys = batch->row_keys;
  inputs.dense = training->binning.dense;
  inputs.has_factors = training->binning.factors > 0;
  for (int32_t j = 0; j < training->binning.count; j++) {
    inputs.most_bins = (int32_t)max_i64(inputs.most_bins, training->binning.features[j].bins);
  }
  *listed = 0;
  for (int32_t i = 0; i < count; i++) {
    subtrees[i].first = *listed;
    *listed += subtrees[i].rows;
    inputs.most_rows = (int32_t)max_i64(inputs.most_rows, subtrees[i].rows);
  }
  // A guess, which the back end widens if it proves too small.
  int64_t leaves = *listed / clamp_i64(training->min_n / 3, 1, 8);
  inputs.arena_words = min_i64(
      leaves * (split_words(2) + training->shape.channels) + 2LL * count * ARENA_BLOCK_WORDS,
      INT32_MAX);
  return inputs;
}

// Gives the arena's size for another try, after one that claimed too much.
static inline bool widen_arena(Job *job, SubtreeInputs *inputs, int64_t claimed) {
  if (inputs->arena_words >= INT32_MAX) {
    return job_fail(job, "The trees are too large. Raise `min_n`, or lower `tree_depth`.");
  }
  inputs->arena_words = min_i64(2 * claimed, INT32_MAX);
  return true;
}

#endif
