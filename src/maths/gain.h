// Leaf weights, the scores of candidate splits, and the total order that picks among them.
#ifndef GBT_MATHS_GAIN_H
#define GBT_MATHS_GAIN_H

#include "column.h"
#include "fixed.h"

typedef struct {
  double l1;
  double l2;
  double max_step;  // infinite for none
  double min_child_weight;
} Penalty;

MATHS double shrunk_gradient(const Penalty *penalty, double g) {
  return larger(fabs(g) - penalty->l1, 0);
}

// The floor matters only in an empty node, where G is 0 too.
MATHS double curvature(const Penalty *penalty, double h) {
  return larger(h + penalty->l2, DBL_MIN);
}

MATHS double unclipped_weight(const Penalty *penalty, double g, double h) {
  double size = shrunk_gradient(penalty, g) / curvature(penalty, h);
  return g > 0 ? 0 - size : size;
}

MATHS double leaf_weight(const Penalty *penalty, double g, double h) {
  return larger(-penalty->max_step, smaller(unclipped_weight(penalty, g, h), penalty->max_step));
}

// -(2 G w + (H + l2) w^2 + 2 l1 |w|) at the leaf weight w.
MATHS double node_score(const Penalty *penalty, double g, double h) {
  double pull = shrunk_gradient(penalty, g), stiffness = curvature(penalty, h);
  double step = smaller(pull / stiffness, penalty->max_step);
  return step * (2 * pull - stiffness * step);
}

// A tree's channels are the gradient of each of its outputs, then one hessian each or one for all.
typedef struct {
  int32_t outputs;
  int32_t channels;
} TreeShape;

MATHS int32_t hessian_channel(TreeShape shape, int32_t output) {
  return shape.channels == shape.outputs + 1 ? shape.outputs : shape.outputs + output;
}

typedef struct {
  Penalty penalty;  // in the channels' units
  TreeShape shape;
  const Channel *channel;
  int32_t max_cat_group;
} SearchRule;

// From the rule of a batch's first tree to that of another.
MATHS SearchRule tree_rule(SearchRule rule, int32_t tree) {
  rule.channel += (int64_t)tree * rule.shape.channels;
  return rule;
}

// Running sums over an ordered list of bins, for each channel: entry 0 holds the missing values
// and entry `last` the whole node. The split at position p < last sends entries 1 to p left.
typedef struct {
  const int64_t *sums;
  int64_t stride;  // between channels
  int32_t last;
  int32_t reach;  // a position must be nearer than this to one of the ends
} Ladder;

MATHS Ladder feature_ladder(const int64_t *histogram, const Feature *feature, int32_t channels) {
  Ladder ladder = {histogram + histogram_offset(feature, channels, 0), padded_bins(feature),
                   feature->bins - 1, INT32_MAX};
  return ladder;
}

MATHS const int64_t *ladder_channel(const Ladder *ladder, int32_t channel) {
  return ladder->sums + channel * ladder->stride;
}

MATHS bool ladder_has_missing(const SearchRule *rule, const Ladder *ladder) {
  for (int32_t c = rule->shape.outputs; c < rule->shape.channels; c++) {
    if (ladder_channel(ladder, c)[MISSING_BIN] != 0) return true;
  }
  return false;
}

typedef enum { MISSING_RIGHT, MISSING_LEFT, MISSING_UNSEEN } MissingSide;

#define NO_SCORE (-1.0)

typedef struct {
  double score;      // S(left) + S(right), or NO_SCORE
  double parent;     // S(parent); set only in a node's best split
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

typedef struct {
  double score[LANES];
  double left[LANES];
  double right[LANES];
} Candidates;

// Scores the `count` positions from `first`.
MATHS void score_positions(const SearchRule *rule, const Ladder *ladder, MissingSide missing,
                           int32_t first, int32_t count, Candidates *out) {
  const Penalty penalty = rule->penalty;
  for (int32_t i = 0; i < count; i++) out->score[i] = out->left[i] = out->right[i] = 0;
  for (int32_t k = 0; k < rule->shape.outputs; k++) {
    int32_t hessian = hessian_channel(rule->shape, k);
    const int64_t *g = ladder_channel(ladder, k), *h = ladder_channel(ladder, hessian);
    double g_unit = rule->channel[k].unit, h_unit = rule->channel[hessian].unit;
    double g_total = coarse_to_double(g[ladder->last]) * g_unit;
    double h_total = coarse_to_double(h[ladder->last]) * h_unit;
    int64_t g_skipped = missing == MISSING_RIGHT ? g[MISSING_BIN] : 0;
    int64_t h_skipped = missing == MISSING_RIGHT ? h[MISSING_BIN] : 0;
    g += first;
    h += first;
    SIMD_LOOP
    for (int32_t i = 0; i < count; i++) {
      double g_left = coarse_to_double(g[i] - g_skipped) * g_unit;
      double h_left = coarse_to_double(h[i] - h_skipped) * h_unit;
      out->score[i] += node_score(&penalty, g_left, h_left) +
                       node_score(&penalty, g_total - g_left, h_total - h_left);
      out->left[i] += h_left;
      out->right[i] += h_total - h_left;
    }
  }
  double lightest = larger(penalty.min_child_weight * rule->shape.outputs, DBL_MIN);
  SIMD_LOOP
  for (int32_t i = 0; i < count; i++) {
    out->score[i] = smaller(out->left[i], out->right[i]) >= lightest ? out->score[i] : NO_SCORE;
  }
}

// Replaces `best` with any better split among those positions.
MATHS void try_positions(const SearchRule *rule, const Ladder *ladder, int32_t feature,
                         MissingSide missing, int32_t first, int32_t count, Split *best) {
  Candidates candidates;
  score_positions(rule, ladder, missing, first, count, &candidates);
  double bar = larger(best->score, 0);
  int64_t contenders = 0;
  for (int32_t i = 0; i < count; i++) contenders += candidates.score[i] >= bar;
  for (int32_t i = 0; i < count && contenders > 0; i++) {
    int32_t position = first + i;
    if (!(candidates.score[i] >= bar)) continue;
    contenders--;
    if (position >= ladder->reach && ladder->last - position >= ladder->reach) continue;
    Split split = {candidates.score[i],
                   0,
                   {candidates.left[i], candidates.right[i]},
                   feature,
                   position,
                   missing};
    if (split_beats(&split, best)) *best = split;
  }
}

// Each member of the team tries its share of the positions, and keeps its own best.
MATHS void search_ladder(Team team, const SearchRule *rule, const Ladder *ladder, int32_t feature,
                         Split *best) {
  bool has_missing = ladder_has_missing(rule, ladder);
  for (int32_t first = team.member * LANES; first < ladder->last; first += team.size * LANES) {
    int32_t count = LANES == 1 ? 1 : (int32_t)min_i64(LANES, ladder->last - first);
    for (int32_t side = 0; side <= (int32_t)has_missing; side++) {
      MissingSide missing = has_missing ? (MissingSide)side : MISSING_UNSEEN;
      try_positions(rule, ladder, feature, missing, first, count, best);
    }
  }
}

// Any feature's ladder serves, since each ends with the node's totals.
MATHS double parent_score(const SearchRule *rule, const Ladder *ladder) {
  double score = 0;
  for (int32_t k = 0; k < rule->shape.outputs; k++) {
    int32_t hessian = hessian_channel(rule->shape, k);
    double g = coarse_to_double(ladder_channel(ladder, k)[ladder->last]);
    double h = coarse_to_double(ladder_channel(ladder, hessian)[ladder->last]);
    score += node_score(&rule->penalty, g * rule->channel[k].unit, h * rule->channel[hessian].unit);
  }
  return score;
}

#endif
