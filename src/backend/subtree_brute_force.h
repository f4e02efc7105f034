// Searches the numeric features of a node of very few rows with no histogram: each row's bin is a
// candidate, whose left side is summed over every row. That is quadratic, but has no branch and no
// scattered store, and takes several features at once.
#ifndef GBT_BACKEND_SUBTREE_BRUTE_FORCE_H
#define GBT_BACKEND_SUBTREE_BRUTE_FORCE_H

#include "subtree_cells.h"

// A thread of the host takes all the features, in SIMD lanes. A lane of the device takes one
// feature and a share of the candidates.
enum {
  OWN_FEATURES = WARP_LANES == 1 ? FEATURES_AT_ONCE : 1,
  CANDIDATE_STEP = WARP_LANES * OWN_FEATURES / FEATURES_AT_ONCE
};

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name to declare
#define FOR_OWN_FEATURES(f) \
  SIMD_LOOP                 \
  for (int32_t f = 0; f < OWN_FEATURES; f++)
// NOLINTEND(bugprone-macro-parentheses)

// The sums must fit in 32 bits, and all outputs must share one hessian.
MATHS bool suits_brute_force(const Node *node) {
  TreeShape shape = node->rule.shape;
  if (node->count > BRUTE_FORCE_ROWS || shape.channels > BRUTE_FORCE_VALUES / node->count)
    return false;
  int64_t size = 0;
  for (int32_t nth = 0; nth < node->addends; nth++) {
    FOR_ITEMS(i, node->count) {
      int32_t value = addends_of(node, nth)[i].value;
      size += value < 0 ? -value : value;
    }
  }
  return shape.channels == shape.outputs + 1 && warp_sum(size) <= INT32_MAX;
}

MATHS void stage_values(const Node *node, int32_t *values) {
  FOR_ITEMS(i, node->count) {
    for (int32_t c = 0; c < node->rule.shape.channels && !node->is_plain; c++)
      values[c * node->count + i] = 0;
    for (int32_t nth = 0; nth < node->addends; nth++) {
      Addend addend = addends_of(node, nth)[i];
      values[(node->is_plain ? nth : addend.channel) * node->count + i] = addend.value;
    }
  }
}

// The best candidate so far of each feature.
typedef struct {
  double score[OWN_FEATURES];
  double
      order[OWN_FEATURES];  // 2 * position + missing side, as a double to share the score's lanes
  double left[OWN_FEATURES];
} FeatureBests;

typedef struct {
  int32_t of[OWN_FEATURES];
} LeftSums;

// Of two channels, over the rows whose bins are at most the candidate's.
MATHS void sum_left(const int32_t *bins, int32_t rows, int32_t candidate, const int32_t *first,
                    const int32_t *second, LeftSums *sums) {
  LeftSums a = {{0}}, b = {{0}};
  const int32_t *position = bins + (int64_t)candidate * FEATURES_AT_ONCE;
  for (int64_t i = 0; i < rows; i++) {
    int32_t x = first[i], y = second[i];
    FOR_OWN_FEATURES(f) {
      int32_t is_left = -(bins[i * FEATURES_AT_ONCE + f] <= position[f]);
      a.of[f] += is_left & x;
      b.of[f] += is_left & y;
    }
  }
  sums[0] = a;
  sums[1] = b;
}

// The same arithmetic, in the same order, as score_positions.
MATHS void try_candidate(const Node *node, const int32_t *bins, int32_t candidate,
                         MissingSide missing, FeatureBests *best) {
  const Penalty penalty = no_penalty();
  const int32_t *values = fast_scratch(node->workspace)->brute_force.values;
  int64_t rows = node->count, outputs = node->rule.shape.outputs;
  double h_unit = node->rule.channel[outputs].unit,
         h_total = (double)node->workspace->totals[outputs] * h_unit;
  double score[OWN_FEATURES] = {0};
  LeftSums sums[2] = {{{0}}};
  for (int64_t k = 0; k < outputs; k++) {
    sum_left(bins, node->count, candidate, values + k * rows, values + outputs * rows, sums);
    double g_unit = node->rule.channel[k].unit,
           g_total = (double)node->workspace->totals[k] * g_unit;
    FOR_OWN_FEATURES(f) {
      double g = sums[0].of[f] * g_unit, h = sums[1].of[f] * h_unit;
      score[f] += node_score(&penalty, g, h) + node_score(&penalty, g_total - g, h_total - h);
    }
  }
  FOR_OWN_FEATURES(f) {
    double h = sums[1].of[f] * h_unit,
           order = 2.0 * bins[candidate * FEATURES_AT_ONCE + f] + missing;
    bool is_better = (h < h_total) & ((score[f] > best->score[f]) |
                                      ((score[f] == best->score[f]) & (order < best->order[f])));
    best->score[f] = is_better ? score[f] : best->score[f];
    best->order[f] = is_better ? order : best->order[f];
    best->left[f] = is_better ? h : best->left[f];
  }
}

// Missing values go left as they are, in bin 0, and right once they are moved past every bin.
MATHS bool move_missing_right(const Node *node) {
  int32_t *bins = fast_scratch(node->workspace)->brute_force.bins[0], moved = 0;
  warp_sync();
  FOR_ITEMS(i, node->count * FEATURES_AT_ONCE) {
    moved |= bins[i] == MISSING_BIN;
    bins[i] = bins[i] == MISSING_BIN ? INT32_MAX : bins[i];
  }
  warp_sync();
  return warp_any(moved != 0);
}

// Gives a split found among the staged features its centred cut, and its side for missing values.
MATHS void centre_split(const Node *node, const int32_t *bins, Split *split) {
  int32_t high = INT32_MAX, highest = 0;
  for (int64_t i = 0; i < node->count; i++) {
    int32_t bin = bins[i * FEATURES_AT_ONCE];
    high = bin > split->position && bin < high ? bin : high;
    highest = bin > highest ? bin : highest;
  }
  if (highest < INT32_MAX) split->missing = MISSING_UNSEEN;
  // With only missing values to its right, a split ties with position 0, which wins.
  if (high < INT32_MAX) split->position = centred_cut(&node->rule, split->position, high);
}

// Replaces each lane's `best` with any better split of the first `count` features.
MATHS void search_by_brute_force(const Node *node, int32_t count, Split *best) {
  FastScratch *fast = fast_scratch(node->workspace);
  warp_sync();
  stage_values(node, fast->brute_force.values);
  // Spare lanes repeat the last feature.
  for (int32_t f = 0; f < FEATURES_AT_ONCE; f++) {
    const Feature *feature = &node->inputs->features[fast->features[f < count ? f : count - 1]];
    stage_feature(node, feature, (uint32_t *)fast->brute_force.bins[0] + f, FEATURES_AT_ONCE);
  }
  warp_sync();
  int32_t first = own_lane() % FEATURES_AT_ONCE;
  const int32_t *bins = fast->brute_force.bins[0] + first;
  FeatureBests found;
  FOR_OWN_FEATURES(f) {
    found.score[f] = NO_SCORE;
    found.order[f] = found.left[f] = 0;
  }
  for (int32_t side = MISSING_LEFT;
       side == MISSING_LEFT || (side == MISSING_RIGHT && move_missing_right(node)); side--) {
    for (int32_t i = own_lane() / FEATURES_AT_ONCE; i < node->count; i += CANDIDATE_STEP) {
      try_candidate(node, bins, i, (MissingSide)side, &found);
    }
  }
  int32_t winner = NONE;
  for (int32_t f = 0; f < OWN_FEATURES && first + f < count; f++) {
    if (found.score[f] < best->score || found.score[f] == NO_SCORE) continue;
    int32_t outputs = node->rule.shape.outputs, order = (int32_t)found.order[f];
    double h_total = (double)node->workspace->totals[outputs] * node->rule.channel[outputs].unit;
    Split split = {found.score[f],
                   0,
                   {found.left[f], h_total - found.left[f]},
                   fast->features[first + f],
                   order / 2,
                   (MissingSide)(order % 2)};
    if (!split_beats(&split, best)) continue;
    *best = split;
    winner = f;
  }
  if (winner != NONE) centre_split(node, bins + winner, best);
  warp_sync();
}

#endif
