// Sends a resident fit's rows down a level, and lists those of the nodes that need a list.
#ifndef GBT_CUDA_RESIDENT_PARTITION_CUH
#define GBT_CUDA_RESIDENT_PARTITION_CUH

#include "resident.cuh"

namespace gbt::resident {

// Rows that a thread has in flight.
constexpr int ROUTE_ITEMS = 4;

__device__ inline const Channel &tree_channel(const Fit &fit, const Tree &tree, int32_t channel) {
  return fit.plane_channels[channel_plane(fit.planes, tree.output, fit.shape, channel)];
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

__device__ inline void clear_builds(const Fit &fit, int32_t depth) {
  for (int32_t build = 0, builds = fit.builds_at(depth); build < builds; build++) {
    auto *sums =
        reinterpret_cast<longlong2 *>(fit.histogram(fit.nodes[fit.built_nodes[build]].slot));
    FOR_SHARE(i, fit.histogram_size / 2) sums[i] = {0, 0};
  }
}

// Turns the block's count of each node's rows into the place of the first of them in its list.
__device__ inline void reserve_lists(const Fit &fit, Level level, int32_t *counts) {
  for (int32_t i = threadIdx.x; i < level.end - level.first; i += THREADS) {
    int32_t count = counts[i];
    if (count == 0) continue;
    Node &node = fit.nodes[level.first + i];
    int32_t edge = node.edge;
    bool is_right = node.is_right;
    int32_t before = atomicAdd(&node.rows, count);
    counts[i] = is_right ? edge - before - count : edge + before;
  }
}

// Takes the rows into the nodes of `level`. The order within a list is arbitrary, which integer
// sums allow. Each stage issues all of a thread's loads before the next uses them.
template <bool IS_ROOT>
static __device__ __noinline__ void route_rows(const Fit &fit, const Tree tree, const Level level) {
  auto *places = shared_memory<int32_t>();
  const int64_t training_rows = fit.training_rows(), stride = fit.feature_count;
  const int64_t all_rows = training_rows + fit.sets[VALIDATION_SET].count;
  const uint64_t rate = rate_of_chance(fit.settings.sample_size);
  const Node *nodes = fit.nodes;
  uint16_t *positions = fit.positions;
  const int items = min_i64(ROUTE_ITEMS, divide_up(all_rows, grid_threads()));
  clear_builds(fit, level.depth);
  for (int64_t tile = 1LL * blockIdx.x * items * THREADS; tile < all_rows;
       tile += grid_threads() * items) {
    for (int32_t i = threadIdx.x; i < level.end - level.first; i += THREADS) places[i] = 0;
    const int64_t first = tile + threadIdx.x, end = min_i64(all_rows, tile + items * THREADS);
    int32_t cell_row[ROUTE_ITEMS], position[ROUTE_ITEMS], bin[ROUTE_ITEMS];
    NodeSplit split[ROUTE_ITEMS];
#pragma unroll
    for (int i = 0; i < ROUTE_ITEMS; i++) {
      int64_t row = first + i * THREADS, set = row >= training_rows;
      position[i] = NONE;
      if (row >= end) continue;
      const int32_t *selected = fit.sets[set].selected;
      cell_row[i] =
          selected ? __ldg(selected + row - set * training_rows) - 1 : row - set * training_rows;
      position[i] = !IS_ROOT                                              ? positions[row]
                    : set == 0 && row_is_sampled(tree.row_key, row, rate) ? 0
                                                                          : UNSAMPLED;
    }
    if (!IS_ROOT) {
#pragma unroll
      for (int i = 0; i < ROUTE_ITEMS; i++) {
        split[i].left = NONE;
        if (position[i] != NONE) split[i] = nodes[position[i] & ~UNSAMPLED].split;
      }
#pragma unroll
      for (int i = 0; i < ROUTE_ITEMS; i++) {
        if (split[i].left == NONE) continue;
        const uint8_t *cells = fit.sets[first + i * THREADS >= training_rows].cells;
        bin[i] = __ldg(cells + cell_row[i] * stride + split[i].feature);
      }
    }
    __syncthreads();

    // From here `position` is a listed row's node within the level, and NONE for any other.
    int32_t offset[ROUTE_ITEMS];
#pragma unroll
    for (int i = 0; i < ROUTE_ITEMS; i++) {
      int32_t node = position[i] & ~UNSAMPLED, mark = position[i] & UNSAMPLED, side = 0;
      bool moves = IS_ROOT ? position[i] != NONE : split[i].left != NONE;
      position[i] = NONE;
      if (!moves) continue;
      if (!IS_ROOT) {
        side =
            !(split[i].is_factor ? set_has(fit.level_sets + node * SET_WORDS, bin[i])
                                 : bin_goes_left(bin[i], split[i].position, split[i].missing_left));
        node = split[i].left + side;
      }
      positions[first + i * THREADS] = node | mark;
      if (mark || !(IS_ROOT || split[i].counts_rows)) continue;
      offset[i] = atomicAdd(&places[node - level.first], 1);
      if (IS_ROOT || split[i].listed_sides >> side & 1) position[i] = node - level.first;
    }
    __syncthreads();
    reserve_lists(fit, level, places);
    __syncthreads();

#pragma unroll
    for (int i = 0; i < ROUTE_ITEMS; i++) {
      if (position[i] != NONE) fit.listed_rows[offset[i] += places[position[i]]] = cell_row[i];
    }
    for (int32_t pair = 0, pairs = fit.pairs; pair < pairs; pair++) {
      int2 *coarse = fit.coarse + pair * training_rows + first, values[ROUTE_ITEMS];
      int2 *listed = fit.listed_coarse + pair * training_rows;
#pragma unroll
      for (int i = 0; i < ROUTE_ITEMS; i++) {
        if (position[i] == NONE) continue;
        values[i] =
            IS_ROOT ? quantised_pair(fit, tree, pair, first + i * THREADS) : coarse[i * THREADS];
      }
#pragma unroll
      for (int i = 0; i < ROUTE_ITEMS; i++) {
        if (position[i] == NONE) continue;
        listed[offset[i]] = values[i];
        if (IS_ROOT) coarse[i * THREADS] = values[i];
      }
    }
    __syncthreads();
  }
}

}  // namespace gbt::resident

#endif
