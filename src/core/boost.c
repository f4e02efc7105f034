#include "boost.h"

#include "../maths/rng.h"
#include "outcome.h"
#include "parallel.h"
#include "quantiser.h"

static void describe_training(Booster *booster, const Dataset *sets) {
  const BoostSettings *settings = &booster->settings;
  bool shares_hessian = loss_traits[settings->loss].shares_hessian;
  int32_t outputs = settings->outputs, width = settings->vector_leaves ? outputs : 1;
  booster->training =
      (Training){.sets = {sets[TRAINING_SET], sets[VALIDATION_SET]},
                 .loss = settings->loss,
                 .outputs = outputs,
                 .planes = outputs + (shares_hessian ? 1 : outputs),
                 .residual_scale = 1,
                 .intercept = booster->intercept,
                 .shape = {width, width + (shares_hessian ? 1 : width)},
                 .trees_per_round = outputs / width,
                 .max_depth = settings->max_depth,
                 .max_cached_nodes = settings->max_cached_nodes,
                 .mtry = settings->mtry,
                 .sample_rate = (uint64_t)(settings->sample_size * (double)EVERY_ROW),
                 .ordinary_limit = quantiser_ordinary_limit(sets[TRAINING_SET].table.rows)};
}

static bool study_outcome(Booster *booster) {
  Job *job = booster->job;
  Training *training = &booster->training;
  const Dataset *rows = &training->sets[TRAINING_SET];
  Link link = loss_traits[training->loss].link;
  for (int32_t set = 0; set < SETS; set++) {
    TRY(total_weight(job, &training->sets[set], &booster->weights[set]));
  }
  if (link == LINK_IDENTITY) TRY(label_scale(job, rows, &training->residual_scale));
  if (!booster->settings.intercept) {
    return fit_intercept(job, rows, link, training->outputs, booster->intercept);
  }
  COPY(booster->intercept, booster->settings.intercept, training->outputs);
  return true;
}

bool booster_open(Booster *booster, const Dataset *sets) {
  Job *job = booster->job;
  const BoostSettings *settings = &booster->settings;
  Training *training = &booster->training;
  const Table *table = &sets[TRAINING_SET].table;
  parallel_throttle(job, (double)table->rows * table->column_count * settings->outputs);
  RESERVE(job, booster->intercept, settings->outputs);
  describe_training(booster, sets);
  TRY(study_outcome(booster));
  TRY(binning_create(job, table, settings->levels, settings->max_bins, settings->max_onehot,
                     &training->binning));
  TRY(booster->backend->open(job, booster->device, training, &booster->engine, &booster->capacity));

  int64_t trees = booster->capacity.trees;
  RESERVE(job, booster->planes, training->planes);
  RESERVE(job, booster->channels, trees * training->shape.channels);
  RESERVE(job, booster->row_keys, trees);
  RESERVE(job, booster->column_keys, trees);
  booster->harvester = (Harvester){.penalty = settings->penalty,
                                   .learn_rate = settings->learn_rate,
                                   .ensemble = &booster->ensemble};
  booster->grower = (Grower){.job = job,
                             .backend = booster->backend,
                             .engine = booster->engine,
                             .training = training,
                             .min_n = settings->min_n};
  return hist_cache_create(job, booster->capacity.slots, &booster->grower.cache);
}

void booster_close(Booster *booster) {
  if (booster->engine) booster->backend->close(booster->engine);
  booster->engine = NULL;
}

bool booster_gradients(Booster *booster) {
  const Training *training = &booster->training;
  const uint32_t *exponent_counts = NULL;
  TRY(booster->backend->gradients(booster->engine, &exponent_counts));
  return quantiser_scale(booster->job, exponent_counts, training->sets[TRAINING_SET].table.rows,
                         training->outputs, training->planes, booster->planes,
                         &booster->gradient_scale);
}

void booster_describe_batch(Booster *booster, int32_t first_tree) {
  const BoostSettings *settings = &booster->settings;
  const Training *training = &booster->training;
  TreeShape shape = training->shape, all = {training->outputs, training->planes};
  Batch *batch = &booster->batch;
  *batch = (Batch){
      .trees = (int32_t)min_i64(booster->capacity.trees, training->trees_per_round - first_tree),
      .first_output = first_tree,
      .channels = booster->channels,
      .row_keys = booster->row_keys,
      .penalty = settings->penalty,
      .max_cat_group = settings->max_cat_group};
  batch->penalty.l1 *= booster->gradient_scale;
  batch->penalty.max_step *= booster->gradient_scale;
  for (int32_t t = 0; t < batch->trees; t++) {
    int32_t tree = first_tree + t;
    booster->row_keys[t] = tree_key(settings->seed, FOR_ROWS, booster->rounds, tree);
    booster->column_keys[t] = tree_key(settings->seed, FOR_COLUMNS, booster->rounds, tree);
    Channel *channels = booster->channels + (int64_t)t * shape.channels;
    for (int32_t k = 0; k < shape.outputs; k++) {
      channels[k] = booster->planes[tree + k];
      channels[hessian_channel(shape, k)] = booster->planes[hessian_channel(all, tree + k)];
    }
  }
}

// RMSE over all cells for the squared loss; otherwise the mean log loss.
static bool record_loss(Booster *booster, int32_t set) {
  const Training *training = &booster->training;
  double total = 0;
  TRY(booster->backend->total_loss(booster->engine, set, &total));
  double cells = booster->weights[set] * (double)training->sets[set].labels.shape.extent[1];
  double mean = total / cells;
  if (!isfinite(mean)) {
    return job_fail(booster->job,
                    "The loss overflowed in round %d. Rescale the outcome, lower `learn_rate`, or "
                    "set `max_step`.",
                    booster->rounds + 1);
  }
  RESERVE(booster->job, booster->history[set], (int64_t)booster->rounds + 1);
  booster->history[set][booster->rounds] =
      training->loss == LOSS_squared ? sqrt(mean) / training->residual_scale : mean;
  return true;
}

bool booster_round(Booster *booster) {
  const Training *training = &booster->training;
  TRY(booster_gradients(booster));
  double scale = booster->gradient_scale;
  for (int32_t tree = 0; tree < training->trees_per_round; tree += booster->capacity.trees) {
    booster_describe_batch(booster, tree);
    TRY(grow_trees(&booster->grower, &booster->batch, booster->column_keys,
                   booster->settings.loss_reduction * scale * scale));
    TRY(harvest_trees(&booster->harvester, &booster->grower));
  }
  for (int32_t set = 0; set < SETS; set++) {
    if (training->sets[set].table.rows > 0) TRY(record_loss(booster, set));
  }
  const double *watched = booster->history[VALIDATION_SET];
  bool is_best = booster->settings.stop_after == 0 || !watched || booster->rounds == 0 ||
                 watched[booster->rounds] < watched[booster->best_round - 1];
  booster->rounds++;
  if (is_best) booster->best_round = booster->rounds;
  return true;
}

bool booster_is_done(const Booster *booster) {
  int32_t patience = booster->settings.stop_after;
  return booster->rounds >= booster->settings.rounds ||
         (patience > 0 && booster->rounds - booster->best_round >= patience);
}
