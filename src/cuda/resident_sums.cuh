// A warp's running sums over one feature's bins, for one node of a resident tree.
#ifndef GBT_CUDA_RESIDENT_SUMS_CUH
#define GBT_CUDA_RESIDENT_SUMS_CUH

#include "resident.cuh"

namespace gbt::resident {

// A lane has RUNS runs of RUN adjacent bins. A feature's padded bins are whole runs.
constexpr int RUN = 4, RUNS = BYTE_BINS / RUN / WARP;

struct LaneSums {
  int64_t of[RUNS][RUN];
};

__device__ inline int32_t first_bin(int run) { return (run * WARP + own_lane()) * RUN; }

// A sum of a list is its low part, plus its high part times 2^HIGH_SHIFT. An ordinary value has no
// high part, so it takes one 32-bit atomic. MOST_RESIDENT_ROWS keeps the high parts within range.
constexpr int HIGH_SHIFT = 16;

__device__ inline void add_in_parts(int32_t *low, int32_t padded, int32_t value, int32_t limit) {
  if (is_large(value, limit)) {
    int32_t high = (value + (1 << (HIGH_SHIFT - 1))) >> HIGH_SHIFT;
    atomicAdd(low + padded, high);
    value -= high * (1 << HIGH_SHIFT);
  }
  atomicAdd(low, value);
}

// Empties the low parts into the high ones.
__device__ inline void carry_parts(int32_t *parts, int32_t padded) {
  warp_sync();
  FOR_ITEMS(i, 2 * padded) {
    int32_t *low = parts + i + (i < padded ? 0 : padded);
    low[padded] += *low >> HIGH_SHIFT;
    *low &= (1 << HIGH_SHIFT) - 1;
  }
  warp_sync();
}

// `parts` are [channel of the pair][low or high][padded bin].
__device__ inline void sum_list(const Fit &fit, const Node &node, int32_t index, int32_t padded,
                                int32_t pair, int32_t *parts) {
  constexpr int ITEMS = 4, ROWS_BETWEEN_CARRIES = 1 << 15;
  const Rows &set = fit.sets[TRAINING_SET];
  const uint8_t *cells = set.by_column + index * set.column_stride;
  const int32_t *rows = fit.listed_rows + node.list_start(), limit = fit.ordinary_limit;
  const int2 *values = fit.listed_coarse + 1LL * pair * set.count + node.list_start();
  FOR_ITEMS(i, padded) reinterpret_cast<int4 *>(parts)[i] = {};
  warp_sync();
  for (int32_t first = 0; first < node.rows; first += ITEMS * WARP) {
    if (first > 0 && first % ROWS_BETWEEN_CARRIES == 0) carry_parts(parts, padded);
    int32_t bins[ITEMS];
    int2 pairs[ITEMS];
#pragma unroll
    for (int i = 0; i < ITEMS; i++) {
      int32_t entry = min(first + i * WARP + own_lane(), node.rows - 1);
      bins[i] = __ldg(cells + rows[entry]);
      pairs[i] = values[entry];
    }
#pragma unroll
    for (int i = 0; i < ITEMS; i++) {
      if (first + i * WARP + own_lane() >= node.rows) break;
      add_in_parts(parts + bins[i], padded, pairs[i].x, limit);
      add_in_parts(parts + 2 * padded + bins[i], padded, pairs[i].y, limit);
    }
  }
  warp_sync();
}

__device__ inline LaneSums join_parts(const int32_t *parts, int32_t padded) {
  LaneSums sums = {};
#pragma unroll
  for (int run = 0; run < RUNS; run++) {
    if (first_bin(run) >= padded) continue;
    int32_t low[RUN], high[RUN];
    *reinterpret_cast<int4 *>(low) = *reinterpret_cast<const int4 *>(parts + first_bin(run));
    *reinterpret_cast<int4 *>(high) =
        *reinterpret_cast<const int4 *>(parts + padded + first_bin(run));
#pragma unroll
    for (int i = 0; i < RUN; i++) sums.of[run][i] = low[i] + high[i] * (1LL << HIGH_SHIFT);
  }
  warp_sync();
  return sums;
}

// One channel, from `offset` in the node's histogram.
__device__ inline LaneSums read_histogram(const Fit &fit, const Node &node, int64_t offset,
                                          int32_t padded) {
  const int64_t *whole = fit.histogram(node.is_built ? node.slot : node.parent_slot) + offset;
  const int64_t *part = fit.histogram(node.is_built ? node.slot : node.sibling_slot()) + offset;
  LaneSums sums;
#pragma unroll
  for (int run = 0; run < RUNS; run++) {
#pragma unroll
    for (int i = 0; i < RUN; i += 2) {
      // What lies past the last bin is never stored.
      int32_t at = min(first_bin(run), padded - RUN) + i;
      longlong2 all = *reinterpret_cast<const longlong2 *>(whole + at), some = {0, 0};
      if (!node.is_built) some = *reinterpret_cast<const longlong2 *>(part + at);
      sums.of[run][i] = all.x - some.x;
      sums.of[run][i + 1] = all.y - some.y;
    }
  }
  return sums;
}

__device__ inline void write_running_sums(LaneSums sums, int32_t padded, int64_t *running) {
  int64_t carried = 0;
#pragma unroll
  for (int run = 0; run < RUNS; run++) {
    if (run * RUN * WARP >= padded) break;
    int64_t *own = sums.of[run];
#pragma unroll
    for (int i = 1; i < RUN; i++) own[i] += own[i - 1];
    int64_t before = warp_scan(own[RUN - 1], &carried) - own[RUN - 1];
#pragma unroll
    for (int i = 0; i < RUN && first_bin(run) < padded; i += 2) {
      *reinterpret_cast<longlong2 *>(running + first_bin(run) + i) = {before + own[i],
                                                                      before + own[i + 1]};
    }
  }
}

// `running` is [channel][padded bin]. It may be the memory of `parts` if there are two channels.
__device__ inline void sum_feature(const Fit &fit, const Node &node, int32_t index,
                                   int32_t channels, int32_t *parts, int64_t *running) {
  const Feature &feature = fit.features[index];
  const int32_t padded = padded_bins(&feature);
  if (node.slot != NONE) {
#pragma unroll 2
    for (int32_t c = 0; c < channels; c++) {
      write_running_sums(read_histogram(fit, node, histogram_offset(&feature, channels, c), padded),
                         padded, running + c * padded);
    }
  }
  for (int32_t c = 0; c < channels && node.slot == NONE; c++) {
    if (c % 2 == 0) sum_list(fit, node, index, padded, c / 2, parts);
    write_running_sums(join_parts(parts + c % 2 * 2 * padded, padded), padded,
                       running + c * padded);
  }
  warp_sync();
}

}  // namespace gbt::resident

#endif
