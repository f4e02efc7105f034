// Running sums of doubles in one fixed order, which many threads can share. Each run of SUM_RUN
// values is summed in place. The runs' totals are a shorter level, which follows and is summed
// alike.
#ifndef GBT_MATHS_RUNNING_SUMS_H
#define GBT_MATHS_RUNNING_SUMS_H

#include "portable.h"

enum { SUM_RUN_BITS = 5, SUM_RUN = 1 << SUM_RUN_BITS };

typedef struct {
  double *values;
  int64_t count;
  bool takes_largest;  // instead of adding
  // Null, or for each value of the first level, the one from which its sum starts afresh.
  const int32_t *starts;
  int64_t first_count;
  int32_t span_bits;  // a value of this level stands for 2 to this power of the first's
} RunningSums;

// For all the levels.
MATHS int64_t running_sums_room(int64_t count) { return count + count / (SUM_RUN - 1) + SUM_RUN; }

MATHS RunningSums next_level(RunningSums sums) {
  sums.values += sums.count;
  sums.count = divide_up(sums.count, SUM_RUN);
  sums.span_bits += SUM_RUN_BITS;
  return sums;
}

MATHS bool starts_afresh(RunningSums sums, int64_t at) {
  if (!sums.starts) return false;
  return sums.starts[min_i64((at + 1) << sums.span_bits, sums.first_count) - 1] >=
         at << sums.span_bits;
}

MATHS double combined(RunningSums sums, double a, double b) {
  return sums.takes_largest ? larger(a, b) : a + b;
}

MATHS void sum_run(RunningSums sums, int64_t run) {
  double *values = sums.values + run * SUM_RUN, sum = values[0];
  int64_t count = min_i64(SUM_RUN, sums.count - run * SUM_RUN);
  OVERLAP_LOADS
  for (int64_t i = 1; i < count; i++)
    values[i] = sum =
        starts_afresh(sums, run * SUM_RUN + i) ? values[i] : combined(sums, sum, values[i]);
  next_level(sums).values[run] = sum;
}

// Of the values up to and including `last`, once every level has been summed.
MATHS double running_sum(RunningSums sums, int64_t last) {
  double sum = sums.values[last];
  uint64_t start = sums.starts ? (uint64_t)sums.starts[last] : 0;
  for (uint64_t runs = (uint64_t)last / SUM_RUN; runs << (sums.span_bits + SUM_RUN_BITS) > start;
       runs /= SUM_RUN) {
    sums = next_level(sums);
    sum = combined(sums, sum, sums.values[--runs]);
  }
  return sum;
}

#endif
