// Early stopping, on a value for which lower is better.
#ifndef GBT_BOOST_STOPPER_H
#define GBT_BOOST_STOPPER_H

#include "../maths/portable.h"

// Zero it, and set the first two fields.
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

static inline void stopper_record(Stopper *stopper, int32_t round, double value) {
  double best = stopper->best_value, margin = 0;
  if (stopper->best_round == 0) stopper->first_value = value;
  if (stopper->least_gain > 0)
    margin = stopper->least_gain * smaller(fabs(best), stopper->first_value - best);
  if (stopper->best_round > 0 && !(value < best - margin)) return;
  stopper->best_round = stopper->patience_from = round;
  stopper->best_value = value;
}

// The round after which it stops, unless a better value comes first.
static inline int64_t stopper_last_round(const Stopper *stopper) {
  return (int64_t)stopper->patience_from + stopper->patience;
}

#endif
