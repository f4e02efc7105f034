// The passes of the losses and metrics that put rows in order. The host chooses their sequence. A
// back end runs each over its items, in any order and with the same bits.
#ifndef GBT_MATHS_ORDERED_H
#define GBT_MATHS_ORDERED_H

#include "concordance.h"
#include "cox.h"
#include "ranking.h"

// A set's arrays, in the back end's memory. Each part is made when it is first needed.
typedef struct {
  RunningSums sums;  // the level that is being summed or read
  RiskSets risks;
  Lifetimes lives;
  RankedGroups groups;
} OrderedRows;

#define ORDERED_PASSES(PASS) \
  PASS(sum_runs)             \
  PASS(read_total)           \
  PASS(gather_scores)        \
  PASS(find_risks)           \
  PASS(find_hazards)         \
  PASS(cox_gradients)        \
  PASS(cox_losses)           \
  PASS(score_entries)        \
  PASS(sort_first_runs)      \
  PASS(merge_entries)        \
  PASS(list_scores)          \
  PASS(rank_by_counting)     \
  PASS(merge_ranks)          \
  PASS(describe_ranked)      \
  PASS(ideal_gains)          \
  PASS(ndcg)                 \
  PASS(sum_pairs)            \
  PASS(find_dampings)        \
  PASS(damp_gradients)

#define PASS_ENUMERATOR(name) ORDERED_##name,
typedef enum { ORDERED_PASSES(PASS_ENUMERATOR) } OrderedPass;

// Takes up to LANES items, and gives their part of the pass's total. `planes` are the gradients of
// the training rows.
MATHS int64_t pass_items(OrderedPass pass, const OrderedRows *rows, const LossInput *input,
                         const MutableView *planes, int64_t first, int64_t end) {
  const RankedGroups *groups = &rows->groups;
  int64_t total = 0;
  switch (pass) {
    case ORDERED_sum_runs:
      for (int64_t run = first; run < end; run++) sum_run(rows->sums, run);
      break;
    case ORDERED_read_total:
      return (int64_t)bits_of(running_sum(rows->sums, rows->sums.count - 1));
    case ORDERED_gather_scores:
      gather_scores(&rows->risks, matrix_column(&input->scores, 0, 0), first, end);
      break;
    case ORDERED_find_risks:
      find_risks(&rows->risks, first, end);
      break;
    case ORDERED_find_hazards:
      find_hazards(&rows->risks, first, end);
      break;
    case ORDERED_cox_gradients:
      write_cox_gradients(&rows->risks, first, end, planes);
      break;
    case ORDERED_cox_losses:
      write_cox_losses(&rows->risks, first, end);
      break;
    case ORDERED_score_entries:
      score_entries(&rows->lives, input, first, end);
      break;
    case ORDERED_sort_first_runs:
      return sort_first_runs(&rows->lives, first, end);
    case ORDERED_merge_entries:
      return merge_entries(&rows->lives, first * MERGE_ENTRIES, end * MERGE_ENTRIES);
    case ORDERED_list_scores:
      list_scores(groups, input, first, end);
      break;
    case ORDERED_rank_by_counting:
      rank_by_counting(groups, first, end);
      break;
    case ORDERED_merge_ranks:
      merge_ranks(groups, first, end);
      break;
    case ORDERED_describe_ranked:
      describe_ranked(groups, input, first, end);
      break;
    case ORDERED_ideal_gains:
      for (int64_t i = first; i < end; i++) groups->ideal_gains[i] = discounted_gain(groups, i);
      break;
    case ORDERED_ndcg:
      for (int64_t i = first; i < end; i++) total += weighted_ndcg(groups, input, i);
      break;
    case ORDERED_sum_pairs:
      sum_pairs(groups, first, end, planes);
      break;
    case ORDERED_find_dampings:
      for (int64_t i = first; i < end; i++) find_damping(groups, i);
      break;
    case ORDERED_damp_gradients:
      damp_gradients(groups, input, first, end, planes);
      break;
  }
  return total;
}

#endif
