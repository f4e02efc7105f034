// Finds the best split of a small node, among its sampled features.
#ifndef GBT_BACKEND_SUBTREE_SEARCH_H
#define GBT_BACKEND_SUBTREE_SEARCH_H

#include "subtree_brute_force.h"
#include "subtree_hist.h"

MATHS void search_levels(const Node *node, const CompactHist *own, int32_t index, Split *best) {
  const Feature *feature = &node->inputs->features[index];
  FactorSplit found =
      search_factor(warp_team(), node->rule, &own->hist, feature, index, &node->workspace->levels);
  if (!split_beats(&found.split, best)) return;
  *best = found.split;
  best->position = found.left_count;
  FOR_ITEMS(i, found.left_count) found.left[i].level = original_bin(own, found.left[i].level);
  write_left_set(warp_team(), &found, feature, node->workspace->left_levels);
}

MATHS void search_numeric(const Node *node, const CompactHist *own, int32_t index, Split *best) {
  search_hist(warp_team(), &node->rule, &own->hist, index, best);
  if (best->feature != index) return;
  int32_t high = original_bin(own, next_filled_bin(&node->rule, &own->hist, best->position));
  best->position = centred_cut(&node->rule, original_bin(own, best->position), high);
}

// Columns are drawn several at a time, which keeps a warp's lanes, or a core's, busy.
enum { DRAWN_AT_ONCE = 32 };

MATHS int32_t draw_column(const ColumnDraw *draw, uint64_t key, int32_t nth, int32_t *drawn) {
  int32_t slot = nth % DRAWN_AT_ONCE;
  if (slot == 0) {
    FOR_ITEMS(i, min_i64(DRAWN_AT_ONCE, draw->mtry - nth)) {
      drawn[WARP_LANES == 1 ? i : 0] = sampled_column(draw, key, nth + i);
    }
  }
  return (int32_t)warp_broadcast(drawn[WARP_LANES == 1 ? slot : 0], slot);
}

// All lanes get the same split. A factor's has its levels in the workspace, and their number as its
// position.
MATHS Split search_node(const Node *node, uint64_t column_key) {
  const SubtreeInputs *inputs = node->inputs;
  Split best = no_split(), best_factor = no_split();
  int32_t drawn[DRAWN_AT_ONCE / WARP_LANES] = {0}, mtry = inputs->column_draw.mtry, waiting = 0;
  bool has_few_rows = suits_brute_force(node);
  for (int32_t nth = 0; nth < mtry; nth++) {
    int32_t index = draw_column(&inputs->column_draw, column_key, nth, drawn);
    const Feature *feature = &inputs->features[index];
    if (has_few_rows && feature->kind == FEATURE_NUMERIC && feature->width > 0) {
      if (own_lane() == 0) fast_scratch(node->workspace)->features[waiting] = index;
      waiting++;
    } else {
      CompactHist own = build_hist(node, feature);
      if (feature->kind == FEATURE_NUMERIC) {
        search_numeric(node, &own, index, &best);
      } else {
        search_levels(node, &own, index, &best_factor);
      }
    }
    if (waiting == FEATURES_AT_ONCE || (waiting > 0 && nth == mtry - 1)) {
      search_by_brute_force(node, waiting, &best);
      waiting = 0;
    }
  }
  warp_sync();
  best = warp_best(best);
  if (split_beats(&best_factor, &best)) best = best_factor;
  CumulativeHist totals = {node->workspace->totals, 1, 0, 0, 0, 0};
  best.parent = parent_score(&node->rule, &totals);
  return best;
}

#endif
