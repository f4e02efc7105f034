// Each rank searches its own features. This finds the best of their splits.
#ifndef GBT_TREE_SPLIT_MERGE_H
#define GBT_TREE_SPLIT_MERGE_H

#include "../backend/backend.h"

// The job's memory, kept between steps.
typedef struct {
  int64_t *bids;
  uint32_t *words;
} Winners;

// Replaces the step's splits, middles and level sets.
bool find_winners(Job *job, const Training *training, Step *step, Winners *winners);

#endif
