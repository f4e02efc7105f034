#include "store.h"

#include "../base/parallel.h"

enum { STORE_VERSION = 1, TILE_ROWS = 64, TASK_BYTES = 1 << 18, PREFETCH_AHEAD = 8 };

typedef struct {
  char magic[8];
  int64_t version;
  int64_t rows;
  int64_t stride;
  uint64_t checksum;  // of the rows, and of each feature's number of bins
} Header;

typedef struct {
  const Binning *binning;
  const Table *table;
  const int32_t *rows;
  int64_t first;
  int64_t count;
  int64_t task_rows;
  uint8_t *cells;
} Transfer;

static void pack_rows(void *context, int64_t task, int32_t thread) {
  (void)thread;
  const Transfer *packing = context;
  const Binning *binning = packing->binning;
  int64_t stride = binning->page_stride, begin = task * packing->task_rows;
  int64_t end = min_i64(begin + packing->task_rows, packing->table->rows);
  CLEAR(packing->cells + begin * stride, (end - begin) * stride);
  for (int32_t place = 0; place < binning->dense; place++) {
    const Feature feature = binning->features[binning->stored[place]];
    for (int64_t first = begin; first < end; first += TILE_ROWS) {
      double buffer[TILE_ROWS];
      uint32_t bins[TILE_ROWS];
      int32_t count = (int32_t)min_i64(TILE_ROWS, end - first);
      find_bins(&feature, binning->cuts,
                table_read(packing->table, binning->stored[place], first, count, buffer), count,
                bins);
      uint8_t *cell = packing->cells + first * stride + feature.row_offset;
      for (int64_t i = 0; i < count; i++) store_bin(cell + i * stride, feature.width, 0, bins[i]);
    }
  }
}

bool store_pack(Job *job, const Binning *binning, const Table *table, uint8_t *cells) {
  Transfer packing = {binning, table,
                      .task_rows = round_up(TASK_BYTES / binning->page_stride + 1, TILE_ROWS)};
  packing.cells = cells;
  return parallel_for_long(job, divide_up(table->rows, packing.task_rows),
                           4.0 * (double)table->rows * binning->dense, pack_rows, &packing);
}

typedef struct {
  const uint8_t *bytes;
  int64_t size;
  uint64_t *sums;  // [task]
} Checksum;

// Each step is one-to-one, so a change to any one word changes the sum.
static void sum_bytes(void *context, int64_t task, int32_t thread) {
  (void)thread;
  const Checksum *checksum = context;
  uint64_t sum = 0;
  for (int64_t at = task * TASK_BYTES; at < min_i64((task + 1) * TASK_BYTES, checksum->size);
       at += 8) {
    uint64_t word;
    memcpy(&word, checksum->bytes + at, sizeof word);
    word = (word ^ (uint64_t)at) * 0xBF58476D1CE4E5B9ULL;
    sum += word ^ word >> 32;
  }
  checksum->sums[task] = sum;
}

bool store_header(Job *job, const Binning *binning, int64_t rows, const uint8_t *store,
                  uint8_t *header) {
  Checksum checksum = {store + STORE_HEADER, store_size(binning, rows) - STORE_HEADER, NULL};
  int64_t tasks = divide_up(checksum.size, TASK_BYTES);
  RESERVE(job, checksum.sums, tasks);
  TRY(parallel_for_long(job, tasks, (double)checksum.size / 8, sum_bytes, &checksum));
  Header own = {"gbtpage", STORE_VERSION, rows, binning->page_stride, 0};
  for (int64_t task = 0; task < tasks; task++)
    own.checksum = hash_with(own.checksum, checksum.sums[task]);
  for (int32_t j = 0; j < binning->count; j++) {
    own.checksum = hash_with(own.checksum, (uint64_t)binning->features[j].bins);
  }
  job_free(job, checksum.sums);
  CLEAR(header, STORE_HEADER);
  memcpy(header, &own, sizeof own);
  return true;
}

bool store_check(Job *job, const Binning *binning, int64_t rows, const uint8_t *store, int64_t size,
                 const char *name) {
  const char *fault = "is not of its full length";
  if (size == store_size(binning, rows)) {
    uint8_t header[STORE_HEADER];
    TRY(store_header(job, binning, rows, store, header));
    if (memcmp(header, store, STORE_HEADER) == 0) return true;
    fault = memcmp(header, store, offsetof(Header, rows)) == 0 ? "has been altered"
                                                               : "is not from this version of gbt";
  }
  return job_fail(job, "%s %s. Call `gbt_data()` again.", name, fault);
}

void store_open(const Binning *binning, const uint8_t *store, Column *columns, Table *table) {
  table->store.rows = table->rows;
  table->store.cells = store + STORE_HEADER;
  table->store.stride = binning->page_stride;
  Layout layout = {table->store.cells, 0, table->store.stride};
  for (int32_t j = 0; j < binning->count; j++) {
    const Feature *feature = &binning->features[j];
    columns[j] = (Column){
        .cells = {first_cell(&layout, feature), ELEMENT_I32, shape_vector(table->rows)},
        .bin_width = feature->width,
        .cuts = feature->kind == FEATURE_NUMERIC ? binning->cuts + feature->cut_start : NULL};
    columns[j].cells.shape.stride[0] = cell_step(&layout, feature);
  }
}

bool store_table(Job *job, const Binning *binning, Table *table) {
  if (table->store.cells || table->rows == 0) return true;
  uint8_t *cells = NULL;
  RESERVE(job, cells, table->rows * binning->page_stride + STORE_PADDING);
  TRY(store_pack(job, binning, table, cells));
  *table = (Table){.rows = table->rows,
                   .store = {cells, table->rows, binning->page_stride, table->rows, false}};
  return true;
}

static void gather_rows(void *context, int64_t task, int32_t thread) {
  (void)thread;
  const Transfer *gathering = context;
  const Table *table = gathering->table;
  const int32_t *rows = gathering->rows;
  int64_t stride = table->store.stride, begin = task * gathering->task_rows;
  int64_t end = min_i64(begin + gathering->task_rows, gathering->count);
  if (!rows && !table->selected) {
    COPY(gathering->cells + begin * stride, stored_row(table, gathering->first + begin),
         (end - begin) * stride);
    return;
  }
  for (int64_t i = begin; i < end; i++) {
    if (rows) __builtin_prefetch(stored_row(table, rows[min_i64(i + PREFETCH_AHEAD, end - 1)]));
    COPY(gathering->cells + i * stride, stored_row(table, rows ? rows[i] : gathering->first + i),
         stride);
  }
}

void store_gather(const Job *job, const Table *table, const int32_t *rows, int64_t first,
                  int64_t count, uint8_t *cells) {
  Transfer gathering = {NULL, table, rows, first, count, TASK_BYTES / table->store.stride + 1,
                        NULL};
  gathering.cells = cells;
  parallel_for(job, divide_up(count, gathering.task_rows),
               (double)(count * table->store.stride) / 8, gather_rows, &gathering);
}

void store_prefetch(const Table *table, int64_t first, int64_t count) {
  if (!table->store.is_mapped || first >= table->rows) return;
  const uint8_t *begin = stored_row(table, first);
  mapping_prefetch(begin, stored_row(table, min_i64(first + count, table->rows) - 1) - begin);
}

Traffic *store_traffic(void) {
  static Traffic traffic;
  return &traffic;
}
