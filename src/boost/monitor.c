#include "monitor.h"

#include "cox.h"
#include "ranking.h"

static const char *const names[METRIC_KINDS] = {"loss", "rmse",   "mae",  "log_loss",    "error",
                                                "auc",  "pr_auc", "ndcg", "concordance", "custom"};

bool find_metric(Job *job, const char *name, Metric *metric) {
  for (*metric = 0; *metric < METRIC_KINDS; ++*metric) {
    if (strcmp(names[*metric], name) == 0) return true;
  }
  return job_fail(job, "There is no metric named \"%s\".", name);
}

// The first metric, with its sign turned so that lower is better.
static double watched(const Monitor *monitor, double value) {
  Metric metric = monitor->metrics[0];
  return metric >= METRIC_auc && metric != METRIC_custom ? -value : value;
}

void stopper_record(Stopper *stopper, int32_t round, double value) {
  double best = stopper->best_value, margin = 0;
  if (stopper->best_round == 0) stopper->first_value = value;
  if (stopper->least_gain > 0)
    margin = stopper->least_gain * smaller(fabs(best), stopper->first_value - best);
  if (stopper->best_round > 0 && !(value < best - margin)) return;
  stopper->best_round = stopper->patience_from = round;
  stopper->best_value = value;
}

// The weighted mean over the cells that have a label. The classes of a target are one cell.
static bool score_by_row(const Booster *booster, Metric metric, int32_t set, double *value) {
  const Objective *objective = &booster->training.objective;
  Measure measure = {MEASURE_LOSS, LOSS_squared, 0, objective->output_count};
  if (metric == METRIC_loss) measure.loss = objective->kind;
  if (metric == METRIC_log_loss) {
    measure.loss = objective->link == LINK_SOFTMAX ? LOSS_multinomial : LOSS_logistic;
  }
  if (measure.loss == LOSS_squared) {
    measure.kind = metric == METRIC_error ? MEASURE_MISTAKES
                   : metric == METRIC_mae ? MEASURE_ABSOLUTE
                                          : MEASURE_SQUARED;
  }
  double total = 0, cells = 0;
  TRY(booster->backend->measure(booster->engine, set, &measure, &total));
  for (int32_t k = 0; k < objective->output_count; k++) {
    bool is_cell = objective->link != LINK_SOFTMAX || k == objective->outputs[k].first;
    cells += is_cell ? booster->observed[set][k] : 0;
  }
  *value = measure.kind == MEASURE_SQUARED ? sqrt(total / cells) / objective->residual_scale
                                           : total / cells;
  return isfinite(*value) ||
         job_fail(booster->job,
                  "The loss overflowed in round %d. Rescale the outcome, lower `learn_rate`, or "
                  "set `max_step`.",
                  booster->round);
}

// The mean is over the curves that have both kinds of row; it is NaN if none has.
static bool mean_area(const Monitor *monitor, Metric metric, int32_t set, double *value) {
  const Booster *booster = monitor->booster;
  const Objective *objective = &booster->training.objective;
  int32_t event = metric == METRIC_pr_auc ? monitor->event : NONE;
  bool is_softmax = objective->link == LINK_SOFTMAX;
  double total = 0, curves = 0;
  for (int32_t k = 0; k < objective->output_count; k++) {
    if (is_softmax && event != NONE && k != event) continue;
    Curve curve = {metric == METRIC_pr_auc, !is_softmax && event == 0, k,
                   sum_scale(exponent_field(booster->observed[set][k]), 1)};
    double area = 0;
    TRY(booster->backend->area(booster->engine, set, &curve, &area));
    total += isnan(area) ? 0 : area;
    curves += !isnan(area);
  }
  *value = total / curves;
  return true;
}

static bool score(const Monitor *monitor, int32_t index, int32_t set, double *value) {
  Booster *booster = monitor->booster;
  const Objective *objective = &booster->training.objective;
  Metric metric = monitor->metrics[index];
  if (metric == METRIC_loss ? is_row_loss(objective->kind) : metric < METRIC_auc) {
    return score_by_row(booster, metric, set, value);
  }
  if (metric == METRIC_auc || metric == METRIC_pr_auc)
    return mean_area(monitor, metric, set, value);
  Ordering *ordering = &booster->orderings[set];
  View scores;
  TRY(booster->backend->read_scores(booster->engine, set, &scores));
  const double *first = matrix_column(&scores, 0, 0);
  switch (metric) {
    case METRIC_custom:
      return booster->hooks.metric(booster->job->owner, index, set, scores, value);
    case METRIC_concordance:
      return concordance(ordering, first, objective->kind == LOSS_aft ? 1 : -1, value);
    case METRIC_ndcg:
      return ndcg(ordering, first, booster->observed[set][0], value);
    default:
      if (objective->kind == LOSS_cox) return cox_loss(ordering, first, value);
      TRY(ndcg(ordering, first, booster->observed[set][0], value));
      *value = 1 - *value;
      return true;
  }
}

static bool checked_score(const Monitor *monitor, int32_t index, int32_t set, double *value) {
  TRY(score(monitor, index, set, value));
  return !isnan(*value) ||
         job_fail(monitor->booster->job,
                  "The metric \"%s\" has no value on the %s rows: they have no events, or no two "
                  "outcomes that it can compare.",
                  names[monitor->metrics[index]], set == TRAINING_SET ? "training" : "validation");
}

bool monitor_resume(Monitor *monitor, Stopper earlier, double last_value) {
  Stopper *stopper = &monitor->stopper;
  int32_t round = monitor->booster->round;
  if (stopper->patience == 0) return true;
  double value = 0;
  TRY(checked_score(monitor, 0, VALIDATION_SET, &value));
  stopper_record(stopper, round, watched(monitor, value));
  if (value != last_value) return true;
  stopper->best_round = earlier.best_round;
  stopper->best_value = watched(monitor, earlier.best_value);
  if (round - earlier.best_round < stopper->patience) stopper->patience_from = earlier.best_round;
  if (earlier.patience_from > 0) stopper->patience_from = earlier.patience_from;
  return true;
}

bool monitor_record(Monitor *monitor) {
  const Booster *booster = monitor->booster;
  int32_t sets = booster->training.shards[VALIDATION_SET].total > 0 ? SETS : 1;
  RESERVE(booster->job, monitor->history,
          monitor->recorded + (int64_t)sets * monitor->metric_count);
  double *values = monitor->history + monitor->recorded;
  for (int32_t set = 0; set < sets; set++) {
    for (int32_t index = 0; index < monitor->metric_count; index++) {
      TRY(checked_score(monitor, index, set, &monitor->history[monitor->recorded++]));
    }
  }
  Stopper *stopper = &monitor->stopper;
  if (stopper->patience == 0) {
    stopper->best_round = booster->round;
  } else {
    stopper_record(stopper, booster->round, watched(monitor, values[monitor->metric_count]));
  }
  return true;
}

bool monitor_says_stop(const Monitor *monitor) {
  return monitor->stopper.patience > 0 &&
         stopper_says_stop(&monitor->stopper, monitor->booster->round);
}
