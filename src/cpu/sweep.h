// Prediction without a walk. A tile of binned rows meets every split of a small tree, depth first,
// each row holding the number of the leftmost leaf that it can still reach. That takes a few byte
// operations a split, for a whole vector of rows.
#ifndef GBT_CPU_SWEEP_H
#define GBT_CPU_SWEEP_H

#include "../model/byte_model.h"
#include "simd.h"

enum { SWEEP_ROWS = 128, SWEEP_LEAVES = 256 };

// Rows at leaf `from` go on to leaf `to` if their bin plus `add` is above `limit`, as signed bytes.
typedef struct {
  uint32_t cells;  // where its input's bins start
  uint8_t add;
  int8_t limit;
  uint8_t from;
  uint8_t to;
} Sieve;

typedef struct {
  ByteModel bytes;
  Sieve *sieves;   // [leaf] each tree has one to spare
  double *values;  // [tree][output of it][leaf, from the left]
} Sweeps;

bool sweeps_create(Job *job, const Predictor *predictor, Sweeps *sweeps);
void sweeps_free(Job *job, const Sweeps *sweeps);

static inline bool is_swept(const Sweeps *sweeps, const Predictor *predictor, int32_t tree) {
  return sweeps->sieves && sweeps->bytes.has_tree[tree] &&
         predictor->trees[tree].leaves <= SWEEP_LEAVES;
}

// Keeps four vectors of rows in registers. A vector wider than the processor's would be slow, and
// GCC compares those of 64 bytes one at a time when it inlines them.
#define DEFINE_SWEEP(width)                                                              \
  KERNEL void sweep_##width(const Sieve *sieves, int32_t count, const uint8_t *bins,     \
                            uint8_t *leaves) {                                           \
    typedef uint8_t Bytes __attribute__((vector_size(width), may_alias));                \
    typedef int8_t Signed __attribute__((vector_size(width)));                           \
    enum { VECTORS = 4 };                                                                \
    for (int32_t first = 0; first < SWEEP_ROWS; first += VECTORS * (width)) {            \
      Bytes at[VECTORS] = {0};                                                           \
      for (const Sieve *sieve = sieves; sieve < sieves + count; sieve++) {               \
        const Bytes *cells = (const Bytes *)(const void *)(bins + sieve->cells + first); \
        _Pragma("GCC unroll 4") for (int32_t v = 0; v < VECTORS; v++) {                  \
          Signed moves =                                                                 \
              ((Signed)(cells[v] + sieve->add) > sieve->limit) & (at[v] == sieve->from); \
          at[v] ^= (Bytes)moves & (uint8_t)(sieve->from ^ sieve->to);                    \
        }                                                                                \
      }                                                                                  \
      memcpy(leaves + first, at, sizeof at);                                             \
    }                                                                                    \
  }

DEFINE_SWEEP(16)
DEFINE_SWEEP(32)

#endif
