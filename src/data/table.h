// Raw data, as views of the caller's memory.
#ifndef GBT_DATA_TABLE_H
#define GBT_DATA_TABLE_H

#include "../base/job.h"
#include "../maths/column.h"
#include "../maths/rng.h"

// Binned rows, one after another. A page is a run of them.
typedef struct {
  const uint8_t *cells;
  int64_t rows;
  int64_t stride;
  int64_t page_rows;
  bool is_mapped;
} Store;

typedef struct {
  const Column *columns;
  int32_t column_count;
  int64_t rows;
  const int32_t *selected;       // each row's number in the columns, rising from 1; null for all
  const int32_t *row_of_source;  // its inverse, or -1; only for selected rows of sparse columns
  int64_t skipped;               // rows before its first, in a slice
  Store store;                   // what the columns read, if they are binned
  bool absent_is_missing;        // in sparse columns, instead of zero; only for prediction
} Table;

typedef struct {
  Table table;
  View labels;            // a matrix of doubles, with the table's rows
  bool has_masks;         // whether any label is NaN
  View weights;           // one positive column; no data if all are 1
  View offset;            // one column, or one for each output; no data if there is none
  const int32_t *groups;  // each row's, from 0; or null
} Dataset;

// An output's score before any tree.
MATHS double first_score(const View *offset, int64_t row, int32_t output, double intercept) {
  if (!offset->data) return intercept;
  return intercept + *matrix_column(offset, row, offset->shape.extent[1] > 1 ? output : 0);
}

static inline double row_weight(const Dataset *set, int64_t row) {
  return set->weights.data ? *matrix_column(&set->weights, row, 0) : 1;
}

static inline int64_t table_source_row(const Table *table, int64_t row) {
  return table->selected ? table->selected[table->skipped + row] - 1 : table->skipped + row;
}

static inline int64_t table_row(const Table *table, int64_t source_row) {
  return (table->selected ? table->row_of_source[source_row] : source_row) - table->skipped;
}

// Up to `rows` rows from `first`. Sparse columns of a slice are for table_read alone.
static inline Table table_slice(Table table, int64_t first, int64_t rows) {
  table.skipped += first;
  table.rows = min_i64(rows, table.rows - first);
  return table;
}

// How many cells a pass over a column reads, and over them all.
static inline int64_t table_column_cells(const Table *table, int32_t column) {
  const Column *source = &table->columns[column];
  return source->is_sparse ? source->cells.shape.extent[0] : table->rows;
}
double table_cells(const Table *table);

// Writes a sparse column over the zeros of `count` rows from `first`, or erases its entries again.
void table_spread(const Table *table, int32_t column, int64_t first, int32_t count, double *values,
                  bool is_erasing);

double table_value(const Table *table, int32_t column, int64_t row);

// Whether a column's values are plain doubles, one after another.
static inline bool table_is_plain(const Table *table, int32_t column) {
  const Column *source = &table->columns[column];
  return source->cells.type == ELEMENT_F64 && source->cells.shape.stride[0] == 1 &&
         !source->is_sparse && !table->selected;
}

// Of such a column, from row `first`.
static inline const double *table_in_place(const Table *table, int32_t column, int64_t first) {
  const View *cells = &table->columns[column].cells;
  return (const double *)cells->data + cells->shape.origin + table->skipped + first;
}

// The values of `count` rows from `first`: in place if they can be, else in `buffer`.
static inline const double *table_read(const Table *table, int32_t column, int64_t first,
                                       int32_t count, double *buffer) {
  const Column *source = &table->columns[column];
  if (table_is_plain(table, column)) return table_in_place(table, column, first);
  if (source->is_sparse) {
    CLEAR(buffer, count);
    table_spread(table, column, first, count, buffer, false);
    return buffer;
  }
  for (int32_t i = 0; i < count; i++) {
    buffer[i] = column_read(source, table_source_row(table, first + i));
  }
  return buffer;
}

static inline void table_copy(const Table *table, int32_t column, int64_t first, int32_t count,
                              double *values) {
  const double *read = table_read(table, column, first, count, values);
  if (read != values) COPY(values, read, count);
}

// Some of a column's cells, in the order of their rows. Zero it to start.
typedef struct {
  int64_t cursor;
  int32_t count;
  const double *values;
  int32_t rows[LANES];
  double buffer[LANES];
} Run;

// False at the end. The cells that a sparse column leaves out are skipped.
bool table_next_run(const Table *table, int32_t column, Run *run);

// Adds each column's values to its hash, as rows from `first_row` of a longer table.
bool table_hash_columns(Job *job, const Table *table, int64_t first_row, uint64_t *hashes);

// Mixes every value into `hash`, alike for a sparse table, its dense copy and its shards.
bool table_hash(Job *job, const Table *table, uint64_t *hash);

#endif
