#include "backend.h"

enum { DEFAULT_MOST_SLOTS = 8192 };

Capacity plan_capacity(const Training *training, int64_t trees, double cache_bytes,
                       int32_t subtree_rows) {
  Capacity capacity = {.trees = (int32_t)clamp_i64(trees, 1, training->trees_per_round)};
  double kept = training->settings->max_cached_nodes;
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
