// What is done to a round's gradients before its trees grow: reweighting and sketching.
#ifndef GBT_MATHS_PLANES_H
#define GBT_MATHS_PLANES_H

#include "fixed.h"
#include "loss.h"
#include "rng.h"

// Gradient sampling keeps a row with the chance min(1, norm / cap).
typedef struct {
  double unit;       // a power of two that brings every gradient and hessian under 1
  double cap;        // infinite until the norms have been computed
  double sum_scale;  // for adding up norms
} NormScales;

typedef struct {
  int64_t fixed;   // the sum of the norms under the cap
  int64_t capped;  // how many are not
} NormSum;

// sqrt(sum over outputs of g^2 + 0.1 h^2)
MATHS void row_norms(const Objective *objective, const View *gradients, double unit, int64_t first,
                     int32_t count, double *norm) {
  double hessian_share = objective->shares_hessian ? 0.1 * objective->output_count : 0.1;
  for (int32_t i = 0; i < count; i++) norm[i] = 0;
  for (int32_t plane = 0; plane < objective_planes(objective); plane++) {
    const double *value = matrix_column(gradients, first, plane);
    double share = plane < objective->output_count ? 1 : hessian_share;
    SIMD_LOOP
    for (int32_t i = 0; i < count; i++) norm[i] += share * ((value[i] * unit) * (value[i] * unit));
  }
  SIMD_LOOP
  for (int32_t i = 0; i < count; i++) norm[i] = sqrt(norm[i]);
}

MATHS void add_norm(const NormScales *scales, double norm, NormSum *sum) {
  sum->fixed += to_fine(norm < scales->cap ? norm : 0, scales->sum_scale, false);
  sum->capped += norm >= scales->cap;
}

// Turns norms into chances, and divides the gradients by them. A row's chance is the same for every
// tree of the round, so this is done once and no tree alters what another sees.
MATHS void reweigh_rows(const Objective *objective, const MutableView *gradients, double cap,
                        int64_t first, int32_t count, double *norm) {
  for (int32_t i = 0; i < count; i++) norm[i] = smaller(norm[i] / cap, 1);
  for (int32_t plane = 0; plane < objective_planes(objective); plane++) {
    double *value = mutable_column(gradients, first, plane);
    SIMD_LOOP
    for (int32_t i = 0; i < count; i++) value[i] /= larger(norm[i], DBL_MIN);
  }
}

MATHS uint64_t rate_of_chance(double chance) {
  return (uint64_t)(int64_t)(chance * (double)EVERY_ROW);
}

// Projections that one pass over the gradients makes.
enum { SKETCH_TILE = 8 };

// Fills the planes after the objective's: `sketch` projections of the gradients, and the mean
// hessian. The factors are [output][projection].
MATHS void sketch_rows(const Objective *objective, const MutableView *gradients,
                       const double *factors, int32_t sketch, int64_t first, int32_t count) {
  int32_t outputs = objective->output_count, planes = objective_planes(objective);
  double sum[SKETCH_TILE][LANES];
  for (int32_t tile = 0; tile < sketch; tile += SKETCH_TILE) {
    for (int32_t j = 0; j < SKETCH_TILE; j++) {
      for (int32_t i = 0; i < count; i++) sum[j][i] = 0;
    }
    OVERLAP_LOADS
    for (int32_t k = 0; k < outputs; k++) {
      const double *value = mutable_column(gradients, first, k);
      const double *factor = factors + (int64_t)k * sketch + tile;
      for (int32_t j = 0; j < SKETCH_TILE; j++) {
        if (tile + j >= sketch) continue;
        SIMD_LOOP
        for (int32_t i = 0; i < count; i++) sum[j][i] += factor[j] * value[i];
      }
    }
    for (int32_t j = 0; j < SKETCH_TILE; j++) {
      if (tile + j >= sketch) continue;
      for (int32_t i = 0; i < count; i++) {
        mutable_column(gradients, first, planes + tile + j)[i] = sum[j][i];
      }
    }
  }
  for (int32_t i = 0; i < count; i++) sum[0][i] = 0;
  for (int32_t plane = outputs; plane < planes; plane++) {
    const double *value = mutable_column(gradients, first, plane);
    SIMD_LOOP
    for (int32_t i = 0; i < count; i++) sum[0][i] += value[i];
  }
  double *hessian = mutable_column(gradients, first, planes + sketch);
  for (int32_t i = 0; i < count; i++) hessian[i] = sum[0][i] / (planes - outputs);
}

#endif
