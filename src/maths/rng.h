// Random choices are hashes of what they are for, so no order of work can change them.
#ifndef GBT_MATHS_RNG_H
#define GBT_MATHS_RNG_H

#include "portable.h"

typedef enum { FOR_CUTS = 1, FOR_VALIDATION, FOR_ROWS, FOR_COLUMNS, FOR_SKETCH } Purpose;

// SplitMix64's output at `counter`. For one key, no two counters collide.
MATHS uint64_t hash_with(uint64_t key, uint64_t counter) {
  uint64_t x = key + (counter + 1) * 0x9E3779B97F4A7C15ULL;
  x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9ULL;
  x = (x ^ (x >> 27)) * 0x94D049BB133111EBULL;
  return x ^ (x >> 31);
}

MATHS uint64_t purpose_key(uint64_t seed, Purpose purpose) {
  return hash_with(hash_with(0, seed), (uint64_t)purpose);
}

MATHS uint64_t tree_key(uint64_t seed, Purpose purpose, int32_t round, int32_t tree) {
  return hash_with(hash_with(purpose_key(seed, purpose), (uint64_t)round), (uint64_t)tree);
}

#define EVERY_ROW (1ULL << 53)

// `rate` is the share of rows, in units of 1 / EVERY_ROW.
MATHS bool row_is_sampled(uint64_t key, int64_t row, uint64_t rate) {
  return rate == EVERY_ROW || hash_with(key, (uint64_t)row) >> 11 < rate;
}

// True for exactly `mtry` of the columns: those that a keyed permutation puts first. It is a
// random rotation, then a Feistel network repeated until it lands on a column.
MATHS bool column_is_sampled(uint64_t key, int32_t column, int32_t columns, int32_t mtry) {
  if (mtry >= columns) return true;
  int32_t half = (int32_t)max_i64(2, (bit_length((uint64_t)columns - 1) + 1) / 2);
  uint64_t mask = (1ULL << half) - 1;
  uint64_t x = ((uint64_t)column + (((key >> 32) * (uint64_t)columns) >> 32)) % (uint64_t)columns;
  do {
    for (uint64_t pass = 1; pass <= 4; pass++) {
      uint64_t low = x & mask;
      x = low << half | ((x >> half ^ hash_with(key, pass << 32 | low)) & mask);
    }
  } while (x >= (uint64_t)columns);
  return x < (uint64_t)mtry;
}

#endif
