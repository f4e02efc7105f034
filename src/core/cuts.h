// Where numeric columns are cut into bins.
#ifndef GBT_CORE_CUTS_H
#define GBT_CORE_CUTS_H

#include "job.h"
#include "table.h"

// Finds up to max_bins - 1 rising cuts for each column that has 0 `levels`. Those of column j are
// written from cuts[starts[j]], and counted in counts[j].
bool find_cuts(Job *job, const Table *table, const int32_t *levels, int32_t max_bins,
               const int64_t *starts, double *cuts, int32_t *counts);

#endif
