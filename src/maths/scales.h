// A plane's fixed-point scales, from the counts of its values' exponent fields.
#ifndef GBT_MATHS_SCALES_H
#define GBT_MATHS_SCALES_H

#include "fixed.h"

// Large values stay under 2^30 and number under 2^20, so every coarse sum stays under 2^51.
enum { LARGE_BITS = 30, FEWEST_LARGE = 16, MOST_LARGE = 1 << 20, ROWS_PER_LARGE = 1000 };

typedef struct {
  const uint32_t *counts;  // [EXPONENTS]
  int32_t top;             // the highest field that has any, or 0
} Exponents;

MATHS int32_t ordinary_bits(int64_t rows) {
  return (int32_t)min_i64(LARGE_BITS - 1, 31 - bit_length((uint64_t)min_i64(rows, FLUSH_ROWS)));
}

// The exponent field of the k-th largest magnitude; 0 if there are fewer than k.
MATHS int32_t kth_exponent(Exponents exponents, int64_t k) {
  int32_t field = exponents.top;
  for (; field > 0; field--) {
    k -= exponents.counts[field];
    if (k <= 0) break;
  }
  return field;
}

// A gradient is taken to lie at the geometric middle of its exponent's range.
MATHS double rough_size(Exponents exponents, bool is_hessian, double scale) {
  enum { OCTAVES = 32 };
  double size = 0;
  OVERLAP_LOADS
  for (int32_t field = exponents.top; field > max_i64(0, exponents.top - OCTAVES); field--) {
    double value = double_of((uint64_t)field << 52);
    size += exponents.counts[field] * (is_hessian ? value : 2 * (value * scale) * (value * scale));
  }
  return size;
}

// A power of two that keeps the squares of gradients with no higher field within range.
MATHS double gradient_scale_for(int32_t top) { return scale_under(top, 0); }

MATHS Channel scaled_channel(Exponents exponents, int64_t rows, int32_t plane, bool is_hessian,
                             double gradient_scale) {
  // A scale set by the maximum alone would let one outlier round all the other rows to nothing.
  int64_t outliers = clamp_i64(rows / ROWS_PER_LARGE, FEWEST_LARGE, MOST_LARGE);
  double scale = smaller(scale_under(exponents.top, LARGE_BITS),
                         scale_under(kth_exponent(exponents, outliers), ordinary_bits(rows)));
  Channel channel = {plane,
                     is_hessian,
                     scale,
                     sum_scale(exponents.top, rows),
                     1 / scale * (is_hessian ? 1 : gradient_scale),
                     rough_size(exponents, is_hessian, gradient_scale)};
  return channel;
}

#endif
