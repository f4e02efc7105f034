#include "interval_weights.h"

#include "../base/parallel.h"

typedef struct {
  const Table *table;
  const double *weights;
  const Intervals *columns;
} Weighing;

static void weigh_column(void *context, int64_t task, int32_t thread) {
  (void)thread;
  const Weighing *work = context;
  const Intervals *own = &work->columns[task];
  const Feature feature = {.kind = FEATURE_NUMERIC, .bins = own->count + 2};
  double buffer[LANES];
  uint32_t bins[LANES];
  CLEAR(own->totals, own->count + 2LL);
  for (int64_t first = 0; first < work->table->rows; first += LANES) {
    int32_t rows = (int32_t)min_i64(LANES, work->table->rows - first);
    const double *values = table_read(work->table, own->column, first, rows, buffer);
    find_bins(&feature, own->cuts, values, rows, bins);
    for (int32_t i = 0; i < rows; i++)
      own->totals[bins[i]] += work->weights ? work->weights[first + i] : 1;
  }
}

bool weigh_intervals(Job *job, const Table *table, const double *weights, const Intervals *columns,
                     int32_t count) {
  Weighing work = {table, weights, columns};
  return parallel_for_long(job, count, 10 * (double)table->rows * count, weigh_column, &work);
}
