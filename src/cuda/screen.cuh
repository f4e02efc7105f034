// A warp's search of one numeric feature, for one output with no bounds. Most cards are far slower
// in doubles than in floats. So floats bound every position's score from above, and only positions
// that may win are scored, by the usual formulas. The split is the one that search_hist finds.
#ifndef GBT_CUDA_SCREEN_CUH
#define GBT_CUDA_SCREEN_CUH

#include "runtime.cuh"

// After that, which includes the C headers with C linkage.
#include "../maths/warp.h"

namespace gbt {

// Covers all the roundings of a bound.
constexpr float SCREEN_SLACK = 1 + 0x1p-19F;

// A 64-bit conversion is as slow as a double.
__device__ inline float magnitude(int64_t x) {
  uint64_t size = x < 0 ? -x : x;
  return fmaf(static_cast<uint32_t>(size >> 32), 0x1p32F, static_cast<uint32_t>(size));
}

// Upper bounds on scores, in the units in which the coarse sums are whole numbers. `max_step` can
// only lower a score, and is left out.
class ScoreBounds {
 public:
  __device__ ScoreBounds(const SearchRule &rule, const CumulativeHist &hist) {
    double g_unit = rule.channel[0].unit, h_unit = rule.channel[1].unit;
    // Outside this range a score might underflow. Then every position passes.
    bool is_in_range = is_moderate(g_unit) && is_moderate(h_unit);
    double per_g = is_in_range ? inverse(g_unit) : 0, per_h = is_in_range ? inverse(h_unit) : 0;
    per_score_ = is_in_range ? per_g * per_g * h_unit : 0;
    l1_ = __double2float_rd(rule.penalty.l1 * per_g);
    l2_ = fminf(__double2float_rd(rule.penalty.l2 * per_h), 0x1p64F);
    lightest_ = fmaxf(__double2float_rd(rule.penalty.min_child_weight * per_h), 0.5F);
    noise_ = __double2float_ru(rule.bias.noise);
    g_total_ = hist_channel(&hist, 0)[hist.last];
    h_total_ = hist_channel(&hist, 1)[hist.last];
    parent_ = noise_ > 0 ? below(parent_score(&rule, &hist)) : 0;
  }

  // Never above that score.
  __device__ float below(double score) const {
    return per_score_ > 0 && score > 0x1p-600 ? __double2float_rd(score * per_score_) : 0;
  }

  // Of the split with these sums on its left. Negative if a child is too light.
  __device__ float above(int64_t g, int64_t h) const {
    float left = magnitude(h), right = magnitude(h_total_ - h);
    float score = (side_score(g, left) + side_score(g_total_ - g, right)) * SCREEN_SLACK;
    if (noise_ > 0) {
      float uniform = (noise_draw(noise_key(g, h)) + 1U) * 0x1p-31F;
      float draw = (__float_as_int(1) - __float_as_int(uniform) + 2) * 0x1p-23F;
      score = (score + fmaxf(score - parent_, 0) * (noise_ * draw)) * SCREEN_SLACK;
    }
    return fminf(left, right) * SCREEN_SLACK >= lightest_ ? fminf(score, FLT_MAX) : -1;
  }

 private:
  // These two are for powers of two.
  __device__ static bool is_moderate(double x) { return abs(exponent_field(x) - 1023) < 200; }
  __device__ static double inverse(double x) { return double_of(2 * bits_of(1) - bits_of(x)); }

  __device__ float side_score(int64_t g, float h) const {
    float shrunk = fmaxf(fmaf(magnitude(g), SCREEN_SLACK, -l1_), 0);
    return __fdividef(shrunk * shrunk, h + l2_);
  }

  double per_score_;
  float l1_, l2_, lightest_, noise_, parent_;
  int64_t g_total_, h_total_;
};

// Each lane gives the best split that it scored.
__device__ inline Split search_screened(const SearchRule &rule, const CumulativeHist &hist,
                                        int32_t feature) {
  constexpr int32_t ITEMS = BYTE_BINS / WARP;
  const ScoreBounds bounds(rule, hist);
  const int64_t *g = hist_channel(&hist, 0), *h = hist_channel(&hist, 1);
  const bool has_missing = hist_has_missing(&rule, &hist);
  Split best = no_split();
  int32_t to_beat = 0;  // floats that are not negative compare as their bits do
  for (int32_t side = 0; side <= has_missing; side++) {
    MissingSide missing = has_missing ? static_cast<MissingSide>(side) : MISSING_UNSEEN;
    int64_t g_skipped = missing == MISSING_RIGHT ? g[MISSING_BIN] : 0;
    int64_t h_skipped = missing == MISSING_RIGHT ? h[MISSING_BIN] : 0;
    for (int32_t first = 0; first < hist.last; first += BYTE_BINS) {
      // A bound, rounded up to make room for its item in the lowest bits.
      int32_t keys[ITEMS];
#pragma unroll
      for (int32_t i = 0; i < ITEMS; i++) {
        int32_t position = first + i * WARP + own_lane(), at = min(position, hist.last);
        float bound = bounds.above(g[at] - g_skipped, h[at] - h_skipped);
        keys[i] = position < hist.last ? (__float_as_int(bound) | (ITEMS - 1)) + 1 + i : NONE;
      }
      for (int32_t tried = INT32_MAX;;) {
        int32_t top = NONE;
#pragma unroll
        for (int32_t i = 0; i < ITEMS; i++) top = keys[i] < tried ? max(top, keys[i]) : top;
        if (!warp_any(top >= to_beat)) break;
        if (top >= to_beat)
          try_positions(&rule, &hist, feature, missing, first + top % ITEMS * WARP + own_lane(), 1,
                        &best);
        tried = top;
        to_beat = warp_max(__float_as_int(bounds.below(best.score)));
      }
    }
  }
  return best;
}

}  // namespace gbt

#endif
