#include "quantiser.h"

#include "../maths/bag.h"
#include "../maths/scales.h"

int32_t quantiser_ordinary_limit(int64_t rows) { return 1 << ordinary_bits(rows); }

static Exponents plane_exponents(const uint32_t *exponent_counts, int64_t plane) {
  Exponents exponents = {exponent_counts + plane * EXPONENTS, EXPONENTS - 1};
  // Nearly all the counts are zero.
  static const uint32_t none[64];
  while (exponents.top > 64 &&
         memcmp(exponents.counts + exponents.top - 63, none, sizeof none) == 0)
    exponents.top -= 64;
  exponents.top = kth_exponent(exponents, 1);
  return exponents;
}

bool quantiser_overflowed(Job *job) {
  return job_fail(job,
                  "The gradients overflowed. Rescale the outcome or the weights, lower "
                  "`learn_rate`, or set `max_step`.");
}

bool quantiser_scale(Job *job, const uint32_t *exponent_counts, int64_t rows, int32_t first_plane,
                     TreeShape planes, Channel *channels, double *gradient_scale) {
  int32_t top_gradient = 0;
  for (int32_t plane = 0; plane < planes.outputs; plane++)
    top_gradient = (int32_t)max_i64(top_gradient, plane_exponents(exponent_counts, plane).top);
  *gradient_scale = gradient_scale_for(top_gradient);
  for (int32_t plane = 0; plane < planes.channels; plane++) {
    Exponents exponents = plane_exponents(exponent_counts, plane);
    if (exponents.top == EXPONENTS - 1) return quantiser_overflowed(job);
    channels[plane] = scaled_channel(exponents, rows, first_plane + plane, plane >= planes.outputs,
                                     *gradient_scale);
  }
  return true;
}

// A row that is drawn up to four times stays ordinary. Boosting rescales as its residuals shrink,
// but a forest has one scale for all of a skewed outcome: so the median keeps MEDIAN_BITS, even if
// that makes many rows large.
static double forest_scale(const Channel *channel, Exponents exponents, int64_t rows) {
  enum { MEDIAN_BITS = 9, SUM_BITS = 49 };
  int32_t top = exponents.top,
          median = kth_exponent(exponents, (rows - exponents.counts[0] + 1) / 2);
  double fitting = scale_under(top, LARGE_BITS - DRAW_BITS);
  double resolving = smaller(scale_under(median, MEDIAN_BITS),
                             scale_under(top, SUM_BITS - bit_length((uint64_t)rows)));
  return smaller(fitting, larger(channel->coarse_scale / 4, resolving));
}

bool quantiser_scale_forest(Job *job, const uint32_t *exponent_counts, int64_t rows,
                            TreeShape planes, bool are_shares, Channel *channels) {
  double gradient_scale = 0;
  if (!quantiser_scale(job, exponent_counts, rows, 0, planes, channels, &gradient_scale))
    return false;
  for (int32_t plane = planes.channels - 1; plane >= 0; plane--) {
    Channel *channel = &channels[plane];
    if (are_shares && plane < planes.outputs) {
      *channel = channels[hessian_channel(planes, plane)];
      channel->plane = plane;
      continue;
    }
    double scale = forest_scale(channel, plane_exponents(exponent_counts, plane), rows);
    channel->unit *= channel->coarse_scale / scale;
    channel->coarse_scale = scale;
    channel->fine_scale /= 1 << DRAW_BITS;
  }
  return true;
}
