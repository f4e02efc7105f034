// The state of a boosted fit, and the growth of one round's trees from its gradients.
#ifndef GBT_BOOST_BOOSTER_H
#define GBT_BOOST_BOOSTER_H

#include "../backend/resident.h"
#include "../tree/linear_leaves.h"
#include "ordered_set.h"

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
  const double *intercept;  // null to fit it
} BoostInputs;

enum { REMEMBERED_EXPONENTS = 64 };

// Zero it, and set the first eight fields.
typedef struct {
  Job *job;
  const Backend *backend;
  int32_t device;
  // If not null, its rounds run there, and an engine is opened only if its start needs one.
  const ResidentBackend *resident_backend;
  Hooks hooks;
  Settings settings;
  BoostInputs inputs;
  int32_t round;  // the next, from 0

  Ensemble ensemble;
  double *intercept;

  Training training;
  Output *outputs;
  Engine *engine;
  bool has_scores;  // the engine does
  Capacity capacity;
  TreeGrower grower;
  TreeFinisher finisher;
  LinearLeaves linear_leaves;
  double *observed[SETS];  // [output] the weight of the rows that have its label
  OrderedSet ordered[SETS];
  struct {
    Curve curve;
    double area;
  } lorenz[SETS];  // of a perfect ranking, once Gini's coefficient has needed it
  int16_t last_exponents[SETS][REMEMBERED_EXPONENTS];  // of the measures: see booster_measure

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

  // Only with a `resident_backend`
  ResidentFit *resident;
  Table stores[SETS];
  int64_t *node_sums;
} Booster;

static inline Penalty booster_penalty(const Booster *booster) {
  const Settings *settings = &booster->settings;
  return (Penalty){.l1 = settings->l1,
                   .l2 = settings->l2,
                   .max_step = settings->max_step,
                   .min_child_weight = settings->min_child_weight};
}

// For the present scores.
static inline OrderedSet *ordered_set(Booster *booster, int32_t set) {
  OrderedSet *ordered = &booster->ordered[set];
  ordered->engine = booster->engine;
  ordered->round = booster->round;
  return ordered;
}

// Does nothing if it is open.
bool booster_open_engine(Booster *booster);

// The weighted sum over a set, on all ranks. A measure is quicker if it has the same `number` in
// each round, and no other has.
bool booster_measure(Booster *booster, int32_t set, const Measure *measure, uint32_t number,
                     double *total);

// Readies the grower and the finisher for the booster's capacity.
bool booster_prepare_growth(Booster *booster);

// The parts of a round after its gradients: each batch of its trees is described, then grown.
void booster_describe_batch(Booster *booster, int32_t first_tree);
bool booster_grow_batch(Booster *booster);

#endif
