#include "grow_forest.h"

#include "../base/parallel.h"
#include "../base/sort.h"
#include "../tree/grow.h"
#include "../tree/quantiser.h"
#include "level_smoothing.h"

enum { TASK_ROWS = 16384, CENTRE_ROWS = 1023 };

static int32_t own_trees(const Forest *forest) {
  return forest->inputs.end_tree - forest->inputs.first_tree;
}

static void describe_training(Forest *forest, const Dataset *set) {
  const Settings *settings = &forest->settings;
  Objective objective = forest->inputs.objective;
  objective.shares_hessian = !set->has_masks;
  bool is_one_hot = objective.link == LINK_SOFTMAX && !set->has_masks;
  forest->forest_training =
      (ForestTraining){.bag = bag_of(settings->sample_size, settings->replace),
                       .class_targets = is_one_hot ? (int32_t)set->labels.shape.extent[1] : 0,
                       .subtree_rows = forest->inputs.subtree_rows};
  TreeShape shape = {objective.output_count, objective_planes(&objective)};
  forest->training =
      (Training){.sets = {*set},
                 .shards = {{0, set->table.rows}},
                 .settings = settings,
                 .objective = objective,
                 .planes = shape.channels,
                 .shape = shape,
                 .leaf_shape = shape,
                 .trees_per_round = (int32_t)max_i64(1, own_trees(forest)),
                 .max_depth = settings->tree_depth,
                 .min_n = settings->min_n,
                 .column_draw = {shuffle_of(set->table.column_count), settings->mtry},
                 .ordinary_limit = quantiser_ordinary_limit(set->table.rows),
                 .forest = &forest->forest_training};
}

// The centre is the median of a sample. An outlier does not move it, and where most labels are one
// value it is that value, whose rows then add exactly 0 whatever their weights.
static void find_label_range(void *context, int64_t output, int32_t thread) {
  (void)thread;
  const Forest *forest = context;
  const Dataset *set = &forest->training.sets[TRAINING_SET];
  const double *labels = matrix_column(&set->labels, 0, output);
  int64_t rows = set->table.rows, count = 0;
  LabelRange range = {INFINITY, 0, -INFINITY};
  for (int64_t row = 0; row < rows; row++) {
    range.lowest = smaller(labels[row], range.lowest);
    range.highest = larger(labels[row], range.highest);
  }
  uint64_t keys[2][CENTRE_ROWS];
  for (int64_t i = 0; i < min_i64(rows, CENTRE_ROWS); i++) {
    double label =
        labels[rows > CENTRE_ROWS ? hash_with(0, (uint64_t)i) % (uint64_t)rows : (uint64_t)i];
    if (!isnan(label)) keys[0][count++] = key_of(label);
  }
  sort_keys(keys[0], keys[1], count);
  range.centre = count > 0 ? number_of(keys[0][count / 2]) : range.lowest;
  forest->ranges[output] = range;
}

static bool find_ranges(Forest *forest) {
  int32_t outputs = forest->training.shape.outputs;
  RESERVE(forest->job, forest->ranges, outputs);
  for (int32_t k = 0; k < outputs; k++) forest->ranges[k] = (LabelRange){0, 0, 1};
  double cells = (double)forest->training.sets[TRAINING_SET].table.rows * outputs;
  return forest->training.objective.link != LINK_IDENTITY ||
         parallel_for_long(forest->job, outputs, cells, find_label_range, forest);
}

typedef struct {
  const Forest *forest;
  MutableView planes;
} WeightedLabels;

static void weigh_labels(void *context, int64_t task, int32_t thread) {
  (void)thread;
  const WeightedLabels *weighted = context;
  const Training *training = &weighted->forest->training;
  const Dataset *set = &training->sets[TRAINING_SET];
  for (int32_t k = 0; k < training->shape.outputs; k++) {
    double *sums = mutable_column(&weighted->planes, 0, k);
    double *weights = mutable_column(&weighted->planes, 0, hessian_channel(training->shape, k));
    double centre = weighted->forest->ranges[k].centre;
    for (int64_t row = task * TASK_ROWS; row < min_i64((task + 1) * TASK_ROWS, set->table.rows);
         row++) {
      double label = output_label(set, &training->objective, row, k);
      weights[row] = unless_masked(label, row_weight(set, row));
      sums[row] = unless_masked(label, weights[row] * (label - centre));
    }
  }
}

static bool prepare_planes(Forest *forest) {
  Job *job = forest->job;
  TreeShape shape = forest->training.shape;
  int64_t rows = forest->training.sets[TRAINING_SET].table.rows;
  bool are_shares = forest->training.objective.link != LINK_IDENTITY;
  double cells = (double)rows * shape.outputs, *planes = NULL;
  RESERVE(job, planes, rows * shape.channels);
  WeightedLabels weighted = {forest, mutable_matrix(planes, rows, shape.channels)};
  TRY(parallel_for_long(job, divide_up(rows, TASK_ROWS), cells, weigh_labels, &weighted));
  uint32_t *counts = NULL;
  TRY(forest->backend->gradients(forest->engine, planes, &counts));
  job_free(job, planes);
  for (int64_t plane = 0; plane < shape.channels; plane++) {
    if (counts[(plane + 1) * EXPONENTS - 1] == 0) continue;
    return job_fail(job, "The weighted outcome overflows. Rescale it or the weights.");
  }
  RESERVE(job, forest->channels, (int64_t)forest->capacity.trees * shape.channels);
  TRY(quantiser_scale_forest(job, counts, rows, shape, are_shares, forest->channels));
  for (int64_t tree = 1; tree < forest->capacity.trees; tree++) {
    COPY(forest->channels + tree * shape.channels, forest->channels, shape.channels);
  }
  return true;
}

// A tree that draws no row draws again.
static uint64_t draw_bag(const Forest *forest, int32_t tree) {
  for (int32_t attempt = 0;; attempt++) {
    uint64_t key = tree_key(forest->settings.seed, FOR_ROWS, attempt, tree);
    for (int64_t row = 0; row < forest->training.sets[TRAINING_SET].table.rows; row++) {
      if (is_in_bag(&forest->forest_training.bag, key, row)) return key;
    }
  }
}

static bool prepare_growth(Forest *forest) {
  Job *job = forest->job;
  RESERVE(job, forest->tree_outputs, forest->capacity.trees);
  CLEAR(forest->tree_outputs, forest->capacity.trees);
  RESERVE(job, forest->column_keys, forest->capacity.trees);
  RESERVE(job, forest->row_keys, forest->settings.trees);
  for (int32_t t = 0; t < forest->settings.trees; t++) forest->row_keys[t] = draw_bag(forest, t);
  forest->finisher = (TreeFinisher){.rule = {.penalty = no_penalty(), .ranges = forest->ranges},
                                    .ensemble = &forest->ensemble};
  forest->grower = (TreeGrower){.job = job,
                                .backend = forest->backend,
                                .engine = forest->engine,
                                .training = &forest->training,
                                .capacity = forest->capacity,
                                .constraints = {.features = forest->training.binning.count}};
  return hist_cache_create(job, forest->capacity.slots, &forest->grower.cache);
}

bool forest_open(Forest *forest, const Dataset *set) {
  Job *job = forest->job;
  Training *training = &forest->training;
  describe_training(forest, set);
  parallel_throttle(job, table_cells(&set->table) * forest->settings.trees);
  TRY(binning_create(job, &set->table, &forest->inputs.bins, &training->binning));
  TRY(sparse_create(job, &training->binning, training->sets, &training->sparse));
  TRY(sparse_order_by_row(job, &training->sparse));
  TRY(find_ranges(forest) && smooth_factors(forest));
  TRY(forest->backend->open(job, forest->device, training, &forest->engine, &forest->capacity));
  return prepare_planes(forest) && prepare_growth(forest);
}

void forest_close(Forest *forest) {
  if (forest->engine) forest->backend->close(forest->engine);
  forest->engine = NULL;
}

static bool refuse_size(Job *job) {
  return job_fail(job, "The forest would have too many nodes. Lower `trees`, or raise `min_n`.");
}

// Trees are much alike in size, so the first batch tells how much room all will need.
static bool reserve_for_all(Forest *forest) {
  double times = 1.02 * forest->settings.trees / forest->trees_grown;
  Ensemble *ensemble = &forest->ensemble;
  if (times * (double)ensemble->variable_length > 1.1 * INT32_MAX) return refuse_size(forest->job);
  times *= (double)own_trees(forest) / forest->settings.trees;
#define RESERVE_ARRAY(type, name) \
  RESERVE(forest->job, ensemble->name, (int64_t)(times * (double)ensemble->name##_length));
  ENSEMBLE_ARRAYS(RESERVE_ARRAY)
  return true;
}

bool forest_grow(Forest *forest) {
  const Settings *settings = &forest->settings;
  int32_t first = forest->inputs.first_tree + forest->trees_grown,
          remaining = forest->inputs.end_tree - first;
  Batch batch = {
      .trees = (int32_t)divide_up(remaining, divide_up(remaining, forest->capacity.trees)),
      .outputs = forest->tree_outputs,
      .channels = forest->channels,
      .leaf_channels = forest->channels,
      .row_keys = forest->row_keys + first,
      .sample_rate = forest->forest_training.bag.rate[0],
      .penalty = no_penalty(),
      .max_cat_group = settings->max_cat_group};
  for (int32_t t = 0; t < batch.trees; t++) {
    forest->column_keys[t] = tree_key(settings->seed, FOR_COLUMNS, 0, first + t);
  }
  TRY(grow_trees(&forest->grower, &batch, forest->column_keys, 0));
  TRY(finish_trees(&forest->finisher, &forest->grower));
  forest->trees_grown += batch.trees;
  return first > forest->inputs.first_tree || batch.trees == remaining || reserve_for_all(forest);
}

bool forest_join(Forest *forest) {
  Job *job = forest->job;
  Ensemble *ensemble = &forest->ensemble;
  void *joined = NULL;
#define JOIN_ARRAY(type, name)                                             \
  joined = ensemble->name;                                                 \
  TRY(cluster_join(job, &joined, &ensemble->name##_length, sizeof(type))); \
  ensemble->name = joined;
  ENSEMBLE_ARRAYS(JOIN_ARRAY)
  job->comm = NULL;
  forest->trees_grown = forest->settings.trees;
  return ensemble->variable_length <= INT32_MAX || refuse_size(job);
}
