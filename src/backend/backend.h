// The contract between the tree grower and a device. The grower decides; a back end loops over
// rows.
#ifndef GBT_BACKEND_BACKEND_H
#define GBT_BACKEND_BACKEND_H

#include "../base/cluster.h"
#include "../base/settings.h"
#include "../data/sparse.h"
#include "../data/store.h"
#include "../maths/bag.h"
#include "../maths/curve.h"
#include "../maths/gain.h"
#include "../maths/linear.h"
#include "../maths/measure.h"
#include "../maths/ordered.h"
#include "../maths/planes.h"
#include "../model/binned_model.h"
#include "../model/grown_node.h"
#include "../model/shap.h"

enum { TRAINING_SET, VALIDATION_SET, SETS };
enum { MAX_STEP_BUILDS = 2048 };

// What only a forest has. Its planes are weighted labels, and a tree counts each row's draws.
typedef struct {
  Bag bag;
  // If each row has one class of each target and no mask, how many targets there are; else 0.
  int32_t class_targets;
  int32_t subtree_rows;  // nodes of about this size are left to the back end; NONE: as it likes
} ForestTraining;

// Room for a tree's sample, but for a chance of one in a billion.
static inline int64_t sample_room(const Settings *settings, int64_t rows) {
  double expected = settings->sample_size * (double)rows;
  return min_i64(rows, (int64_t)(expected + 6 * sqrt(expected)) + 16);
}

// What stays the same through a fit. Validation rows are partitioned by each tree as unsampled rows
// are.
typedef struct {
  const Settings *settings;  // on the host
  Dataset sets[SETS];  // the validation set may have no rows; in a CPU cluster, so may training
  Shard shards[SETS];
  Binning binning;
  SparseBins sparse;
  const double *bin_levels;  // see first_bin_level; null unless the leaves are linear
  Objective objective;       // its outputs' spreads change between rounds
  int32_t sketch;            // projections that are searched instead of the outputs, or 0
  int32_t planes;   // columns of the matrix of gradients: the objective's, then the sketch's
  TreeShape shape;  // of the histograms
  TreeShape leaf_shape;
  int32_t trees_per_round;
  int32_t max_depth;
  int32_t max_leaves;  // 0 grows every node
  int32_t min_n;
  ColumnDraw column_draw;
  int32_t ordinary_limit;
  const ForestTraining *forest;  // null in boosting
} Training;

typedef struct {
  int32_t trees;  // grown at once
  int32_t slots;  // histograms
  int32_t subtree_rows;
  int32_t small_rows;     // a node with no more is searched from its rows, and has no histogram
  bool defers_unsampled;  // steps move only the sampled rows
} Capacity;

// Trees that grow together. Their nodes share one numbering, in which node t is the root of tree t.
typedef struct {
  int32_t trees;
  const int32_t *outputs;        // [tree] the first that its leaves add to
  const Channel *channels;       // [tree][channel]
  const Channel *leaf_channels;  // the same, unless there is a sketch
  const uint64_t *row_keys;      // [tree]
  uint64_t sample_rate;
  bool has_chances;  // each row has its own rate, from `reweigh`
  Penalty penalty;   // in the channels' units
  int32_t max_cat_group;
  Bias bias;
} Batch;

// Sends the rows of a node to its children, which are `left` and `left + 1`.
typedef struct {
  int32_t tree;
  int32_t node;
  int32_t left;
  int32_t rows;  // sampled ones, on this rank
  int32_t feature;
  int32_t position;
  bool missing_left;
  const uint32_t *level_set;  // for a factor: the bins that go left, the missing one included
  int32_t build[2];           // the build of each child, or NONE
} Partition;

typedef struct {
  int32_t node;  // or NONE
  int32_t slot;  // NONE for a small node: see Capacity
  bool is_searched;
  uint64_t column_key;
} NodeHistogram;

enum { BUILT, SIBLING };

// One histogram to build: it sums a node's rows into running sums over each feature's bins. The
// sibling's slot holds their parent's histogram, from which this one is subtracted in place.
typedef struct {
  int32_t tree;
  bool is_deepest;         // then neither histogram is kept after the step
  NodeHistogram nodes[2];  // BUILT, SIBLING
} Build;

typedef struct {
  const Partition *partitions;
  int32_t partition_count;
  const Build *builds;
  int32_t build_count;
  int32_t node_count;  // of the batch, with the new children
  // A searched node is one of a build's nodes: 2 * build + BUILT or SIBLING.
  const Bounds *bounds;     // [searched node][output]; null without monotone constraints
  const uint32_t *allowed;  // [searched node][feature_words]; null if every feature is
  // [build][sampled_places] where only sampled features are built: their places, or NONE.
  const int32_t *places;
  // The results, which the back end owns until its next call.
  const int32_t *built_rows;   // [build] on this rank
  const Split *splits;         // [searched node], where `is_searched`
  const uint32_t *level_sets;  // [searched node][widest_set], for splits of factors
  const double *middles;       // [searched node][output], for splits of constrained features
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
  // Sets each score to its output's intercept plus the row's offset.
  bool (*start_scores)(Engine *engine, const double *intercept);
  // A set's scores on the host, until the next call.
  bool (*read_scores)(Engine *engine, int32_t set, View *scores);

  // These three write planes of the round's gradients, and count the exponent fields of those that
  // they wrote, [plane][EXPONENTS]. `given` holds the planes of the user's own loss. Those of
  // an ordered loss are there already.
  bool (*gradients)(Engine *engine, const double *given, uint32_t **exponent_counts);
  bool (*reweigh)(Engine *engine, double cap, uint32_t **exponent_counts);
  bool (*sketch)(Engine *engine, const double *factors, uint32_t **exponent_counts);
  bool (*sum_norms)(Engine *engine, const NormScales *scales, NormSum *sum);
  bool (*read_gradients)(Engine *engine, double *planes);

  // Samples rows into the roots and quantises their gradients. The round's gradients are not
  // changed.
  bool (*start_trees)(Engine *engine, const Batch *batch);
  // Partitions and builds. Then, for this rank's features, adds up over the ranks, subtracts and
  // searches. On a single rank it waits for the device once, and only after builds.
  bool (*step)(Engine *engine, Step *step);
  // If steps leave the unsampled rows, takes them through all the partitions of the batch, in one
  // pass.
  bool (*move_unsampled)(Engine *engine, Step *all);
  // Grows each subtree to the end, by the grower's rules. The back end owns the arena of their
  // nodes.
  bool (*grow_subtrees)(Engine *engine, Subtree *subtrees, int32_t count, int64_t **arena);
  // Sums this rank's sampled rows at the fine scales, [leaf][leaf channel].
  bool (*sum_leaves)(Engine *engine, const Leaves *leaves, int64_t **sums);
  // Adds the values of those leaves, [leaf][output], to the scores of every row.
  bool (*add_leaves)(Engine *engine, const double *values);
  // With linear leaves these two follow `sum_leaves`. The first sums this rank's sampled rows,
  // [leaf][moment]; `nodes` has each leaf's. The second takes the place of `add_leaves`.
  bool (*sum_moments)(Engine *engine, const LeafTerms *terms, const int32_t *nodes,
                      int64_t **moments);
  bool (*add_linear_leaves)(Engine *engine, const double *values, const LeafTerms *terms);
  // The weighted sum over this rank's rows of a set.
  bool (*measure)(Engine *engine, int32_t set, const Measure *measure, MeasureScale scale,
                  MeasureSum *sum);
  bool (*area)(Engine *engine, int32_t set, const Curve *curve, double *area);
  // Memory for the ordered passes, until the engine closes. It starts as a copy of any `items`.
  bool (*keep)(Engine *engine, const void *items, int64_t bytes, void **kept);
  // It waits for the device only if it is asked for the `total`.
  bool (*ordered_pass)(Engine *engine, int32_t set, OrderedPass pass, const OrderedRows *rows,
                       int64_t items, int64_t *total);
  bool (*read_histogram)(Engine *engine, int32_t slot, int64_t *histogram);

  Predict predict;
  Explain explain;
  // Reads a view of the `span` elements at its pointer on the device, in the given order.
  bool (*read_view)(Job *job, int32_t device, View view, int64_t span, Order order, double *out);
} Backend;

static inline int64_t histogram_size(const Training *training) {
  return training->binning.histogram_bins * training->shape.channels;
}

// With few columns to a node, it is quicker to build only those, for both children, than to build
// all and subtract. Then this many places are listed: the first, for totals, and the sampled ones.
static inline int32_t sampled_places(const Training *training) {
  enum { COLUMNS_PER_SAMPLED = 7 };
  int32_t mtry = training->column_draw.mtry;
  return mtry <= training->binning.count / COLUMNS_PER_SAMPLED ? mtry + 1 : 0;
}

// The features that a build sums.
static inline int64_t built_places(const Training *training) {
  return sampled_places(training) > 0 ? sampled_places(training) : training->binning.dense;
}

static inline int32_t most_terms(const Training *training) {
  return (int32_t)min_i64(MOST_TERMS, min_i64(training->max_depth, training->binning.count));
}

static inline int64_t leaf_moments(const Training *training) {
  return moments_before(training->leaf_shape, most_terms(training), training->leaf_shape.channels);
}

// The bag of a forest that draws with replacement; else null, as each sampled row counts once.
static inline const Bag *repeating_bag(const Training *training) {
  return training->forest && bag_replaces(&training->forest->bag) ? &training->forest->bag : NULL;
}

// A forest's trees do not depend on each other, so it keeps no scores.
static inline int64_t score_columns(const Training *training) {
  return training->forest ? 0 : training->objective.output_count;
}

// Null for a dense feature.
static inline const SparseColumn *sparse_column(const Training *training, int32_t feature) {
  int32_t index = training->binning.features[feature].place - training->binning.dense;
  return index < 0 ? NULL : &training->sparse.columns[index];
}

static inline SearchRule search_rule(const Training *training, const Batch *batch,
                                     const Bounds *bounds) {
  SearchRule rule = {batch->penalty,
                     training->shape,
                     batch->channels,
                     batch->max_cat_group,
                     bounds,
                     training->forest != NULL,
                     0,
                     batch->bias};
  return rule;
}

// The ranks take the dense features in turn, so that any run of a histogram is shared evenly.
MATHS int32_t place_owner(int32_t place, int32_t ranks) { return ranks == 1 ? 0 : place % ranks; }

MATHS int32_t feature_words(int32_t features) { return (features + 31) / 32; }

// Whether a node may split a feature. `allowed` is the step's.
MATHS bool is_candidate(const NodeHistogram *node, const uint32_t *allowed, int64_t searched_node,
                        int32_t feature, const ColumnDraw *draw) {
  int64_t words = feature_words((int32_t)draw->columns.size);
  return node->is_searched &&
         (!allowed || set_has(allowed + searched_node * words, (uint32_t)feature)) &&
         column_is_sampled(draw, node->column_key, feature);
}

// `scores` has the training rows, then the validation rows.
static inline View set_scores(const Training *training, int32_t set, View scores) {
  int64_t start = set * training->sets[TRAINING_SET].table.rows;
  scores.shape = shape_range(scores.shape, 0, start, start + training->sets[set].table.rows);
  return scores;
}

static inline LossInput training_loss_input(const Training *training, int32_t set, View scores) {
  const Dataset *data = &training->sets[set];
  LossInput input = {training->objective, set_scores(training, set, scores), data->labels,
                     data->weights};
  return input;
}

// What a back end can use if it grows up to `trees` at once and, unless told otherwise, spends
// `cache_bytes` and takes over a forest's nodes at `subtree_rows`.
Capacity plan_capacity(const Training *training, int64_t trees, double cache_bytes,
                       int32_t subtree_rows);

#endif
