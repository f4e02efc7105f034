// The continuous ranked probability score of each family: the mean distance from a draw to the
// label, less half the mean distance between two draws.
#ifndef GBT_MATHS_CRPS_H
#define GBT_MATHS_CRPS_H

#include "family.h"

MATHS double normal_crps(const Density *density, double y) {
  double z = standardised(density, y), height = exact_exp(-z * z / 2 - LOG_ROOT_TWO_PI);
  return exact_exp(density->scores[1]) * (z * (2 * normal_below(z) - 1) + 2 * height - 1 / ROOT_PI);
}

MATHS double lognormal_crps(const Density *density, double y) {
  double z = standardised(density, floored_log(y)), sd = exact_exp(density->scores[1]);
  return y * (2 * normal_below(z) - 1) -
         2 * density_mean(density) * (normal_below(z - sd) - normal_below(-sd * sqrt(0.5)));
}

MATHS double student_crps(const Density *density, double y) {
  double z = standardised(density, y), df = 1 + exact_exp(density->scores[2]);
  double nearer = beta_below(0.5, df / 2, z * z, df);
  double apart = sqrt(df) * exact_exp(log_beta(0.5, df - 0.5) - 2 * log_beta(0.5, df / 2));
  double beyond = exact_exp(student_log_density(z, df)) * (df + z * z);
  return exact_exp(density->scores[1]) * (fabs(z) * nearer + 2 * (beyond - apart) / (df - 1));
}

MATHS double gamma_crps(const Density *density, double y) {
  double mean = density_mean(density), shape = exact_exp(density->scores[1]), x = y / mean * shape;
  return y * (2 * gamma_below(shape, x) - 1) - mean * (2 * gamma_below(shape + 1, x) - 1) -
         mean / shape * exact_exp(-log_beta(0.5, shape));
}

// The mean distance between two draws is an integral of the characteristic function. With
// tan(t / 2) = exp(u) the integrand falls quickly at both ends, which suits the trapezoid rule.
MATHS double negative_binomial_distance(double mean, double size) {
  const double step = 0.25, reach = 18;
  double variance = smaller(mean + mean * mean / size, 1e200), sum = 0;
  double lowest = -reach - exact_log(1 + 4 * variance) / 2;
  for (int32_t k = 0; lowest + k * step < reach; k++) {
    double cotangent = exact_exp(-(lowest + k * step));
    double exponent = size * log_one_plus(4 * variance / size / (1 + cotangent * cotangent));
    sum += exact_exp(log_complement(exponent)) * cotangent;
  }
  return sum * step / (ROOT_PI * ROOT_PI);
}

MATHS double negative_binomial_crps(const Density *density, double y) {
  double mean = density_mean(density), size = exact_exp(density->scores[1]), count = floor(y);
  double partial = count > 0 ? beta_below(size + 1, count, size, mean) : 0;
  return y * (2 * beta_below(size, count + 1, size, mean) - 1) - mean * (2 * partial - 1) -
         negative_binomial_distance(mean, size) / 2;
}

LONG_MATHS double family_crps(Density density, double y) {
  switch (density.family) {
    case FAMILY_NORMAL:
      break;
    case FAMILY_LOGNORMAL:
      return lognormal_crps(&density, y);
    case FAMILY_STUDENT:
      return student_crps(&density, y);
    case FAMILY_GAMMA:
      return gamma_crps(&density, y);
    case FAMILY_NEGATIVE_BINOMIAL:
      return negative_binomial_crps(&density, y);
  }
  return normal_crps(&density, y);
}

#endif
