// The contract between the driver and a device. The driver decides; a back end loops over rows.
#ifndef GBT_CORE_BACKEND_H
#define GBT_CORE_BACKEND_H

#include "../maths/gain.h"
#include "../maths/loss.h"
#include "binning.h"
#include "predictor.h"

enum { TRAINING_SET, VALIDATION_SET, SETS };
enum { NONE = -1, MAX_STEP_BUILDS = 2048 };

// What stays the same through a fit. Validation rows ride through each tree like unsampled rows.
typedef struct {
  Dataset sets[SETS];  // the validation set may have no rows
  Binning binning;
  LossKind loss;
  int32_t outputs;
  int32_t planes;  // columns of the matrix of gradients
  double residual_scale;
  const double *intercept;
  TreeShape shape;
  int32_t trees_per_round;
  int32_t max_depth;
  int32_t max_cached_nodes;  // 0 leaves it to the back end
  int32_t mtry;
  uint64_t sample_rate;
  int32_t ordinary_limit;
} Training;

typedef struct {
  int32_t trees;  // grown at once
  int32_t slots;  // histograms
} Capacity;

// Trees that grow together. Their nodes share one numbering, in which node t is the root of tree t.
typedef struct {
  int32_t trees;
  int32_t first_output;      // tree t serves the outputs from first_output + t
  const Channel *channels;   // [tree][channel]
  const uint64_t *row_keys;  // [tree]
  Penalty penalty;           // in the channels' units
  int32_t max_cat_group;
} Batch;

// Sends the rows of a node to its children, which are `left` and `left + 1`.
typedef struct {
  int32_t tree;
  int32_t node;
  int32_t left;
  int32_t rows;  // sampled ones
  int32_t feature;
  int32_t position;
  bool missing_left;
  const uint32_t *level_set;  // for a factor: the bins that go left, the missing one included
  int32_t build[2];           // the build of each child, or NONE
} Partition;

typedef struct {
  int32_t node;  // or NONE
  int32_t slot;
  bool is_searched;
  uint64_t column_key;
} NodeHistogram;

enum { BUILT, SIBLING };

// Sums a node's rows into running sums over each feature's bins. The sibling's slot holds their
// parent's histogram, from which this one is subtracted in place.
typedef struct {
  int32_t tree;
  NodeHistogram nodes[2];  // BUILT, SIBLING
} Build;

typedef struct {
  const Partition *partitions;
  int32_t partition_count;
  const Build *builds;
  int32_t build_count;
  int32_t node_count;  // of the batch, with the new children
  // The answers, which the back end owns until its next call.
  const int32_t *built_rows;   // [build]
  const Split *splits;         // [build][2], for the searched nodes
  const uint32_t *level_sets;  // [build][2][widest_set], for splits of factors
} Step;

// The leaves of a finished batch.
typedef struct {
  int32_t node_count;
  const int32_t *leaf_of_node;  // numbered through the batch; NONE for other nodes
  const int32_t *tree_start;    // first leaf of each tree, and the total
} Leaves;

typedef struct Engine Engine;

typedef struct {
  // Bins the data. `*engine` must be closed even if this fails.
  bool (*open)(Job *job, int32_t device, const Training *training, Engine **engine,
               Capacity *capacity);
  void (*close)(Engine *engine);
  // Computes the round's gradients, and counts their exponent fields, [plane][EXPONENTS].
  bool (*gradients)(Engine *engine, const uint32_t **exponent_counts);
  // Samples rows into the roots and quantises their gradients. The round's stay as they are.
  bool (*plant)(Engine *engine, const Batch *batch);
  // Partitions, builds, subtracts and searches. Waits for the device once, and only after builds.
  bool (*step)(Engine *engine, Step *step);
  // Sums the sampled rows at the fine scales, [leaf][channel].
  bool (*sum_leaves)(Engine *engine, const Leaves *leaves, const int64_t **sums);
  // Adds the values of those leaves, [leaf][output], to the scores of every row.
  bool (*add_leaves)(Engine *engine, const double *values);
  // The sum of a set's weighted losses; not finite after an overflow.
  bool (*total_loss)(Engine *engine, int32_t set, double *total);
  bool (*read_histogram)(Engine *engine, int32_t slot, int64_t *histogram);

  // Writes link scores (doubles, rows x outputs) or leaves (integers, rows x trees).
  bool (*predict)(Job *job, int32_t device, const Predictor *predictor, const Table *table,
                  MutableView out);
  // Reads a view of the `span` elements at its pointer on the device, in the given order.
  bool (*read_view)(Job *job, int32_t device, View view, int64_t span, Order order, double *out);
} Backend;

static inline int64_t histogram_size(const Training *training) {
  return training->binning.histogram_bins * training->shape.channels;
}

static inline SearchRule search_rule(const Training *training, const Batch *batch) {
  SearchRule rule = {batch->penalty, training->shape, batch->channels, batch->max_cat_group};
  return rule;
}

// `scores` has the training rows, then the validation rows.
static inline LossInput training_loss_input(const Training *training, int32_t set, View scores) {
  const Dataset *data = &training->sets[set];
  int64_t start = set * training->sets[TRAINING_SET].table.rows;
  scores.shape = shape_range(scores.shape, 0, start, start + data->table.rows);
  LossInput input = {training->loss, training->outputs, training->residual_scale,
                     scores,         data->labels,      data->weights};
  return input;
}

// What a back end can use if it grows up to `trees` at once and spends `cache_bytes` by default.
Capacity plan_capacity(const Training *training, int64_t trees, double cache_bytes);

#endif
