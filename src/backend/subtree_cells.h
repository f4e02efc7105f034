// Reads one feature's bins for the rows of a node, however it is stored.
#ifndef GBT_BACKEND_SUBTREE_CELLS_H
#define GBT_BACKEND_SUBTREE_CELLS_H

#include "subtree_node.h"

typedef struct {
  int32_t width;
  const uint8_t *dense;
  int64_t stride;  // between rows, in cells
  // A sparse feature's entries, by rising row.
  const int32_t *entry_rows;
  const uint16_t *entry_bins;
  int32_t entries;
  uint32_t zero_bin;
} Cells;

// A row's narrow cells share a cache line or two, which serve all the node's features.
MATHS Cells narrow_cells(const SubtreeInputs *inputs, const Feature *feature) {
  Cells cells = {1, inputs->by_row + feature->place, inputs->row_stride, NULL, NULL, 0, 0};
  return cells;
}

MATHS Cells feature_cells(const SubtreeInputs *inputs, const Feature *feature) {
  if (feature->width == 1) return narrow_cells(inputs, feature);
  Cells cells = {feature->width, NULL, 1, NULL, NULL, 0, 0};
  if (feature->width > 0) {
    cells.dense = first_cell(&inputs->layout, feature);
    cells.stride = cell_step(&inputs->layout, feature);
    return cells;
  }
  const SparseColumn *column = &inputs->sparse.columns[feature->place - inputs->dense];
  cells.entry_rows = inputs->sparse.rising_rows + column->start;
  cells.entry_bins = inputs->sparse.rising_bins + column->start;
  cells.entries = column->entries;
  cells.zero_bin = column->zero_bin;
  return cells;
}

MATHS uint32_t row_bin(const Cells *cells, const int32_t *cell_rows, int32_t row) {
  if (cells->width > 0) {
    return load_bin(cells->dense, cells->width,
                    (cell_rows ? cell_rows[row] - 1 : row) * cells->stride);
  }
  int32_t entry = 0;
  for (int32_t span = cells->entries; span > 1; span -= span / 2) {
    entry += cells->entry_rows[entry + span / 2] <= row ? span / 2 : 0;
  }
  bool has_entry = cells->entries > 0 && cells->entry_rows[entry] == row;
  return has_entry ? cells->entry_bins[entry] : cells->zero_bin;
}

// The bins of a node's rows. A sparse feature may list only some of them; the others are at zero.
typedef struct {
  uint32_t *bins;
  const int32_t *indices;  // of their rows in the node; null if all are there, in order
  int32_t count;
  uint32_t zero_bin;
} Staged;

// An index left by an earlier node is recognised by the different row that is there now.
MATHS int32_t stage_entries(const Node *node, const Cells *cells) {
  int32_t count = 0;
  FOR_ITEMS_IN_LOCKSTEP(entry, cells->entries) {
    int32_t row = cells->entry_rows[entry < cells->entries ? entry : 0],
            index = indices_in_node(node)[row];
    bool is_own = entry < cells->entries && index < node->count && node->rows[index] == row;
    int32_t at = warp_append(is_own, &count);
    if (!is_own) continue;
    node->workspace->staged_bins[at] = cells->entry_bins[entry];
    node->workspace->spare_rows[at] = index;
  }
  return count;
}

MATHS void stage_rows(const Node *node, const Cells cells, uint32_t *bins, int64_t stride) {
  const int32_t *rows = node->rows, count = node->count;
  if (node->cell_rows) {
    FOR_ITEMS(i, count) bins[i * stride] = row_bin(&cells, node->cell_rows, rows[i]);
  } else {
    FOR_ITEMS(i, count) bins[i * stride] = row_bin(&cells, NULL, rows[i]);
  }
}

// The usual storage gets its own copy of the loop.
MATHS void stage_feature(const Node *node, const Feature *feature, uint32_t *bins, int64_t stride) {
  if (feature->width == 1) {
    stage_rows(node, narrow_cells(node->inputs, feature), bins, stride);
  } else {
    stage_rows(node, feature_cells(node->inputs, feature), bins, stride);
  }
}

// A sparse feature with few entries is read by entry, and any other by row.
MATHS Staged stage_bins(const Node *node, const Feature *feature) {
  enum { ENTRIES_PER_LOOKUP = 8 };
  Staged staged = {node->workspace->staged_bins, NULL, node->count, MISSING_BIN};
  Cells cells = feature_cells(node->inputs, feature);
  if (cells.width == 0 && cells.entries / ENTRIES_PER_LOOKUP < node->count) {
    staged.indices = node->workspace->spare_rows;
    staged.count = stage_entries(node, &cells);
    staged.zero_bin = cells.zero_bin;
  } else {
    stage_feature(node, feature, staged.bins, 1);
  }
  return staged;
}

#endif
