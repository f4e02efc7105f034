// Radix sort. On wide data, sorting each column's sample is most of the time before training.
#ifndef GBT_BASE_SORT_H
#define GBT_BASE_SORT_H

#include "../maths/portable.h"

// `spare` has room for `count` keys, and `count` is below 2^32.
void sort_keys(uint64_t *keys, uint64_t *spare, int64_t count);

typedef struct {
  uint64_t key;
  int64_t row;
} KeyedRow;

// Stable. `spare` has room for `count` rows.
void sort_rows(KeyedRow *rows, KeyedRow *spare, int64_t count);

// How many of `count` sorted items, which each start with their key, have one up to `key`.
static inline int64_t count_at_most(const void *items, size_t size, int64_t count, uint64_t key) {
  int64_t found = 0;
  for (int64_t span = count + 1; span > 1; span -= span / 2) {
    const void *item = (const char *)items + (size_t)(found + span / 2 - 1) * size;
    found += *(const uint64_t *)item <= key ? span / 2 : 0;
  }
  return found;
}

#endif
