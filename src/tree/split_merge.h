// Each rank searches its own features. This finds the best of their splits.
#ifndef GBT_TREE_SPLIT_MERGE_H
#define GBT_TREE_SPLIT_MERGE_H

#include "../backend/backend.h"

// The job's memory, kept between steps.
typedef struct {
  int64_t *best_keys;
  uint32_t *words;
} SplitMerge;

// Replaces the step's splits, middles and level sets.
bool merge_best_splits(Job *job, const Training *training, Step *step, SplitMerge *split_merge);

#endif
