#include "boost.h"

#include "gradients.h"
#include "intercept.h"
#include "../model/outcome.h"
#include "../base/parallel.h"
#include "../tree/quantiser.h"

// A tree passes over the cells once for each level.
enum { USUAL_DEPTH = 6 };

static bool describe_training(Booster *booster, const Dataset *sets) {
  const BoostSettings *settings = &booster->settings;
  Objective objective = settings->objective;
  objective.outputs = booster->outputs;
  objective.shares_hessian = objective.kind == LOSS_squared && !sets[TRAINING_SET].has_masks;
  int32_t width = settings->vector_leaves ? objective.output_count : 1;
  int32_t sketch = settings->sketch < width ? settings->sketch : 0;
  TreeShape leaf_shape = {width, width + (objective.shares_hessian ? 1 : width)};
  booster->training = (Training){
      .sets = {sets[TRAINING_SET], sets[VALIDATION_SET]},
      .paging = booster->training.paging,
      .objective = objective,
      .sketch = sketch,
      .planes = objective_planes(&objective) + (sketch > 0 ? sketch + 1 : 0),
      .shape = sketch > 0 ? (TreeShape){sketch, sketch + 1} : leaf_shape,
      .leaf_shape = leaf_shape,
      .trees_per_round = objective.output_count / width * settings->parallel_trees,
      .max_depth = settings->max_depth,
      .max_leaves = settings->max_leaves < INT32_MAX ? settings->max_leaves : 0,
      .max_cached_nodes = settings->max_cached_nodes,
      .min_n = settings->min_n,
      .column_draw = {shuffle_of(sets[TRAINING_SET].table.column_count), settings->mtry}};
  Shard *shards = booster->training.shards;
  for (int32_t set = 0; set < SETS; set++) {
    TRY(cluster_shard(booster->job, sets[set].table.rows, &shards[set]));
  }
  booster->training.ordinary_limit = quantiser_ordinary_limit(shards[TRAINING_SET].total);
  return true;
}

// Ranks take the same steps, so each has the room of the one with least.
static bool agree_on_capacity(Job *job, Capacity *capacity) {
  int64_t trees = -capacity->trees, slots = -capacity->slots;
  TRY(cluster_max(job, &trees) && cluster_max(job, &slots));
  capacity->trees = (int32_t)-trees;
  capacity->slots = (int32_t)-slots;
  return true;
}

static bool study_outcome(Booster *booster) {
  Job *job = booster->job;
  Training *training = &booster->training;
  Objective *objective = &training->objective;
  for (int32_t set = 0; set < SETS; set++) {
    if (training->shards[set].total == 0) continue;
    RESERVE(job, booster->observed[set], objective->output_count);
    TRY(observed_weights(job, &training->sets[set], objective, booster->observed[set]));
    booster->orderings[set] = (Ordering){.job = job, .set = &training->sets[set]};
  }
  objective->residual_scale = 1;
  return objective->link == LINK_SOFTMAX || objective->link == LINK_LOGIT ||
         label_scale(job, &training->sets[TRAINING_SET], &objective->residual_scale);
}

static bool prepare_growth(Booster *booster) {
  Job *job = booster->job;
  const BoostSettings *settings = &booster->settings;
  const Training *training = &booster->training;
  int64_t trees = booster->capacity.trees;
  RESERVE(job, booster->planes, training->planes);
  RESERVE(job, booster->tree_outputs, trees);
  RESERVE(job, booster->channels, trees * training->shape.channels);
  RESERVE(job, booster->leaf_channels, trees * training->leaf_shape.channels);
  RESERVE(job, booster->row_keys, trees);
  RESERVE(job, booster->column_keys, trees);
  booster->harvester = (Harvester){
      .rule = {.penalty = settings->penalty,
               .smoothing = settings->leaf_smooth / (double)training->shards[TRAINING_SET].total,
               .learn_rate = settings->learn_rate / settings->parallel_trees},
      .ensemble = &booster->ensemble};
  // A projection has no direction, so with a sketch only the leaves are bounded.
  bool is_bounded = settings->bins.directions && training->sketch == 0;
  booster->grower = (Grower){.job = job,
                             .backend = booster->backend,
                             .engine = booster->engine,
                             .training = training,
                             .capacity = booster->capacity,
                             .mtry_by = settings->mtry_by,
                             .constraints = {.outputs = is_bounded ? training->shape.outputs : 0,
                                             .groups = settings->interactions,
                                             .group_count = settings->interaction_count,
                                             .features = training->binning.count}};
  return hist_cache_create(job, booster->capacity.slots, &booster->grower.cache);
}

bool booster_open(Booster *booster, const Dataset *sets) {
  Job *job = booster->job;
  const BoostSettings *settings = &booster->settings;
  Training *training = &booster->training;
  const Table *table = &sets[TRAINING_SET].table;
  int32_t outputs = settings->objective.output_count;
  parallel_throttle(job, table_cells(table) * outputs * USUAL_DEPTH);
  RESERVE(job, booster->intercept, outputs);
  RESERVE(job, booster->outputs, outputs);
  COPY(booster->outputs, settings->objective.outputs, outputs);
  booster->round = settings->first_round;
  TRY(describe_training(booster, sets) && study_outcome(booster));
  TRY(binning_create(job, table, &settings->bins, &training->binning));
  TRY(sparse_create(job, &training->binning, sets, &training->sparse));
  TRY(booster->backend->open(job, booster->device, training, &booster->engine, &booster->capacity));
  TRY(agree_on_capacity(job, &booster->capacity) && prepare_growth(booster));
  if (settings->intercept) {
    COPY(booster->intercept, settings->intercept, outputs);
  } else {
    TRY(fit_intercept(booster));
  }
  return booster->backend->start_scores(booster->engine, booster->intercept);
}

void booster_close(Booster *booster) {
  if (booster->engine) booster->backend->close(booster->engine);
  booster->engine = NULL;
}

// Takes a tree's channels from `planes`, whose own shape is `all`.
static void pick_channels(const Channel *planes, TreeShape all, int32_t first_output,
                          TreeShape shape, Channel *channels) {
  for (int32_t k = 0; k < shape.outputs; k++) {
    channels[k] = planes[first_output + k];
    channels[hessian_channel(shape, k)] = planes[hessian_channel(all, first_output + k)];
  }
}

// The parallel trees of one output follow each other.
void booster_describe_batch(Booster *booster, int32_t first_tree) {
  const BoostSettings *settings = &booster->settings;
  const Training *training = &booster->training;
  TreeShape all = {training->objective.output_count, objective_planes(&training->objective)};
  Batch *batch = &booster->batch;
  *batch = (Batch){
      .trees = (int32_t)min_i64(booster->capacity.trees, training->trees_per_round - first_tree),
      .outputs = booster->tree_outputs,
      .channels = training->sketch > 0 ? booster->channels : booster->leaf_channels,
      .leaf_channels = booster->leaf_channels,
      .row_keys = booster->row_keys,
      .sample_rate = rate_of_chance(settings->sample_size),
      .has_chances = booster->has_chances,
      .penalty = settings->penalty,
      .max_cat_group = settings->max_cat_group,
      .bias = settings->bias};
  // These two penalties are of single outputs, and mean nothing for a projection.
  batch->penalty.l1 *= training->sketch > 0 ? 0 : booster->gradient_scale;
  batch->penalty.max_step *= training->sketch > 0 ? (double)INFINITY : booster->gradient_scale;
  for (int64_t t = 0; t < batch->trees; t++) {
    int32_t tree = first_tree + (int32_t)t, output = tree / settings->parallel_trees;
    booster->tree_outputs[t] = output;
    booster->row_keys[t] = key_from_row(tree_key(settings->seed, FOR_ROWS, booster->round, tree),
                                        training->shards[TRAINING_SET].first);
    booster->column_keys[t] = tree_key(settings->seed, FOR_COLUMNS, booster->round, tree);
    pick_channels(booster->planes, all, output, training->leaf_shape,
                  booster->leaf_channels + t * training->leaf_shape.channels);
    if (training->sketch == 0) continue;
    pick_channels(booster->planes + all.channels, training->shape, 0, training->shape,
                  booster->channels + t * training->shape.channels);
  }
}

bool booster_grow_batch(Booster *booster) {
  double scale = booster->gradient_scale;
  int64_t values_before = booster->ensemble.value_length;
  return grow_trees(&booster->grower, &booster->batch, booster->column_keys,
                    booster->settings.loss_reduction * scale * scale) &&
         harvest_trees(&booster->harvester, &booster->grower) &&
         booster->backend->add_leaves(booster->engine, booster->ensemble.value + values_before);
}

bool booster_round(Booster *booster) {
  TRY(prepare_gradients(booster, FOR_TREES));
  for (int32_t tree = 0; tree < booster->training.trees_per_round;
       tree += booster->capacity.trees) {
    booster_describe_batch(booster, tree);
    TRY(booster_grow_batch(booster));
  }
  booster->round++;
  return true;
}
