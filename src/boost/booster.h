// The state of a boosted fit, and the growth of one round's trees from its gradients.
#ifndef GBT_BOOST_BOOSTER_H
#define GBT_BOOST_BOOSTER_H

#include "../data/ordering.h"
#include "../tree/finisher.h"

// The user's own loss and metrics. `scores` and `planes` are on the host.
typedef struct {
  bool (*gradients)(void *owner, View scores, MutableView planes);
  bool (*metric)(void *owner, int32_t metric, int32_t set, View scores, double *value);
} Hooks;

// What a fit is given beside its settings and its rows.
typedef struct {
  Objective objective;
  BinSettings bins;
  const uint32_t *interactions;  // [group][feature_words], or null
  int32_t interaction_count;
  int32_t first_round;      // how many an earlier fit has done
  const double *intercept;  // null to fit it
} BoostInputs;

// Zero it, and set the first six fields.
typedef struct {
  Job *job;
  const Backend *backend;
  int32_t device;
  Hooks hooks;
  Settings settings;
  BoostInputs inputs;

  Ensemble ensemble;
  double *intercept;
  int32_t round;  // the next, from 0

  Training training;
  Output *outputs;
  Engine *engine;
  Capacity capacity;
  TreeGrower grower;
  TreeFinisher finisher;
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

static inline Penalty booster_penalty(const Booster *booster) {
  const Settings *settings = &booster->settings;
  return (Penalty){.l1 = settings->l1,
                   .l2 = settings->l2,
                   .max_step = settings->max_step,
                   .min_child_weight = settings->min_child_weight};
}

// The parts of a round after its gradients: each batch of its trees is described, then grown.
void booster_describe_batch(Booster *booster, int32_t first_tree);
bool booster_grow_batch(Booster *booster);

#endif
