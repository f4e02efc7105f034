#include "booster.h"

#include "../tree/grow.h"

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
      .penalty = booster_penalty(booster),
      .max_cat_group = settings->max_cat_group,
      .bias = {settings->split_noise, settings->level_cost}};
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
         finish_trees(&booster->finisher, &booster->grower) &&
         booster->backend->add_leaves(booster->engine, booster->ensemble.value + values_before);
}
