#include "monitor.h"

// The first metric, with its sign turned so that lower is better.
static double watched(const Monitor *monitor, double value) {
  return higher_is_better[monitor->metrics[0]] ? -value : value;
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

static bool checked_score(const Monitor *monitor, int32_t index, int32_t set, double *value) {
  Metric metric = monitor->metrics[index];
  Evaluation evaluation = {monitor->booster, set, index, monitor->event};
  TRY(evaluate_metric(&evaluation, metric, value));
  return !isnan(*value) ||
         job_fail(monitor->booster->job,
                  "The metric \"%s\" has no value on the %s rows: they have no events, or no two "
                  "outcomes that it can compare.",
                  metric_names[metric], set == TRAINING_SET ? "training" : "validation");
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
