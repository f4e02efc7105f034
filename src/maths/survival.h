// The accelerated failure time loss: log time is the score plus scaled noise, and a row's time is
// known to lie between two bounds. Chances are kept as logs, so the tails do not underflow.
#ifndef GBT_MATHS_SURVIVAL_H
#define GBT_MATHS_SURVIVAL_H

#include "exhaustive.h"
#include "special.h"

#define NOISES(NOISE)               \
  NOISE(NOISE_NORMAL, "normal")     \
  NOISE(NOISE_LOGISTIC, "logistic") \
  NOISE(NOISE_EXTREME, "extreme")

#define NOISE_ENUMERATOR(noise, name) noise,
typedef enum { NOISES(NOISE_ENUMERATOR) } Noise;

// The noise at one point.
typedef struct {
  double log_density;
  double slope;      // of the log density
  double curvature;  // minus its second derivative
  double log_below;
  double log_above;
} NoiseAt;

MATHS NoiseAt noise_at(Noise noise, double z, bool wants_tails) {
  NoiseAt at = {0, 0, 0, 0, 0};
  switch (noise) {
    case NOISE_NORMAL: {
      at.log_density = -z * z / 2 - LOG_ROOT_TWO_PI;
      at.slope = -z;
      at.curvature = 1;
      if (!wants_tails) return at;
      double tail = normal_log_tail(fabs(z), at.log_density), rest = log_complement(-tail);
      at.log_below = z > 0 ? rest : tail;
      at.log_above = z > 0 ? tail : rest;
      break;
    }
    case NOISE_LOGISTIC:
      at.log_below = -softplus(-z);
      at.log_above = -softplus(z);
      at.log_density = at.log_below + at.log_above;
      at.slope = 1 - 2 * sigmoid(z);
      at.curvature = 2 * exact_exp(at.log_density);
      break;
    case NOISE_EXTREME:
      at.curvature = exact_exp(z);
      at.log_density = z - at.curvature;
      at.slope = 1 - at.curvature;
      at.log_above = -at.curvature;
      at.log_below = log_complement(at.curvature);
      break;
  }
  return at;
}

// Minus the log chance that the noise lies between two points, and its derivatives as both fall.
MATHS CellLoss interval_loss(Noise noise, double low, double high) {
  NoiseAt from = {-(double)INFINITY, 0, 0, -(double)INFINITY, 0};
  NoiseAt to = {-(double)INFINITY, 0, 0, 0, -(double)INFINITY};
  // An end this far out has no density, and counts as open.
  if (low > -600) from = noise_at(noise, low, true);
  if (high < 600) to = noise_at(noise, high, true);
  double log_chance = low > 0 ? from.log_above + log_complement(from.log_above - to.log_above)
                              : to.log_below + log_complement(to.log_below - from.log_below);
  double leaving = exact_exp(to.log_density - log_chance);
  double entering = exact_exp(from.log_density - log_chance), g = leaving - entering;
  return cell_loss(-log_chance, g, g * g - (leaving * to.slope - entering * from.slope));
}

// `lower` may be 0 and `upper` infinite; they are equal for an event at a known time.
MATHS CellLoss aft_loss(double m, double lower, double upper, Noise noise, double scale) {
  double log_lower = lower > 0 ? floored_log(lower) : -(double)INFINITY;
  double low = (log_lower - m) / scale;
  double high = isinf(upper) ? upper : (floored_log(upper) - m) / scale;
  // Beyond these points rounding would swamp the hessian, so the loss goes on as a straight line.
  double excess = larger(low - (noise == NOISE_EXTREME ? 8 : 30), 0) + smaller(high + 30, 0);
  low -= excess;
  high -= excess;
  CellLoss loss;
  if (high - low < 1e-6) {
    NoiseAt at = noise_at(noise, low, false);
    double log_width = lower == upper ? -(log_lower + exact_log(scale)) : floored_log(high - low);
    loss = cell_loss(-at.log_density - log_width, at.slope, at.curvature);
  } else {
    loss = interval_loss(noise, low, high);
  }
  return cell_loss(loss.value - loss.g * excess, loss.g / scale,
                   larger(loss.h, MIN_HESSIAN) / (scale * scale));
}

#endif
