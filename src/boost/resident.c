#include "resident.h"

#include "../tree/quantiser.h"
#include "boost.h"
#include "gradients.h"

bool resident_prepare(Booster *booster) {
  const Training *training = &booster->training;
  if (training->binning.narrow < training->binning.count ||
      training->max_depth > MOST_RESIDENT_DEPTH ||
      training->sets[TRAINING_SET].table.rows > MOST_RESIDENT_ROWS) {
    return job_fail(booster->job, "This fit cannot stay on the GPU.");
  }
  for (int32_t set = 0; set < SETS; set++) {
    booster->stores[set] = training->sets[set].table;
    TRY(store_table(booster->job, &training->binning, &booster->stores[set]));
  }
  // The trees come back one at a time.
  booster->capacity = (Capacity){.trees = 1};
  return booster_prepare_growth(booster);
}

bool resident_start(const Monitor *monitor, ResidentDevice *device) {
  Booster *booster = monitor->booster;
  if (booster->resident) return true;
  Job *job = booster->job;
  const Objective *objective = &booster->training.objective;
  Measure *measures = NULL;
  RESERVE(job, measures, monitor->metric_count);
  for (int32_t i = 0; i < monitor->metric_count; i++) {
    if (metric_measure(objective, monitor->metrics[i], &measures[i])) continue;
    return job_fail(job, "The metric \"%s\" needs the host.", metric_names[monitor->metrics[i]]);
  }
  SpreadRule *spreads = NULL;
  if (loss_spread(objective->kind) != SPREAD_NONE) {
    RESERVE(job, spreads, objective->output_count);
    for (int32_t k = 0; k < objective->output_count; k++) spreads[k] = spread_rule(booster, k);
  }
  ResidentInputs inputs = {
      .training = &booster->training,
      .stores = {booster->stores[TRAINING_SET], booster->stores[VALIDATION_SET]},
      .intercept = booster->intercept,
      .leaf_rule = booster->finisher.rule,
      .measures = measures,
      .measure_count = monitor->metric_count,
      .spreads = spreads};
  return booster->resident_backend->open(job, device, &inputs, &booster->resident);
}

// Puts a recorded tree into the grower, as if it had grown there, and finishes it.
static bool collect_tree(Booster *booster, const int64_t **record) {
  Job *job = booster->job;
  TreeGrower *grower = &booster->grower;
  int64_t words = recorded_node_words(&booster->training);
  int32_t count = (int32_t) * (*record)++;
  grower->batch = &booster->batch;
  grower->node_count = count;
  RESERVE(job, grower->nodes, count);
  RESERVE(job, grower->level_sets, 2 * words * count);
  RESERVE(job, booster->node_sums, words * count);
  grower->nodes[0] = (TreeNode){.parent = NONE};
  for (int32_t id = 0; id < count; id++, *record += words) {
    RecordedNode recorded;
    memcpy(&recorded, *record, sizeof recorded);
    *record += WORDS_OF(RecordedNode);
    TreeNode *node = &grower->nodes[id];
    node->left = recorded.left;
    node->is_split = recorded.left != NONE;
    if (!node->is_split) {
      COPY(booster->node_sums + id * words, *record, words);
      continue;
    }
    node->split.feature = recorded.feature;
    node->split.position = recorded.position;
    node->split.missing = recorded.missing_left ? MISSING_LEFT : MISSING_RIGHT;
    node->level_set = 2 * words * id;
    COPY(grower->level_sets + node->level_set, *record, 2 * words);
    for (int32_t side = 0; side < 2; side++)
      grower->nodes[node->left + side] = (TreeNode){.depth = node->depth + 1, .parent = id};
  }
  return finish_summed_trees(&booster->finisher, grower, booster->node_sums, words);
}

bool resident_collect(Monitor *monitor, const ResidentRun *run) {
  Booster *booster = monitor->booster;
  const Training *training = &booster->training;
  int64_t measures = (int64_t)monitored_sets(monitor) * monitor->metric_count;
  for (const int64_t *record = run->records; booster->round < run->end; record += measures) {
    if (*record++ == 0) return quantiser_overflowed(booster->job);
    COPY(booster->planes, record, training->planes);
    record += training->planes * WORDS_OF(Channel);
    for (int32_t tree = 0; tree < training->trees_per_round; tree++) {
      booster_describe_batch(booster, tree);
      TRY(collect_tree(booster, &record));
    }
    booster->round++;
    TRY(monitor_record(monitor, (const double *)(const void *)record));
  }
  return true;
}
