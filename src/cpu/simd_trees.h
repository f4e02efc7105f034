// Prediction without a walk. A tile of binned rows is tested against every split of a small tree,
// depth first, each row holding the number of the leftmost leaf that it can still reach. That takes
// a few byte operations a split, for a whole vector of rows.
//
// The tests read byte columns, which are made from an input's bins. A number has two for each run
// of BYTE_CUTS thresholds: with missing values lowest, and highest. A factor has one for the bit of
// its level, and for each run of SET_LEVELS levels, one for the byte that holds that bit.
#ifndef GBT_CPU_SIMD_TREES_H
#define GBT_CPU_SIMD_TREES_H

#include "../model/binned_model.h"
#include "simd.h"

enum {
  SIMD_TILE_ROWS = 256,
  BYTE_CUTS = BYTE_BINS - 2,
  SET_BYTES = 16,
  SET_LEVELS = 8 * SET_BYTES
};

// A row's leaf is counted from the first leaf under the split, modulo 256. So a row that goes right
// takes the larger of that and `jump`, which changes no row that is elsewhere. The three bytes are
// repeated to fill their words.
typedef struct {
  uint32_t advance;   // of the first leaf, since the test before
  uint32_t jump;      // the leaves on the left
  uint32_t limit;     // a number goes right if it is above this, as signed bytes
  int32_t cells;      // where its byte column starts
  int32_t bit_cells;  // the same for a factor's bits; NONE for a number
  uint8_t set[SET_BYTES];
} SimdTest;

typedef struct {
  int64_t first_test;
  int32_t tests;      // NONE if the tree is quicker to walk
  uint8_t last_from;  // the first leaf under its last test
} SimdTree;

typedef struct {
  SimdTree *trees;  // null if there are none
  SimdTest *tests;
  double *values;          // [tree][output of it][leaf, from the left]
  int32_t *first_columns;  // [input], and the total
} SimdTrees;

bool simd_trees_create(Job *job, const Predictor *predictor, const BinnedModel *model,
                       SimdTrees *simd_trees);
void simd_trees_free(Job *job, const SimdTrees *simd_trees);

// Writes each row's leaf. `bytes` are a tile's byte columns.
void find_simd_leaves(Isa isa, const SimdTrees *simd_trees, int32_t tree, const uint8_t *bytes,
                      uint8_t *leaves);

// `bytes` are the input's `columns`.
KERNEL void write_byte_columns(const Feature *feature, const uint16_t *restrict bins,
                               int32_t columns, uint8_t *restrict bytes) {
  for (int32_t column = 0; column < columns; column++, bytes += SIMD_TILE_ROWS) {
    SIMD_LOOP
    for (int32_t i = 0; i < SIMD_TILE_ROWS; i++) {
      int32_t bin = bins[i], in_run = bin - column / 2 * BYTE_CUTS,
              byte = bin / 8 - (column - 1) * SET_BYTES;
      in_run = bin == MISSING_BIN ? MISSING_BIN : in_run < 1 ? 1 : in_run > 255 ? 255 : in_run;
      // A shuffle gives 0 for an index with its top bit set.
      int32_t of_level = column == 0 ? 1 << bin % 8 : byte >= 0 && byte < SET_BYTES ? byte : 128;
      bytes[i] = (uint8_t)(feature->kind == FEATURE_NUMERIC ? in_run - column % 2 + 128 : of_level);
    }
  }
}

#endif
