// Gradient boosting: rounds of trees, with validation and early stopping.
#ifndef GBT_CORE_BOOST_H
#define GBT_CORE_BOOST_H

#include "harvest.h"

typedef struct {
  LossKind loss;
  int32_t outputs;
  bool vector_leaves;
  int32_t rounds;
  int32_t stop_after;  // rounds without a better validation loss; 0 never stops
  double learn_rate;
  int32_t max_depth;
  int32_t min_n;
  Penalty penalty;
  double loss_reduction;
  double sample_size;
  int32_t mtry;
  int32_t max_bins;
  int32_t max_onehot;
  int32_t max_cat_group;
  int32_t max_cached_nodes;
  uint64_t seed;
  const double *intercept;  // null to fit it
  const int32_t *levels;    // [column]; 0 for a number
} BoostSettings;

// Zero it, and set the first four fields.
typedef struct {
  Job *job;
  const Backend *backend;
  int32_t device;
  BoostSettings settings;

  Ensemble ensemble;
  double *intercept;
  double *history[SETS];  // [round]
  int32_t rounds;
  int32_t best_round;  // from 1

  Training training;
  Engine *engine;
  Capacity capacity;
  Grower grower;
  Harvester harvester;
  double weights[SETS];
  Channel *planes;
  double gradient_scale;
  Channel *channels;
  uint64_t *row_keys;
  uint64_t *column_keys;
  Batch batch;
} Booster;

// Must be followed by booster_close, even if it fails.
bool booster_open(Booster *booster, const Dataset *sets);
void booster_close(Booster *booster);

bool booster_round(Booster *booster);
bool booster_is_done(const Booster *booster);

// The parts of a round that come before growing.
bool booster_gradients(Booster *booster);
void booster_describe_batch(Booster *booster, int32_t first_tree);

#endif
