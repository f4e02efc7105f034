// Scores each round on the training and validation sets, and decides when to stop early.
#ifndef GBT_BOOST_MONITOR_H
#define GBT_BOOST_MONITOR_H

#include "metrics.h"

// Early stopping, on a value for which lower is better. Zero it, and set the first fields.
typedef struct {
  int32_t patience;  // rounds without a better value
  // A better value is below the best by this share of it, or of the gain so far if that is less: a
  // far outlier adds a constant to a robust loss.
  double least_gain;

  double first_value;
  int32_t best_round;  // from 1; 0 before the first
  double best_value;
  int32_t patience_from;  // a round
} Stopper;

void stopper_record(Stopper *stopper, int32_t round, double value);

static inline bool stopper_says_stop(const Stopper *stopper, int32_t round) {
  return round - stopper->patience_from >= stopper->patience;
}

// Zero it, and set the first fields.
typedef struct {
  Booster *booster;
  Metric *metrics;  // the first is watched
  int32_t metric_count;
  int32_t event;    // the class whose precision is scored, from 0; or NONE
  Stopper stopper;  // with no patience it never stops, and the last round is the best

  double *history;  // [round of this fit][set][metric]
  int64_t recorded;
} Monitor;

// Goes on from an earlier fit. Its best round stands if its `last_value` is what is watched now.
// Unless its `patience_from` is known, its patience starts afresh if it had run out.
bool monitor_resume(Monitor *monitor, Stopper earlier, double last_value);

bool monitor_record(Monitor *monitor);
bool monitor_says_stop(const Monitor *monitor);

#endif
