// Where numeric columns are cut into bins.
#ifndef GBT_DATA_CUTS_H
#define GBT_DATA_CUTS_H

#include "first_values.h"

// Cuts come from this many rows: those whose numbers have the smallest hashes under `cut_key`.
int64_t cut_sample_size(int32_t max_bins);

static inline uint64_t cut_key(void) { return purpose_key(0, FOR_CUTS); }

// Finds up to max_bins - 1 rising cuts for each column that has 0 `levels`. Those of column j are
// written from cuts[starts[j]], and counted in counts[j]. If `first_values` is not null, it and
// `table`, which is then the sample, stand for data that was seen in batches.
bool find_cuts(Job *job, const Table *table, const Table *first_values, const int32_t *levels,
               int32_t max_bins, const int64_t *starts, double *cuts, int32_t *counts);

#endif
