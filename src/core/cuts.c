#include "cuts.h"

#include "../maths/route.h"
#include "parallel.h"
#include "sample.h"
#include "sort.h"

enum { MIN_SAMPLE = 32768, SAMPLE_PER_BIN = 128, PREFETCH_AHEAD = 32 };

typedef struct {
  const Table *table;
  const Table *first_values;
  const int32_t *levels;
  int32_t max_bins;
  int32_t *sample;
  uint32_t *sampled;  // the same rows, as a set
  int64_t sample_size;
  int32_t set_bits;  // log2 of the slots in a set of distinct values
  uint64_t *scratch;
  int64_t room;  // keys in each of a thread's two buffers
  double *cuts;
  const int64_t *starts;
  int32_t *counts;
} CutSearch;

// A column's distinct values as rising keys, and how often the sample holds each.
typedef struct {
  uint64_t *keys;
  uint64_t *tally;
  int64_t count;
  bool is_complete;  // the column has no other value
} Values;

static int64_t sample_dense(const CutSearch *search, int32_t column, uint64_t *keys) {
  const Table *table = search->table;
  const Column source = table->columns[column];
  int64_t step = source.cells.shape.stride[0] * element_size(source.cells.type);
  const char *cells =
      (const char *)source.cells.data + source.cells.shape.origin * element_size(source.cells.type);
  int64_t present = 0;
  for (int64_t i = 0; i < search->sample_size; i++) {
    if (i + PREFETCH_AHEAD < search->sample_size) {
      __builtin_prefetch(cells +
                         table_source_row(table, search->sample[i + PREFETCH_AHEAD]) * step);
    }
    double value = column_read(&source, table_source_row(table, search->sample[i]));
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
  sort_keys(values.keys, values.tally, present);
  for (int64_t i = 0; i < present; i++) {
    if (values.count > 0 && values.keys[i] == values.keys[values.count - 1]) {
      values.tally[values.count - 1]++;
    } else {
      values.keys[values.count] = values.keys[i];
      values.tally[values.count] = 1 + (values.keys[i] == key_of(0) ? more_zeros : 0);
      values.count++;
    }
  }
  return values;
}

// An open-addressed set of keys. No number has the key 0, which marks a free slot.
static inline bool set_insert(uint64_t *slots, int32_t bits, uint64_t key) {
  uint64_t at = ((key ^ key >> 32) * 0x9E3779B97F4A7C15ULL) >> (64 - bits);
  for (; slots[at] != key; at = (at + 1) & ((1ULL << bits) - 1)) {
    if (slots[at] == 0) {
      slots[at] = key;
      return true;
    }
  }
  return false;
}

static inline void meet_value(const CutSearch *search, Values *values, double value) {
  if (isnan(value) || !set_insert(values->tally, search->set_bits, key_of(value))) return;
  values->is_complete = values->count < search->max_bins;
  if (values->is_complete) values->keys[values->count++] = key_of(value);
}

// Gives the spare bins to values that the sample missed, in the order of their rows.
static void add_rare_values(const CutSearch *search, int32_t column, Values *values) {
  const Table *table = search->first_values ? search->first_values : search->table;
  uint64_t *slots = values->tally;
  CLEAR(slots, 1LL << search->set_bits);
  for (int64_t i = 0; i < values->count; i++) set_insert(slots, search->set_bits, values->keys[i]);
  values->is_complete = true;
  int64_t next_row = 0;
  for (Run run = {0}; values->is_complete && table_next_run(table, column, &run);) {
    for (int32_t i = 0; i < run.count && values->is_complete; i++) {
      if (run.rows[i] > next_row) meet_value(search, values, 0);
      meet_value(search, values, run.values[i]);
      next_row = run.rows[i] + 1;
    }
  }
  if (values->is_complete && next_row < table->rows) meet_value(search, values, 0);
  sort_keys(values->keys, values->tally, values->count);
}

// The cut below value i. If unseen values may lie between the two, only a cut at the upper one
// bins them alike under any rising transform of the column.
static double cut_below(const Values *values, int64_t i) {
  double low = number_of(values->keys[i - 1]), high = number_of(values->keys[i]);
  double middle = low / 2 + high / 2;
  return values->is_complete && middle > low && middle <= high ? middle : high;
}

// A frequent value fills one bin and no more, so its tally is capped at a bin's share of the
// capped total. Returns that cap.
static uint64_t cap_tallies(const Values *values, int32_t bins, uint64_t *total) {
  uint64_t cap = UINT64_MAX;
  for (;;) {
    uint64_t light = 0, heavy = 0;
    for (int64_t i = 0; i < values->count; i++) {
      bool is_heavy = values->tally[i] > cap;
      light += is_heavy ? 0 : values->tally[i];
      heavy += is_heavy;
    }
    *total = light + heavy * cap;
    uint64_t shared = (uint64_t)max_i64(1, bins - (int64_t)heavy);
    uint64_t share = (light + shared - 1) / shared;
    if (share >= cap) return cap;
    cap = share;
  }
}

static int32_t quantile_cuts(const Values *values, int32_t bins, double *cuts) {
  uint64_t remaining = 0, filled = 0;
  uint64_t cap = cap_tallies(values, bins, &remaining);
  int32_t count = 0;
  for (int64_t i = 0; i < values->count && count < bins - 1; i++) {
    bool is_heavy = values->tally[i] > cap;
    uint64_t tally = is_heavy ? cap : values->tally[i];
    bool is_full = (2 * filled + tally) * (uint64_t)(bins - count) > 2 * remaining;
    if (filled > 0 && (is_heavy || is_full)) {
      cuts[count++] = cut_below(values, i);
      remaining -= filled;
      filled = 0;
    }
    filled += tally;
  }
  return count;
}

static void cut_column(void *context, int64_t task, int32_t thread) {
  const CutSearch *search = context;
  int32_t column = (int32_t)task;
  search->counts[column] = 0;
  if (search->levels[column] > 0) return;
  double *cuts = search->cuts + search->starts[column];
  Values values = sample_values(search, column, search->scratch + 2 * search->room * thread);
  if (values.count > search->max_bins) {
    search->counts[column] = quantile_cuts(&values, search->max_bins, cuts);
    return;
  }
  if (!values.is_complete) add_rare_values(search, column, &values);
  for (int64_t i = 1; i < values.count; i++) cuts[search->counts[column]++] = cut_below(&values, i);
}

int64_t cut_sample_size(int32_t max_bins) {
  return max_i64(MIN_SAMPLE, (int64_t)SAMPLE_PER_BIN * max_bins);
}

static int32_t set_bits(int64_t max_bins) { return bit_length((uint64_t)max_bins) + 4; }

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
  search.set_bits = set_bits(max_bins);
  search.room = max_i64(search.sample_size, 1LL << search.set_bits);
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
  job_free(job, search.scratch);
  job_free(job, search.sample);
  job_free(job, search.sampled);
  return true;
}

typedef struct {
  const Table *batch;
  MutableView first_values;
  uint64_t *slots;  // [thread]
} Noting;

static void note_column(void *context, int64_t column, int32_t thread) {
  const Noting *noting = context;
  int64_t room = noting->first_values.shape.extent[0], count = 0;
  int32_t bits = set_bits(room - 1);
  double *values = mutable_column(&noting->first_values, 0, column);
  uint64_t *slots = noting->slots + ((int64_t)thread << bits);
  if (!isnan(values[room - 1])) return;
  CLEAR(slots, 1LL << bits);
  for (; !isnan(values[count]); count++) set_insert(slots, bits, key_of(values[count]));
  int64_t next_row = 0;
  for (Run run = {0}; count < room && table_next_run(noting->batch, (int32_t)column, &run);) {
    for (int32_t i = 0; i < run.count && count < room; i++) {
      if (run.rows[i] > next_row && set_insert(slots, bits, key_of(0))) values[count++] = 0;
      double value = run.values[i];
      if (count < room && !isnan(value) && set_insert(slots, bits, key_of(value)))
        values[count++] = value;
      next_row = run.rows[i] + 1;
    }
  }
  if (count < room && next_row < noting->batch->rows && set_insert(slots, bits, key_of(0)))
    values[count] = 0;
}

bool note_first_values(Job *job, const Table *batch, MutableView first_values) {
  Noting noting = {batch, first_values, NULL};
  RESERVE(job, noting.slots, (int64_t)job->threads << set_bits(first_values.shape.extent[0] - 1));
  return parallel_for_long(job, batch->column_count, table_cells(batch), note_column, &noting);
}
