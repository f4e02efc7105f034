#include "boost.h"

#include "../base/parallel.h"
#include "../model/outcome.h"
#include "../tree/quantiser.h"
#include "gradients.h"
#include "intercept.h"

// A tree passes over the cells once for each level.
enum { USUAL_DEPTH = 6 };

static bool describe_training(Booster *booster, const Dataset *sets) {
  const Settings *settings = &booster->settings;
  Objective objective = booster->inputs.objective;
  objective.outputs = booster->outputs;
  objective.shares_hessian = objective.kind == LOSS_squared && !sets[TRAINING_SET].has_masks;
  int32_t width = settings->leaves == LEAVES_VECTOR ? objective.output_count : 1;
  int32_t sketch = settings->sketch < width ? settings->sketch : 0;
  TreeShape leaf_shape = {width, width + (objective.shares_hessian ? 1 : width)};
  booster->training = (Training){
      .sets = {sets[TRAINING_SET], sets[VALIDATION_SET]},
      .settings = settings,
      .objective = objective,
      .sketch = sketch,
      .planes = objective_planes(&objective) + (sketch > 0 ? sketch + 1 : 0),
      .shape = sketch > 0 ? (TreeShape){sketch, sketch + 1} : leaf_shape,
      .leaf_shape = leaf_shape,
      .trees_per_round = objective.output_count / width * settings->parallel_trees,
      .max_depth = settings->tree_depth,
      .max_leaves = settings->max_leaves < INT32_MAX ? settings->max_leaves : 0,
      .min_n = settings->min_n,
      .column_draw = {shuffle_of(sets[TRAINING_SET].table.column_count), settings->mtry}};
  Shard *shards = booster->training.shards;
  for (int32_t set = 0; set < SETS; set++) {
    TRY(cluster_shard(booster->job, sets[set].table.rows, &shards[set]));
  }
  booster->training.ordinary_limit = quantiser_ordinary_limit(shards[TRAINING_SET].total);
  return true;
}

static bool summarise_labels(Booster *booster) {
  Job *job = booster->job;
  Training *training = &booster->training;
  Objective *objective = &training->objective;
  for (int32_t set = 0; set < SETS; set++) {
    if (training->shards[set].total == 0) continue;
    RESERVE(job, booster->observed[set], objective->output_count);
    TRY(observed_weights(job, &training->sets[set], objective, booster->observed[set]));
    booster->ordered[set] = (OrderedSet){.ordering = {.job = job, .set = &training->sets[set]},
                                         .set = set,
                                         .weight = booster->observed[set][0],
                                         .backend = booster->backend};
  }
  objective->residual_scale = 1;
  return objective->link == LINK_SOFTMAX || objective->link == LINK_LOGIT ||
         label_scale(job, &training->sets[TRAINING_SET], &objective->residual_scale);
}

static bool tabulate_bin_levels(Job *job, Training *training) {
  const Binning *binning = &training->binning;
  double *levels = NULL;
  RESERVE(job, levels, binning->cut_count + 2LL * binning->count);
  for (int32_t j = 0; j < binning->count; j++) {
    const Feature *feature = &binning->features[j];
    for (int32_t bin = 0; bin < binning->cut_counts[j] + 2; bin++) {
      levels[first_bin_level(feature, j) + bin] =
          bin_level(binning->cuts + feature->cut_start, binning->cut_counts[j], bin);
    }
  }
  training->bin_levels = levels;
  return true;
}

bool booster_open(Booster *booster, const Dataset *sets) {
  Job *job = booster->job;
  Training *training = &booster->training;
  const Table *table = &sets[TRAINING_SET].table;
  int32_t outputs = booster->inputs.objective.output_count;
  parallel_throttle(job, table_cells(table) * outputs * USUAL_DEPTH);
  RESERVE(job, booster->intercept, outputs);
  RESERVE(job, booster->outputs, outputs);
  COPY(booster->outputs, booster->inputs.objective.outputs, outputs);
  TRY(describe_training(booster, sets) && summarise_labels(booster));
  TRY(binning_create(job, table, &booster->inputs.bins, &training->binning));
  TRY(!booster->settings.linear_leaves || tabulate_bin_levels(job, training));
  TRY(sparse_create(job, &training->binning, sets, &training->sparse));
  TRY(booster->resident_backend || booster_open_engine(booster));
  if (!booster->inputs.intercept) return fit_intercept(booster);
  COPY(booster->intercept, booster->inputs.intercept, outputs);
  return true;
}

bool booster_start(Booster *booster) {
  if (booster->has_scores) return true;
  booster->has_scores = true;
  return booster_open_engine(booster) &&
         booster->backend->start_scores(booster->engine, booster->intercept);
}

bool booster_read_scores(Booster *booster, int32_t set, View *scores) {
  if (booster->resident)
    return booster->resident_backend->read_scores(booster->job, booster->resident, set, scores);
  return booster_start(booster) && booster->backend->read_scores(booster->engine, set, scores);
}

void booster_close(Booster *booster) {
  if (booster->resident) booster->resident_backend->close(booster->resident);
  if (booster->engine) booster->backend->close(booster->engine);
  booster->resident = NULL;
  booster->engine = NULL;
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
