#include "monitor.h"

bool monitor_score(const Monitor *monitor, int32_t index, int32_t set, const double *total,
                   double *value) {
  Metric metric = monitor->metrics[index];
  Evaluation evaluation = {monitor->booster, set, index, monitor->event, total};
  TRY(evaluate_metric(&evaluation, metric, value));
  return !isnan(*value) ||
         job_fail(monitor->booster->job,
                  "The metric \"%s\" has no value on the %s rows: they have no events, or no two "
                  "outcomes that it can compare.",
                  metric_names[metric], set == TRAINING_SET ? "training" : "validation");
}

bool monitor_record(Monitor *monitor, const double *totals) {
  int32_t count = monitored_sets(monitor) * monitor->metric_count;
  RESERVE(monitor->booster->job, monitor->history, monitor->recorded + count);
  for (int32_t i = 0; i < count; i++) {
    TRY(monitor_score(monitor, i % monitor->metric_count, i / monitor->metric_count,
                      totals ? totals + i : NULL, &monitor->history[monitor->recorded++]));
  }
  return true;
}
