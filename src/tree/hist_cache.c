#include "hist_cache.h"

#include "../backend/backend.h"

enum { DEFAULT_MOST_SLOTS = 8192 };

Capacity plan_capacity(const Training *training, int64_t trees, double cache_bytes,
                       int32_t subtree_rows) {
  Capacity capacity = {.trees = (int32_t)clamp_i64(trees, 1, training->trees_per_round)};
  double kept = training->max_cached_nodes;
  if (training->forest) {
    int32_t given = training->forest->subtree_rows;
    capacity.subtree_rows = given == NONE ? subtree_rows : given;
  }
  if (kept == 0) {
    // Slots that are never kept need only fill one step.
    if (sampled_places(training) > 0) cache_bytes /= 4;
    kept = smaller(DEFAULT_MOST_SLOTS, cache_bytes / 8 / (double)histogram_size(training));
  }
  double widest_level =
      smaller(ldexp(1, (int)min_i64(training->max_depth - 1, 40)),
              (double)training->shards[TRAINING_SET].total / (capacity.subtree_rows + 1.0));
  if (training->max_leaves > 0)
    widest_level = smaller(4 * widest_level, 2.0 * training->max_leaves);
  // One more than are kept, to build a child beside its parent.
  capacity.slots = (int32_t)larger(2, smaller(kept + 1, widest_level * capacity.trees));
  return capacity;
}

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
