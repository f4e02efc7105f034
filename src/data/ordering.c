#include "ordering.h"

bool ordering_reserve(Ordering *ordering) {
  int64_t rows = ordering->set->table.rows;
  RESERVE(ordering->job, ordering->rows, rows);
  RESERVE(ordering->job, ordering->spare, rows);
  return true;
}

void ordering_release(Ordering *ordering) {
  job_free(ordering->job, ordering->rows);
  job_free(ordering->job, ordering->spare);
  ordering->rows = ordering->spare = NULL;
}

// The sort is stable, so equal bounds stay in their present order.
static bool sort_by_label(const Ordering *ordering, TimeColumn column) {
  const double *bounds = matrix_column(&ordering->set->labels, 0, column);
  int64_t count = ordering->set->table.rows;
  for (int64_t i = 0; i < count; i++) ordering->rows[i].key = key_of(bounds[ordering->rows[i].row]);
  sort_rows(ordering->rows, ordering->spare, count);
  return job_poll(ordering->job);
}

bool order_by_time(Ordering *ordering, TimeColumn column, int32_t *listed) {
  int64_t count = ordering->set->table.rows;
  if (!ordering->rows) {
    TRY(ordering_reserve(ordering));
    for (int64_t row = 0; row < count; row++) ordering->rows[row].row = row;
  }
  TRY(sort_by_label(ordering, column));
  TRY(!has_risk_columns(ordering->set) || sort_by_label(ordering, TIME_STRATUM));
  for (int64_t i = 0; i < count; i++) listed[i] = (int32_t)ordering->rows[i].row;
  return true;
}

int64_t end_of_stratum(const Dataset *set, const int32_t *listed, int64_t begin) {
  if (!has_risk_columns(set)) return set->table.rows;
  const double *strata = matrix_column(&set->labels, 0, TIME_STRATUM);
  int64_t end = begin + 1;
  while (end < set->table.rows && strata[listed[end]] == strata[listed[begin]]) end++;
  return end;
}

bool order_by_group(Ordering *ordering) {
  int64_t count = ordering->set->table.rows;
  bool is_sorted = true;
  TRY(ordering_reserve(ordering));
  for (int64_t row = 0; row < count; row++) {
    ordering->rows[row] = (KeyedRow){(uint64_t)ordering->set->groups[row], row};
    is_sorted &= row == 0 || ordering->rows[row - 1].key <= ordering->rows[row].key;
  }
  if (!is_sorted) sort_rows(ordering->rows, ordering->spare, count);
  return true;
}
