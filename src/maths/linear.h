// Linear leaves. A leaf adds to its value a slope times each of its terms, which are the numeric
// predictors on its path. A term reads its predictor's bin, as the level of that bin, so it stays
// within the training range and is the same for raw and for binned rows.
#ifndef GBT_MATHS_LINEAR_H
#define GBT_MATHS_LINEAR_H

#include "gain.h"

enum { MOST_TERMS = 6 };

// The range of a level is 1, which bounds the difference of two.
#define HIGHEST_BIN_LEVEL 0.5

// With fewer cuts, a split of the predictor leaves no slope to fit.
MATHS bool may_be_term(const Feature *feature) {
  return feature->kind == FEATURE_NUMERIC && feature->bins > 3;
}

// A bin's level is its middle, measured from the middle cut. Its unit is four times the distance
// between the cuts that leave out a tenth on each side. The missing bin's level is NaN.
MATHS double bin_level(const double *cuts, int32_t count, int32_t bin) {
  if (bin == MISSING_BIN) return (double)NAN;
  if (count < 2) return 0;
  // Quarters cannot overflow.
  double unit = cuts[count - 1 - count / 10] / 4 - cuts[count / 10] / 4;
  if (!(unit > 0 && unit <= DBL_MAX)) return 0;
  int64_t low = clamp_i64(bin - 2, 0, count - 2);
  double from = cuts[low] / 4, to = cuts[low + 1] / 4, half = (to - from) / 2;
  double middle = bin == 1 ? from - half : bin > count ? to + half : from + half;
  // After a cut at -Inf this is NaN, which goes to the low end.
  double level = (middle - cuts[count / 2] / 4) / unit / 4;
  return smaller(larger(level, -HIGHEST_BIN_LEVEL), HIGHEST_BIN_LEVEL);
}

// A saved model's cuts.
typedef struct {
  const double *values;
  const int32_t *starts;  // [column], and the total
  int32_t columns;
} Cuts;

MATHS double value_level(const Cuts *cuts, int32_t column, double value) {
  const double *own = cuts->values + cuts->starts[column];
  const int64_t none = 0;
  int32_t count = cuts->starts[column + 1] - cuts->starts[column];
  uint32_t bin;
  search_cuts(own, (uint64_t)count + 1, &value, 1, &none, &bin);
  return bin_level(own, count, (int32_t)bin);
}

// Where a feature's levels start among those of all features.
MATHS int64_t first_bin_level(const Feature *feature, int32_t index) {
  return feature->cut_start + 2LL * index;
}

typedef struct {
  int32_t input;
  double fill;    // the level of a missing value
  double centre;  // the leaf's mean level
} LinearTerm;

MATHS double filled_level(const LinearTerm *term, double level) {
  return isnan(level) ? term->fill : level;
}

typedef struct {
  const int32_t *starts;  // [leaf] its first term, and the total
  const LinearTerm *terms;
  const double *slopes;  // [term][output of the leaf]
} LeafTerms;

// What a leaf adds to one of its `width` outputs. A row's `levels` are `stride` apart.
MATHS double linear_value(const LeafTerms *linear, double value, int64_t leaf, int64_t width,
                          int64_t output, const double *levels, int64_t stride) {
  for (int64_t t = linear->starts[leaf]; t < linear->starts[leaf + 1]; t++) {
    const LinearTerm *term = &linear->terms[t];
    double offset = filled_level(term, levels[term->input * stride]) - term->centre;
    value += linear->slopes[t * width + output] * offset;
  }
  return value;
}

// A leaf's moments are the sums over its rows of a channel times 1 and times each level, less its
// fill. Those of a hessian go on with the products of two: the lower triangle, row by row.
MATHS int32_t channel_moments(int32_t terms, bool is_hessian) {
  return is_hessian ? (terms + 1) * (terms + 2) / 2 : terms + 1;
}

// Where a channel's moments start among a leaf's, which has room for `terms`.
MATHS int64_t moments_before(TreeShape shape, int32_t terms, int32_t channel) {
  int64_t gradients = min_i64(channel, shape.outputs);
  return gradients * channel_moments(terms, false) +
         (channel - gradients) * channel_moments(terms, true);
}

// The place of the product of factors i >= j, where factor 0 is 1.
MATHS int32_t product_moment(int32_t i, int32_t j) { return i * (i + 1) / 2 + j; }

// Moments have a coarser scale than a leaf's sums, so that a product is rounded by one addition.
#define MOMENT_SCALE 0x1p-12

MATHS int64_t rounded_moment(double scaled) {
  const double shifter = 6755399441055744.0;  // 2^52 + 2^51
  return (int64_t)(bits_of(scaled + shifter) - bits_of(shifter));
}

#endif
