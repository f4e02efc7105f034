// The families of the distribution loss. A target has a score for each parameter:
//
//   normal              mean / unit        log(sd)
//   lognormal           meanlog / unit     log(sdlog)
//   student             location / unit    log(scale)    log(df - 1)
//   gamma               log(mean)          log(shape)
//   negative_binomial   log(mean)          log(size)
//
// The first two are orthogonal in each, so they are stepped apart. A hessian is about Fisher's
// information where a row fits, and grows with the gradient where it does not. So one wild row
// cannot take a step far.
//
// Fisher's information would weigh each row's mean by its own precision. Rows that fit badly would
// then be given a wide spread and never be learnt. So all are weighed by the typical precision.
#ifndef GBT_MATHS_FAMILY_H
#define GBT_MATHS_FAMILY_H

#include "exhaustive.h"
#include "special.h"

#define FAMILIES(FAMILY)                \
  FAMILY(FAMILY_NORMAL, "normal")       \
  FAMILY(FAMILY_LOGNORMAL, "lognormal") \
  FAMILY(FAMILY_STUDENT, "student")     \
  FAMILY(FAMILY_GAMMA, "gamma")         \
  FAMILY(FAMILY_NEGATIVE_BINOMIAL, "negative_binomial")

#define FAMILY_ENUMERATOR(family, name) family,
typedef enum { FAMILIES(FAMILY_ENUMERATOR) } Family;

enum { MOST_PARAMETERS = 3 };

// One row's distribution.
typedef struct {
  Family family;
  double unit;
  double spread;  // the typical density_spread() of the training rows; only for gradients
  double scores[MOST_PARAMETERS];
} Density;

// The value is minus the log likelihood.
typedef struct {
  double value;
  double g[MOST_PARAMETERS];
  double h[MOST_PARAMETERS];
} FamilyLoss;

MATHS double density_mean(const Density *density) {
  double first = density->scores[0] * density->unit;
  if (density->family == FAMILY_NORMAL || density->family == FAMILY_STUDENT) return first;
  bool is_lognormal = density->family == FAMILY_LOGNORMAL;
  return exact_exp(is_lognormal ? first + exact_exp(2 * density->scores[1]) / 2 : first);
}

// Of the location, or for a log mean the coefficient of variation.
MATHS double density_spread(const Density *density) {
  return exact_exp(density->family == FAMILY_GAMMA ? -density->scores[1] / 2 : density->scores[1]);
}

// Its square cannot overflow.
MATHS double standardised(const Density *density, double y) {
  double z = (y - density->scores[0] * density->unit) * exact_exp(-density->scores[1]);
  return larger(-1e100, smaller(z, 1e100));
}

// Of a location and a scale, for a row that counts by `weight` in the location.
MATHS FamilyLoss location_scale_loss(const Density *density, double z, double weight,
                                     double shape) {
  double precision = density->unit / density->spread, square = weight * z * z;
  double residual = z * (density_spread(density) / density->spread);
  FamilyLoss loss = {density->scores[1] + shape,
                     {-weight * residual * precision, 1 - square, 0},
                     {larger(weight * precision * precision, MIN_HESSIAN), 1 + square, 0}};
  return loss;
}

MATHS FamilyLoss normal_loss(const Density *density, double y) {
  double z = standardised(density, y);
  return location_scale_loss(density, z, 1, z * z / 2 + LOG_ROOT_TWO_PI);
}

MATHS double student_log_density(double z, double df) {
  return -(df + 1) / 2 * log_one_plus(z * z / df) - exact_log(df) / 2 - log_beta(0.5, df / 2);
}

MATHS FamilyLoss student_loss(const Density *density, double y) {
  double z = standardised(density, y), excess = exact_exp(density->scores[2]), df = 1 + excess;
  double weight = (df + 1) / (df + z * z);
  FamilyLoss loss = location_scale_loss(density, z, weight, -student_log_density(z, df));
  double digammas = digamma_gap((df + 1) / 2) - digamma_gap(df / 2) - log_one_plus(1 / df);
  loss.g[2] = excess / 2 * (digammas + log_one_plus(z * z / df) + (1 - weight * z * z) / df);
  loss.h[2] = 0.25 + fabs(loss.g[2]);
  return loss;
}

MATHS FamilyLoss gamma_family_loss(const Density *density, double y) {
  double shape = exact_exp(density->scores[1]), log_y = floored_log(y);
  double log_ratio = smaller(log_y - density->scores[0], 300), ratio = exact_exp(log_ratio);
  double deviance = shape * larger(ratio - 1 - log_ratio, 0), usual = shape * digamma_gap(shape);
  double precision = 1 / (density->spread * density->spread);
  FamilyLoss loss = {deviance + shape * (1 - density->scores[1]) + log_gamma(shape) + log_y,
                     {precision * (1 - ratio), deviance - usual, 0},
                     {precision * (1 + ratio) / 2, deviance + usual, 0}};
  return loss;
}

MATHS FamilyLoss negative_binomial_loss(const Density *density, double y) {
  double mean = exact_exp(density->scores[0]), size = exact_exp(density->scores[1]);
  double share = size / (size + mean), log_share = -log_one_plus(mean / size);
  double digammas = log_one_plus(y / size) + digamma_gap(size) - digamma_gap(y + size);
  double slope = -size * (digammas + log_share) - share * (mean - y);
  double ways = y > 0 ? -log_beta(y, size) - floored_log(y) : 0;
  FamilyLoss loss = {y * log_one_plus(size / mean) - size * log_share - ways,
                     {share * (mean - y), slope, 0},
                     {larger(share * (mean + y) / 2, MIN_HESSIAN),
                      0.01 + (1 - share) * smaller(size, 1 - share) / 2 + fabs(slope), 0}};
  return loss;
}

LONG_MATHS FamilyLoss family_loss(Density density, double y) {
  switch (density.family) {
    case FAMILY_NORMAL:
      break;
    case FAMILY_LOGNORMAL: {
      FamilyLoss loss = normal_loss(&density, floored_log(y));
      loss.value += floored_log(y);
      return loss;
    }
    case FAMILY_STUDENT:
      return student_loss(&density, y);
    case FAMILY_GAMMA:
      return gamma_family_loss(&density, y);
    case FAMILY_NEGATIVE_BINOMIAL:
      return negative_binomial_loss(&density, y);
  }
  return normal_loss(&density, y);
}

#endif
