#include "quantiser.h"

#include "../maths/bag.h"

// Large values stay under 2^30 and number under 2^20, so every coarse sum stays under 2^51.
enum { LARGE_BITS = 30, FEWEST_LARGE = 16, MOST_LARGE = 1 << 20, ROWS_PER_LARGE = 1000 };

static int32_t ordinary_bits(int64_t rows) {
  return (int32_t)min_i64(LARGE_BITS - 1, 31 - bit_length((uint64_t)min_i64(rows, FLUSH_ROWS)));
}

int32_t quantiser_ordinary_limit(int64_t rows) { return 1 << ordinary_bits(rows); }

// The exponent field of the k-th largest magnitude; 0 if there are fewer than k.
static int32_t kth_exponent(const uint32_t *counts, int64_t k) {
  int32_t field = EXPONENTS - 1;
  // Nearly all the counts are zero.
  static const uint32_t none[64];
  while (field > 64 && memcmp(counts + field - 63, none, sizeof none) == 0) field -= 64;
  for (; field > 0; field--) {
    k -= counts[field];
    if (k <= 0) break;
  }
  return field;
}

// A gradient is taken to lie at the geometric middle of its exponent's range.
static double rough_size(const uint32_t *counts, bool is_hessian, double scale) {
  enum { OCTAVES = 32 };
  double size = 0;
  for (int32_t top = kth_exponent(counts, 1), field = top; field > max_i64(0, top - OCTAVES);
       field--) {
    double value = double_of((uint64_t)field << 52);
    size += counts[field] * (is_hessian ? value : 2 * (value * scale) * (value * scale));
  }
  return size;
}

bool quantiser_scale(Job *job, const uint32_t *exponent_counts, int64_t rows, int32_t first_plane,
                     TreeShape planes, Channel *channels, double *gradient_scale) {
  int32_t outputs = planes.outputs;
  // A scale set by the maximum alone would let one outlier round all the other rows to nothing.
  int64_t outliers = clamp_i64(rows / ROWS_PER_LARGE, FEWEST_LARGE, MOST_LARGE);
  int32_t top_gradient = 0;
  for (int32_t plane = 0; plane < planes.channels; plane++) {
    const uint32_t *counts = exponent_counts + (int64_t)plane * EXPONENTS;
    int32_t top = kth_exponent(counts, 1);
    if (top == EXPONENTS - 1) {
      return job_fail(job,
                      "The gradients overflowed. Rescale the outcome or the weights, lower "
                      "`learn_rate`, or set `max_step`.");
    }
    double scale = smaller(scale_under(top, LARGE_BITS),
                           scale_under(kth_exponent(counts, outliers), ordinary_bits(rows)));
    channels[plane] = (Channel){.plane = first_plane + plane,
                                .is_hessian = plane >= outputs,
                                .coarse_scale = scale,
                                .fine_scale = sum_scale(top, rows),
                                .unit = 1 / scale};
    if (plane < outputs && top > top_gradient) top_gradient = top;
  }
  *gradient_scale = scale_under(top_gradient, 0);
  for (int32_t plane = 0; plane < planes.channels; plane++) {
    if (plane < outputs) channels[plane].unit *= *gradient_scale;
    channels[plane].size =
        rough_size(exponent_counts + (int64_t)plane * EXPONENTS, plane >= outputs, *gradient_scale);
  }
  return true;
}

// A row that is drawn up to four times stays ordinary. Boosting rescales as its residuals shrink,
// but a forest has one scale for all of a skewed outcome: so the median keeps MEDIAN_BITS, even if
// that makes many rows large.
static double forest_scale(const Channel *channel, const uint32_t *counts, int64_t rows) {
  enum { MEDIAN_BITS = 9, SUM_BITS = 49 };
  int32_t top = kth_exponent(counts, 1), median = kth_exponent(counts, (rows - counts[0] + 1) / 2);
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
    double scale = forest_scale(channel, exponent_counts + (int64_t)plane * EXPONENTS, rows);
    channel->unit *= channel->coarse_scale / scale;
    channel->coarse_scale = scale;
    channel->fine_scale /= 1 << DRAW_BITS;
  }
  return true;
}
