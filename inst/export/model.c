#include <math.h>
#include <stdint.h>
#include <string.h>

/* A fused multiply-add would round otherwise than R does. */
#if defined(__FAST_MATH__)
#error "Compile this file without fast maths."
#elif defined(__GNUC__) && !defined(__clang__)
#pragma GCC optimize("fp-contract=off")
#elif defined(_MSC_VER)
#pragma fp_contract(off)
#else
#pragma STDC FP_CONTRACT OFF
#endif

/* Not every model needs every function and step. */
#ifdef __GNUC__
#pragma GCC diagnostic ignored "-Wunused-function"
#pragma GCC diagnostic ignored "-Wunused-variable"
#endif

#ifndef GBT_PREDICT
#define GBT_PREDICT gbt_predict
#endif

typedef struct {
  const char *label;
  int32_t cell;
} Label;

typedef struct {
  int32_t variable;
  double fill, centre;
} Term;

/* A row moves on by a node's `left`, and by one more if the bit of `turns` at its `test`, counted
 * from where its `slot` starts, is set. `turns` begins with RUN ones and RUN zeros, so a number's slot
 * starts as many bits before the zeros as its cell. A label's starts at that label's own row of bits.
 * A leaf's slot starts at the zeros, and its `test` is its number in the tree. */
/* TABLES */

static inline double larger(double a, double b) { return a < b ? b : a; }
static inline double smaller(double a, double b) { return a > b ? b : a; }
static inline double compared(int result, double a, double b) {
  return isnan(a) || isnan(b) ? (double)NAN : result;
}

static inline uint64_t bits_of(double x) {
  uint64_t bits;
  memcpy(&bits, &x, sizeof bits);
  return bits;
}

static inline double double_of(uint64_t bits) {
  double x;
  memcpy(&x, &bits, sizeof x);
  return x;
}

/* exp and log as gbt computes them, which a C library does not to the last bit. */
#define LOG2_HIGH 0.693147180369123816490
#define LOG2_LOW 1.90821492927058770002e-10

static inline double exact_exp(double x) {
  static const double factorials[] = {479001600, 6227020800, 3628800, 39916800, 40320, 362880,
                                      720,       5040,       24,      120,      2,     6};
  const double shifter = 6755399441055744.0;
  x = smaller(larger(x, -708), 709);
  double shifted = x * 1.44269504088896340736 + shifter, k = shifted - shifter;
  double r = (x - k * LOG2_HIGH) - k * LOG2_LOW, r2 = r * r, even = 0, odd = 0;
  for (int i = 0; i < 12; i += 2) {
    even = even * r2 + 1 / factorials[i];
    odd = odd * r2 + 1 / factorials[i + 1];
  }
  return (1.0 + (r + r2 * (even + r * odd))) * double_of((bits_of(shifted) + 1023) << 52);
}

static inline double exact_log(double x) {
  uint64_t field = (bits_of(x) + (bits_of(1.0) - 0x3FE6A09E667F3BCDULL)) >> 52;
  double m = double_of(bits_of(x) - ((field - 1023) << 52)), k = (double)field - 1023;
  double s = (m - 1) / (m + 1), s2 = s * s, s4 = s2 * s2, low = 0, high = 0;
  for (int odd = 19; odd > 0; odd -= 4) {
    low = low * s4 + 1.0 / odd;
    high = high * s4 + 1.0 / (odd + 2);
  }
  return k * LOG2_HIGH + (2 * s + (2 * s * (s2 * low + s4 * high) + k * LOG2_LOW));
}

/* Each of these gives a value's cell: 0 if it is missing, and otherwise from 1. */
static inline int32_t interval_cell(double value, const double *cuts, int32_t count) {
  int32_t passed = 0;
  for (int32_t span = count + 1; span > 1; span -= span / 2)
    passed += cuts[passed + span / 2 - 1] <= value ? span / 2 : 0;
  return isnan(value) ? 0 : passed + 1;
}

static inline int32_t key_cell(double value, const double *keys, int32_t count) {
  while (count > 0 && keys[count - 1] != value) count--;
  return count;
}

static inline int32_t label_cell(const char *label, const Label *known, int32_t count) {
  for (int32_t low = 0, high = count; label && low < high;) {
    int32_t middle = (low + high) / 2, order = strcmp(label, known[middle].label);
    if (order == 0) return known[middle].cell;
    if (order < 0) high = middle;
    if (order > 0) low = middle + 1;
  }
  return 0;
}

static inline void add_leaf(int32_t leaf, const int32_t *cells, double *scores) {
  for (int32_t k = 0; k < WIDTH; k++) {
    double value = values[(size_t)leaf * WIDTH + k];
    for (int32_t t = IS_LINEAR ? first_terms[leaf] : 0; IS_LINEAR && t < first_terms[leaf + 1]; t++) {
      int32_t variable = terms[t].variable, cell = cells[variable];
      double level = cell > 0 ? levels[first_levels[variable] + cell - 1] : terms[t].fill;
      value += slopes[(size_t)t * WIDTH + k] * (level - terms[t].centre);
    }
    scores[k] += value;
  }
}

/* Each variable has two slots, for splits that send missing values left and right. Trees are walked
 * a few at a time, so that their loads overlap. */
static void add_trees(const int32_t *cells, double *scores) {
  uint32_t starts[2 * VARIABLES + 1] = {RUN};
  for (int32_t slot = 1; slot <= 2 * VARIABLES; slot++) {
    int32_t variable = (slot - 1) / 2;
    uint32_t cell = (uint32_t)cells[variable];
    if (row_strides[variable] > 0) {
      starts[slot] = row_starts[variable] + cell * row_strides[variable];
    } else {
      starts[slot] = cell == 0 && slot % 2 == 0 ? 0 : RUN - cell;
    }
  }
  for (int32_t first = 0; first < TREES; first += ABREAST) {
    const Node *at[ABREAST];
    for (int32_t t = 0; t < ABREAST; t++) at[t] = nodes + roots[first + t];
    for (int32_t depth = depths[first / ABREAST]; depth > 0; depth--) {
      for (int32_t t = 0; t < ABREAST; t++) {
        uint32_t bit = starts[at[t]->slot] + at[t]->test;
        at[t] += at[t]->left + (turns[bit / 32] >> bit % 32 & 1);
      }
    }
    for (int32_t t = 0; t < ABREAST && first + t < TREES; t++)
      add_leaf(first_leaves[first + t] + (int32_t)at[t]->test, cells,
               scores + first_outputs[first + t]);
  }
}
