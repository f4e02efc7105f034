// Gradient boosting: rounds of trees, each grown on the gradients of the scores so far.
#ifndef GBT_BOOST_BOOST_H
#define GBT_BOOST_BOOST_H

#include "../tree/finisher.h"
#include "../data/ordering.h"

// The user's own loss and metrics. `scores` and `planes` are on the host.
typedef struct {
  bool (*gradients)(void *owner, View scores, MutableView planes);
  bool (*metric)(void *owner, int32_t metric, int32_t set, View scores, double *value);
} Hooks;

typedef struct {
  Objective objective;
  BinSettings bins;
  const uint32_t *interactions;  // [group][feature_words], or null
  int32_t interaction_count;
  bool vector_leaves;
  int32_t first_round;  // how many an earlier fit has done
  double learn_rate;
  int32_t max_depth;
  int32_t max_leaves;
  int32_t min_n;
  Penalty penalty;
  Bias bias;
  double leaf_smooth;
  double loss_reduction;
  double sample_size;
  bool samples_by_gradient;
  int32_t mtry;
  MtryBy mtry_by;
  int32_t parallel_trees;
  int32_t sketch;
  int32_t max_cat_group;
  int32_t max_cached_nodes;
  uint64_t seed;
  const double *intercept;  // null to fit it
} BoostSettings;

// Zero it, and set the first five fields and `training.paging`.
typedef struct {
  Job *job;
  const Backend *backend;
  int32_t device;
  Hooks hooks;
  BoostSettings settings;

  Ensemble ensemble;
  double *intercept;
  int32_t round;  // the next, from 0

  Training training;
  Output *outputs;
  Engine *engine;
  Capacity capacity;
  Grower grower;
  Harvester harvester;
  double *observed[SETS];  // [output] the weight of the rows that have its label
  Ordering orderings[SETS];

  // The round's gradients
  double *host_planes;
  double *sketch_factors;
  Channel *planes;
  double gradient_scale;
  bool has_chances;

  Batch batch;
  int32_t *tree_outputs;
  Channel *channels;
  Channel *leaf_channels;
  uint64_t *row_keys;
  uint64_t *column_keys;
} Booster;

// Must be followed by booster_close, even if it fails.
bool booster_open(Booster *booster, const Dataset *sets);
void booster_close(Booster *booster);

bool booster_round(Booster *booster);

// The parts of a round after its gradients: each batch of its trees is described, then grown.
void booster_describe_batch(Booster *booster, int32_t first_tree);
bool booster_grow_batch(Booster *booster);

#endif
