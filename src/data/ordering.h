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

// The columns of a survival time's labels. Only Cox's loss may have the last two.
typedef enum { TIME_LOWER, TIME_UPPER, TIME_ENTRY, TIME_STRATUM } TimeColumn;

static inline bool has_risk_columns(const Dataset *set) {
  return set->labels.shape.extent[1] > TIME_STRATUM;
}

// Sorts `rows` by stratum and by that column, and lists them in `listed`. Ties keep the order of
// the last sort, if there was one.
bool order_by_time(Ordering *ordering, TimeColumn column, int32_t *listed);

// The end of the stratum of the row at `begin` of such a list.
int64_t end_of_stratum(const Dataset *set, const int32_t *listed, int64_t begin);

bool order_by_group(Ordering *ordering);

// The end of the run of equal keys that starts at `begin`.
static inline int64_t end_of_tie(const KeyedRow *rows, int64_t begin, int64_t count) {
  int64_t end = begin + 1;
  while (end < count && rows[end].key == rows[begin].key) end++;
  return end;
}

#endif
