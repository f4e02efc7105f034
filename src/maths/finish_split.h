// What is computed only for a node's best split, once all its features have been searched.
#ifndef GBT_MATHS_FINISH_SPLIT_H
#define GBT_MATHS_FINISH_SPLIT_H

#include "gain.h"

// A sparse feature has no stored histogram, so its cuts are centred as they are found.
MATHS bool needs_centring(const SearchRule *rule, const Feature *feature) {
  return rule->centres_cuts && feature->kind == FEATURE_NUMERIC && feature->width > 0;
}

MATHS bool needs_middles(const SearchRule *rule, const Feature *feature) {
  return rule->bounds && feature->direction != 0;
}

// Adds the parent's score to member 0's split, centres the cut, and writes for each output the
// weight at which a monotone constraint divides the node's bounds. The last two need `hist` to be
// the feature's own; otherwise it need only end with the node's totals.
MATHS void finish_split(Team team, const SearchRule *rule, const Feature *feature,
                        const CumulativeHist *hist, Split *split, double *middles) {
  if (team.member == 0) split->parent += parent_score(rule, hist);
  if (needs_centring(rule, feature)) split->position = hist_cut(rule, hist, split->position);
  if (!needs_middles(rule, feature)) return;
  for (int32_t k = team.member; k < rule->shape.outputs; k += team.size) {
    BinSums sums = output_bin_sums(rule, hist, split->missing, k);
    middles[k] = middle_weight(
        child_weights(&rule->penalty, rule->bounds[k], &sums, split->position, hist->direction));
  }
}

#endif
