// The histograms of a resident fit's large nodes. A block sums a chunk of one list, for 32 features
// and one pair of channels. Each lane has a feature, and so a bank of shared memory to itself.
#ifndef GBT_CUDA_RESIDENT_HISTOGRAM_CUH
#define GBT_CUDA_RESIDENT_HISTOGRAM_CUH

#include "resident.cuh"

namespace gbt::resident {

struct Chunk {
  int64_t *histogram;
  int32_t first;  // in the lists
  int32_t rows;
  int32_t first_feature;
  int32_t pair;
};

__device__ inline void add_pair(const Fit &fit, const Chunk &chunk, const Feature &feature,
                                int32_t bin, int2 value) {
  int64_t *sum =
      chunk.histogram + histogram_offset(&feature, fit.shape.channels, 2 * chunk.pair) + bin;
  if (value.x != 0) add_atomically(sum, value.x);
  if (value.y != 0) add_atomically(sum + padded_bins(&feature), value.y);
}

__device__ inline int2 lane_pair(int2 value, int lane) {
  return {__shfl_sync(WHOLE_WARP, value.x, lane), __shfl_sync(WHOLE_WARP, value.y, lane)};
}

// `sums` are [bin][channel of the pair][lane].
__device__ inline void sum_chunk(const Fit &fit, const Chunk &chunk, int32_t *sums) {
  constexpr int ROWS_IN_FLIGHT = 16;
  const int32_t feature = chunk.first_feature + own_lane(), limit = fit.ordinary_limit;
  const int64_t stride = fit.feature_count;
  const uint8_t *cells = fit.sets[TRAINING_SET].cells + min_i64(feature, stride - 1);
  const int32_t *rows = fit.listed_rows + chunk.first;
  const int2 *values = fit.listed_coarse + 1LL * chunk.pair * fit.training_rows() + chunk.first;
  for (int32_t i = threadIdx.x; i - own_lane() < chunk.rows; i += THREADS) {
    int32_t row = rows[min(i, chunk.rows - 1)];
    int2 value = i < chunk.rows ? values[i] : int2{0, 0};
    bool is_own_large = is_large(value.x, limit) || is_large(value.y, limit);
    for (uint32_t large = __ballot_sync(WHOLE_WARP, is_own_large); large; large &= large - 1) {
      int32_t bin = __ldg(cells + __shfl_sync(WHOLE_WARP, row, lowest_bit(large)) * stride);
      int2 pair = lane_pair(value, lowest_bit(large));
      if (feature < stride) add_pair(fit, chunk, fit.features[feature], bin, pair);
    }
    if (is_own_large) value = {0, 0};
    for (int first = 0; first < WARP; first += ROWS_IN_FLIGHT) {
      int32_t bins[ROWS_IN_FLIGHT];
#pragma unroll
      for (int j = 0; j < ROWS_IN_FLIGHT; j++)
        bins[j] = __ldg(cells + __shfl_sync(WHOLE_WARP, row, first + j) * stride);
#pragma unroll
      for (int j = 0; j < ROWS_IN_FLIGHT; j++) {
        int2 pair = lane_pair(value, first + j);
        atomicAdd(sums + bins[j] * 2 * WARP + own_lane(), pair.x);
        atomicAdd(sums + (bins[j] * 2 + 1) * WARP + own_lane(), pair.y);
      }
    }
  }
}

// Four neighbouring threads take the four bins of one sector.
__device__ inline void flush_chunk(const Fit &fit, const Chunk &chunk, const int32_t *sums) {
  int32_t lane = threadIdx.x / 4 % WARP;
  if (chunk.first_feature + lane >= fit.feature_count) return;
  const Feature feature = fit.features[chunk.first_feature + lane];
  for (int32_t bin = threadIdx.x % 4 + threadIdx.x / (4 * WARP) * 4; bin < feature.bins;
       bin += THREADS / WARP) {
    add_pair(fit, chunk, feature, bin,
             {sums[bin * 2 * WARP + lane], sums[(bin * 2 + 1) * WARP + lane]});
  }
}

static __device__ __noinline__ void build_histograms(const Fit &fit, int32_t depth) {
  constexpr int32_t FEWEST_CHUNK_ROWS = 512;
  const int32_t groups = divide_up(fit.feature_count, WARP), parts = groups * fit.pairs;
  // Below the root, at most half of the rows are built.
  const int32_t chunk_rows =
      clamp_i64(1LL * fit.training_rows() * parts / (depth == 0 ? 1 : 2) / gridDim.x + 1,
                FEWEST_CHUNK_ROWS, FLUSH_ROWS);
  int64_t task = blockIdx.x;
  for (int32_t build = 0, builds = fit.builds_at(depth); build < builds; build++) {
    const Node &node = fit.nodes[fit.built_nodes[build]];
    int64_t tasks = divide_up(node.rows, chunk_rows) * parts;
    for (; task < tasks; task += gridDim.x) {
      int32_t skipped = task / parts * chunk_rows, part = task % parts;
      Chunk chunk = {fit.histogram(node.slot), node.list_start() + skipped,
                     min(chunk_rows, node.rows - skipped), part % groups * WARP, part / groups};
      for (int i = threadIdx.x; i < SHARED_BYTES / 16; i += THREADS) shared_memory<uint4>()[i] = {};
      __syncthreads();
      sum_chunk(fit, chunk, shared_memory<int32_t>());
      __syncthreads();
      flush_chunk(fit, chunk, shared_memory<int32_t>());
      __syncthreads();
    }
    task -= tasks;
  }
}

// Stores the histogram of each built node's sibling, if its children may need it. The search
// subtracts for itself, so it need not wait for this.
static __device__ __noinline__ void subtract_histograms(const Fit &fit, int32_t depth) {
  if (depth == 0 || !fit.has_room_below(depth)) return;
  for (int32_t build = 0, builds = fit.builds_at(depth); build < builds; build++) {
    int32_t id = fit.built_nodes[build];
    const Node &built = fit.nodes[id], &sibling = fit.nodes[built.is_right ? id - 1 : id + 1];
    if (!fit.builds_children(sibling)) continue;
    auto of = [&](const Node &node) {
      return reinterpret_cast<longlong2 *>(fit.histogram(node.slot));
    };
    const longlong2 *whole = of(fit.nodes[built.parent]), *part = of(built);
    longlong2 *rest = of(sibling);
    FOR_SHARE(i, fit.histogram_size / 2) {
      longlong2 all = whole[i], some = part[i];
      rest[i] = {all.x - some.x, all.y - some.y};
    }
  }
}

}  // namespace gbt::resident

#endif
