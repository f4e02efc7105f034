// A sample of a column's distinct values: those that come first in the order of their hashes. A
// frequent value appears once in it, and the samples of a table's parts give that of the whole.
#ifndef GBT_DATA_FIRST_VALUES_H
#define GBT_DATA_FIRST_VALUES_H

#include "../base/job.h"
#include "../base/sort.h"
#include "table.h"

typedef struct {
  int64_t room;
  int64_t count;
  KeyedRow *values;  // the hash, and the key, of each
  uint64_t *slots;   // an open-addressed set of those keys
  int32_t slot_bits;
  uint64_t highest_hash;  // that can still be among the first
} FirstValues;

// One for each of the job's threads.
bool first_values_create(Job *job, int64_t room, FirstValues **firsts);
void first_values_free(Job *job, FirstValues *firsts);

// Leaves, in order, a column's first `room` values that have hashes up to the given one.
void first_values_find(FirstValues *firsts, const Table *table, int32_t column,
                       uint64_t highest_hash);

// Adds a batch to each column's first values, after which come NaNs.
bool note_first_values(Job *job, const Table *batch, MutableView first_values);

#endif
