// Scores each round on the training and validation sets.
#ifndef GBT_BOOST_MONITOR_H
#define GBT_BOOST_MONITOR_H

#include "metrics.h"

// Zero it, and set the first four fields.
typedef struct {
  Booster *booster;
  Metric *metrics;  // the first is watched
  int32_t metric_count;
  int32_t event;  // the class whose precision is scored, from 0; or NONE

  double *history;  // [round of this fit][set][metric]
  int64_t recorded;
} Monitor;

static inline int32_t monitored_sets(const Monitor *monitor) {
  return monitor->booster->training.shards[VALIDATION_SET].total > 0 ? SETS : 1;
}

// One metric of the present scores. `total` is its sum over the rows, if a device has taken that.
bool monitor_score(const Monitor *monitor, int32_t index, int32_t set, const double *total,
                   double *value);

// Adds all of them to the history. `totals` is null, or [set][metric].
bool monitor_record(Monitor *monitor, const double *totals);

#endif
