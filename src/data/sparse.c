#include "sparse.h"

#include "../base/parallel.h"
#include "../base/sort.h"

typedef struct {
  const Binning *binning;
  const Dataset *sets;
  SparseBins *sparse;
  uint64_t *keys;  // [thread][2][most_entries]; null while entries are only counted
} EntryLists;

// Counts a set's entries, and lists the first `room` of them as bin << 32 | row.
static int32_t list_entries(const EntryLists *lists, const SparseColumn *column, int32_t set,
                            uint64_t *keys, int32_t room) {
  const Binning *binning = lists->binning;
  const Table *table = &lists->sets[set].table;
  uint64_t first_row = (uint64_t)(set * lists->sets[0].table.rows);
  int32_t count = 0;
  for (Run run = {0}; table->rows > 0 && table_next_run(table, column->feature, &run);) {
    uint32_t bins[LANES];
    find_bins(&binning->features[column->feature], binning->cuts, run.values, run.count, bins);
    for (int32_t i = 0; i < run.count; i++) {
      if (bins[i] == column->zero_bin) continue;
      if (count < room) keys[count] = (uint64_t)bins[i] << 32 | (first_row + (uint64_t)run.rows[i]);
      count++;
    }
  }
  return count;
}

static void count_column(void *context, int64_t index, int32_t thread) {
  (void)thread;
  const EntryLists *lists = context;
  const Binning *binning = lists->binning;
  SparseColumn *column = &lists->sparse->columns[index];
  const double zero = 0;
  column->feature = binning->stored[binning->dense + index];
  find_bins(&binning->features[column->feature], binning->cuts, &zero, 1, &column->zero_bin);
  column->training_entries = list_entries(lists, column, 0, NULL, 0);
  column->entries = column->training_entries + list_entries(lists, column, 1, NULL, 0);
}

static void fill_column(void *context, int64_t index, int32_t thread) {
  const EntryLists *lists = context;
  const SparseBins *sparse = lists->sparse;
  const SparseColumn *column = &sparse->columns[index];
  uint64_t *keys = lists->keys + 2LL * thread * sparse->most_entries;
  sort_keys(keys, keys + sparse->most_entries,
            list_entries(lists, column, 0, keys, column->entries));
  list_entries(lists, column, 1, keys + column->training_entries, column->entries);
  for (int32_t i = 0; i < column->entries; i++) {
    sparse->rows[column->start + i] = (int32_t)(keys[i] & UINT32_MAX);
    sparse->bins[column->start + i] = (uint16_t)(keys[i] >> 32);
  }
}

bool sparse_create(Job *job, const Binning *binning, const Dataset *sets, SparseBins *sparse) {
  *sparse = (SparseBins){.count = binning->count - binning->dense};
  if (sparse->count == 0) return true;
  EntryLists lists = {binning, sets, sparse, NULL};
  double cells = 10 * (table_cells(&sets[0].table) + table_cells(&sets[1].table));
  RESERVE(job, sparse->columns, sparse->count);
  TRY(parallel_for_long(job, sparse->count, cells, count_column, &lists));
  for (int32_t i = 0; i < sparse->count; i++) {
    SparseColumn *column = &sparse->columns[i];
    column->start = sparse->entries;
    sparse->entries += column->entries;
    sparse->most_entries = (int32_t)max_i64(sparse->most_entries, column->entries);
    sparse->most_bins =
        (int32_t)max_i64(sparse->most_bins, binning->features[column->feature].bins);
  }
  RESERVE(job, sparse->rows, sparse->entries);
  RESERVE(job, sparse->bins, sparse->entries);
  RESERVE(job, lists.keys, 2LL * job->threads * sparse->most_entries);
  TRY(parallel_for_long(job, sparse->count, cells, fill_column, &lists));
  job_free(job, lists.keys);
  return true;
}

static void order_column(void *context, int64_t index, int32_t thread) {
  const EntryLists *lists = context;
  const SparseBins *sparse = lists->sparse;
  int64_t start = sparse->columns[index].start, count = sparse->columns[index].entries;
  uint64_t *keys = lists->keys + 2LL * thread * sparse->most_entries;
  for (int64_t i = 0; i < count; i++) {
    keys[i] = (uint64_t)sparse->rows[start + i] << 16 | sparse->bins[start + i];
  }
  sort_keys(keys, keys + sparse->most_entries, count);
  for (int64_t i = 0; i < count; i++) {
    sparse->rising_rows[start + i] = (int32_t)(keys[i] >> 16);
    sparse->rising_bins[start + i] = (uint16_t)keys[i];
  }
}

bool sparse_order_by_row(Job *job, SparseBins *sparse) {
  EntryLists lists = {.sparse = sparse};
  RESERVE(job, sparse->rising_rows, sparse->entries);
  RESERVE(job, sparse->rising_bins, sparse->entries);
  RESERVE(job, lists.keys, 2LL * job->threads * sparse->most_entries);
  TRY(parallel_for_long(job, sparse->count, 10 * (double)sparse->entries, order_column, &lists));
  job_free(job, lists.keys);
  return true;
}
