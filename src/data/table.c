#include "table.h"

#include "../base/cluster.h"
#include "../base/parallel.h"

// The first entry in `source_row` or a later one.
static int64_t find_entry(const Column *source, int64_t source_row) {
  int64_t entry = 0;
  for (int64_t span = source->cells.shape.extent[0] + 1; span > 1; span -= span / 2) {
    entry += source->entry_rows[entry + span / 2 - 1] < source_row ? span / 2 : 0;
  }
  return entry;
}

double table_value(const Table *table, int32_t column, int64_t row) {
  const Column *source = &table->columns[column];
  int64_t source_row = table_source_row(table, row);
  if (!source->is_sparse) return column_read(source, source_row);
  int64_t entry = find_entry(source, source_row);
  bool has_entry = entry < source->cells.shape.extent[0] && source->entry_rows[entry] == source_row;
  if (has_entry) return column_read(source, entry);
  return table->absent_is_missing ? (double)NAN : 0;
}

void table_spread(const Table *table, int32_t column, int64_t first, int32_t count, double *values,
                  bool is_erasing) {
  const Column *source = &table->columns[column];
  int64_t entries = source->cells.shape.extent[0],
          last = table_source_row(table, first + count - 1);
  if (table->absent_is_missing && !is_erasing) {
    for (int32_t i = 0; i < count; i++) values[i] = (double)NAN;
  }
  int64_t entry = find_entry(source, table_source_row(table, first));
  for (; entry < entries && source->entry_rows[entry] <= last; entry++) {
    int64_t row = table_row(table, source->entry_rows[entry]);
    if (row >= 0) values[row - first] = is_erasing ? 0 : column_read(source, entry);
  }
}

bool table_next_run(const Table *table, int32_t column, Run *run) {
  const Column *source = &table->columns[column];
  if (!source->is_sparse) {
    run->count = (int32_t)min_i64(LANES, table->rows - run->cursor);
    if (run->count == 0) return false;
    run->values = table_read(table, column, run->cursor, run->count, run->buffer);
    for (int32_t i = 0; i < run->count; i++) run->rows[i] = (int32_t)run->cursor + i;
    run->cursor += run->count;
    return true;
  }
  run->values = run->buffer;
  for (run->count = 0; run->count < LANES && run->cursor < source->cells.shape.extent[0];
       run->cursor++) {
    run->rows[run->count] = (int32_t)table_row(table, source->entry_rows[run->cursor]);
    run->buffer[run->count] = column_read(source, run->cursor);
    run->count += run->rows[run->count] >= 0;
  }
  return run->count > 0;
}

typedef struct {
  const Table *table;
  int64_t first_row;
  uint64_t *hashes;  // [column]
} ColumnHashes;

static void hash_column(void *context, int64_t column, int32_t thread) {
  (void)thread;
  const ColumnHashes *work = context;
  uint64_t hash = 0;
  for (Run run = {0}; table_next_run(work->table, (int32_t)column, &run);) {
    for (int32_t i = 0; i < run.count; i++) {
      double value = run.values[i];
      if (value != 0)
        hash += hash_with(isnan(value) ? 1 : hash_with(0, bits_of(value)),
                          (uint64_t)(work->first_row + run.rows[i]));
    }
  }
  work->hashes[column] += hash;
}

bool table_hash_columns(Job *job, const Table *table, int64_t first_row, uint64_t *hashes) {
  ColumnHashes work = {table, first_row, NULL};
  work.hashes = hashes;
  return parallel_for_long(job, table->column_count, table_cells(table), hash_column, &work);
}

bool table_hash(Job *job, const Table *table, uint64_t *hash) {
  uint64_t *hashes = NULL;
  Shard shard;
  TRY(cluster_shard(job, table->rows, &shard));
  *hash = hash_with(*hash, (uint64_t)shard.total);
  RESERVE(job, hashes, table->column_count);
  CLEAR(hashes, table->column_count);
  // Stored rows are read a page at a time.
  int64_t at_once = table->store.cells ? table->store.page_rows : table->rows;
  for (int64_t first = 0; first < table->rows; first += at_once) {
    Table page = table_slice(*table, first, at_once);
    TRY(table_hash_columns(job, &page, shard.first + first, hashes));
  }
  TRY(cluster_sum(job, (int64_t *)hashes, table->column_count));
  for (int32_t j = 0; j < table->column_count; j++) *hash = hash_with(*hash, hashes[j]);
  job_free(job, hashes);
  return true;
}

double table_cells(const Table *table) {
  double cells = 0;
  for (int32_t j = 0; j < table->column_count; j++) cells += (double)table_column_cells(table, j);
  return cells;
}
