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

bool order_by_values(Ordering *ordering, const double *values, const double *labels) {
  TRY(ordering_reserve(ordering));
  ordering->count = 0;
  for (int64_t row = 0; row < ordering->set->table.rows; row++) {
    if (!isnan(labels[row]))
      ordering->rows[ordering->count++] = (KeyedRow){key_of(values[row]), row};
  }
  sort_rows(ordering->rows, ordering->spare, ordering->count);
  return job_poll(ordering->job);
}

bool order_by_time(Ordering *ordering) {
  if (ordering->by_time[1]) return true;
  const View *labels = &ordering->set->labels;
  int64_t rows = ordering->set->table.rows;
  TRY(order_by_values(ordering, matrix_column(labels, 0, 1), matrix_column(labels, 0, 0)));
  for (int32_t bound = 0; bound < 2; bound++) {
    RESERVE(ordering->job, ordering->by_time[bound], rows);
    COPY(ordering->by_time[bound], ordering->rows, rows);
  }
  // The sort is stable, so equal lower bounds stay in the order of their upper ones.
  KeyedRow *by_lower = ordering->by_time[0];
  for (int64_t i = 0; i < rows; i++)
    by_lower[i].key = key_of(*matrix_column(labels, by_lower[i].row, 0));
  sort_rows(by_lower, ordering->spare, rows);
  return true;
}

bool order_by_group(Ordering *ordering) {
  if (ordering->by_group) return true;
  int64_t rows = ordering->set->table.rows;
  TRY(ordering_reserve(ordering));
  for (int64_t row = 0; row < rows; row++) {
    ordering->rows[row] = (KeyedRow){(uint64_t)ordering->set->groups[row], row};
  }
  sort_rows(ordering->rows, ordering->spare, rows);
  RESERVE(ordering->job, ordering->by_group, rows);
  for (int64_t i = 0; i < rows; i++) ordering->by_group[i] = (int32_t)ordering->rows[i].row;
  RESERVE(ordering->job, ordering->group_start, 1);
  for (int64_t begin = 0; begin < rows; begin = end_of_tie(ordering->rows, begin, rows)) {
    RESERVE(ordering->job, ordering->group_start, ordering->group_count + 2);
    ordering->group_start[ordering->group_count++] = begin;
  }
  ordering->group_start[ordering->group_count] = rows;
  return true;
}
