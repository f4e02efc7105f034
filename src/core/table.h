// Raw data, as views of the caller's memory.
#ifndef GBT_CORE_TABLE_H
#define GBT_CORE_TABLE_H

#include "../maths/column.h"

typedef struct {
  const Column *columns;
  int32_t column_count;
  int64_t rows;
  const int32_t *selected;  // each row's number in the columns, from 1; null for all of them
} Table;

typedef struct {
  Table table;
  View labels;   // a matrix of doubles, with the table's rows
  View weights;  // one positive column; no data if all are 1
} Dataset;

static inline int64_t table_source_row(const Table *table, int64_t row) {
  return table->selected ? table->selected[row] - 1 : row;
}

// The values of `count` rows from `first`: in place where they are plain doubles, else in `buffer`.
static inline const double *table_read(const Table *table, int32_t column, int64_t first,
                                       int32_t count, double *buffer) {
  const Column *source = &table->columns[column];
  const View *cells = &source->cells;
  if (cells->type == ELEMENT_F64 && cells->shape.stride[0] == 1 && !table->selected) {
    return (const double *)cells->data + cells->shape.origin + first;
  }
  for (int32_t i = 0; i < count; i++) {
    buffer[i] = column_read(source, table_source_row(table, first + i));
  }
  return buffer;
}

#endif
