// A warp's search of one factor.
#ifndef GBT_MATHS_FACTOR_H
#define GBT_MATHS_FACTOR_H

#include "levels.h"
#include "warp.h"

typedef struct {
  int64_t *hist;        // level_hist_size
  RankedLevel *ranked;  // twice the levels
  double *workspace;    // ranking_workspace
} LevelScratch;

typedef struct {
  Split split;
  const RankedLevel *left;  // the rungs that go left, in the scratch
  int32_t left_count;
} FactorSplit;

MATHS CumulativeHist ranked_hist(const SearchRule *rule, const CumulativeHist *levels,
                                 const RankedLevel *ranked, int32_t count, int64_t *all_sums) {
  CumulativeHist hist = {all_sums, count + 1, count, rule->max_cat_group, 0, count - 1};
  for (int32_t c = 0; c < rule->shape.channels; c++) {
    int64_t *sums = all_sums + c * hist.stride, carried = hist_channel(levels, c)[MISSING_BIN];
    FOR_ITEMS_IN_STEP(p, count + 1) {
      bool is_level = p > 0 && p <= count;
      int64_t sum = warp_scan(is_level ? level_sum(levels, c, ranked[p - 1].level) : 0, &carried);
      if (p <= count) sums[p] = sum;
    }
  }
  team_sync();
  return hist;
}

// All lanes get the same result.
MATHS FactorSplit search_factor(SearchRule own_rule, const CumulativeHist *levels,
                                const Feature *feature, int32_t index,
                                const LevelScratch *scratch) {
  const SearchRule *rule = &own_rule;
  own_rule.cat_smooth = feature->smoothing;
  FactorSplit found = {no_split(), scratch->ranked, 0};
  CumulativeHist hist;
  if (feature->kind == FEATURE_ONE_HOT) {
    hist = one_hot_hist(warp_team(), rule, levels, scratch->hist);
  } else {
    int32_t count = 0;
    FOR_ITEMS_IN_STEP(i, levels->last) {
      bool is_present = i < levels->last && !rung_is_empty(rule, levels, i + 1);
      int32_t place = warp_place(is_present, &count);
      if (is_present) scratch->ranked[place].level = i + 1;
    }
    team_sync();
    rank_levels(warp_team(), rule, levels, scratch->ranked, count, scratch->workspace);
    found.left = sort_levels(warp_team(), scratch->ranked, count);
    hist = ranked_hist(rule, levels, found.left, count, scratch->hist);
  }
  search_hist(warp_team(), rule, &hist, index, &found.split);
  found.split = warp_best(found.split);
  if (feature->kind == FEATURE_ONE_HOT) {
    found.left_count = found.split.position > 0;
    if (own_lane() == 0) scratch->ranked[0].level = found.split.position;
    team_sync();
  } else {
    LevelRange left = orient_partition(&found.split, &hist);
    found.left += left.begin;
    found.left_count = left.end - left.begin;
  }
  return found;
}

#endif
