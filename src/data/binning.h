// The bins of every feature, and where each lies in binned data and in a histogram.
#ifndef GBT_DATA_BINNING_H
#define GBT_DATA_BINNING_H

#include "../base/job.h"
#include "table.h"

typedef struct {
  Feature *features;
  int32_t count;
  const double *cuts;
  int64_t cut_count;
  int32_t *cut_counts;  // [feature]
  // Features in the order of storage: the `narrow` ones of one byte, then the rest of the `dense`
  // ones, then the sparse. The first is always dense, so its histogram gives a node's totals.
  int32_t *stored;
  int32_t narrow;
  int32_t dense;
  int32_t row_bytes;       // of all features
  int32_t page_stride;     // the same with each cell aligned
  int64_t narrow_bins;     // padded bins of the narrow features
  int64_t histogram_bins;  // padded bins of all
  int32_t factors;
  int32_t most_levels;
  int32_t level_words;  // of the level sets of all factors
  int32_t widest_set;   // words of the largest of them
} Binning;

typedef struct {
  const int32_t *levels;      // [column] a factor's number of levels; 0 for a number
  const int32_t *directions;  // [column] of monotone constraints, or null
  int32_t max_bins;
  int32_t max_onehot;
  double cat_smooth;  // in a forest, NaN to estimate it for each factor
  bool is_all_dense;  // as linear leaves need
  // An earlier fit's cuts, column after column, or null to find them. They are read in place.
  const double *cuts;
  const int32_t *cut_counts;
  const Table *first_values;  // see find_cuts
} BinSettings;

bool binning_create(Job *job, const Table *table, const BinSettings *settings, Binning *binning);

// The threshold that sends bins 1 to `position` left.
double binning_threshold(const Binning *binning, int32_t feature, int32_t position);

#endif
