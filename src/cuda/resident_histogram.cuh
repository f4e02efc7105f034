// The histograms of a resident fit's large nodes.
#ifndef GBT_CUDA_RESIDENT_HISTOGRAM_CUH
#define GBT_CUDA_RESIDENT_HISTOGRAM_CUH

#include "resident.cuh"

namespace gbt::resident {

// With many blocks and few rows, most of a block's time goes to its flush, which half a group
// halves.
__device__ inline int32_t group_width(const Fit &fit) {
  constexpr uint32_t MOST_HALF_GROUP_ROWS = 4096;  // for each block
  return fit.training_rows() / gridDim.x < MOST_HALF_GROUP_ROWS ? HALF_GROUP : GROUP;
}

// The tasks of one chunk.
__device__ inline uint32_t chunk_parts(const Fit &fit) {
  return (fit.feature_count + group_width(fit) - 1) / group_width(fit) * fit.pairs;
}

// Enough chunks that each block gets a task, if the whole level has as many for its rows.
__device__ inline int32_t plan_chunks(const Fit &fit, int32_t most_rows) {
  float share = static_cast<float>(most_rows) / fit.training_rows();
  int32_t even = share * gridDim.x / chunk_parts(fit);
  return max(min(even, most_rows / (2 * FEWEST_CHUNK_ROWS)), most_rows / FLUSH_ROWS + 1);
}

__device__ inline void list_chunks(const Fit &fit, int32_t first, int32_t count, int32_t node) {
  for (int32_t nth = 0; nth < count; nth++) fit.chunks[first + nth] = {node, nth};
}

// Each chunk clears its share of the histogram, unless it is the only one.
__device__ inline void clear_builds(const Fit &fit, int32_t depth) {
  const int32_t size = fit.histogram_size / 2, parts = chunk_parts(fit);
  for (int32_t task = gridDim.x - 1 - blockIdx.x, tasks = fit.counters->chunks[depth] * parts;
       task < tasks; task += gridDim.x) {
    const NodeChunk own = fit.chunks[task / parts];
    if (own.node == NONE) continue;
    const int32_t chunks = fit.nodes[own.node].chunks;
    if (chunks == 1) continue;
    auto *sums = reinterpret_cast<longlong2 *>(fit.histogram(fit.nodes[own.node].slot));
    for (int32_t i = (own.nth * parts + task % parts) * THREADS + threadIdx.x; i < size;
         i += chunks * parts * THREADS)
      sums[i] = {0, 0};
  }
}

static __device__ __noinline__ void build_histograms(const Fit &fit, int32_t depth) {
  const int32_t width = group_width(fit), parts = chunk_parts(fit), groups = parts / fit.pairs;
  for (int32_t task = blockIdx.x, tasks = fit.counters->chunks[depth] * parts; task < tasks;
       task += gridDim.x) {
    const NodeChunk own = fit.chunks[task / parts];
    if (own.node == NONE) continue;
    const Node node = fit.nodes[own.node];
    const int32_t chunks = min(node.chunks, node.rows / FEWEST_CHUNK_ROWS + 1);
    if (own.nth >= chunks) continue;
    const int32_t first = task % parts % groups * width, pair = task % parts / groups;
    const RowList list = {fit.listed_rows + node.list_start(), 0,
                          fit.listed_coarse + 1LL * pair * fit.training_rows() + node.list_start(),
                          node.rows};
    sum_group<THREADS>(
        {fit.sets[TRAINING_SET].by_row + first, fit.row_stride, fit.features, fit.stored + first,
         min(width, fit.feature_count - first)},
        list.chunk(own.nth, chunks),
        {fit.histogram(node.slot), fit.shape.channels, 2 * pair, fit.ordinary_limit, chunks == 1});
  }
}

// Stores the histogram of each built node's sibling, if its children may need it. The search
// subtracts for itself, so it need not wait for this. The last warps start, as the first search.
static __device__ __noinline__ void subtract_histograms(const Fit &fit, int32_t depth) {
  constexpr int32_t ITEMS = 4, PIECE = ITEMS * WARP;
  if (depth == 0 || !fit.has_room_below(depth)) return;
  const int32_t size = fit.histogram_size / 2, pieces = divide_up(size, PIECE);
  for (int32_t task = fit_warps() - 1 - fit_warp(), tasks = fit.builds_at(depth) * pieces;
       task < tasks; task += fit_warps()) {
    const int32_t id = fit.built_nodes[task / pieces];
    // Left children have odd numbers.
    const Node sibling = fit.nodes[id % 2 == 1 ? id + 1 : id - 1];
    if (!fit.builds_children(sibling)) continue;
    auto of = [&](int32_t slot) { return reinterpret_cast<longlong2 *>(fit.histogram(slot)); };
    const longlong2 *whole = of(sibling.parent_slot), *part = of(sibling.sibling_slot());
    const int32_t first = task % pieces * PIECE + own_lane();
    longlong2 rest[ITEMS], *stored = of(sibling.slot);
#pragma unroll
    for (int32_t i = 0; i < ITEMS; i++) {
      int32_t at = min(first + i * WARP, size - 1);
      rest[i] = {whole[at].x - part[at].x, whole[at].y - part[at].y};
    }
#pragma unroll
    for (int32_t i = 0; i < ITEMS; i++) {
      if (first + i * WARP < size) stored[first + i * WARP] = rest[i];
    }
  }
}

}  // namespace gbt::resident

#endif
