// The scores of candidate splits, and the total order that picks among them.
#ifndef GBT_MATHS_GAIN_H
#define GBT_MATHS_GAIN_H

#include "bounds.h"
#include "column.h"
#include "fixed.h"

// A tree's channels are the gradient of each of its outputs, then one hessian each or one for all.
typedef struct {
  int32_t outputs;
  int32_t channels;
} TreeShape;

MATHS int32_t hessian_channel(TreeShape shape, int32_t output) {
  return shape.channels == shape.outputs + 1 ? shape.outputs : shape.outputs + output;
}

// `split_noise` and `level_cost`, which make the search prefer other splits to the greatest gain.
typedef struct {
  double noise;
  double level_cost;
} Bias;

typedef struct {
  Penalty penalty;  // in the channels' units
  TreeShape shape;
  const Channel *channel;
  int32_t max_cat_group;
  const Bounds *bounds;  // [output]; null without monotone constraints
  bool centres_cuts;     // see centred_cut
  double cat_smooth;     // of the factor being searched
  Bias bias;
} SearchRule;

// A step's rule points at its first tree's channels and its first node's bounds. This picks others.
MATHS SearchRule node_rule(SearchRule rule, int32_t tree, int64_t searched_node) {
  rule.channel += (int64_t)tree * rule.shape.channels;
  if (rule.bounds) rule.bounds += searched_node * rule.shape.outputs;
  return rule;
}

// Running sums over an ordered list of bins, for each channel: entry 0 holds the missing values
// and entry `last` the whole node. The split at position p < last sends entries 1 to p left.
typedef struct {
  const int64_t *sums;
  int64_t stride;  // between channels
  int32_t last;
  int32_t max_group;  // one side of a split must have fewer bins than this
  int32_t direction;
  int32_t degrees_of_freedom;  // of a factor whose levels have been ranked by their gradients
} CumulativeHist;

MATHS CumulativeHist feature_hist(const int64_t *histogram, const Feature *feature,
                                  int32_t channels) {
  CumulativeHist hist = {histogram + histogram_offset(feature, channels, 0),
                         padded_bins(feature),
                         feature->bins - 1,
                         INT32_MAX,
                         feature->direction,
                         0};
  return hist;
}

MATHS const int64_t *hist_channel(const CumulativeHist *hist, int32_t channel) {
  return hist->sums + channel * hist->stride;
}

MATHS bool hist_has_missing(const SearchRule *rule, const CumulativeHist *hist) {
  for (int32_t c = rule->shape.outputs; c < rule->shape.channels; c++) {
    if (hist_channel(hist, c)[MISSING_BIN] != 0) return true;
  }
  return false;
}

MATHS bool bin_is_empty(const SearchRule *rule, const CumulativeHist *hist, int32_t bin) {
  for (int32_t c = rule->shape.outputs; c < rule->shape.channels; c++) {
    if (hist_channel(hist, c)[bin] != hist_channel(hist, c)[bin - 1]) return false;
  }
  return true;
}

// The first bin with rows to the right of a split.
MATHS int32_t next_filled_bin(const SearchRule *rule, const CumulativeHist *hist,
                              int32_t position) {
  int32_t bin = position + 1;
  while (bin < hist->last && bin_is_empty(rule, hist, bin)) bin++;
  return bin;
}

// Every cut between the bins `low` and `high` parts a node's rows alike. Deep in a forest that gap
// is wide, and new rows are best served by its middle. Position 0 parts missing from present.
MATHS int32_t centred_cut(const SearchRule *rule, int32_t low, int32_t high) {
  return rule->centres_cuts && low > 0 ? low + (high - low - 1) / 2 : low;
}

// For a histogram that has every bin, and not only the filled ones.
MATHS int32_t hist_cut(const SearchRule *rule, const CumulativeHist *hist, int32_t position) {
  return rule->centres_cuts ? centred_cut(rule, position, next_filled_bin(rule, hist, position))
                            : position;
}

typedef enum { MISSING_RIGHT, MISSING_LEFT, MISSING_UNSEEN } MissingSide;

#define NO_SCORE (-1.0)

typedef struct {
  // S(left) + S(right), or NO_SCORE. Under bounds S may be negative, so the score is the gain.
  double score;
  double parent;     // the bias in the score; a node's best split adds S(parent) to it
  double weight[2];  // the children's hessians, summed over outputs
  int32_t feature;
  int32_t position;
  MissingSide missing;
} Split;

MATHS Split no_split(void) {
  Split split = {NO_SCORE, 0, {0, 0}, INT32_MAX, 0, MISSING_UNSEEN};
  return split;
}

MATHS bool split_beats(const Split *a, const Split *b) {
  if (a->score != b->score) return a->score > b->score;
  if (a->feature != b->feature) return a->feature < b->feature;
  if (a->position != b->position) return a->position < b->position;
  return a->missing < b->missing;
}

// A gain is a difference of scores, so one under this share of them is rounding error.
#define RELATIVE_ROUNDING 0x1p-48

MATHS bool split_gains(const Split *split, double min_gain) {
  double gain = split->score - split->parent;
  return split->score != NO_SCORE && gain > split->score * RELATIVE_ROUNDING && gain >= min_gain;
}

// Where a node saw no missing value, they follow the heavier child.
MATHS bool sends_missing_left(const Split *split) {
  return split->missing == MISSING_UNSEEN ? split->weight[0] >= split->weight[1]
                                          : split->missing == MISSING_LEFT;
}

typedef struct {
  double score[LANES];
  double left[LANES];
  double right[LANES];
  double bias[LANES];
} Candidates;

// One output's sums along a cumulative histogram, with the missing values on a given side.
typedef struct {
  const int64_t *g;
  const int64_t *h;
  int64_t g_skipped;
  int64_t h_skipped;
  double g_unit;
  double h_unit;
  double g_total;
  double h_total;
} BinSums;

MATHS BinSums output_bin_sums(const SearchRule *rule, const CumulativeHist *hist,
                              MissingSide missing, int32_t output) {
  int32_t hessian = hessian_channel(rule->shape, output);
  BinSums sums;
  sums.g = hist_channel(hist, output);
  sums.h = hist_channel(hist, hessian);
  sums.g_skipped = missing == MISSING_RIGHT ? sums.g[MISSING_BIN] : 0;
  sums.h_skipped = missing == MISSING_RIGHT ? sums.h[MISSING_BIN] : 0;
  sums.g_unit = rule->channel[output].unit;
  sums.h_unit = rule->channel[hessian].unit;
  sums.g_total = coarse_to_double(sums.g[hist->last]) * sums.g_unit;
  sums.h_total = coarse_to_double(sums.h[hist->last]) * sums.h_unit;
  return sums;
}

MATHS double left_g(const BinSums *sums, int64_t position) {
  return coarse_to_double(sums->g[position] - sums->g_skipped) * sums->g_unit;
}

MATHS double left_h(const BinSums *sums, int64_t position) {
  return coarse_to_double(sums->h[position] - sums->h_skipped) * sums->h_unit;
}

MATHS ChildWeights child_weights(const Penalty *penalty, Bounds bounds, const BinSums *sums,
                                 int32_t position, int32_t direction) {
  double g = left_g(sums, position), h = left_h(sums, position);
  return ordered_weights(bounded_weight(penalty, bounds, g, h),
                         bounded_weight(penalty, bounds, sums->g_total - g, sums->h_total - h),
                         bounded_weight(penalty, bounds, sums->g_total, sums->h_total),
                         direction_at(direction, position));
}

MATHS void add_scores(const Penalty penalty, const BinSums sums, int64_t first, int32_t count,
                      Candidates *out) {
  SIMD_LOOP
  for (int32_t i = 0; i < count; i++) {
    double g = left_g(&sums, first + i), h = left_h(&sums, first + i);
    out->score[i] +=
        node_score(&penalty, g, h) + node_score(&penalty, sums.g_total - g, sums.h_total - h);
    out->left[i] += h;
    out->right[i] += sums.h_total - h;
  }
}

MATHS double bounded_score(const Penalty *penalty, Bounds bounds, double g, double h) {
  return score_at(penalty, g, h, bounded_weight(penalty, bounds, g, h));
}

MATHS void add_bounded_gains(const Penalty penalty, Bounds bounds, const BinSums sums,
                             int32_t direction, int32_t first, int32_t count, Candidates *out) {
  double parent = bounded_score(&penalty, bounds, sums.g_total, sums.h_total);
  SIMD_LOOP
  for (int32_t i = 0; i < count; i++) {
    double g = left_g(&sums, first + i), h = left_h(&sums, first + i);
    ChildWeights weights = child_weights(&penalty, bounds, &sums, first + i, direction);
    double score = score_at(&penalty, g, h, weights.left) +
                   score_at(&penalty, sums.g_total - g, sums.h_total - h, weights.right);
    // Children of one weight gain nothing, whatever rounding says.
    out->score[i] += weights.left == weights.right ? smaller(score - parent, 0) : score - parent;
    out->left[i] += h;
    out->right[i] += sums.h_total - h;
  }
}

// Scores the `count` positions from `first`.
MATHS void score_positions(const SearchRule *rule, const CumulativeHist *hist, MissingSide missing,
                           int32_t first, int32_t count, Candidates *out) {
  for (int32_t i = 0; i < count; i++) out->score[i] = out->left[i] = out->right[i] = 0;
  for (int32_t k = 0; k < rule->shape.outputs; k++) {
    BinSums sums = output_bin_sums(rule, hist, missing, k);
    if (rule->bounds) {
      add_bounded_gains(rule->penalty, rule->bounds[k], sums, hist->direction, first, count, out);
    } else {
      add_scores(rule->penalty, sums, first, count, out);
    }
  }
  double lightest = larger(rule->penalty.min_child_weight * rule->shape.outputs, DBL_MIN);
  SIMD_LOOP
  for (int32_t i = 0; i < count; i++) {
    out->score[i] = smaller(out->left[i], out->right[i]) >= lightest ? out->score[i] : NO_SCORE;
  }
}

// Any feature's histogram serves, since each ends with the node's totals.
MATHS double parent_score(const SearchRule *rule, const CumulativeHist *hist) {
  double score = 0;
  for (int32_t k = 0; k < rule->shape.outputs && !rule->bounds; k++) {
    BinSums sums = output_bin_sums(rule, hist, MISSING_UNSEEN, k);
    score += node_score(&rule->penalty, sums.g_total, sums.h_total);
  }
  return score;
}

// What a split gains by chance, for each degree of freedom.
MATHS double chance_gain(const SearchRule *rule) {
  double squares = 0, mass = 0;
  for (int32_t k = 0; k < rule->shape.outputs; k++) {
    squares += rule->channel[k].size;
    mass += rule->channel[hessian_channel(rule->shape, k)].size;
  }
  return squares / larger(mass, DBL_MIN) * sqrt((double)rule->shape.outputs);
}

// Linear, so the key of some rows' sums is the sum of their keys.
MATHS uint32_t noise_key(uint32_t g, uint32_t h) { return g * 0x9E3779B1U + h; }

// From 0 to 2^31 - 1.
MATHS int32_t noise_draw(uint32_t key) {
  key = (key ^ key >> 15) * 0x85EBCA6BU;
  key = (key ^ key >> 13) * 0xC2B2AE35U;
  return (int32_t)(key >> 1);
}

// About -log2 of a uniform number. It is a hash of the left child's sums, so that it is new in each
// round, and the same in every way of searching.
MATHS double split_noise(const BinSums *sums, int64_t position) {
  uint32_t key = noise_key((uint32_t)(sums->g[position] - sums->g_skipped),
                           (uint32_t)(sums->h[position] - sums->h_skipped));
  double uniform = (noise_draw(key) + 1.0) * 0x1p-31;
  return coarse_to_double((int64_t)((bits_of(1.0) - bits_of(uniform)) >> 32)) * 0x1p-20;
}

// A split keeps a hundredth of its gain whatever its levels cost, so that it can still be made.
MATHS void bias_scores(const SearchRule *rule, const CumulativeHist *hist, MissingSide missing,
                       int32_t first, int32_t count, Candidates *out) {
  const BinSums sums = output_bin_sums(rule, hist, missing, 0);
  double parent = parent_score(rule, hist), noise = rule->bias.noise;
  double cost = hist->degrees_of_freedom > 0
                    ? rule->bias.level_cost * chance_gain(rule) * hist->degrees_of_freedom
                    : 0;
  SIMD_LOOP
  for (int32_t i = 0; i < count; i++) {
    double gain = out->score[i] - parent;
    double biased = larger(gain - cost, gain * 0.01) * (1 + noise * split_noise(&sums, first + i));
    out->bias[i] = gain > parent * 0x1p-40 ? biased - gain : 0;
    out->score[i] += out->bias[i];
  }
}

// Replaces `best` with any better split among those positions.
MATHS void try_positions(const SearchRule *rule, const CumulativeHist *hist, int32_t feature,
                         MissingSide missing, int32_t first, int32_t count, Split *best) {
  Candidates candidates;
  score_positions(rule, hist, missing, first, count, &candidates);
  bool is_biased =
      rule->bias.noise > 0 || (rule->bias.level_cost > 0 && hist->degrees_of_freedom > 0);
  if (is_biased) bias_scores(rule, hist, missing, first, count, &candidates);
  double to_beat = larger(best->score, 0);
  int64_t contenders = 0;
  for (int32_t i = 0; i < count; i++) contenders += candidates.score[i] >= to_beat;
  for (int32_t i = 0; i < count && contenders > 0; i++) {
    int32_t position = first + i;
    if (!(candidates.score[i] >= to_beat)) continue;
    contenders--;
    if (position >= hist->max_group && hist->last - position >= hist->max_group) continue;
    Split split = {candidates.score[i],
                   is_biased ? candidates.bias[i] : 0,
                   {candidates.left[i], candidates.right[i]},
                   feature,
                   position,
                   missing};
    if (split_beats(&split, best)) *best = split;
  }
}

// Each member of the team tries its share of the positions, and keeps its own best.
MATHS void search_hist(Team team, const SearchRule *rule, const CumulativeHist *hist,
                       int32_t feature, Split *best) {
  bool has_missing = hist_has_missing(rule, hist);
  for (int32_t first = team.member * LANES; first < hist->last; first += team.size * LANES) {
    int32_t count = LANES == 1 ? 1 : (int32_t)min_i64(LANES, hist->last - first);
    for (int32_t side = 0; side <= (int32_t)has_missing; side++) {
      MissingSide missing = has_missing ? (MissingSide)side : MISSING_UNSEEN;
      try_positions(rule, hist, feature, missing, first, count, best);
    }
  }
}

#endif
