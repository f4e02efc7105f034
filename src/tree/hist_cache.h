// Hands out a fixed number of histogram slots, and remembers which are kept for later subtraction.
#ifndef GBT_TREE_HIST_CACHE_H
#define GBT_TREE_HIST_CACHE_H

#include "../base/job.h"

typedef struct {
  int32_t older;
  int32_t newer;
  int32_t node;
} KeptSlot;

// A slot is free, in use or kept. Only a kept one can be evicted.
typedef struct {
  int32_t slots;
  int32_t *free_slots;
  int32_t free_count;
  KeptSlot *kept;  // a ring through entry `slots`
} HistCache;

bool hist_cache_create(Job *job, int32_t slots, HistCache *cache);

// Free to in use, and back. The last one released is the next taken, while it is still warm.
int32_t hist_cache_take(HistCache *cache);
void hist_cache_release(HistCache *cache, int32_t slot);

// In use to kept, and back.
void hist_cache_keep(HistCache *cache, int32_t slot, int32_t node);
void hist_cache_claim(HistCache *cache, int32_t slot);

// Frees the slot that has been kept longest and returns its node, or -1 if none is kept.
int32_t hist_cache_evict(HistCache *cache);

#endif
