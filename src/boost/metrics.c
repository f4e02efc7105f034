#include "metrics.h"

#include "../model/outcome.h"
#include "concordance.h"
#include "cox.h"
#include "ranking.h"

#define METRIC_NAME(name, is_higher_better) #name,
const char *const metric_names[] = {METRICS(METRIC_NAME) NULL};

#define METRIC_DIRECTION(name, is_higher_better) is_higher_better,
const bool higher_is_better[] = {METRICS(METRIC_DIRECTION)};

bool metric_measure(const Objective *objective, Metric metric, Measure *measure) {
  *measure = (Measure){MEASURE_SQUARED, LOSS_squared, 0, objective->output_count};
  switch (metric) {
    case METRIC_loss:
      if (!is_row_loss(objective->kind)) return false;
      // The squared loss is reported as the RMSE.
      if (objective->kind != LOSS_squared) measure->kind = MEASURE_LOSS;
      measure->loss = objective->kind;
      return true;
    case METRIC_rmse:
      return true;
    case METRIC_mae:
      measure->kind = MEASURE_ABSOLUTE;
      return true;
    case METRIC_crps:
      measure->kind = MEASURE_CRPS;
      measure->loss = LOSS_distribution;
      return true;
    case METRIC_log_loss:
    case METRIC_brier:
      measure->kind = metric == METRIC_brier ? MEASURE_BRIER : MEASURE_LOSS;
      measure->loss = objective->link == LINK_SOFTMAX ? LOSS_multinomial : LOSS_logistic;
      return true;
    case METRIC_error:
      measure->kind = MEASURE_MISTAKES;
      return true;
    case METRIC_auc:
    case METRIC_pr_auc:
    case METRIC_gini:
    case METRIC_ndcg:
    case METRIC_concordance:
    case METRIC_custom:
      break;
  }
  return false;
}

// The weighted mean over the cells that have a label. Joined outputs are one cell.
static bool mean_measure(const Evaluation *evaluation, const Measure *measure, double *value) {
  Booster *booster = evaluation->booster;
  const Objective *objective = &booster->training.objective;
  double total = evaluation->total ? *evaluation->total : 0, cells = 0;
  TRY(evaluation->total ||
      booster_measure(booster, evaluation->set, measure, (uint32_t)evaluation->index, &total));
  for (int32_t k = 0; k < objective->output_count; k++) {
    bool is_cell = !joins_outputs(objective->link) || k == objective->outputs[k].first;
    cells += is_cell ? booster->observed[evaluation->set][k] : 0;
  }
  *value = measure->kind == MEASURE_SQUARED ? sqrt(total / cells) / objective->residual_scale
                                            : total / cells;
  return isfinite(*value) ||
         job_fail(booster->job,
                  "The loss overflowed in round %d. Rescale the outcome, lower `learn_rate`, or "
                  "set `max_step`.",
                  booster->round);
}

// The mean is over the curves that have both kinds of row; it is NaN if none has.
static bool mean_area(const Evaluation *evaluation, bool is_precision, double *value) {
  const Booster *booster = evaluation->booster;
  const Objective *objective = &booster->training.objective;
  int32_t set = evaluation->set, event = is_precision ? evaluation->event : NONE;
  bool is_softmax = objective->link == LINK_SOFTMAX;
  double total = 0, curves = 0;
  for (int32_t k = 0; k < objective->output_count; k++) {
    if (is_softmax && event != NONE && k != event) continue;
    Curve curve = {.is_precision = is_precision,
                   .is_reversed = !is_softmax && event == 0,
                   .output = k,
                   .scale = sum_scale(exponent_field(booster->observed[set][k]), 1)};
    double area = 0;
    TRY(booster->backend->area(booster->engine, set, &curve, &area));
    total += isnan(area) ? 0 : area;
    curves += !isnan(area);
  }
  *value = total / curves;
  return true;
}

// The area between the Lorenz curve and the diagonal, as a share of that of a perfect ranking.
static bool normalised_gini(const Evaluation *evaluation, double *value) {
  Booster *booster = evaluation->booster;
  int32_t set = evaluation->set;
  Curve *best = &booster->lorenz[set].curve;
  double *best_area = &booster->lorenz[set].area, total = 0, area = 0;
  if (!best->ranks_labels) {
    TRY(weighted_sum(booster->job, &booster->training.sets[set], &booster->training.objective, 0,
                     TERM_LABEL, &total));
    *best = (Curve){.scale = sum_scale(exponent_field(booster->observed[set][0]), 1),
                    .label_scale = sum_scale(exponent_field(total), 1),
                    .ranks_labels = true};
    TRY(booster->backend->area(booster->engine, set, best, best_area));
  }
  Curve curve = {.scale = best->scale, .label_scale = best->label_scale};
  TRY(booster->backend->area(booster->engine, set, &curve, &area));
  *value = *best_area - 0.5 > 1e-12 ? (area - 0.5) / (*best_area - 0.5) : (double)NAN;
  return true;
}

static bool other_loss(const Evaluation *evaluation, LossKind loss, double *value) {
  OrderedSet *ordered = ordered_set(evaluation->booster, evaluation->set);
  switch (loss) {
    ROW_LOSSES(LOSS_CASE) { break; }
    case LOSS_cox:
      return cox_loss(ordered, value);
    case LOSS_rank:
      TRY(ndcg(ordered, value));
      *value = 1 - *value;
      return true;
    case LOSS_custom:
      return job_fail(evaluation->booster->job, "A custom loss has no value to report.");
  }
  __builtin_unreachable();
}

bool evaluate_metric(const Evaluation *evaluation, Metric metric, double *value) {
  const Booster *booster = evaluation->booster;
  const Objective *objective = &booster->training.objective;
  Measure measure;
  if (metric_measure(objective, metric, &measure)) return mean_measure(evaluation, &measure, value);
  View scores;
  switch (metric) {
    case METRIC_rmse:
    case METRIC_mae:
    case METRIC_log_loss:
    case METRIC_error:
    case METRIC_brier:
    case METRIC_crps:
      break;
    case METRIC_gini:
      return normalised_gini(evaluation, value);
    case METRIC_loss:
      return other_loss(evaluation, objective->kind, value);
    case METRIC_auc:
    case METRIC_pr_auc:
      return mean_area(evaluation, metric == METRIC_pr_auc, value);
    case METRIC_ndcg:
      return ndcg(ordered_set(evaluation->booster, evaluation->set), value);
    case METRIC_concordance:
      return concordance(ordered_set(evaluation->booster, evaluation->set),
                         objective->kind == LOSS_aft ? 1 : -1, value);
    case METRIC_custom:
      return booster->backend->read_scores(booster->engine, evaluation->set, &scores) &&
             booster->hooks.metric(booster->job->owner, evaluation->index, evaluation->set, scores,
                                   value);
  }
  __builtin_unreachable();
}
