// Random choices are hashes of what they are for, so no order of work can change them.
#ifndef GBT_MATHS_RNG_H
#define GBT_MATHS_RNG_H

#include "portable.h"

typedef enum {
  FOR_CUTS = 1,
  FOR_VALIDATION,
  FOR_ROWS,
  FOR_COLUMNS,
  FOR_SKETCH,
  FOR_SHUFFLE,
  FOR_POINTS
} Purpose;

#define COUNTER_STEP 0x9E3779B97F4A7C15ULL

// SplitMix64's output at `counter`. For one key, no two counters collide.
MATHS uint64_t hash_with(uint64_t key, uint64_t counter) {
  uint64_t x = key + (counter + 1) * COUNTER_STEP;
  x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9ULL;
  x = (x ^ (x >> 27)) * 0x94D049BB133111EBULL;
  return x ^ (x >> 31);
}

// The key under which row 0 has the hash of row `first`.
MATHS uint64_t key_from_row(uint64_t key, int64_t first) {
  return key + (uint64_t)first * COUNTER_STEP;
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

// A keyed permutation of 0 to size - 1: a Feistel network on a grid just large enough, repeated
// until it lands inside.
typedef struct {
  uint32_t size;
  uint32_t width;
  uint32_t height;
  uint32_t passes;
} Shuffle;

MATHS Shuffle shuffle_of(int64_t size) {
  // A small grid mixes slowly.
  int64_t width = max_i64(4, (int64_t)sqrt((double)size));
  Shuffle shuffle = {(uint32_t)size, (uint32_t)width, (uint32_t)max_i64(4, divide_up(size, width)),
                     width < 7 ? 12U : 6U};
  return shuffle;
}

MATHS uint32_t shuffle_step(uint64_t key, uint32_t pass, uint32_t x, uint32_t range) {
  uint64_t mixed = (key ^ (x * 16ULL + pass) * 0x9E3779B97F4A7C15ULL) * 0xBF58476D1CE4E5B9ULL;
  return (uint32_t)((((mixed ^ mixed >> 29) * 0x94D049BB133111EBULL) >> 32) * range >> 32);
}

MATHS uint32_t wrap_once(uint32_t x, uint32_t range) { return x >= range ? x - range : x; }

MATHS uint32_t shuffled(const Shuffle *shuffle, uint64_t key, uint32_t x) {
  uint32_t width = shuffle->width, height = shuffle->height, a = x % width, b = x / width;
  do {
    for (uint32_t pass = 0; pass < shuffle->passes; pass += 2) {
      a = wrap_once(a + shuffle_step(key, pass, b, width), width);
      b = wrap_once(b + shuffle_step(key, pass + 1, a, height), height);
    }
  } while (b * width + a >= shuffle->size);
  return b * width + a;
}

MATHS uint32_t unshuffled(const Shuffle *shuffle, uint64_t key, uint32_t x) {
  uint32_t width = shuffle->width, height = shuffle->height, a = x % width, b = x / width;
  do {
    for (uint32_t pass = shuffle->passes; pass > 0; pass -= 2) {
      b = wrap_once(b + height - shuffle_step(key, pass - 1, a, height), height);
      a = wrap_once(a + width - shuffle_step(key, pass - 2, b, width), width);
    }
  } while (b * width + a >= shuffle->size);
  return b * width + a;
}

// A node's sampled columns are the first `mtry` of the permutation that its key selects.
typedef struct {
  Shuffle columns;
  int32_t mtry;
} ColumnDraw;

MATHS bool draws_every_column(const ColumnDraw *draw) {
  return (uint32_t)draw->mtry >= draw->columns.size;
}

MATHS int32_t sampled_column(const ColumnDraw *draw, uint64_t key, int32_t nth) {
  return draws_every_column(draw) ? nth : (int32_t)shuffled(&draw->columns, key, (uint32_t)nth);
}

MATHS bool column_is_sampled(const ColumnDraw *draw, uint64_t key, int32_t column) {
  return draws_every_column(draw) ||
         unshuffled(&draw->columns, key, (uint32_t)column) < (uint32_t)draw->mtry;
}

#endif
