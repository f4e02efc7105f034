// Sends a resident fit's rows down a level, and lists those of the nodes that need a list.
#ifndef GBT_CUDA_RESIDENT_PARTITION_CUH
#define GBT_CUDA_RESIDENT_PARTITION_CUH

#include "resident_histogram.cuh"

namespace gbt::resident {

// Rows that a thread has in flight.
constexpr int ROUTE_ITEMS = 4;

__device__ inline const Channel &tree_channel(const Fit &fit, const Tree &tree, int32_t channel) {
  return fit.plane_channels[channel_plane(fit.planes, tree.output, fit.shape, channel)];
}

// A thread's rows, which are those that FOR_SHARE gives it. The last row stands in for any past it.
struct OwnRows {
  uint32_t first;
  uint32_t count;

  __device__ uint32_t unclamped(int item) const { return first + item * THREADS * gridDim.x; }
  __device__ bool has(int item) const { return unclamped(item) < count; }
  __device__ uint32_t operator[](int item) const { return min(unclamped(item), count - 1); }

  // What the block will read in its next turn. A thread takes ROUTE_ITEMS adjacent rows of it.
  template <class T>
  __device__ void prefetch_next(const T *items) const {
    uint32_t in_turn = threadIdx.x * ROUTE_ITEMS;
    uint32_t row = unclamped(ROUTE_ITEMS + in_turn / THREADS) - threadIdx.x + in_turn % THREADS;
    if (row < count) prefetch(items + row);
  }
};

// All of a block's threads take each turn.
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name to declare
#define FOR_OWN_ROWS(own, rows)                                                         \
  for (OwnRows own = {blockIdx.x * THREADS + threadIdx.x, static_cast<uint32_t>(rows)}; \
       own.first - threadIdx.x < own.count; own.first = own.unclamped(ROUTE_ITEMS))

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define FOR_EACH_ITEM(i) _Pragma("unroll") for (int i = 0; i < ROUTE_ITEMS; i++)

__device__ inline void find_cell_rows(const Rows &set, OwnRows own, int32_t *cell_rows) {
  const int32_t *selected = set.selected;
  FOR_EACH_ITEM(i) cell_rows[i] = selected ? __ldg(selected + own[i]) - 1 : own[i];
}

// Moves each position to its child, if it has one. Gives a bit for each row that is to be listed.
// Each stage issues all of a thread's loads before the next uses them.
__device__ inline uint32_t descend(const Fit &fit, const Rows &set, const int32_t *cell_rows,
                                   int32_t *positions) {
  NodeSplit splits[ROUTE_ITEMS];
  uint32_t bins[ROUTE_ITEMS], listed = 0;
  FOR_EACH_ITEM(i) splits[i] = fit.nodes[positions[i] & ~UNSAMPLED].split;
  FOR_EACH_ITEM(i) {
    bins[i] = __ldg(set.by_column + splits[i].feature * set.column_stride + cell_rows[i]);
  }
  FOR_EACH_ITEM(i) {
    const NodeSplit split = splits[i];
    if (split.left == NONE) continue;
    int32_t mark = positions[i] & UNSAMPLED;
    int32_t side =
        !(split.is_factor ? set_has(fit.level_sets + (positions[i] - mark) * SET_WORDS, bins[i])
                          : bin_goes_left(bins[i], split.position, split.missing_left));
    positions[i] = split.left + side + mark;
    listed |= (!mark && split.listed_sides >> side & 1) << i;
  }
  return listed;
}

// Turns the block's count of each node's rows into the place of the first of them in its list. A
// built node's sibling starts with their parent's rows, and is left with its own.
__device__ inline void reserve_lists(const Fit &fit, Level level, int32_t *counts) {
  for (int32_t i = threadIdx.x; i < level.end - level.first; i += THREADS) {
    int32_t count = counts[i];
    if (count == 0) continue;
    Node *node = fit.nodes + level.first + i;
    int32_t edge = node->edge;
    bool is_right = node->is_right, is_built = node->is_built;
    int32_t before = atomicAdd(&node->rows, count);
    if (is_built && level.depth > 0) atomicSub(&node[is_right ? -1 : 1].rows, count);
    counts[i] = is_right ? edge - before - count : edge + before;
  }
}

__device__ inline int2 quantised_pair(const Fit &fit, const Tree &tree, int32_t pair, int64_t row) {
  auto quantised = [&](int32_t c) {
    if (c == fit.shape.channels) return 0;
    const Channel &channel = tree_channel(fit, tree, c);
    return to_coarse(*mutable_column(&fit.gradients, row, channel.plane), channel.coarse_scale,
                     channel.is_hessian);
  };
  return {quantised(2 * pair), quantised(2 * pair + 1)};
}

// Takes the training rows into the nodes of `level`. The order within a list is arbitrary, which
// integer sums allow.
template <bool IS_ROOT>
static __device__ __noinline__ void route_rows(const Fit &fit, const Tree tree, const Level level) {
  const Rows &set = fit.sets[TRAINING_SET];
  const int32_t width = level.end - level.first;
  const uint64_t rate = IS_ROOT ? rate_of_chance(fit.settings.sample_size) : 0;
  const bool has_lists = level.depth < fit.settings.tree_depth;
  auto *places = shared_memory<int32_t>();
  FOR_OWN_ROWS(own, set.count) {
    int32_t cell_rows[ROUTE_ITEMS], positions[ROUTE_ITEMS];
    uint32_t listed = 0;
    if (!IS_ROOT) own.prefetch_next(fit.positions);
    if (!IS_ROOT && has_lists) own.prefetch_next(fit.coarse);
    for (int32_t c = 0; c < 2 && IS_ROOT; c++)
      own.prefetch_next(mutable_column(&fit.gradients, 0, tree_channel(fit, tree, c).plane));
    find_cell_rows(set, own, cell_rows);
    FOR_EACH_ITEM(i) {
      // Another thread may be moving the last row.
      if (!IS_ROOT) positions[i] = own.has(i) ? fit.positions[own[i]] : UNSAMPLED;
      if (IS_ROOT)
        positions[i] = own.has(i) && row_is_sampled(tree.row_key, own[i], rate) ? 0 : UNSAMPLED;
      if (IS_ROOT) listed |= (positions[i] == 0) << i;
    }
    if (!IS_ROOT) listed = descend(fit, set, cell_rows, positions);
    FOR_EACH_ITEM(i) {
      if (own.has(i)) fit.positions[own[i]] = positions[i];
    }
    if (!has_lists) continue;

    int2 values[ROUTE_ITEMS];
    auto load_pair = [&](int32_t pair) {
      int2 *coarse = fit.coarse + 1LL * pair * set.count;
      FOR_EACH_ITEM(i) {
        if (listed >> i & 1)
          values[i] = IS_ROOT ? quantised_pair(fit, tree, pair, own[i]) : coarse[own[i]];
      }
    };
    load_pair(0);
    for (int32_t i = threadIdx.x; i < width; i += THREADS) places[i] = 0;
    __syncthreads();
    int32_t entries[ROUTE_ITEMS];
    FOR_EACH_ITEM(i) {
      if (listed >> i & 1) entries[i] = atomicAdd(places + positions[i] - level.first, 1);
    }
    __syncthreads();
    reserve_lists(fit, level, places);
    __syncthreads();
    FOR_EACH_ITEM(i) {
      if (listed >> i & 1)
        fit.listed_rows[entries[i] += places[positions[i] - level.first]] = cell_rows[i];
    }
    for (int32_t pair = 0; pair < fit.pairs; pair++) {
      if (pair > 0) load_pair(pair);
      FOR_EACH_ITEM(i) {
        if (!(listed >> i & 1)) continue;
        fit.listed_coarse[1LL * pair * set.count + entries[i]] = values[i];
        if (IS_ROOT) fit.coarse[1LL * pair * set.count + own[i]] = values[i];
      }
    }
    __syncthreads();
  }
  if (has_lists) clear_builds(fit, level.depth);
}

// Validation rows need no lists, so they walk the finished tree.
static __device__ __noinline__ void route_validation_rows(const Fit &fit, int32_t depth) {
  const Rows &set = fit.sets[VALIDATION_SET];
  FOR_OWN_ROWS(own, set.count) {
    int32_t cell_rows[ROUTE_ITEMS], positions[ROUTE_ITEMS] = {};
    if (!own.has(0)) break;
    find_cell_rows(set, own, cell_rows);
    for (int32_t level = 0; level < depth; level++) descend(fit, set, cell_rows, positions);
    FOR_EACH_ITEM(i) {
      if (own.has(i)) fit.positions[fit.training_rows() + own[i]] = positions[i];
    }
  }
}

}  // namespace gbt::resident

#endif
