#include "cox.h"

static bool list_risk_sets(OrderedSet *set) {
  Ordering *ordering = &set->ordering;
  const Dataset *data = ordering->set;
  RiskSets *risks = &set->rows.risks;
  int64_t count = risks->count = data->table.rows;
  TimedRow *timed = NULL;
  TRY(order_by_time(ordering, NULL));
  RESERVE(ordering->job, timed, count);
  for (int64_t begin = 0, end = 0; begin < count; begin = end) {
    end = end_of_tie(ordering->rows, begin, count);
    for (int64_t i = begin; i < end; i++) {
      int64_t row = ordering->rows[i].row;
      timed[i] = (TimedRow){(int32_t)row, (int32_t)begin, (int32_t)end - 1,
                            !isinf(*matrix_column(&data->labels, row, 1)), row_weight(data, row)};
      set->event_weight += event_weight(&timed[i]);
    }
  }
  ordering_release(ordering);
  KEEP(set, risks->rows, timed, count);
  job_free(ordering->job, timed);
  KEEP(set, risks->scores, NULL, count);
  for (int32_t i = 0; i < 3; i++) {
    RunningSums *sums = i < 2 ? &risks->hazards[i] : &risks->at_risk;
    sums->count = count;
    KEEP(set, sums->values, NULL, running_sums_room(count));
  }
  set->risks_round = NONE;
  return true;
}

static bool sum_levels(OrderedSet *set, RunningSums sums) {
  for (; sums.count > 1; sums = next_level(sums)) {
    set->rows.sums = sums;
    TRY(run_ordered(set, ORDERED_sum_runs, next_level(sums).count, NULL));
  }
  return true;
}

static bool sum_risks(OrderedSet *set) {
  const RiskSets *risks = &set->rows.risks;
  TRY(risks->rows || list_risk_sets(set));
  if (set->risks_round == set->round) return true;
  set->risks_round = set->round;
  return run_ordered(set, ORDERED_gather_scores, risks->count, NULL) &&
         sum_levels(set, highest_scores(risks)) &&
         run_ordered(set, ORDERED_find_risks, risks->count, NULL) &&
         sum_levels(set, risks->at_risk);
}

bool cox_gradients(OrderedSet *set) {
  const RiskSets *risks = &set->rows.risks;
  return sum_risks(set) && run_ordered(set, ORDERED_find_hazards, risks->count, NULL) &&
         sum_levels(set, risks->hazards[0]) && sum_levels(set, risks->hazards[1]) &&
         run_ordered(set, ORDERED_cox_gradients, risks->count, NULL);
}

bool cox_loss(OrderedSet *set, double *value) {
  const RiskSets *risks = &set->rows.risks;
  int64_t total = 0;
  TRY(sum_risks(set) && run_ordered(set, ORDERED_cox_losses, risks->count, NULL) &&
      sum_levels(set, risks->hazards[0]));
  set->rows.sums = risks->hazards[0];
  TRY(run_ordered(set, ORDERED_read_total, 1, &total));
  *value = double_of((uint64_t)total) / set->event_weight;
  return true;
}

// Walks up the lower bounds, and before each lists the rows that are known to have ended by then.
static bool list_lifetimes(OrderedSet *set) {
  Ordering *ordering = &set->ordering;
  const Dataset *data = ordering->set;
  Lifetimes *lives = &set->rows.lives;
  const double *lower = matrix_column(&data->labels, 0, 0);
  const double *upper = matrix_column(&data->labels, 0, 1);
  int64_t rows = data->table.rows, ended = 0;
  int32_t *by_upper = NULL;
  TimeEntry *entries = NULL;
  double ended_weight = 0;
  RESERVE(ordering->job, by_upper, rows);
  RESERVE(ordering->job, entries, 2 * rows);
  TRY(order_by_time(ordering, by_upper));
  lives->unit = scale_under(exponent_field(set->weight), 0);
  for (int64_t i = 0; i < rows; i++) {
    int32_t row = (int32_t)ordering->rows[i].row;
    for (; ended < rows; ended++) {
      int32_t other = by_upper[ended];
      if (upper[other] > lower[row] || upper[other] == upper[row]) break;
      if (lives->count == 0 || entries[lives->count - 1].row != other)
        entries[lives->count++] = (TimeEntry){.row = other};
      entries[lives->count - 1].is_end = true;
      ended_weight += row_weight(data, other) * lives->unit;
    }
    entries[lives->count++] = (TimeEntry){.row = row, .is_life = true};
    set->pair_weight += row_weight(data, row) * lives->unit * ended_weight;
  }
  ordering_release(ordering);
  KEEP(set, lives->entries, entries, lives->count);
  job_free(ordering->job, by_upper);
  job_free(ordering->job, entries);
  KEEP(set, lives->runs, NULL, lives->count);
  KEEP(set, lives->merged, NULL, lives->count);
  return true;
}

bool concordance(OrderedSet *set, double sign, double *value) {
  Lifetimes *lives = &set->rows.lives;
  int64_t rising = 0;
  TRY(lives->entries || list_lifetimes(set));
  TRY(run_ordered(set, ORDERED_score_entries, lives->count, NULL) &&
      run_ordered(set, ORDERED_sort_first_runs, lives->count, &rising));
  for (lives->run_length = FIRST_RUN; lives->run_length < lives->count; lives->run_length *= 2) {
    int64_t pairs = 0;
    TRY(run_ordered(set, ORDERED_merge_entries, divide_up(lives->count, MERGE_ENTRIES), &pairs));
    rising += pairs;
    ScoredEntry *merged = lives->merged;
    lives->merged = lives->runs;
    lives->runs = merged;
  }
  // This keeps a NaN, which says that there are no pairs.
  double share = smaller(1, (double)rising / PAIR_SCALE / set->pair_weight);
  *value = sign > 0 ? share : 1 - share;
  return true;
}
