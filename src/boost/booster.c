#include "booster.h"

#include "../maths/growth.h"
#include "../tree/grow.h"

// Ranks take the same steps, so each has the room of the one with least.
static bool agree_on_capacity(Job *job, Capacity *capacity) {
  int64_t trees = -capacity->trees, slots = -capacity->slots;
  TRY(cluster_max(job, &trees) && cluster_max(job, &slots));
  capacity->trees = (int32_t)-trees;
  capacity->slots = (int32_t)-slots;
  return true;
}

bool booster_prepare_growth(Booster *booster) {
  Job *job = booster->job;
  const Settings *settings = &booster->settings;
  const Training *training = &booster->training;
  int64_t trees = booster->capacity.trees;
  RESERVE(job, booster->planes, training->planes);
  RESERVE(job, booster->tree_outputs, trees);
  RESERVE(job, booster->channels, trees * training->shape.channels);
  RESERVE(job, booster->leaf_channels, trees * training->leaf_shape.channels);
  RESERVE(job, booster->row_keys, trees);
  RESERVE(job, booster->column_keys, trees);
  booster->finisher = (TreeFinisher){
      .rule = {.penalty = booster_penalty(booster),
               .smoothing = settings->leaf_smooth / (double)training->shards[TRAINING_SET].total,
               .learn_rate = settings->learn_rate / settings->parallel_trees},
      .ensemble = &booster->ensemble};
  // A projection has no direction, so with a sketch only the leaves are bounded.
  bool is_bounded = booster->inputs.bins.directions && training->sketch == 0;
  booster->grower =
      (TreeGrower){.job = job,
                   .backend = booster->backend,
                   .engine = booster->engine,
                   .training = training,
                   .capacity = booster->capacity,
                   .mtry_by = settings->mtry_by,
                   .constraints = {.outputs = is_bounded ? training->shape.outputs : 0,
                                   .groups = booster->inputs.interactions,
                                   .group_count = booster->inputs.interaction_count,
                                   .features = training->binning.count}};
  return hist_cache_create(job, booster->capacity.slots, &booster->grower.cache);
}

bool booster_open_engine(Booster *booster) {
  return booster->engine ||
         (booster->backend->open(booster->job, booster->device, &booster->training,
                                 &booster->engine, &booster->capacity) &&
          agree_on_capacity(booster->job, &booster->capacity) && booster_prepare_growth(booster));
}

bool booster_measure(Booster *booster, int32_t set, const Measure *measure, uint32_t number,
                     double *total) {
  int16_t *last = &booster->last_exponents[set][number % REMEMBERED_EXPONENTS];
  MeasureSum sum = {0, *last};
  MeasureScale scale;
  do {
    scale = measure_scale(sum.top_exponent, booster->training.shards[set].total);
    TRY(booster->backend->measure(booster->engine, set, measure, scale, &sum) &&
        cluster_max(booster->job, &sum.top_exponent));
  } while (sum.top_exponent != scale.top_exponent);
  *last = (int16_t)sum.top_exponent;
  TRY(cluster_sum(booster->job, &sum.fixed, 1));
  *total = measured_total(scale, sum.fixed);
  return true;
}

// Takes a tree's channels from `planes`, whose own shape is `all`.
static void pick_channels(const Channel *planes, TreeShape all, int32_t first_output,
                          TreeShape shape, Channel *channels) {
  for (int32_t c = 0; c < shape.channels; c++)
    channels[c] = planes[channel_plane(all, first_output, shape, c)];
}

// The parallel trees of one output follow each other.
void booster_describe_batch(Booster *booster, int32_t first_tree) {
  const Settings *settings = &booster->settings;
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
      .penalty = scaled_penalty(booster_penalty(booster), booster->gradient_scale),
      .max_cat_group = settings->max_cat_group,
      .bias = {settings->split_noise, settings->level_cost}};
  // These two penalties are of single outputs, and mean nothing for a projection.
  if (training->sketch > 0) {
    batch->penalty.l1 = 0;
    batch->penalty.max_step = (double)INFINITY;
  }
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
  int64_t values_before = booster->ensemble.value_length;
  TRY(grow_trees(&booster->grower, &booster->batch, booster->column_keys,
                 scaled_gain(booster->settings.loss_reduction, booster->gradient_scale)) &&
      finish_trees(&booster->finisher, &booster->grower));
  return booster->settings.linear_leaves
             ? fit_linear_leaves(&booster->linear_leaves, &booster->finisher)
             : booster->backend->add_leaves(booster->engine,
                                            booster->ensemble.value + values_before);
}
