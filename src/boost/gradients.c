#include "gradients.h"

#include "../tree/quantiser.h"
#include "cox.h"
#include "ranking.h"

enum { MOST_CAP_PASSES = 40 };

// Of all the ranks.
static int64_t training_rows(const Booster *booster) {
  return booster->training.shards[TRAINING_SET].total;
}

// Smoothing over a wide band steadies a quantile but biases it. So, like a kernel's bandwidth, the
// band narrows as rows are added, and toward the tails.
static double spread_share(const Booster *booster, int32_t output) {
  LossKind kind = booster->training.objective.kind;
  if (loss_spread(kind) == SPREAD_RESIDUAL) return 1;
  double level = kind == LOSS_quantile ? booster->outputs[output].rule.parameter : 0.5;
  return smaller(1, 8 * sqrt(level * (1 - level) / sqrt((double)training_rows(booster))));
}

SpreadRule spread_rule(const Booster *booster, int32_t output) {
  return (SpreadRule){spread_share(booster, output), booster->observed[TRAINING_SET][output]};
}

static bool measure_spreads(Booster *booster) {
  const Objective *objective = &booster->training.objective;
  for (int32_t k = 0; k < objective->output_count; k++) {
    Measure measure = spread_measure(k);
    double total = 0;
    TRY(booster_measure(booster, TRAINING_SET, &measure, ~(uint32_t)k, &total));
    booster->outputs[k].rule.spread = spread_of(objective, spread_rule(booster, k), total);
  }
  return true;
}

static bool custom_gradients(Booster *booster) {
  int64_t rows = booster->training.sets[TRAINING_SET].table.rows;
  int64_t planes = objective_planes(&booster->training.objective);
  View scores;
  RESERVE(booster->job, booster->host_planes, rows * planes);
  return booster->backend->read_scores(booster->engine, TRAINING_SET, &scores) &&
         booster->hooks.gradients(booster->job->owner, scores,
                                  mutable_matrix(booster->host_planes, rows, planes));
}

// A back end computes those of a row loss as it counts their exponents.
static bool other_gradients(Booster *booster) {
  switch (booster->training.objective.kind) {
    ROW_LOSSES(LOSS_CASE) { break; }
    case LOSS_cox:
      return cox_gradients(ordered_set(booster, TRAINING_SET));
    case LOSS_rank:
      return rank_gradients(ordered_set(booster, TRAINING_SET));
    case LOSS_custom:
      return custom_gradients(booster);
  }
  return true;
}

static bool scale_planes(Booster *booster, uint32_t *counts, int32_t first, TreeShape planes) {
  return cluster_sum_counts(booster->job, counts, (int64_t)planes.channels * EXPONENTS) &&
         quantiser_scale(booster->job, counts, training_rows(booster), first, planes,
                         booster->planes + first, &booster->gradient_scale);
}

static bool scale_objective(Booster *booster, uint32_t *counts) {
  const Objective *objective = &booster->training.objective;
  return scale_planes(booster, counts, 0,
                      (TreeShape){objective->output_count, objective_planes(objective)});
}

// Finds the cap at which the chances add up to the sample's size. Each pass shares what the capped
// rows leave among the others, which lowers the cap until no more rows reach it.
static bool reweigh_for_sampling(Booster *booster) {
  int32_t planes = objective_planes(&booster->training.objective);
  int64_t rows = training_rows(booster);
  double wanted = booster->settings.sample_size * (double)rows, fine_scale = DBL_MAX;
  for (int32_t plane = 0; plane < planes; plane++) {
    fine_scale = smaller(fine_scale, booster->planes[plane].fine_scale);
  }
  NormScales scales = {.unit = fine_scale / sum_scale(exponent_field(0.5), rows),
                       .cap = INFINITY,
                       .sum_scale = sum_scale(exponent_field(sqrt(2.0 * planes)), rows)};
  for (int32_t pass = 0; pass < MOST_CAP_PASSES; pass++) {
    NormSum sum;
    TRY(booster->backend->sum_norms(booster->engine, &scales, &sum));
    TRY(cluster_sum(booster->job, &sum.fixed, 1) && cluster_sum(booster->job, &sum.capped, 1));
    if (sum.fixed == 0 || (double)sum.capped >= wanted) break;
    double cap = (double)sum.fixed / scales.sum_scale / (wanted - (double)sum.capped);
    if (cap >= scales.cap) break;
    scales.cap = cap;
  }
  uint32_t *counts = NULL;
  return booster->backend->reweigh(booster->engine, scales.cap, &counts) &&
         scale_objective(booster, counts);
}

// Random signs over the root of their number keep the expected gain that of all the outputs.
static bool sketch_gradients(Booster *booster) {
  const Training *training = &booster->training;
  int64_t count = (int64_t)training->sketch * training->objective.output_count;
  uint64_t key = tree_key(booster->settings.seed, FOR_SKETCH, booster->round, 0);
  RESERVE(booster->job, booster->sketch_factors, count);
  for (int64_t i = 0; i < count; i++) {
    booster->sketch_factors[i] =
        (hash_with(key, (uint64_t)i) >> 63 ? 1 : -1) / sqrt(training->sketch);
  }
  uint32_t *counts = NULL;
  int32_t first = objective_planes(&training->objective);
  return booster->backend->sketch(booster->engine, booster->sketch_factors, &counts) &&
         scale_planes(booster, counts, first, training->shape);
}

bool prepare_gradients(Booster *booster, GradientUse use) {
  const Settings *settings = &booster->settings;
  LossKind kind = booster->inputs.objective.kind;
  if (loss_spread(kind) != SPREAD_NONE) TRY(measure_spreads(booster));
  TRY(other_gradients(booster));
  uint32_t *counts = NULL;
  TRY(booster->backend->gradients(booster->engine, booster->host_planes, &counts));
  TRY(scale_objective(booster, counts));
  booster->has_chances =
      use == FOR_TREES && settings->sampling == SAMPLING_GRADIENT && settings->sample_size < 1;
  if (booster->has_chances) TRY(reweigh_for_sampling(booster));
  return booster->training.sketch == 0 || sketch_gradients(booster);
}
