// Several signed numbers in each 64-bit word. Words then add up, with wrap-around, as their numbers
// do, provided that each number's field has room for its total.
#ifndef GBT_BASE_PACKED_SUMS_H
#define GBT_BASE_PACKED_SUMS_H

#include <stdint.h>

// A block of numbers has one width of field. That is 0 if they are all 0.
enum { PACKED_BLOCK = 128 };

// For each block, the bits that the sum of `terms` numbers as large as its own would need.
void find_widths(const int64_t *values, int64_t count, int32_t terms, int64_t *widths);

// Gives the number of `words`, which may start at or before the `values`.
int64_t pack_sums(const int64_t *values, int64_t count, const int64_t *widths, int64_t *words);

// Replaces the `words` at the start of `values` with their numbers.
void unpack_sums(int64_t *values, int64_t count, const int64_t *widths, int64_t words);

#endif
