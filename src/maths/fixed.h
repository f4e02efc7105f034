// Fixed-point numbers. Their sums are exact, so the order of the rows cannot change a bit.
#ifndef GBT_MATHS_FIXED_H
#define GBT_MATHS_FIXED_H

#include "portable.h"

enum {
  EXPONENTS = 2048,   // values of a double's exponent field; the last is for Inf and NaN
  FLUSH_ROWS = 65535  // ordinary rows that a 32-bit accumulator can take
};

MATHS int32_t exponent_field(double x) { return (int32_t)(bits_of(x) >> 52) & (EXPONENTS - 1); }

// The largest power of two, within 2^+-1000, that keeps numbers with this field under 2^bits.
MATHS double scale_under(int32_t field, int32_t bits) {
  return double_of((uint64_t)(1023 + clamp_i64(bits - (field - 1022), -1000, 1000)) << 52);
}

// A scale at which `rows` numbers, none with a larger exponent field, add up in 64 bits.
MATHS double sum_scale(int32_t field, int64_t rows) {
  return scale_under(field, 62 - bit_length((uint64_t)rows));
}

// Ready for truncation. A positive hessian never rounds to 0: an occupied bin has H > 0.
MATHS double scaled_for_rounding(double x, double scale, bool is_hessian) {
  double scaled = x * scale + copysign(0.5, x);
  return larger(scaled, is_hessian && x > 0 ? 1.0 : -DBL_MAX);
}

MATHS int32_t to_coarse(double x, double scale, bool is_hessian) {
  return (int32_t)scaled_for_rounding(x, scale, is_hessian);
}

MATHS int64_t to_fine(double x, double scale, bool is_hessian) {
  return (int64_t)scaled_for_rounding(x, scale, is_hessian);
}

// An ordinary value may go to a 32-bit accumulator; a large one must go to the 64-bit histogram.
MATHS bool is_large(int32_t coarse, int32_t ordinary_limit) {
  return (uint32_t)coarse + (uint32_t)ordinary_limit > 2 * (uint32_t)ordinary_limit;
}

// Exact for |x| < 2^51, which bounds every coarse sum. Unlike a cast, AVX2 can vectorise it.
MATHS double coarse_to_double(int64_t x) {
  const double shifter = 6755399441055744.0;  // 2^52 + 2^51
  return double_of(bits_of(shifter) + (uint64_t)x) - shifter;
}

// One of the numbers that a tree sums over rows: a gradient or a hessian.
typedef struct {
  int32_t plane;  // its column in the matrix of gradients
  bool is_hessian;
  double coarse_scale;  // for histograms
  double fine_scale;    // for leaves
  double unit;          // the value in the search of a coarse 1
  double size;  // roughly, in the search's units: the sum of hessians, or of squared gradients
} Channel;

#endif
