// The special functions that distributions need, from the package's own exp and log.
#ifndef GBT_MATHS_SPECIAL_H
#define GBT_MATHS_SPECIAL_H

#include "cell_loss.h"

#define LOG_ROOT_TWO_PI 0.918938533204672741780
#define ROOT_PI 1.772453850905516027298

enum { MOST_SERIES_TERMS = 100000 };

// For x >= 0. The ratio corrects for the rounding of the sum.
MATHS double log_one_plus(double x) {
  double sum = 1 + x;
  return sum == 1 ? x : exact_log(sum) * (x / (sum - 1));
}

// log(1 - exp(-x)), for x > 0.
MATHS double log_complement(double x) {
  return floored_log(x < 1e-3 ? x * (1 - x / 2 * (1 - x / 3 * (1 - x / 4))) : 1 - exact_exp(-x));
}

// The log chance that a standard normal exceeds z >= 0: from a series near the centre, and from
// Laplace's continued fraction in the tail.
MATHS double normal_log_tail(double z, double log_density) {
  if (z < 3) {
    double term = z, sum = z;
    for (int32_t k = 3; term > sum * 1e-17; k += 2) {
      term *= z * z / k;
      sum += term;
    }
    return exact_log(0.5 - exact_exp(log_density) * sum);
  }
  double hazard = z;
  for (int32_t k = 48; k > 0; k--) hazard = z + k / hazard;
  return log_density - exact_log(hazard);
}

LONG_MATHS double normal_below(double z) {
  double tail = exact_exp(normal_log_tail(fabs(z), -z * z / 2 - LOG_ROOT_TWO_PI));
  return z > 0 ? 1 - tail : tail;
}

// For x > 0. Stirling's series, after the recurrence has taken x past 10.
LONG_MATHS double log_gamma(double x) {
  double product = 1;
  while (x < 10) product *= x++;
  double u = 1 / (x * x);
  double series = 1.0 / 12 - u * (1.0 / 360 - u * (1.0 / 1260 - u * (1.0 / 1680 - u / 1188)));
  return (x - 0.5) * exact_log(x) - x + LOG_ROOT_TWO_PI + series / x - floored_log(product);
}

MATHS double log_beta(double a, double b) { return log_gamma(a) + log_gamma(b) - log_gamma(a + b); }

// log(x) less the digamma function, which keeps its digits where the two are close.
LONG_MATHS double digamma_gap(double x) {
  double start = x, sum = 0;
  while (x < 10) sum += 1 / x++;
  double u = 1 / (x * x);
  double series = 1.0 / 12 - u * (1.0 / 120 - u * (1.0 / 252 - u * (1.0 / 240 - u / 132)));
  return sum + 0.5 / x + u * series + (x > start ? floored_log(start / x) : 0);
}

// A continued fraction, summed forwards by Lentz's method.
typedef struct {
  double value;
  double upper;
  double lower;
} Fraction;

MATHS double off_zero(double x) { return fabs(x) < 1e-290 ? 1e-290 : x; }

// Says whether the term still changed the value.
MATHS bool extend_fraction(Fraction *fraction, double numerator, double denominator) {
  fraction->upper = off_zero(denominator + numerator / fraction->upper);
  fraction->lower = 1 / off_zero(denominator + numerator * fraction->lower);
  double change = fraction->upper * fraction->lower;
  fraction->value *= change;
  return fabs(change - 1) > 1e-15;
}

// The chance that a gamma variable of rate 1 is below x > 0.
LONG_MATHS double gamma_below(double shape, double x) {
  double front = exact_exp(shape * floored_log(x) - x - log_gamma(shape));
  if (x < shape + 1) {
    double term = 1 / shape, sum = term;
    for (int32_t k = 1; k < MOST_SERIES_TERMS && term > sum * 1e-17; k++) {
      term *= x / (shape + k);
      sum += term;
    }
    return front * sum;
  }
  double first = x + 1 - shape;
  Fraction fraction = {first, first, 0};
  for (int32_t k = 1; k < MOST_SERIES_TERMS; k++) {
    if (!extend_fraction(&fraction, k * (shape - k), first + 2 * k)) break;
  }
  return 1 - front / fraction.value;
}

MATHS double beta_lower_tail(double a, double b, double x, double rest) {
  Fraction fraction = {1, 1, 0};
  bool is_moving = true;
  for (int32_t k = 0; k < MOST_SERIES_TERMS && is_moving; k++) {
    double odd = a + 2 * k + 1;
    is_moving = extend_fraction(&fraction, -(a + k) * (a + b + k) * x / ((odd - 1) * odd), 1);
    is_moving |= extend_fraction(&fraction, (k + 1) * (b - k - 1) * x / (odd * (odd + 1)), 1);
  }
  double front = exact_exp(a * floored_log(x) + b * floored_log(rest) - log_beta(a, b));
  return front / (a * fraction.value);
}

// The chance that a beta variable is below x / (x + rest).
LONG_MATHS double beta_below(double a, double b, double x, double rest) {
  double total = x + rest;
  if (x * (b + 1) < rest * (a + 1)) return beta_lower_tail(a, b, x / total, rest / total);
  return 1 - beta_lower_tail(b, a, rest / total, x / total);
}

#endif
