// How the weight of a table's rows is spread over intervals of its columns.
#ifndef GBT_DATA_INTERVAL_WEIGHTS_H
#define GBT_DATA_INTERVAL_WEIGHTS_H

#include "../base/job.h"
#include "table.h"

typedef struct {
  int32_t column;
  int32_t count;
  const double *cuts;  // rising
  double *totals;      // for missing values, and then for each interval
} Intervals;

// `weights` are whole numbers, so that their sums are exact; null stands for ones.
bool weigh_intervals(Job *job, const Table *table, const double *weights, const Intervals *columns,
                     int32_t count);

#endif
