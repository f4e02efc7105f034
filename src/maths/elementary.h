// exp and log from + - * / alone: those of a C library differ between processors and from CUDA's.
#ifndef GBT_MATHS_ELEMENTARY_H
#define GBT_MATHS_ELEMENTARY_H

#include "portable.h"

// log(2) in two parts; the first has 32 bits, so its product with an exponent is exact.
#define LOG2_HIGH 0.693147180369123816490
#define LOG2_LOW 1.90821492927058770002e-10

// Saturates at exp(-708) and exp(709).
MATHS double exact_exp(double x) {
  const double shifter = 6755399441055744.0;  // adding it rounds to an integer in the low bits
  x = smaller(709.0, larger(-708.0, x));
  double shifted = x * 1.44269504088896340736 + shifter;
  double k = shifted - shifter;
  double r = (x - k * LOG2_HIGH) - k * LOG2_LOW;
  // Taylor's series to r^13, in odd and even halves that run side by side.
  double r2 = r * r;
  double even = 1.0 / 479001600;
  double odd = 1.0 / 6227020800;
  even = even * r2 + 1.0 / 3628800;
  odd = odd * r2 + 1.0 / 39916800;
  even = even * r2 + 1.0 / 40320;
  odd = odd * r2 + 1.0 / 362880;
  even = even * r2 + 1.0 / 720;
  odd = odd * r2 + 1.0 / 5040;
  even = even * r2 + 1.0 / 24;
  odd = odd * r2 + 1.0 / 120;
  even = even * r2 + 1.0 / 2;
  odd = odd * r2 + 1.0 / 6;
  return (1.0 + (r + r2 * (even + r * odd))) * double_of((bits_of(shifted) + 1023) << 52);
}

// For positive normal x. With x = 2^k m and s = (m - 1) / (m + 1), log m = 2 atanh(s).
MATHS double exact_log(double x) {
  const uint64_t root_half = 0x3FE6A09E667F3BCDULL;
  const double two_to_52 = 4503599627370496.0;
  uint64_t field = (bits_of(x) + (bits_of(1.0) - root_half)) >> 52;
  double m = double_of(bits_of(x) - ((field - 1023) << 52));
  double k = double_of(bits_of(two_to_52) | field) - (two_to_52 + 1023);
  double s = (m - 1) / (m + 1);
  double s2 = s * s;
  double s4 = s2 * s2;
  double low = (((s4 * (1.0 / 19) + 1.0 / 15) * s4 + 1.0 / 11) * s4 + 1.0 / 7) * s4 + 1.0 / 3;
  double high = (((s4 * (1.0 / 21) + 1.0 / 17) * s4 + 1.0 / 13) * s4 + 1.0 / 9) * s4 + 1.0 / 5;
  return k * LOG2_HIGH + (2 * s + (2 * s * (s2 * low + s4 * high) + k * LOG2_LOW));
}

#endif
