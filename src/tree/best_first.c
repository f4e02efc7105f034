#include "best_first.h"

// The path breaks ties, as node numbers depend on the order of growth.
static bool comes_first(const TreeGrower *grower, int32_t a, int32_t b) {
  const TreeNode *first = &grower->nodes[a], *second = &grower->nodes[b];
  double gain = first->split.score - first->split.parent;
  double other = second->split.score - second->split.parent;
  return gain > other || (gain == other && first->path_key < second->path_key);
}

static void push_candidate(const TreeGrower *grower, int32_t *size, int32_t id) {
  if (!has_split(&grower->nodes[id])) return;
  int32_t *heap = grower->frontier, at = (*size)++;
  for (; at > 0 && comes_first(grower, id, heap[(at - 1) / 2]); at = (at - 1) / 2) {
    heap[at] = heap[(at - 1) / 2];
  }
  heap[at] = id;
}

static int32_t pop_best(const TreeGrower *grower, int32_t *size) {
  int32_t *heap = grower->frontier, best = heap[0], moved = heap[--*size], at = 0;
  for (int32_t child = 1; child < *size; at = child, child = 2 * at + 1) {
    child += child + 1 < *size && comes_first(grower, heap[child + 1], heap[child]);
    if (!comes_first(grower, heap[child], moved)) break;
    heap[at] = heap[child];
  }
  heap[at] = moved;
  return best;
}

bool choose_best_first(TreeGrower *grower) {
  RESERVE(grower->job, grower->frontier, grower->node_count);
  RESERVE(grower->job, grower->pending, grower->node_count);
  for (int32_t id = 0; id < grower->node_count; id++) grower->nodes[id].is_split = false;
  for (int32_t root = 0; root < grower->batch->trees; root++) {
    int32_t size = 0;
    push_candidate(grower, &size, root);
    for (int32_t leaves = 1; leaves < grower->training->max_leaves && size > 0; leaves++) {
      TreeNode *node = &grower->nodes[pop_best(grower, &size)];
      node->is_split = true;
      for (int32_t side = 0; side < 2 && node->left != NONE; side++)
        push_candidate(grower, &size, node->left + side);
    }
  }
  for (int32_t id = 0; id < grower->node_count; id++) {
    TreeNode *node = &grower->nodes[id];
    if (node->left != NONE) continue;
    if (node->is_split) {
      grower->pending[grower->pending_count++] = id;
    } else if (node->slot != NONE) {
      hist_cache_claim(&grower->cache, node->slot);
      hist_cache_release(&grower->cache, node->slot);
      node->slot = NONE;
    }
  }
  return true;
}
