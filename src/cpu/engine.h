// The state of a fit on the CPU.
#ifndef GBT_CPU_ENGINE_H
#define GBT_CPU_ENGINE_H

#include "../base/sort.h"
#include "../maths/factor.h"
#include "../tree/hist_merge.h"
#include "screen.h"
#include "stable_partition.h"

enum {
  MAX_BLOCK_ROWS = 32768,
  CHUNK_ROWS = 1024,  // gathered at a time for histograms
  VECTOR_LANES = 8,
  PAIR_STRIDE = BYTE_BINS + 8,  // keeps the same bin of different features in different cache sets
  // Further ahead, or into the second-level cache only, measured 2 to 5% slower.
  PREFETCH_AHEAD = 16
};

typedef struct {
  uint16_t begin;
  uint16_t count;
} Segment;

// Rows are cut into blocks that are partitioned separately, each within one core's cache.
typedef struct {
  int32_t set;
  int32_t rows;
  int64_t first;      // within its set
  int64_t start;      // among all rows, where validation follows training
  Segment *segments;  // [node][SAMPLED or UNSAMPLED]
} Block;

enum { SAMPLED, UNSAMPLED, LISTS };

// Blocks that a step takes together. Data in memory is one page.
typedef struct {
  int32_t first_block;
  int32_t end_block;
} Page;

// Where a set's bins are.
typedef struct {
  Layout layout;
  const uint8_t *by_row;  // the narrow features, for histograms
  int64_t row_stride;
  const int32_t *cell_rows;  // [row] from 1; null if they are in the order of the rows
} Source;

// Adjacent stored features, whose histograms are adjacent too.
typedef struct {
  int32_t begin;
  int32_t end;
} Span;

// Adjacent builds of a step.
typedef struct {
  int32_t begin;
  int32_t end;
} Builds;

typedef struct {
  Span span;
  int32_t build;
  int32_t first_row;  // among the node's rows in the current page
  int32_t rows;
  int32_t part;  // NONE: it takes all the rows, and goes on to `search`
  int32_t search;
  double cost;
} BuildTask;

typedef struct {
  Span span;
  int32_t build;
  Split best[2];
} SearchTask;

typedef struct {
  int32_t search;
  Span span;  // of the parts, which holds the search's
  int32_t first_part;
  int32_t end_part;
} MergeTask;

typedef struct {
  BuildTask *builds;
  SearchTask *searches;
  MergeTask *merges;
  int32_t build_count;
  int32_t search_count;
  int32_t merge_count;
  int32_t part_count;
  double cells;
  double cost;
} Plan;

typedef struct {
  int32_t source;  // where its gradients lie
  uint32_t bin;
} SparseEntry;

typedef struct {
  SparseEntry *entries;
  uint16_t *labels;  // [entry] its searched node, from 1
  int32_t *others;
  int32_t *touched;  // the searched nodes, from 1, that a column's entries fall in
  int32_t *ends;     // [searched node + 1] of its entries; zero between columns
  uint32_t *original_bins;
  int64_t *hist;
  Split *best;  // [searched node]
} SparseScratch;

typedef struct {
  Screen screen;
  int32_t *rows;
  int64_t *totals;       // [channel]
  uint32_t *candidates;  // the set of features that the node may split
  int64_t *sums;         // one feature's cumulative histogram
  uint32_t *row_bins;
  uint32_t *filled_bins;  // a set, empty between features
  int32_t *compact_bins;
  int32_t *original_bins;
} SmallScratch;

typedef struct {
  SparseScratch sparse;
  SmallScratch small;
  uint16_t *rights;
  int64_t *rows;         // a chunk's
  int64_t *cell_rows;    // the same array, unless the source has `cell_rows`
  uint32_t *split_bins;  // [row of a block] read from a page
  uint64_t *stages;
  void *accumulators;
  uint32_t *exponent_counts;
  int64_t *leaf_sums;
  LevelScratch levels;
} Scratch;

struct Engine {
  Job *job;
  Isa isa;
  const Training *training;
  int64_t training_rows;
  int64_t all_rows;
  Block *blocks;
  int32_t block_count;
  int32_t training_blocks;
  Scratch *scratch;  // [thread]

  int64_t column_stride;  // rows, padded
  uint8_t *by_column;     // every dense feature and row, then each tree's marks
  uint8_t *by_row;        // the narrow features of training rows, for histograms
  bool is_paged;          // then those two are null
  Table stores[SETS];
  Source sources[SETS];
  Page *pages;
  int32_t page_count;
  Page page;  // the current one
  bool is_concatenated;
  int32_t *sampled_rows;
  int32_t *index_in_sample;  // [training row]
  uint8_t *sampled_cells;
  int32_t moved_lists[2];  // the range of lists that partitions move
  MutableView scores;
  MutableView gradients;
  double *chances;  // [training row] first its gradients' norm, then its chance of being sampled
  NormSum *block_sums;
  MeasureSum *measure_sums;
  KeyedRow *ranked_rows;
  int32_t *bucket_offsets;

  const Batch *batch;
  int32_t lanes;    // channels, padded for SIMD
  int32_t *coarse;  // [tree][training row][lane]
  uint16_t *lists;  // [tree][row], local to its block and grouped by node
  ByteShuffles *shuffles;
  int32_t *node_tree;
  // [tree][row] its leaf; until then, with sparse features, its node. Complemented if not sampled.
  int32_t *row_labels;
  int32_t *entry_pairs;            // [tree][sparse entry][2]
  uint16_t *searched_node_of_row;  // [tree][row]
  const Leaves *leaves;
  int32_t leaf_count;
  const int32_t *leaf_nodes;  // [leaf] if they are linear
  const double *leaf_values;

  Step *step;
  bool clears;  // the step's histograms, before the current page is added
  bool searches;
  int32_t slots;
  int64_t *histograms;    // [slot]; null until a step needs one
  int64_t *small_totals;  // [build][channel]
  HistMerge merge;
  int32_t built;  // on a cluster, the builds so far
  int32_t searched;
  int32_t small_rows;
  int32_t span_width;
  int64_t part_size;
  int64_t *parts;
  Plan plan;
  int32_t *built_rows;
  int32_t *page_rows;  // [build] those in the current page
  Split *splits;
  uint32_t *all_level_sets;  // [build][2][level_words]
  uint32_t *level_sets;
  double *middles;

  int32_t *subtree_rows;
  int32_t *index_in_node;
  char *workspaces;  // [thread]
  int64_t *arena;
  int64_t arena_words;
};

static inline const Feature *stored_feature(const Engine *engine, int32_t place) {
  const Binning *binning = &engine->training->binning;
  return &binning->features[binning->stored[place]];
}

static inline Page set_blocks(const Engine *engine, int32_t set) {
  return set == TRAINING_SET ? (Page){0, engine->training_blocks}
                             : (Page){engine->training_blocks, engine->block_count};
}

static inline Page current_training_blocks(const Engine *engine) {
  return (Page){engine->page.first_block,
                (int32_t)min_i64(engine->page.end_block, engine->training_blocks)};
}

static inline uint8_t *column_cells(const Engine *engine, const Feature *feature, int64_t row) {
  return engine->by_column + feature->bytes_before * engine->column_stride + row * feature->width;
}

static inline uint8_t *mark_cells(const Engine *engine, int64_t tree) {
  return engine->by_column + (engine->training->binning.row_bytes + tree) * engine->column_stride;
}

static inline uint16_t *block_list(const Engine *engine, int32_t tree, const Block *block) {
  return engine->lists + tree * engine->all_rows + block->start;
}

static inline Segment *node_segments(const Engine *engine, int64_t block, int32_t node) {
  return engine->blocks[block].segments + (int64_t)node * LISTS;
}

static inline void label_node(const Engine *engine, int64_t block, int32_t node, int32_t label) {
  int32_t tree = engine->node_tree[node];
  int32_t *labels = engine->row_labels + tree * engine->all_rows + engine->blocks[block].start;
  for (int32_t list = 0; list < LISTS; list++, label = ~label) {
    Segment segment = node_segments(engine, block, node)[list];
    const uint16_t *rows = block_list(engine, tree, &engine->blocks[block]) + segment.begin;
    for (int32_t i = 0; i < segment.count; i++) labels[rows[i]] = label;
  }
}

// Of `count` rows from `first`, for a forest that draws with replacement.
KERNEL void count_draws(const Engine *engine, int32_t tree, int64_t first, int64_t count,
                        int32_t *draws) {
  const Bag bag = engine->training->forest->bag;
  uint64_t key = engine->batch->row_keys[tree];
  for (int64_t i = 0; i < count; i++) draws[i] = row_draws(&bag, key, first + i);
}

// Where a span's first feature lies in a histogram, and how many numbers the span takes.
static inline int64_t span_offset(const Engine *engine, Span span) {
  return histogram_offset(stored_feature(engine, span.begin), engine->training->shape.channels, 0);
}

static inline int64_t span_size(const Engine *engine, Span span) {
  int32_t channels = engine->training->shape.channels;
  return histogram_offset(stored_feature(engine, span.end - 1), channels, channels) -
         span_offset(engine, span);
}

static inline int64_t *slot_histogram(const Engine *engine, int32_t slot) {
  return engine->histograms + slot * histogram_size(engine->training);
}

// Extends the sign of the high half without a 64-bit arithmetic shift, which AVX2 lacks.
KERNEL int64_t pair_gradient(uint64_t pair) {
  return (int64_t)(pair >> 32 ^ 0x80000000) - 0x80000000LL;
}

KERNEL int64_t pair_hessian(uint64_t pair) { return (int64_t)(pair & 0xFFFFFFFF); }

static inline SearchRule searched_node_rule(const Engine *engine, int64_t searched_node) {
  const Step *step = engine->step;
  return node_rule(search_rule(engine->training, engine->batch, step->bounds),
                   step->builds[searched_node / 2].tree, searched_node);
}

static inline bool is_small(const Engine *engine, int32_t build) {
  return engine->step->builds[build].nodes[BUILT].slot == NONE;
}

// A histogram that ends with a searched node's totals: the feature's own, if one is stored. A rank
// has them only for its own features.
static inline CumulativeHist searched_node_totals(const Engine *engine, int32_t searched_node,
                                                  const Feature *feature) {
  int64_t channels = engine->training->shape.channels;
  if (is_small(engine, searched_node / 2))
    return (CumulativeHist){.sums = engine->small_totals + searched_node / 2 * channels,
                            .stride = 1};
  return feature_hist(
      slot_histogram(engine, engine->step->builds[searched_node / 2].nodes[searched_node % 2].slot),
      feature->width > 0 ? feature : stored_feature(engine, 0), (int32_t)channels);
}

static inline uint32_t *feature_level_set(const Engine *engine, int64_t searched_node,
                                          const Feature *feature) {
  return engine->all_level_sets + searched_node * engine->training->binning.level_words +
         feature->level_word;
}

KERNEL void search_node_levels(const Engine *engine, int64_t searched_node, int32_t index,
                               const CumulativeHist *hist, Split *best, const Scratch *scratch) {
  const Feature *feature = &engine->training->binning.features[index];
  FactorSplit found = search_factor(warp_team(), searched_node_rule(engine, searched_node), hist,
                                    feature, index, &scratch->levels);
  if (!split_beats(&found.split, best)) return;
  *best = found.split;
  write_left_set(warp_team(), &found, feature, feature_level_set(engine, searched_node, feature));
}

// bin.c
bool cpu_bin(Engine *engine, int64_t trees);

// pages.c
bool cpu_plan_pages(Engine *engine);
bool cpu_open_pages(Engine *engine);
void cpu_prefetch_page(const Engine *engine, int32_t page);
bool cpu_concatenate(Engine *engine);
bool cpu_move_unsampled(Engine *engine, Step *all);

// gradient.c
bool cpu_gradients(Engine *engine, const double *given, uint32_t **exponent_counts);
bool cpu_reweigh(Engine *engine, double cap, uint32_t **exponent_counts);
bool cpu_sketch(Engine *engine, const double *factors, uint32_t **exponent_counts);
bool cpu_sum_norms(Engine *engine, const NormScales *scales, NormSum *sum);

// measure.c
bool cpu_measure(Engine *engine, int32_t set, const Measure *measure, MeasureScale scale,
                 MeasureSum *sum);

// curve.c
bool cpu_area(Engine *engine, int32_t set, const Curve *curve, double *area);

// ordered.c
bool cpu_keep(Engine *engine, const void *items, int64_t bytes, void **kept);
bool cpu_ordered_pass(Engine *engine, int32_t set, OrderedPass pass, const OrderedRows *rows,
                      int64_t items, int64_t *total);

// partition.c
bool cpu_fill_roots(Engine *engine, const Batch *batch);
bool cpu_prepare_partitions(Engine *engine);
void cpu_partition_page(Engine *engine);

// plan.c: for the current page.
bool cpu_plan_step(Engine *engine, Builds builds);

// histogram.c: sums a task's rows into `histogram`, the span's. If it may, and they fit, it leaves
// them as 32-bit pairs, [feature][PAIR_STRIDE], which it returns: that halves their memory traffic.
typedef enum { ADDS, REPLACES, MAY_LEAVE_PAIRS } BuildMode;
bool cpu_prepare_histograms(Engine *engine);
uint64_t *cpu_build_histogram(const Engine *engine, const BuildTask *part, int64_t *histogram,
                              BuildMode mode, int32_t thread);

// split.c: turns a built span into running sums, subtracts for the sibling, and searches both. It
// zeroes any `pairs`.
bool cpu_prepare_search(Engine *engine);
void cpu_search_span(const Engine *engine, SearchTask *task, uint64_t *pairs, int32_t thread);
void cpu_finish_split(const Engine *engine, int32_t searched_node);

// small_node.c: searches a node from its rows. cpu_small_node_hist's histogram has every bin, and
// is in thread 0's scratch.
bool cpu_prepare_small_nodes(Engine *engine, Capacity *capacity);
void cpu_search_small_node(const Engine *engine, SearchTask *task, int32_t thread);
CumulativeHist cpu_small_node_hist(const Engine *engine, int32_t build, const Feature *feature);

// sparse.c: the search starts from the dense features' best splits.
bool cpu_prepare_sparse(Engine *engine);
bool cpu_start_sparse(Engine *engine);
void cpu_mark_rows(Engine *engine);
bool cpu_search_sparse(Engine *engine);

// merge.c
bool cpu_search_with_ranks(Engine *engine);

// step.c
bool cpu_run_tasks(Engine *engine, Builds builds, bool clears, bool searches);
bool cpu_step(Engine *engine, Step *step);

// subtree.c
bool cpu_grow_subtrees(Engine *engine, Subtree *subtrees, int32_t count, int64_t **arena);

// leaves.c
bool cpu_sum_leaves(Engine *engine, const Leaves *leaves, int64_t **sums);
bool cpu_add_leaves(Engine *engine, const double *values);

// linear_leaves.c
bool cpu_sum_moments(Engine *engine, const LeafTerms *terms, const int32_t *nodes,
                     int64_t **moments);
bool cpu_add_linear_leaves(Engine *engine, const double *values, const LeafTerms *terms);

// shap.c
bool cpu_explain(Job *job, int32_t isa, const Predictor *predictor, const ShapPlan *plan,
                 const Table *table, MutableView out);

// predict.c
bool cpu_predict(Job *job, int32_t isa, const Predictor *predictor, const Dataset *rows,
                 MutableView out);

#endif
