// Running sums of doubles in one fixed order, which many threads can share. Each run of SUM_RUN
// values is summed in place. The runs' totals are a shorter level, which follows and is summed
// alike.
#ifndef GBT_MATHS_RUNNING_SUMS_H
#define GBT_MATHS_RUNNING_SUMS_H

#include "portable.h"

enum { SUM_RUN = 32 };

typedef struct {
  double *values;
  int64_t count;
  bool takes_largest;  // instead of adding
} RunningSums;

// For all the levels.
MATHS int64_t running_sums_room(int64_t count) { return count + count / (SUM_RUN - 1) + SUM_RUN; }

MATHS RunningSums next_level(RunningSums sums) {
  RunningSums next = {sums.values + sums.count, divide_up(sums.count, SUM_RUN), sums.takes_largest};
  return next;
}

MATHS double combined(RunningSums sums, double a, double b) {
  return sums.takes_largest ? larger(a, b) : a + b;
}

MATHS void sum_run(RunningSums sums, int64_t run) {
  double *values = sums.values + run * SUM_RUN, sum = values[0];
  int64_t count = min_i64(SUM_RUN, sums.count - run * SUM_RUN);
  OVERLAP_LOADS
  for (int64_t i = 1; i < count; i++) values[i] = sum = combined(sums, sum, values[i]);
  next_level(sums).values[run] = sum;
}

// Of the values up to and including `last`, once every level has been summed.
MATHS double running_sum(RunningSums sums, int64_t last) {
  double sum = sums.values[last];
  for (uint64_t runs = (uint64_t)last / SUM_RUN; runs > 0; runs /= SUM_RUN) {
    sums = next_level(sums);
    sum = combined(sums, sum, sums.values[--runs]);
  }
  return sum;
}

#endif
