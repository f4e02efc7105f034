// Binned rows in memory or in a cache file. Both hold a header, the rows, and some padding.
#ifndef GBT_DATA_STORE_H
#define GBT_DATA_STORE_H

#include "binning.h"

enum { STORE_HEADER = 64, STORE_PADDING = 64 };

static inline int64_t store_size(const Binning *binning, int64_t rows) {
  return STORE_HEADER + round_up(rows * binning->page_stride, 8) + STORE_PADDING;
}

// Bins a table's dense features into rows.
bool store_pack(Job *job, const Binning *binning, const Table *table, uint8_t *cells);

// Writes the header that the rest of a store of `rows` rows calls for.
bool store_header(Job *job, const Binning *binning, int64_t rows, const uint8_t *store,
                  uint8_t *header);

// Checks a store of `size` bytes against its header. `name` is for errors.
bool store_check(Job *job, const Binning *binning, int64_t rows, const uint8_t *store, int64_t size,
                 const char *name);

// Points the table and its `columns` at a store.
void store_open(const Binning *binning, const uint8_t *store, Column *columns, Table *table);

// Bins a raw table into a store of the job's. Only its `store` and rows can be used afterwards.
bool store_table(Job *job, const Binning *binning, Table *table);

static inline const uint8_t *stored_row(const Table *table, int64_t row) {
  return table->store.cells + table_source_row(table, row) * table->store.stride;
}

// Copies the listed rows or, without a list, those from `first`.
void store_gather(const Job *job, const Table *table, const int32_t *rows, int64_t first,
                  int64_t count, uint8_t *cells);

// Starts to read rows from the disk, if that is where they are.
void store_prefetch(const Table *table, int64_t first, int64_t count);

// What has been read since the tests or a benchmark last asked.
typedef struct {
  double passes;  // over the pages
  double streamed_bytes;
} Traffic;

Traffic *store_traffic(void);

#endif
