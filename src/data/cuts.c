#include "cuts.h"

#include "../base/parallel.h"
#include "../base/sort.h"
#include "../maths/route.h"
#include "sample.h"

enum { MIN_SAMPLE = 32768, SAMPLE_PER_BIN = 128, PREFETCH_AHEAD = 32 };

// With fewer sampled rows than this for each bin, outside the frequent values, cuts would be
// uneven.
enum { FEWEST_PER_BIN = 16 };

typedef struct {
  const Table *table;
  const Table *first_values;
  const int32_t *levels;
  int32_t max_bins;
  int32_t *sample;
  uint32_t *sampled;  // the same rows, as a set
  int64_t sample_size;
  FirstValues *firsts;  // [thread]
  uint64_t *scratch;
  int64_t room;  // keys in each of a thread's two buffers
  double *cuts;
  const int64_t *starts;
  int32_t *counts;
} CutSearch;

// A column's distinct values as rising keys, and how often the sample holds each.
typedef struct {
  uint64_t *keys;
  uint64_t *frequency;
  int64_t count;
  bool is_complete;  // the column has no other value
} Values;

static int64_t sample_dense(const CutSearch *search, int32_t column, uint64_t *keys) {
  const Table *table = search->table;
  const Column source = table->columns[column];
  int64_t step = source.cells.shape.stride[0] * element_size(source.cells.type);
  const char *cells =
      (const char *)source.cells.data + source.cells.shape.origin * element_size(source.cells.type);
  const bool is_plain = table_is_plain(table, column);
  int64_t present = 0;
  for (int64_t i = 0, size = search->sample_size; i < size; i++) {
    if (i + PREFETCH_AHEAD < size) {
      __builtin_prefetch(cells +
                         table_source_row(table, search->sample[i + PREFETCH_AHEAD]) * step);
    }
    int32_t row = search->sample[i];
    double value = is_plain ? *table_in_place(table, column, row)
                            : column_read(&source, table_source_row(table, row));
    keys[present] = key_of(value);
    present += !isnan(value);
  }
  return present;
}

// The sampled rows that have no entry get one key between them; `*more_zeros` counts the rest.
static int64_t sample_sparse(const CutSearch *search, int32_t column, uint64_t *keys,
                             uint64_t *more_zeros) {
  int64_t present = 0, zeros = search->sample_size;
  for (Run run = {0}; table_next_run(search->table, column, &run);) {
    for (int32_t i = 0; i < run.count; i++) {
      if (!set_has(search->sampled, (uint32_t)run.rows[i])) continue;
      zeros--;
      if (!isnan(run.values[i])) keys[present++] = key_of(run.values[i]);
    }
  }
  if (zeros > 0) {
    keys[present++] = key_of(0);
    *more_zeros = (uint64_t)zeros - 1;
  }
  return present;
}

static Values sample_values(const CutSearch *search, int32_t column, uint64_t *scratch) {
  const Table *table = search->table;
  Values values = {scratch, scratch + search->room, 0,
                   search->sample_size == table->rows && !search->first_values};
  uint64_t more_zeros = 0;
  int64_t present = table->columns[column].is_sparse
                        ? sample_sparse(search, column, values.keys, &more_zeros)
                        : sample_dense(search, column, values.keys);
  sort_keys(values.keys, values.frequency, present);
  for (int64_t begin = 0, end = 0; begin < present; begin = end) {
    uint64_t key = values.keys[begin];
    for (end++; end < present && values.keys[end] == key;) end++;
    values.keys[values.count] = key;
    values.frequency[values.count++] =
        (uint64_t)(end - begin) + (key == key_of(0) ? more_zeros : 0);
  }
  return values;
}

// Adds those of the column's first values that the sample missed, as one row each.
static void add_rare_values(const CutSearch *search, int32_t column, FirstValues *firsts,
                            Values *values) {
  first_values_find(firsts, search->first_values ? search->first_values : search->table, column,
                    UINT64_MAX);
  values->is_complete = firsts->count < firsts->room;
  KeyedRow *missed = firsts->values;
  int64_t count = 0;
  for (int64_t i = 0; i < firsts->count; i++) {
    uint64_t key = (uint64_t)missed[i].row;
    int64_t through = count_at_most(values->keys, sizeof key, values->count, key);
    if (through == 0 || values->keys[through - 1] != key) missed[count++] = (KeyedRow){key, 1};
  }
  sort_rows(missed, missed + count, count);
  int64_t sampled = values->count;
  values->count += count;
  for (int64_t at = values->count - 1; count > 0; at--) {
    bool is_sampled = sampled > 0 && values->keys[sampled - 1] > missed[count - 1].key;
    values->keys[at] = is_sampled ? values->keys[--sampled] : missed[--count].key;
    values->frequency[at] = is_sampled ? values->frequency[sampled] : 1;
  }
}

// The cut below value i. If unseen values may lie between the two, only a cut at the upper one
// bins them alike under any rising transform of the column.
static double cut_below(const Values *values, int64_t i) {
  double low = number_of(values->keys[i - 1]), high = number_of(values->keys[i]);
  double middle = low / 2 + high / 2;
  return values->is_complete && middle > low && middle <= high ? middle : high;
}

// A heavy value has more rows than a bin's share, yet takes one bin. The light ones share the rest.
typedef struct {
  uint64_t most_light;  // the highest frequency of a light value
  uint64_t light_rows;
  int64_t light_runs;  // which the heavy values part
  int64_t light_bins;
} BinShares;

static BinShares share_bins(const Values *values, int32_t bins) {
  BinShares shares = {UINT64_MAX, 0, values->count > 0, bins};
  uint64_t bound = 0;  // on the frequencies
  for (int64_t i = 0; i < values->count; i++) {
    shares.light_rows += values->frequency[i];
    bound |= values->frequency[i];
  }
  for (;;) {
    uint64_t most_light = (uint64_t)divide_up((int64_t)shares.light_rows, shares.light_bins);
    if (most_light >= shares.most_light || most_light >= bound) return shares;
    shares = (BinShares){most_light, 0, 0, bins};
    for (int64_t i = 0; i < values->count; i++) {
      bool is_light = values->frequency[i] <= most_light;
      shares.light_rows += is_light ? values->frequency[i] : 0;
      shares.light_runs += is_light && (i == 0 || values->frequency[i - 1] > most_light);
      shares.light_bins -= !is_light;
    }
  }
}

// Cuts the `rows` of the values from `begin` to `end` into even bins.
static int32_t cut_evenly(const Values *values, int64_t begin, int64_t end, uint64_t rows,
                          int64_t bins, double *cuts) {
  uint64_t filled = 0;
  int32_t count = 0;
  for (int64_t i = begin; i < end && count < bins - 1; i++) {
    if (filled > 0 && (2 * filled + values->frequency[i]) * (uint64_t)(bins - count) > 2 * rows) {
      cuts[count++] = cut_below(values, i);
      rows -= filled;
      filled = 0;
    }
    filled += values->frequency[i];
  }
  return count;
}

// A run of light values gets bins by its rows, and at least one unless runs are many. With none, it
// joins a heavy neighbour.
static int32_t quantile_cuts(const Values *values, BinShares shares, double *cuts) {
  int64_t least = 2 * shares.light_runs <= shares.light_bins, assigned = 0;
  uint64_t pool = (uint64_t)(shares.light_bins - least * shares.light_runs), rows_through = 0;
  uint64_t all_rows = (uint64_t)max_i64(1, (int64_t)shares.light_rows);
  int32_t count = 0;
  bool has_bin = false;
  for (int64_t begin = 0, end = 0; begin < values->count; begin = end) {
    uint64_t rows = 0;
    while (end < values->count && values->frequency[end] <= shares.most_light)
      rows += values->frequency[end++];
    rows_through += rows;
    int64_t due = (int64_t)((rows_through * pool + all_rows / 2) / all_rows);
    int64_t bins = rows > 0 ? least + due - assigned : 1;
    end += rows == 0;
    if (bins > 0 && has_bin) cuts[count++] = cut_below(values, begin);
    has_bin |= bins > 0;
    int32_t inner = cut_evenly(values, begin, end, rows, bins, cuts + count);
    count += inner;
    // What a run cannot use passes to the next.
    if (rows > 0 && bins > 0) assigned += inner + 1 - least;
  }
  return count;
}

// Even bins would leave all of a long tail in one. So a row that is among the last TAIL_BINS bins'
// worth counts for more, in inverse proportion to the rows beyond it. Bins then shrink by a steady
// ratio toward each end, down to about FEWEST_IN_TAIL rows. Only the order of the values matters.
static void favour_tails(const Values *values, int32_t bins) {
  enum { TAIL_BINS = 2, FEWEST_IN_TAIL = 4, TAIL_FLOOR = TAIL_BINS * FEWEST_IN_TAIL };
  enum { AMPLE_BINS = 128, ROW_WEIGHT = 64 };
  BinShares shares = share_bins(values, bins);
  // Few bins have less to spare.
  int64_t tail = TAIL_BINS * (int64_t)shares.light_rows / max_i64(shares.light_bins, AMPLE_BINS);
  int64_t below = 0, above = 0;
  for (int64_t i = 0; i < values->count; i++) above += (int64_t)values->frequency[i];
  for (int64_t i = 0; i < values->count && tail > TAIL_FLOOR; i++) {
    int64_t rows = (int64_t)values->frequency[i];
    above -= rows;
    int64_t beyond = max_i64(min_i64(below, above) + rows / 2, TAIL_FLOOR);
    values->frequency[i] *= beyond < tail ? (uint64_t)(ROW_WEIGHT * tail / beyond) : ROW_WEIGHT;
    below += rows;
  }
}

static bool has_few_light_rows(const Values *values, int32_t bins) {
  return values->count <= bins ||
         share_bins(values, bins).light_rows < (uint64_t)FEWEST_PER_BIN * (uint64_t)bins;
}

static void cut_column(void *context, int64_t task, int32_t thread) {
  const CutSearch *search = context;
  int32_t column = (int32_t)task;
  search->counts[column] = 0;
  if (search->levels[column] > 0) return;
  double *cuts = search->cuts + search->starts[column];
  Values values = sample_values(search, column, search->scratch + 2 * search->room * thread);
  if (!values.is_complete && has_few_light_rows(&values, search->max_bins))
    add_rare_values(search, column, &search->firsts[thread], &values);
  if (values.count > search->max_bins) {
    favour_tails(&values, search->max_bins);
    search->counts[column] = quantile_cuts(&values, share_bins(&values, search->max_bins), cuts);
    return;
  }
  for (int64_t i = 1; i < values.count; i++) cuts[search->counts[column]++] = cut_below(&values, i);
}

int64_t cut_sample_size(int32_t max_bins) {
  return max_i64(MIN_SAMPLE, (int64_t)SAMPLE_PER_BIN * max_bins);
}

bool find_cuts(Job *job, const Table *table, const Table *first_values, const int32_t *levels,
               int32_t max_bins, const int64_t *starts, double *cuts, int32_t *counts) {
  CutSearch search = {.starts = starts,
                      .table = table,
                      .first_values = first_values,
                      .levels = levels,
                      .max_bins = max_bins};
  search.cuts = cuts;
  search.counts = counts;
  search.sample_size = min_i64(table->rows, cut_sample_size(max_bins));
  // As many as the first pass over a source of batches keeps.
  int64_t first_count =
      min_i64((int64_t)FEWEST_PER_BIN * max_bins, (first_values ? first_values : table)->rows) + 1;
  TRY(first_values_create(job, first_count, &search.firsts));
  search.room = search.sample_size + first_count;
  RESERVE(job, search.scratch, 2 * search.room * job->threads);
  Sample sample;
  TRY(sample_rows(job, cut_key(), table->rows, search.sample_size, &sample));
  search.sample = sample.rows;
  RESERVE(job, search.sampled, table->rows / 32 + 1);
  CLEAR(search.sampled, table->rows / 32 + 1);
  for (int64_t i = 0; i < search.sample_size; i++)
    set_add(search.sampled, (uint32_t)search.sample[i]);
  double cells = table_cells(table) * (1 + 20 * (double)search.sample_size / (double)table->rows);
  TRY(parallel_for_long(job, table->column_count, cells, cut_column, &search));
  first_values_free(job, search.firsts);
  job_free(job, search.scratch);
  job_free(job, search.sample);
  job_free(job, search.sampled);
  return true;
}
