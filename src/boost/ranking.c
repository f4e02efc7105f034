#include "ranking.h"

static bool keep_discounts(OrderedSet *set) {
  double *discounts = NULL;
  RESERVE(set->ordering.job, discounts, set->largest_group);
  for (int64_t i = 0; i < set->largest_group; i++) discounts[i] = LOG2 / exact_log((double)i + 2);
  KEEP(set, set->rows.groups.discounts, discounts, set->largest_group);
  job_free(set->ordering.job, discounts);
  return true;
}

static bool list_groups(OrderedSet *set) {
  Ordering *ordering = &set->ordering;
  RankedGroups *groups = &set->rows.groups;
  int64_t count = groups->count = ordering->set->table.rows;
  int32_t *rows = NULL;
  TRY(order_by_group(ordering));
  RESERVE(ordering->job, rows, 3 * count + 1);
  int32_t *group_of = rows + count, *starts = group_of + count;
  groups->weight_scale = sum_scale(exponent_field(set->weight), 1);
  for (int64_t begin = 0, end = 0; begin < count; begin = end) {
    end = end_of_tie(ordering->rows, begin, count);
    for (int64_t i = begin; i < end; i++) {
      rows[i] = (int32_t)ordering->rows[i].row;
      group_of[i] = (int32_t)set->group_count;
    }
    starts[set->group_count++] = (int32_t)begin;
    set->largest_group = max_i64(set->largest_group, end - begin);
    set->group_weight +=
        to_fine(row_weight(ordering->set, rows[begin]), groups->weight_scale, false);
  }
  starts[set->group_count] = (int32_t)count;
  ordering_release(ordering);
  KEEP(set, groups->rows, rows, 2 * count + set->group_count + 1);
  groups->group_of = groups->rows + count;
  groups->starts = groups->group_of + count;
  job_free(ordering->job, rows);
  return keep_discounts(set);
}

static bool keep_workspace(OrderedSet *set) {
  RankedGroups *groups = &set->rows.groups;
  int64_t count = groups->count;
  KEEP(set, groups->ranked.rows, NULL, 2 * count);
  groups->spare.rows = groups->ranked.rows + count;
  KEEP(set, groups->gains, NULL, 4 * count + 2 * set->group_count);
  groups->powers = groups->gains + count;
  groups->ranked.scores = groups->powers + count;
  groups->spare.scores = groups->ranked.scores + count;
  groups->ideal_gains = groups->spare.scores + count;
  groups->dampings = groups->ideal_gains + set->group_count;
  return true;
}

static bool sort_groups(OrderedSet *set, bool ranks_labels) {
  RankedGroups *groups = &set->rows.groups;
  groups->ranks_labels = ranks_labels;
  TRY(run_ordered(set, ORDERED_list_scores, groups->count, NULL) &&
      run_ordered(set, ORDERED_rank_by_counting, groups->count, NULL));
  for (groups->run_length = COUNTED_RUN; groups->run_length < set->largest_group;
       groups->run_length *= 2) {
    TRY(run_ordered(set, ORDERED_merge_ranks, groups->count, NULL));
    ScoredRows merged = groups->spare;
    groups->spare = groups->ranked;
    groups->ranked = merged;
  }
  return run_ordered(set, ORDERED_describe_ranked, groups->count, NULL);
}

static bool rank_by_score(OrderedSet *set) {
  if (!set->rows.groups.rows) {
    TRY(list_groups(set) && keep_workspace(set) && sort_groups(set, true) &&
        run_ordered(set, ORDERED_ideal_gains, set->group_count, NULL));
  } else if (set->ranks_round == set->round) {
    return true;
  }
  set->ranks_round = set->round;
  return sort_groups(set, false);
}

bool rank_gradients(OrderedSet *set) {
  return rank_by_score(set) && run_ordered(set, ORDERED_sum_pairs, set->rows.groups.count, NULL) &&
         run_ordered(set, ORDERED_find_dampings, set->group_count, NULL) &&
         run_ordered(set, ORDERED_damp_gradients, set->rows.groups.count, NULL);
}

bool ndcg(OrderedSet *set, double *value) {
  enum { GAINED, WEIGHT, SUMS };
  int64_t sums[SUMS] = {0};
  TRY(rank_by_score(set) && run_ordered(set, ORDERED_ndcg, set->group_count, &sums[GAINED]));
  sums[WEIGHT] = set->group_weight;
  TRY(cluster_sum(set->ordering.job, sums, SUMS));
  *value = (double)sums[GAINED] / (double)sums[WEIGHT];
  return true;
}
