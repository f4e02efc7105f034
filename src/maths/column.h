// One predictor: how its raw cells are read, and how they are binned and stored.
#ifndef GBT_MATHS_COLUMN_H
#define GBT_MATHS_COLUMN_H

#include "tensor.h"

MATHS uint32_t load_bin(const uint8_t *cells, int32_t width, int64_t row) {
  if (width == 1) return cells[row];
  if (width == 2) return ((const uint16_t *)(const void *)cells)[row];
  return ((const uint32_t *)(const void *)cells)[row];
}

typedef struct {
  View cells;  // rank 1
  // For a factor, the model's code (from 1; below 1 for missing) of each of the cells' codes.
  const int32_t *recode;
  int32_t recode_length;
  // A sparse column has cells only in these rising rows, from 0, and is zero elsewhere.
  bool is_sparse;
  const int32_t *entry_rows;
  // If not 0, the cells are bins of this width. A number's bin is read as its lower edge, which
  // every one of its `cuts` sends the same way as the value itself; a factor has no cuts.
  int32_t bin_width;
  const double *cuts;
} Column;

MATHS double column_read(const Column *column, int64_t row) {
  const View *cells = &column->cells;
  int64_t offset = cells->shape.origin + row * cells->shape.stride[0];
  if (column->bin_width > 0) {
    uint32_t bin = load_bin((const uint8_t *)cells->data, column->bin_width, offset);
    if (bin == 0) return (double)NAN;
    return !column->cuts ? bin : bin == 1 ? -(double)INFINITY : column->cuts[bin - 2];
  }
  if (!column->recode) return view_read(cells, offset);
  int32_t code = ((const int32_t *)cells->data)[offset];
  if (code < 1 || code > column->recode_length || column->recode[code - 1] < 1) return (double)NAN;
  return column->recode[code - 1];
}

typedef enum { FEATURE_NUMERIC, FEATURE_ONE_HOT, FEATURE_PARTITION } FeatureKind;

enum { MISSING_BIN = 0, BYTE_BINS = 256, SEARCH_WIDTH = 8 };

// Bin 0 is for missing values. A factor's other bins are its codes; a number's follow its cuts.
typedef struct {
  FeatureKind kind;
  int32_t bins;
  int32_t direction;      // of its monotone constraint: 1, -1 or 0
  int32_t width;          // bytes a cell: 1, 2 or 4; 0 for a sparse feature
  int32_t bytes_before;   // sum of the widths of the features stored before it
  int32_t row_offset;     // the same in a page's row, where each is aligned
  int32_t place;          // in the order of storage
  int32_t cut_start;      // of its bins - 2 cuts
  int32_t level_word;     // where its set lies among the level sets of all factors
  int64_t histogram_bin;  // bins before it in a histogram
  double smoothing;       // of a factor's levels: see level_weight
} Feature;

// The bins of all dense features, by column or, in a page, by row.
typedef struct {
  const uint8_t *cells;
  int64_t column_stride;
  int64_t row_stride;  // 0 if they are by column
} Layout;

MATHS const uint8_t *first_cell(const Layout *layout, const Feature *feature) {
  return layout->cells + (layout->row_stride > 0 ? feature->row_offset
                                                 : feature->bytes_before * layout->column_stride);
}

// From one row to the next, in cells.
MATHS int64_t cell_step(const Layout *layout, const Feature *feature) {
  return layout->row_stride > 0 ? layout->row_stride >> feature->width / 2 : 1;
}

// Keeps each channel of a histogram on a 32-byte boundary.
MATHS int32_t padded_bins(const Feature *feature) { return (feature->bins + 3) & ~3; }

MATHS int32_t level_set_words(const Feature *feature) {
  return feature->kind == FEATURE_NUMERIC ? 0 : (feature->bins + 31) / 32;
}

// A histogram is laid out [feature][channel][bin].
MATHS int64_t histogram_offset(const Feature *feature, int32_t channels, int32_t channel) {
  return feature->histogram_bin * channels + (int64_t)channel * padded_bins(feature);
}

// Finishes binary searches, each of the `span` bins that follow its `passed` cuts. Those of `width`
// values advance in lockstep, so that their loads overlap.
MATHS void search_cuts(const double *cuts, uint64_t span, const double *value, int32_t width,
                       const int64_t *passed, uint32_t *bin) {
  const double *next[SEARCH_WIDTH];
  UNROLLED for (int32_t i = 0; i < width; i++) next[i] = cuts + passed[i];
  for (; span > 1; span -= span / 2) {
    uint64_t half = span / 2;
    UNROLLED for (int32_t i = 0; i < width; i++) next[i] +=
        half & -(uint64_t)(next[i][half - 1] <= value[i]);
  }
  UNROLLED for (int32_t i = 0; i < width; i++) bin[i] =
      isnan(value[i]) ? 0 : (uint32_t)(next[i] - cuts) + 1;
}

// For many values, comparing a whole vector with each of some evenly spaced cuts is
// quicker than the first steps of their searches.
MATHS void find_bins(const Feature *feature, const double *all_cuts, const double *value,
                     int32_t count, uint32_t *bin) {
  enum { PARTS = 16, PART_WIDTH = 32 };
  if (feature->kind != FEATURE_NUMERIC) {
    for (int32_t i = 0; i < count; i++) bin[i] = isnan(value[i]) ? 0 : (uint32_t)value[i];
    return;
  }
  const double *cuts = all_cuts + feature->cut_start;
  int64_t bins = feature->bins - 1, span = divide_up(bins, PARTS);
  int32_t first = 0;
  double starts[PARTS];
  for (int64_t part = 1; part < PARTS && count >= PART_WIDTH; part++)
    starts[part] = part * span < bins ? cuts[part * span - 1] : (double)NAN;
  for (; first + PART_WIDTH <= count; first += PART_WIDTH) {
    int64_t passed[PART_WIDTH];
    SIMD_LOOP
    for (int32_t i = 0; i < PART_WIDTH; i++) {
      int64_t below = 0;
      UNROLLED for (int32_t part = 1; part < PARTS; part++) below +=
          starts[part] <= value[first + i] ? span : 0;
      passed[i] = min_i64(below, bins - span);
    }
    for (int32_t i = 0; i < PART_WIDTH; i += SEARCH_WIDTH)
      search_cuts(cuts, (uint64_t)span, value + first + i, SEARCH_WIDTH, passed + i,
                  bin + first + i);
  }
  for (const int64_t none = 0; first < count; first++)
    search_cuts(cuts, (uint64_t)bins, value + first, 1, &none, bin + first);
}

MATHS void store_bin(uint8_t *cells, int32_t width, int64_t row, uint32_t bin) {
  if (width == 1) {
    cells[row] = (uint8_t)bin;
  } else if (width == 2) {
    ((uint16_t *)(void *)cells)[row] = (uint16_t)bin;
  } else {
    ((uint32_t *)(void *)cells)[row] = bin;
  }
}

#endif
