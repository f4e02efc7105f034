// Ranking within groups: LambdaMART's gradients, and the NDCG that they raise. A place is a row's
// position once the rows are listed group by group.
#ifndef GBT_MATHS_RANKING_H
#define GBT_MATHS_RANKING_H

#include "fixed.h"
#include "loss.h"

#define LOG2 (LOG2_HIGH + LOG2_LOW)

// A pair counts only if one of its rows is ranked in the TOP_PLACES.
enum { TOP_PLACES = 32, COUNTED_RUN = 128 };

typedef struct {
  double *scores;
  int32_t *rows;
} ScoredRows;

typedef struct {
  int64_t count;
  const int32_t *rows;      // [place] in the order of the data
  const int32_t *group_of;  // [place]
  const int32_t *starts;    // [group], and the total
  const double *discounts;  // [rank]
  double *ideal_gains;      // [group]
  double *dampings;         // [group]
  double weight_scale;

  bool ranks_labels;  // and not the scores, to find the ideal
  ScoredRows ranked;  // in runs of `run_length`, each from its highest score down
  ScoredRows spare;
  int64_t run_length;
  double *gains;   // [place] 2^label - 1
  double *powers;  // [place] exp(score - the group's highest)
} RankedGroups;

MATHS void list_scores(const RankedGroups *groups, const LossInput *input, int64_t first,
                       int64_t end) {
  const double *scores =
      matrix_column(groups->ranks_labels ? &input->labels : &input->scores, 0, 0);
  for (int64_t i = first; i < end; i++) groups->spare.scores[i] = scores[groups->rows[i]];
}

// Sorts the first runs into `ranked`, by counting the rows ahead of each. Ties keep their order.
MATHS void rank_by_counting(const RankedGroups *groups, int64_t first, int64_t end) {
  const double *scores = groups->spare.scores;
  for (int64_t i = first; i < end; i++) {
    const int32_t *bounds = groups->starts + groups->group_of[i];
    int64_t start = i - (i - bounds[0]) % COUNTED_RUN, rank = start;
    // A NaN would leave a place unfilled.
    uint64_t key = key_of(scores[i]);
    int64_t stop = min_i64(start + COUNTED_RUN, bounds[1]);
    for (int64_t j = start; j < stop; j++) rank += key_of(scores[j]) > key - (j < i);
    groups->ranked.scores[rank] = scores[i];
    groups->ranked.rows[rank] = groups->rows[i];
  }
}

// Merges pairs of runs into `spare`.
MATHS void merge_ranks(const RankedGroups *groups, int64_t first, int64_t end) {
  const double *scores = groups->ranked.scores;
  int64_t length = groups->run_length;
  for (int64_t i = first; i < end; i++) {
    const int32_t *bounds = groups->starts + groups->group_of[i];
    int64_t in_group = i - bounds[0], in_run = in_group & (length - 1), ahead = 0;
    bool is_later = (in_group & length) != 0;
    int64_t other = i - in_run + (is_later ? -length : length);
    uint64_t key = key_of(scores[i]) - is_later;
    for (int64_t span = min_i64(length, bounds[1] - other) + 1; span > 1; span -= span / 2)
      ahead += key_of(scores[other + ahead + span / 2 - 1]) > key ? span / 2 : 0;
    int64_t rank = i - is_later * length + ahead;
    groups->spare.scores[rank] = scores[i];
    groups->spare.rows[rank] = groups->ranked.rows[i];
  }
}

MATHS void describe_ranked(const RankedGroups *groups, const LossInput *input, int64_t first,
                           int64_t end) {
  const double *labels = matrix_column(&input->labels, 0, 0), *scores = groups->ranked.scores;
  double label[LANES], top[LANES];
  for (int64_t i = first; i < end; i++) {
    label[i - first] = labels[groups->ranked.rows[i]];
    top[i - first] = scores[groups->starts[groups->group_of[i]]];
  }
  SIMD_LOOP
  for (int64_t i = first; i < end; i++) {
    groups->gains[i] = exact_exp(label[i - first] * LOG2) - 1;
    groups->powers[i] = exact_exp(scores[i] - top[i - first]);
  }
}

// Rows with equal scores share their discounts, so the order of the data gives no hint.
MATHS double discounted_gain(const RankedGroups *groups, int64_t group) {
  int64_t start = groups->starts[group], end = groups->starts[group + 1];
  double total = 0, gain = 0, discount = 0, tied = 0;
  for (int64_t i = start; i < end; i++) {
    gain += groups->gains[i];
    discount += groups->discounts[i - start];
    tied++;
    if (i + 1 < end && groups->ranked.scores[i + 1] == groups->ranked.scores[i]) continue;
    total += tied > 1 ? gain * discount / tied : gain * discount;
    gain = discount = tied = 0;
  }
  return total;
}

// The group's weight times its NDCG, at `weight_scale`. A group with nothing relevant scores 1.
MATHS int64_t weighted_ndcg(const RankedGroups *groups, const LossInput *input, int64_t group) {
  double ideal = groups->ideal_gains[group];
  double share = ideal > 0 ? discounted_gain(groups, group) / ideal : 1;
  return to_fine(weight_of(input, groups->rows[groups->starts[group]]) * share,
                 groups->weight_scale, false);
}

typedef struct {
  double g[LANES];
  double h[LANES];
  double pull[LANES];  // the sum of its pairs' gradients, without their signs
} RowPairs;

// Each pair has a logistic loss, weighted by the change in NDCG if its rows swapped. As in XGBoost
// and LightGBM, pairs that are close count for more. This adds, to `count` rows from `first`, their
// pairs with the row at `other`. `has_powers` says that none of the group's has underflowed.
MATHS void add_ranked_pairs(const RankedGroups *groups, int64_t start, int64_t first, int64_t count,
                            int64_t other, double least_lead, bool has_powers, RowPairs *sums) {
  const double *scores = groups->ranked.scores, *gains = groups->gains, *powers = groups->powers;
  const double *discounts = groups->discounts + (first - start);
  double score = scores[other], gain = gains[other], discount = groups->discounts[other - start];
  double power = powers[other];
  SIMD_LOOP
  for (int64_t i = 0; i < count; i++) {
    double lead = scores[first + i] - score, margin = fabs(lead) + least_lead;
    double own = has_powers ? powers[first + i] : exact_exp(smaller(lead, 0));
    double theirs = has_powers ? power : exact_exp(smaller(-lead, 0));
    double excess = gains[first + i] - gain, both = own + theirs, inverse = 1 / (both * margin);
    double wrong = (excess > 0 ? theirs : own) * (margin * inverse);
    double change = fabs(excess * (discounts[i] - discount)) * (both * inverse);
    sums->g[i] -= copysign(change * wrong, excess);
    sums->h[i] += change * larger(wrong * (1 - wrong), MIN_HESSIAN);
    sums->pull[i] += change * wrong;
  }
}

// For places of one group. It leaves each row's `pull` in the spare scores.
MATHS void sum_pairs_within(const RankedGroups *groups, int64_t first, int64_t count,
                            const MutableView *planes) {
  const int32_t *bounds = groups->starts + groups->group_of[first];
  int64_t start = bounds[0], in_top = start + TOP_PLACES - first;
  int64_t end = in_top > 0 ? bounds[1] : start + TOP_PLACES;
  double range = groups->ranked.scores[start] - groups->ranked.scores[bounds[1] - 1];
  double least_lead = range > 0 ? 0.01 : 1;
  RowPairs sums;
  memset(&sums, 0, sizeof sums);
  for (int64_t other = start; other < end; other++) {
    int64_t paired = LANES == 1 || other < start + TOP_PLACES || count <= in_top ? count : in_top;
    if (range < 600) {
      add_ranked_pairs(groups, start, first, paired, other, least_lead, true, &sums);
    } else {
      add_ranked_pairs(groups, start, first, paired, other, least_lead, false, &sums);
    }
  }
  for (int64_t i = 0; i < count; i++) {
    *mutable_column(planes, groups->ranked.rows[first + i], 0) = sums.g[i];
    *mutable_column(planes, groups->ranked.rows[first + i], 1) = 2 * sums.h[i];
    groups->spare.scores[first + i] = sums.pull[i];
  }
}

MATHS void sum_pairs(const RankedGroups *groups, int64_t first, int64_t end,
                     const MutableView *planes) {
  for (int64_t count = 1; first < end; first += count) {
    if (LANES > 1) count = min_i64(end, groups->starts[groups->group_of[first] + 1]) - first;
    sum_pairs_within(groups, first, count, planes);
  }
}

// Divides by the ideal gain, and damps the group's total as XGBoost and LightGBM do.
MATHS void find_damping(const RankedGroups *groups, int64_t group) {
  double total = 0, ideal = groups->ideal_gains[group], per_ideal = ideal > 0 ? 1 / ideal : 0;
  OVERLAP_LOADS
  for (int64_t i = groups->starts[group]; i < groups->starts[group + 1]; i++)
    total += groups->spare.scores[i];
  total *= per_ideal;
  groups->dampings[group] = (total > 1e-8 ? exact_log(1 + total) / total : 1) / LOG2 * per_ideal;
}

MATHS void damp_gradients(const RankedGroups *groups, const LossInput *input, int64_t first,
                          int64_t end, const MutableView *planes) {
  for (int64_t i = first; i < end; i++) {
    int64_t row = groups->rows[i];
    double factor = groups->dampings[groups->group_of[i]] * weight_of(input, row);
    for (int32_t plane = 0; plane < 2; plane++) *mutable_column(planes, row, plane) *= factor;
  }
}

#endif
