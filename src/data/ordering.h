// Sorts a set's rows on the host, for the start of a fit.
#ifndef GBT_DATA_ORDERING_H
#define GBT_DATA_ORDERING_H

#include "../base/job.h"
#include "../base/sort.h"
#include "table.h"

// Zero it, and set the first two fields.
typedef struct {
  Job *job;
  const Dataset *set;

  KeyedRow *rows;  // with an entry for each row
  KeyedRow *spare;
  int64_t count;
} Ordering;

bool ordering_reserve(Ordering *ordering);
void ordering_release(Ordering *ordering);

// Sorts `rows` by the lower bound of a survival time. Given `by_upper`, it lists there the rows by
// their upper bounds, and at one time puts events before the rows that outlast it.
bool order_by_time(Ordering *ordering, int32_t *by_upper);

bool order_by_group(Ordering *ordering);

// The end of the run of equal keys that starts at `begin`.
static inline int64_t end_of_tie(const KeyedRow *rows, int64_t begin, int64_t count) {
  int64_t end = begin + 1;
  while (end < count && rows[end].key == rows[begin].key) end++;
  return end;
}

#endif
