// Sums in no more bits than they need. Each block of them has a word that gives the width of its
// fields, and the low bits that are 0 in them all; its fields follow.
#ifndef GBT_BASE_PACKED_SUMS_H
#define GBT_BASE_PACKED_SUMS_H

#include <stdint.h>

enum { PACKED_BLOCK = 128 };

// The words that `count` sums may need, and two that are touched beyond them.
static inline int64_t packed_room(int64_t count) { return count + count / PACKED_BLOCK + 3; }

// Gives the number of `words`.
int64_t pack_sums(const int64_t *sums, int64_t count, uint64_t *words);

// Totals wrap around.
void add_packed_sums(const uint64_t *words, int64_t count, int64_t *totals);

#endif
