// A team's search of one factor.
#ifndef GBT_MATHS_FACTOR_H
#define GBT_MATHS_FACTOR_H

#include "levels.h"
#include "team.h"

typedef struct {
  int64_t *hist;        // level_hist_size
  RankedLevel *ranked;  // the levels, and on the host as many again
  double *workspace;    // ranking_workspace
} LevelScratch;

typedef struct {
  Split split;
  RankedLevel *left;  // the levels that go left, in the scratch
  int32_t left_count;
} FactorSplit;

// Lists the levels that the node has rows of, and returns how many there are.
MATHS int32_t list_present_levels(Team team, const SearchRule *rule, const CumulativeHist *levels,
                                  RankedLevel *ranked) {
  int32_t count = 0;
  for (int32_t first = 1; first <= levels->last; first += team.size) {
    int32_t level = first + team.member;
    bool is_present = level <= levels->last && !bin_is_empty(rule, levels, level);
    int32_t at = team_append(team, is_present, &count);
    if (is_present) ranked[at].level = level;
  }
  team_sync(team);
  return count;
}

// Running sums over the levels in their ranked order. Each warp takes a channel at a time.
MATHS CumulativeHist ranked_hist(Team team, const SearchRule *rule, const CumulativeHist *levels,
                                 const RankedLevel *ranked, int32_t count, int64_t *all_sums) {
  CumulativeHist hist = {all_sums, count + 1, count, rule->max_cat_group, 0, count - 1};
  for (int32_t c = own_warp(team); c < rule->shape.channels; c += team_warps(team)) {
    int64_t *sums = all_sums + c * hist.stride, carried = hist_channel(levels, c)[MISSING_BIN];
    FOR_ITEMS_IN_LOCKSTEP(p, count + 1) {
      bool is_level = p > 0 && p <= count;
      int64_t sum = warp_scan(is_level ? level_sum(levels, c, ranked[p - 1].level) : 0, &carried);
      if (p <= count) sums[p] = sum;
    }
  }
  team_sync(team);
  return hist;
}

// All members get the same result, and must synchronise before they use the scratch again.
MATHS FactorSplit search_factor(Team team, SearchRule own_rule, const CumulativeHist *levels,
                                const Feature *feature, int32_t index,
                                const LevelScratch *scratch) {
  const SearchRule *rule = &own_rule;
  own_rule.cat_smooth = feature->smoothing;
  FactorSplit found = {no_split(), scratch->ranked, 0};
  CumulativeHist hist;
  if (feature->kind == FEATURE_ONE_HOT) {
    hist = one_hot_hist(team, rule, levels, scratch->hist);
  } else {
    int32_t count = list_present_levels(team, rule, levels, scratch->ranked);
    rank_levels(team, rule, levels, scratch->ranked, count, scratch->workspace);
    found.left = sort_levels(team, scratch->ranked, count);
    hist = ranked_hist(team, rule, levels, found.left, count, scratch->hist);
  }
  search_hist(team, rule, &hist, index, &found.split);
  found.split = team_best(team, found.split);
  if (feature->kind == FEATURE_ONE_HOT) {
    found.left_count = found.split.position > 0;
    if (team.member == 0) scratch->ranked[0].level = found.split.position;
    team_sync(team);
  } else {
    LevelRange left = orient_partition(&found.split, &hist);
    found.left += left.begin;
    found.left_count = left.end - left.begin;
  }
  return found;
}

MATHS void write_left_set(Team team, const FactorSplit *found, const Feature *feature,
                          uint32_t *set) {
  for (int32_t word = team.member; word < level_set_words(feature); word += team.size)
    set[word] = 0;
  team_sync(team);
  for (int32_t i = team.member; i < found->left_count; i += team.size)
    warp_set_add(set, (uint32_t)found->left[i].level);
}

#endif
