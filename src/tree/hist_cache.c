#include "hist_cache.h"

#include "../maths/portable.h"

bool hist_cache_create(Job *job, int32_t slots, HistCache *cache) {
  *cache = (HistCache){.slots = slots};
  RESERVE(job, cache->free_slots, slots);
  RESERVE(job, cache->kept, (int64_t)slots + 1);
  for (int32_t slot = slots - 1; slot >= 0; slot--) hist_cache_release(cache, slot);
  cache->kept[slots] = (KeptSlot){.older = slots, .newer = slots, .node = NONE};
  return true;
}

int32_t hist_cache_take(HistCache *cache) { return cache->free_slots[--cache->free_count]; }

void hist_cache_release(HistCache *cache, int32_t slot) {
  cache->free_slots[cache->free_count++] = slot;
}

void hist_cache_keep(HistCache *cache, int32_t slot, int32_t node) {
  KeptSlot *ring = &cache->kept[cache->slots];
  cache->kept[slot] = (KeptSlot){.older = ring->older, .newer = cache->slots, .node = node};
  cache->kept[ring->older].newer = slot;
  ring->older = slot;
}

void hist_cache_claim(HistCache *cache, int32_t slot) {
  KeptSlot entry = cache->kept[slot];
  cache->kept[entry.older].newer = entry.newer;
  cache->kept[entry.newer].older = entry.older;
}

int32_t hist_cache_evict(HistCache *cache) {
  int32_t oldest = cache->kept[cache->slots].newer;
  if (oldest == cache->slots) return NONE;
  hist_cache_claim(cache, oldest);
  hist_cache_release(cache, oldest);
  return cache->kept[oldest].node;
}
