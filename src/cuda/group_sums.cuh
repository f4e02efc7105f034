// A block sums one chunk of a list of rows, for one group of features and one pair of channels, in
// 32-bit shared memory: the only native shared atomic.
#ifndef GBT_CUDA_GROUP_SUMS_CUH
#define GBT_CUDA_GROUP_SUMS_CUH

#include "runtime.cuh"

namespace gbt {

// Narrow features whose bins one block accumulates, one to a bank of shared memory.
constexpr int GROUP = 32;
constexpr int HALF_GROUP = GROUP / 2;
constexpr int BIN_WORDS = 2 * GROUP;  // accumulators are [bin][channel of the pair][feature]
constexpr int GROUP_BYTES = BYTE_BINS * BIN_WORDS * sizeof(int32_t);
constexpr int ROWS_IN_FLIGHT = 4;

inline int64_t padded_row(int64_t narrow) {
  return round_up(narrow, narrow <= HALF_GROUP ? HALF_GROUP : GROUP);
}

struct RowList {
  const int32_t *rows;  // null for consecutive rows from first_row
  int32_t first_row;
  const int2 *values;
  int32_t count;

  __device__ int32_t row(int32_t i) const { return rows ? __ldcg(rows + i) : first_row + i; }
  __device__ int2 value(int32_t i) const { return __ldcg(values + i); }

  __device__ RowList chunk(int32_t nth, int32_t chunks) const {
    int32_t even = count / chunks + (count % chunks != 0);
    int32_t skipped = min_i64(static_cast<int64_t>(nth) * even, count);
    return {rows ? rows + skipped : nullptr, first_row + skipped, values + skipped,
            min(even, count - skipped)};
  }
};

// Where a chunk's sums go.
struct PairSums {
  int64_t *histogram;
  int32_t channels;
  int32_t channel;  // the first of the pair
  int32_t ordinary_limit;
  bool is_whole_list;  // then the histogram need not have been cleared

  __device__ bool is_large_pair(int2 value) const {
    return is_large(value.x, ordinary_limit) || is_large(value.y, ordinary_limit);
  }

  __device__ int64_t *of(const Feature &feature) const {
    return histogram + histogram_offset(&feature, channels, channel);
  }

  __device__ void add(const Feature &feature, uint32_t bin, int2 value) const {
    if (value.x != 0) add_atomically(of(feature) + bin, value.x);
    if (value.y != 0) add_atomically(of(feature) + padded_bins(&feature) + bin, value.y);
  }
};

// Up to GROUP adjacent features, in rows that are padded as padded_row says.
struct FeatureGroup {
  const uint8_t *cells;
  int64_t row_stride;
  const Feature *features;
  const int32_t *stored;
  int32_t count;

  __device__ bool is_half() const { return count <= HALF_GROUP; }
};

// Rotates 16 bytes so that byte j becomes the one that was at (j + by) % 16.
__device__ inline uint4 rotate_bytes(uint4 v, int by) {
  if (by & 4) v = {v.y, v.z, v.w, v.x};
  if (by & 8) v = {v.z, v.w, v.x, v.y};
  int bits = by % 4 * 8;
  return {__funnelshift_r(v.x, v.y, bits), __funnelshift_r(v.y, v.z, bits),
          __funnelshift_r(v.z, v.w, bits), __funnelshift_r(v.w, v.x, bits)};
}

// Byte 0 from `banks` and byte 1 from `bins` make the accumulator's address. The selector's upper
// digits fill the other two with the sign of a bank's offset, which is 0.
template <int BYTE>
__device__ inline void add_cell(uint32_t bins, uint32_t banks, int2 value) {
  static_assert(BIN_WORDS * sizeof(int32_t) == 256, "a bin is byte 1 of the address");
  uint32_t address;
  asm("prmt.b32 %0, %1, %2, %3;"
      : "=r"(address)
      : "r"(banks), "r"(bins), "n"(0x8840 + 0x11 * BYTE));
  int32_t *sum = reinterpret_cast<int32_t *>(shared_memory<char>() + address);
  atomicAdd(sum, value.x);
  atomicAdd(sum + GROUP, value.y);
}

__device__ inline void add_word(uint32_t bins, uint32_t banks, int2 value) {
  add_cell<0>(bins, banks, value);
  add_cell<1>(bins, banks, value);
  add_cell<2>(bins, banks, value);
  add_cell<3>(bins, banks, value);
}

// Four lanes write one sector of a feature's bins, which costs a four-way bank conflict.
template <int BLOCK>
__device__ inline void flush_group(const FeatureGroup &group, const PairSums &target) {
  const int32_t width = group.is_half() ? HALF_GROUP : GROUP, own = threadIdx.x / 4 % width;
  if (own >= group.count) return;
  const Feature &feature = group.features[group.stored[own]];
  const int32_t bins = padded_bins(&feature);
  int64_t *histogram = target.of(feature);
  for (int c = 0; c < min(2, target.channels - target.channel); c++) {
#pragma unroll 4
    for (int bin = threadIdx.x / (4 * width) * 4 + threadIdx.x % 4; bin < bins;
         bin += BLOCK / width) {
      const int32_t *sum = shared_memory<int32_t>() + bin * BIN_WORDS + c * GROUP + own;
      int64_t total = sum[0] + (group.is_half() ? sum[HALF_GROUP] : 0);
      if (target.is_whole_list) {
        histogram[c * bins + bin] = total;
      } else if (total != 0) {
        add_atomically(histogram + c * bins + bin, total);
      }
    }
  }
}

// The rows of a thread that are large lie from `first` to `last`, `pitch` apart.
struct LargeRows {
  int32_t first;
  int32_t last;
  int32_t pitch;
};

// A warp takes the lanes that met one in turn: it looks through that lane's rows, then gives each
// feature a lane.
__device__ inline void add_large_rows(const FeatureGroup &group, const RowList &chunk,
                                      const PairSums &target, LargeRows met) {
  int32_t lane = threadIdx.x % WARP;
  unsigned owners =
      __ballot_sync(WHOLE_WARP, met.first <= met.last && (group.is_half() || lane % 2 == 0));
  if (owners == 0) return;
  const Feature &feature = group.features[group.stored[min(lane, group.count - 1)]];
  for (; owners != 0; owners &= owners - 1) {
    int32_t begin = __shfl_sync(WHOLE_WARP, met.first, __ffs(owners) - 1);
    int32_t last = __shfl_sync(WHOLE_WARP, met.last, __ffs(owners) - 1);
    for (; begin <= last; begin += WARP * met.pitch) {
      int32_t own = begin + lane * met.pitch;
      unsigned large =
          __ballot_sync(WHOLE_WARP, own <= last && target.is_large_pair(chunk.value(own)));
      for (; large != 0 && lane < group.count; large &= large - 1) {
        int32_t i = begin + (__ffs(large) - 1) * met.pitch;
        target.add(feature, group.cells[chunk.row(i) * group.row_stride + lane], chunk.value(i));
      }
    }
  }
}

// A lane takes 16 features of a row, starting at one of its own, so that at every step the lanes
// of a warp are in 32 different banks. Two lanes share a row, unless the group has only 16
// features: then odd lanes take other rows, and sum them in the upper banks.
template <int BLOCK>
__device__ inline void sum_group(const FeatureGroup &group, const RowList &chunk,
                                 const PairSums &target) {
  for (int i = threadIdx.x; i < GROUP_BYTES / 16; i += BLOCK) shared_memory<uint4>()[i] = {};
  __syncthreads();

  const bool is_half = group.is_half();
  const int32_t upper = threadIdx.x % 2, rotation = threadIdx.x / 2 % HALF_GROUP;
  const int32_t pitch = is_half ? BLOCK : BLOCK / 2;
  const uint32_t base = upper * 0x40404040;
  const uint4 banks = rotate_bytes(
      {base + 0x0C080400, base + 0x1C181410, base + 0x2C282420, base + 0x3C383430}, rotation);
  const uint8_t *cells = group.cells + (is_half ? 0 : upper * HALF_GROUP);
  LargeRows met = {INT32_MAX, NONE, pitch};

  for (int32_t first = is_half ? threadIdx.x : threadIdx.x / 2; first < chunk.count;
       first += ROWS_IN_FLIGHT * pitch) {
    int32_t row[ROWS_IN_FLIGHT];
    int2 value[ROWS_IN_FLIGHT];
    uint4 bins[ROWS_IN_FLIGHT];
#pragma unroll
    for (int r = 0; r < ROWS_IN_FLIGHT; r++) {
      int32_t i = min(first + r * pitch, chunk.count - 1);
      row[r] = chunk.row(i);
      value[r] = chunk.value(i);
    }
#pragma unroll
    for (int r = 0; r < ROWS_IN_FLIGHT; r++)
      bins[r] = __ldg(reinterpret_cast<const uint4 *>(cells + row[r] * group.row_stride));
    // Each of `pitch` threads prefetches its share of the list, two turns ahead.
    int32_t later =
        first - first % pitch + 2 * ROWS_IN_FLIGHT * pitch + ROWS_IN_FLIGHT * threadIdx.x;
    if (threadIdx.x < pitch && later < chunk.count) {
      prefetch(chunk.values + later);
      if (chunk.rows) prefetch(chunk.rows + later);
    }
#pragma unroll
    for (int r = 0; r < ROWS_IN_FLIGHT; r++) {
      int32_t i = first + r * pitch;
      if (i >= chunk.count) break;
      if (target.is_large_pair(value[r])) {
        met.first = min(met.first, i);
        met.last = i;
        value[r] = {0, 0};
      }
      uint4 rotated = rotate_bytes(bins[r], rotation);
      add_word(rotated.x, banks.x, value[r]);
      add_word(rotated.y, banks.y, value[r]);
      add_word(rotated.z, banks.z, value[r]);
      add_word(rotated.w, banks.w, value[r]);
    }
  }
  __syncthreads();
  flush_group<BLOCK>(group, target);
  // The rare large rows come after the flush, which may have been a store.
  __syncthreads();
  add_large_rows(group, chunk, target, met);
}

}  // namespace gbt

#endif
