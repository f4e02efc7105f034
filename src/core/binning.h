// The bins of every feature, and where each lies in binned data and in a histogram.
#ifndef GBT_CORE_BINNING_H
#define GBT_CORE_BINNING_H

#include "job.h"
#include "table.h"

typedef struct {
  Feature *features;
  int32_t count;
  double *cuts;
  int64_t cut_count;
  // Features in the order of storage: the `narrow` ones of one byte, then the wider.
  int32_t *stored;
  int32_t narrow;
  int32_t row_bytes;       // of all features
  int64_t narrow_bins;     // padded bins of the narrow features
  int64_t histogram_bins;  // padded bins of all
  int32_t factors;
  int32_t most_levels;
  int32_t level_words;  // of the level sets of all factors
  int32_t widest_set;   // words of the largest of them
} Binning;

// `levels` has each factor's number of levels, and 0 for a numeric column.
bool binning_create(Job *job, const Table *table, const int32_t *levels, int32_t max_bins,
                    int32_t max_onehot, Binning *binning);

// The threshold that sends bins 1 to `position` left.
double binning_threshold(const Binning *binning, int32_t feature, int32_t position);

#endif
