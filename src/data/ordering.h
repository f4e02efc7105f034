// A set's rows in the orders that some losses and metrics need. Sums along an order run on one
// thread, or within one group, so they have the same bits wherever the trees are grown.
#ifndef GBT_DATA_ORDERING_H
#define GBT_DATA_ORDERING_H

#include "../base/job.h"
#include "../base/sort.h"
#include "table.h"

// Zero it, and set the first two fields. The rest is made when it is first needed.
typedef struct {
  Job *job;
  const Dataset *set;

  KeyedRow *rows;  // workspace, with an entry for each row
  KeyedRow *spare;
  int64_t count;
  double *values;

  KeyedRow *by_time[2];  // by the lower bound of a survival time, and by the upper
  int32_t *by_group;
  int64_t *group_start;  // [group], and the total
  int64_t group_count;
  double *discounts;    // [position in a group]
  double *ideal_gains;  // [group]
} Ordering;

bool ordering_reserve(Ordering *ordering);
void ordering_release(Ordering *ordering);

// Sorts into `rows` those whose label is not masked.
bool order_by_values(Ordering *ordering, const double *values, const double *labels);

// At one time, events come before the rows that outlast it.
bool order_by_time(Ordering *ordering);

bool order_by_group(Ordering *ordering);

// The end of the run of equal keys that starts at `begin`.
static inline int64_t end_of_tie(const KeyedRow *rows, int64_t begin, int64_t count) {
  int64_t end = begin + 1;
  while (end < count && rows[end].key == rows[begin].key) end++;
  return end;
}

#endif
