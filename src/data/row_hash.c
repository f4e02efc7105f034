#include "row_hash.h"

#include "../base/parallel.h"

enum { TASK_ROWS = 4096 };

typedef struct {
  const Table *table;
  const Binning *binning;
  uint64_t key;
  uint64_t *hashes;
} RowHashes;

static void hash_cells(const RowHashes *rows, int32_t column, const double *values, int32_t count,
                       uint64_t *hashes) {
  uint64_t key = hash_with(rows->key, (uint64_t)column);
  if (!rows->binning) {
    for (int32_t i = 0; i < count; i++)
      hashes[i] = hash_with(key, isnan(values[i]) ? 1 : hash_with(0, key_of(values[i])));
    return;
  }
  uint32_t bins[LANES];
  find_bins(&rows->binning->features[column], rows->binning->cuts, values, count, bins);
  for (int32_t i = 0; i < count; i++) hashes[i] = hash_with(key, bins[i]);
}

// A zero adds nothing, so that a sparse column can skip it.
static uint64_t hash_of_zero(const RowHashes *rows, int32_t column) {
  const double zero = 0;
  uint64_t hash = 0;
  hash_cells(rows, column, &zero, 1, &hash);
  return hash;
}

static void add_dense_columns(void *context, int64_t task, int32_t thread) {
  (void)thread;
  const RowHashes *rows = context;
  int64_t end = min_i64((task + 1) * TASK_ROWS, rows->table->rows);
  double buffer[LANES];
  uint64_t hashes[LANES];
  for (int32_t j = 0; j < rows->table->column_count; j++) {
    if (rows->table->columns[j].is_sparse) continue;
    uint64_t zero = hash_of_zero(rows, j);
    for (int64_t first = task * TASK_ROWS; first < end; first += LANES) {
      int32_t count = (int32_t)min_i64(LANES, end - first);
      hash_cells(rows, j, table_read(rows->table, j, first, count, buffer), count, hashes);
      for (int32_t i = 0; i < count; i++) rows->hashes[first + i] += hashes[i] - zero;
    }
  }
}

static void add_sparse_column(const RowHashes *rows, int32_t column) {
  uint64_t zero = hash_of_zero(rows, column), hashes[LANES];
  for (Run run = {0}; table_next_run(rows->table, column, &run);) {
    hash_cells(rows, column, run.values, run.count, hashes);
    for (int32_t i = 0; i < run.count; i++) rows->hashes[run.rows[i]] += hashes[i] - zero;
  }
}

bool hash_rows(Job *job, const Table *table, const Binning *binning, uint64_t key,
               uint64_t *hashes) {
  RowHashes rows = {table, binning, key, hashes};
  CLEAR(hashes, table->rows);
  for (int32_t j = 0; j < table->column_count; j++) {
    if (!table->columns[j].is_sparse) continue;
    add_sparse_column(&rows, j);
    TRY(job_poll(job));
  }
  return parallel_for_long(job, divide_up(table->rows, TASK_ROWS), 4 * table_cells(table),
                           add_dense_columns, &rows);
}
