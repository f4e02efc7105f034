// The bins of sparse features: only the cells that are not in the bin of zero.
//
// Such features get no histograms, which for 50,000 columns would take 200 MB a node. A step reads
// each one's entries instead, and searches the nodes that they fall in.
#ifndef GBT_DATA_SPARSE_H
#define GBT_DATA_SPARSE_H

#include "../maths/route.h"
#include "binning.h"

// Its entries of training rows come first, in the order of their bins.
typedef struct {
  int64_t start;
  int32_t training_entries;
  int32_t entries;
  int32_t feature;
  uint32_t zero_bin;
} SparseColumn;

typedef struct {
  SparseColumn *columns;  // in the order of storage
  int32_t count;
  int32_t *rows;  // [entry], where validation follows training
  uint16_t *bins;
  // The same entries with each column's in the order of their rows; only for forests.
  int32_t *rising_rows;
  uint16_t *rising_bins;
  int64_t entries;
  int32_t most_entries;  // of a column
  int32_t most_bins;
} SparseBins;

// `sets` are the training and the validation rows.
bool sparse_create(Job *job, const Binning *binning, const Dataset *sets, SparseBins *sparse);

bool sparse_order_by_row(Job *job, SparseBins *sparse);

// A split of a sparse feature marks the rows that do not go the way of zero with a 1, in a spare
// column of bytes. This is the split of that column, on which 0 is the missing bin.
typedef struct {
  bool missing_left;
  uint32_t position;
} MarkSplit;

MATHS MarkSplit mark_split(const SparseColumn *column, uint32_t position) {
  MarkSplit split = {column->zero_bin <= position, column->zero_bin > position};
  return split;
}

MATHS bool is_marked(const SparseColumn *column, uint32_t bin, uint32_t position,
                     bool missing_left) {
  return bin_goes_left(bin, position, missing_left) != (column->zero_bin <= position);
}

#endif
