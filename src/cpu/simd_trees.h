// Prediction without branches. A tile of binned rows is tested against every split of a small tree,
// depth first, each row holding the number of the leftmost leaf that it can still reach. That takes
// a few byte operations a split, for a whole vector of rows.
#ifndef GBT_CPU_SIMD_TREES_H
#define GBT_CPU_SIMD_TREES_H

#include "../model/byte_model.h"
#include "simd.h"

enum { SIMD_TILE_ROWS = 128, MOST_SIMD_LEAVES = 256 };

// Rows at leaf `from` go on to leaf `to` if their bin plus `add` is above `limit`, as signed bytes.
typedef struct {
  uint32_t cells;  // where its input's bins start
  uint8_t add;
  int8_t limit;
  uint8_t from;
  uint8_t to;
} SimdSplit;

typedef struct {
  ByteModel bytes;
  SimdSplit *splits;  // [leaf] each tree has one to spare
  double *values;     // [tree][output of it][leaf, from the left]
} SimdTrees;

bool simd_trees_create(Job *job, const Predictor *predictor, SimdTrees *simd_trees);
void simd_trees_free(Job *job, const SimdTrees *simd_trees);

static inline bool is_simd_tree(const SimdTrees *simd_trees, const Predictor *predictor,
                                int32_t tree) {
  return simd_trees->splits && simd_trees->bytes.has_tree[tree] &&
         predictor->trees[tree].leaves <= MOST_SIMD_LEAVES;
}

// Keeps four vectors of rows in registers. A vector wider than the processor's would be slow, and
// GCC compares those of 64 bytes one at a time when it inlines them.
#define DEFINE_FIND_LEAVES(width)                                                              \
  KERNEL void find_leaves_##width(const SimdSplit *splits, int32_t count, const uint8_t *bins, \
                                  uint8_t *leaves) {                                           \
    typedef uint8_t Bytes __attribute__((vector_size(width), may_alias));                      \
    typedef int8_t Signed __attribute__((vector_size(width)));                                 \
    enum { VECTORS = 4 };                                                                      \
    for (int32_t first = 0; first < SIMD_TILE_ROWS; first += VECTORS * (width)) {              \
      Bytes at[VECTORS] = {0};                                                                 \
      for (const SimdSplit *split = splits; split < splits + count; split++) {                 \
        const Bytes *cells = (const Bytes *)(const void *)(bins + split->cells + first);       \
        _Pragma("GCC unroll 4") for (int32_t v = 0; v < VECTORS; v++) {                        \
          Signed moves =                                                                       \
              ((Signed)(cells[v] + split->add) > split->limit) & (at[v] == split->from);       \
          at[v] ^= (Bytes)moves & (uint8_t)(split->from ^ split->to);                          \
        }                                                                                      \
      }                                                                                        \
      memcpy(leaves + first, at, sizeof at);                                                   \
    }                                                                                          \
  }

DEFINE_FIND_LEAVES(16)
DEFINE_FIND_LEAVES(32)

#endif
