#include "cox.h"

static void list_ties(const Dataset *data, const int32_t *by_time, int64_t first, int64_t last,
                      TimedRow *timed) {
  const double *times = matrix_column(&data->labels, 0, TIME_LOWER);
  for (int64_t begin = first, end = first; begin < last; begin = end) {
    while (end < last && times[by_time[end]] == times[by_time[begin]]) end++;
    for (int64_t i = begin; i < end; i++) {
      int32_t row = by_time[i];
      timed[i] =
          (TimedRow){row, (int32_t)begin, (int32_t)end - 1,
                     !isinf(*matrix_column(&data->labels, row, TIME_UPPER)), row_weight(data, row)};
    }
  }
}

// Of one stratum, into `entries` by row.
static void list_entries(const Dataset *data, const int32_t *by_time, const int32_t *by_entry,
                         int64_t begin, int64_t end, LateEntry *entries) {
  const double *times = matrix_column(&data->labels, 0, TIME_LOWER);
  const double *starts = matrix_column(&data->labels, 0, TIME_ENTRY);
  int64_t last = data->table.rows - 1;
  for (int64_t i = begin, entered = begin, missed = begin; i < end; i++) {
    while (entered < end && starts[by_entry[entered]] < times[by_time[i]]) entered++;
    while (missed < end && times[by_time[missed]] <= starts[by_entry[i]]) missed++;
    entries[by_time[i]].last_waiting = entered < end ? (int32_t)(last - entered) : NONE;
    entries[by_entry[i]].last_missed = missed > begin ? (int32_t)missed - 1 : NONE;
    entries[by_entry[i]].rank = (int32_t)(last - i);
  }
}

static bool list_strata_and_entries(OrderedSet *set, const int32_t *by_time) {
  Job *job = set->ordering.job;
  const Dataset *data = set->ordering.set;
  RiskSets *risks = &set->rows.risks;
  int64_t count = risks->count;
  int32_t *lists = NULL;
  LateEntry *entries = NULL;
  RESERVE(job, lists, 3 * count);
  RESERVE(job, entries, 2 * count);
  int32_t *by_entry = lists, *forwards = lists + count, *backwards = lists + 2 * count;
  TRY(order_by_time(&set->ordering, TIME_ENTRY, by_entry));
  for (int64_t begin = 0, end = 0; begin < count; begin = end) {
    end = end_of_stratum(data, by_time, begin);
    list_entries(data, by_time, by_entry, begin, end, entries + count);
    for (int64_t i = begin; i < end; i++) {
      entries[i] = entries[count + by_time[i]];
      forwards[i] = (int32_t)begin;
      backwards[count - 1 - i] = (int32_t)(count - end);
    }
  }
  KEEP(set, risks->entries, entries, count);
  KEEP(set, risks->hazards[0].starts, forwards, count);
  KEEP(set, risks->at_risk.starts, backwards, count);
  risks->hazards[1].starts = risks->hazards[0].starts;
  risks->waiting = risks->at_risk;
  KEEP(set, risks->waiting.values, NULL, running_sums_room(count));
  job_free(job, lists);
  job_free(job, entries);
  return true;
}

static bool list_risk_sets(OrderedSet *set) {
  Ordering *ordering = &set->ordering;
  const Dataset *data = ordering->set;
  RiskSets *risks = &set->rows.risks;
  int64_t count = risks->count = data->table.rows;
  int32_t *by_time = NULL;
  TimedRow *timed = NULL;
  RESERVE(ordering->job, by_time, count);
  RESERVE(ordering->job, timed, count);
  TRY(order_by_time(ordering, TIME_LOWER, by_time));
  for (int64_t begin = 0, end = 0; begin < count; begin = end) {
    end = end_of_stratum(data, by_time, begin);
    list_ties(data, by_time, begin, end, timed);
  }
  for (int64_t i = 0; i < count; i++) set->event_weight += event_weight(&timed[i]);
  KEEP(set, risks->rows, timed, count);
  job_free(ordering->job, timed);
  KEEP(set, risks->scores, NULL, count);
  for (int32_t i = 0; i < 3; i++) {
    RunningSums *sums = i < 2 ? &risks->hazards[i] : &risks->at_risk;
    sums->count = sums->first_count = count;
    KEEP(set, sums->values, NULL, running_sums_room(count));
  }
  TRY(!has_risk_columns(data) || list_strata_and_entries(set, by_time));
  ordering_release(ordering);
  job_free(ordering->job, by_time);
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
         sum_levels(set, risks->at_risk) && sum_levels(set, risks->waiting);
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
  TRY(sum_risks(set) && run_ordered(set, ORDERED_cox_losses, risks->count, NULL));
  RunningSums losses = {.values = risks->hazards[0].values, .count = risks->count};
  TRY(sum_levels(set, losses));
  set->rows.sums = losses;
  TRY(run_ordered(set, ORDERED_read_total, 1, &total));
  *value = double_of((uint64_t)total) / set->event_weight;
  return true;
}
