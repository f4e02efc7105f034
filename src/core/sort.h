// Radix sort. On wide data, sorting each column's sample is most of the time before training.
#ifndef GBT_CORE_SORT_H
#define GBT_CORE_SORT_H

#include "../maths/portable.h"

// `spare` has room for `count` keys, and `count` is below 2^32.
void sort_keys(uint64_t *keys, uint64_t *spare, int64_t count);

typedef struct {
  uint64_t key;
  int64_t row;
} KeyedRow;

// Stable. `spare` has room for `count` rows.
void sort_rows(KeyedRow *rows, KeyedRow *spare, int64_t count);

#endif
