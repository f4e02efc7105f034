// Builds histograms. Each list is cut into chunks, and a block sums one chunk, for one group of
// features and one pair of channels, in 32-bit shared memory: the only native shared atomic.
#include <cub/block/block_scan.cuh>

#include "engine.cuh"

namespace gbt {
namespace {

constexpr int THREADS = 512;
constexpr int NARROW_THREADS = 1024;  // of a multiprocessor
constexpr int ROWS_IN_FLIGHT = 4;
constexpr int MIN_CHUNK_ROWS = 2048;
constexpr int BIN_WORDS = 2 * GROUP;  // accumulators are [bin][channel of the pair][feature]
constexpr int NARROW_SHARED_BYTES = BYTE_BINS * BIN_WORDS * sizeof(int32_t);
constexpr int WIDE_SHARED_BINS = 4096;
constexpr int PLAN_THREADS = 256;

struct Chunking {
  int32_t *starts;    // [build], and the total
  int32_t rows;       // at most, in a chunk
  bool has_all_rows;  // and not only a page of them
};

struct Chunk {
  const int32_t *rows;  // null for consecutive rows from first_row
  int32_t first_row;
  const int2 *values;
  int32_t count;
  int32_t build;
  bool is_whole_list;
  int32_t channel;  // the first of its pair
  bool has_second;
  int64_t *histogram;

  __device__ int32_t row(int32_t i) const { return rows ? __ldg(rows + i) : first_row + i; }
};

__device__ inline int32_t chunks_of(int32_t rows, const Chunking &chunking) {
  return rows <= chunking.rows ? 1 : (rows - 1) / chunking.rows + 1;
}

// The first block numbers the chunks. All clear what atomics will add to: the block that has a
// whole list stores its narrow features instead.
__global__ void plan_chunks(FitView fit, StepBuilds step, Chunking chunking, int64_t narrow_size) {
  await_chain();
  if (blockIdx.x == 0 && blockIdx.y == 0) {
    constexpr int ITEMS = MAX_STEP_BUILDS / PLAN_THREADS;
    using Scan = cub::BlockScan<int32_t, PLAN_THREADS>;
    __shared__ Scan::TempStorage storage;
    int32_t ends[ITEMS];
    for (int i = 0, b = threadIdx.x * ITEMS; i < ITEMS; i++, b++) {
      ends[i] = b < step.count ? chunks_of(step.rows[b], chunking) : 0;
    }
    Scan(storage).InclusiveSum(ends, ends);
    for (int i = 0, b = threadIdx.x * ITEMS; i < ITEMS; i++, b++) {
      if (b < step.count) chunking.starts[b + 1] = ends[i];
    }
    if (threadIdx.x == 0) chunking.starts[0] = 0;
  }
  if (fit.page.first > 0) return;
  int64_t slot = step.builds[blockIdx.y].build.nodes[BUILT].slot;
  auto *histogram = reinterpret_cast<longlong2 *>(fit.histograms + slot * fit.histogram_size);
  for (int32_t i = blockIdx.x; i < fit.sampled_places; i += gridDim.x) {
    int32_t place = step.places[blockIdx.y * static_cast<int64_t>(fit.sampled_places) + i];
    if (place == NONE) continue;
    const Feature &feature = fit.features[fit.stored[place]];
    int64_t end = histogram_offset(&feature, fit.shape.channels, fit.shape.channels) / 2;
    for (int64_t at = histogram_offset(&feature, fit.shape.channels, 0) / 2 + threadIdx.x; at < end;
         at += PLAN_THREADS) {
      histogram[at] = {0, 0};
    }
  }
  if (fit.sampled_places > 0) return;
  int64_t begin =
      chunking.has_all_rows && chunks_of(step.rows[blockIdx.y], chunking) == 1 ? narrow_size : 0;
  for (int64_t i = begin / 2 + global_thread(); i < fit.histogram_size / 2; i += grid_threads()) {
    histogram[i] = {0, 0};
  }
}

// False for the spare blocks of a grid sized for the most rows that the lists could hold.
__device__ inline bool find_chunk(const FitView &fit, const StepBuilds &step,
                                  const Chunking &chunking, int32_t index, int64_t pair,
                                  Chunk &chunk) {
  if (index >= chunking.starts[step.count]) return false;
  int32_t b = 0;
  for (int32_t span = step.count; span > 1; span -= span / 2) {
    if (chunking.starts[b + span / 2] <= index) b += span / 2;
  }
  const ListedBuild &listed = step.builds[b];
  int32_t rows = step.rows[b], chunks = chunks_of(rows, chunking);
  int32_t even_rows = rows / chunks + (rows % chunks != 0);
  int32_t skipped = min_i64(static_cast<int64_t>(index - chunking.starts[b]) * even_rows, rows);
  int64_t tree = listed.build.tree;
  int64_t place = listed.start - (listed.kind == ListKind::downward ? rows : 0) + skipped;
  bool is_root = listed.kind == ListKind::root;
  if (is_root) place += fit.page.first;
  const int32_t *list = is_root ? fit.page.cell_rows : fit.listed_rows + tree * fit.training_rows;
  chunk.rows = list ? list + place : nullptr;
  chunk.first_row = place;
  chunk.values = (is_root ? fit.coarse : fit.listed_coarse) +
                 (tree * fit.pairs + pair) * fit.training_rows + place;
  chunk.count = min(even_rows, rows - skipped);
  chunk.build = b;
  chunk.is_whole_list = chunking.has_all_rows && chunks == 1;
  chunk.channel = 2 * pair;
  chunk.has_second = chunk.channel + 1 < fit.shape.channels;
  chunk.histogram = fit.histograms + listed.build.nodes[BUILT].slot * fit.histogram_size;
  return true;
}

__device__ inline bool is_large_pair(const FitView &fit, int2 value) {
  return is_large(value.x, fit.ordinary_limit) || is_large(value.y, fit.ordinary_limit);
}

__device__ inline void add_directly(const FitView &fit, const Chunk &chunk, const Feature &feature,
                                    uint32_t bin, int2 value) {
  int64_t *sum =
      chunk.histogram + histogram_offset(&feature, fit.shape.channels, chunk.channel) + bin;
  if (value.x != 0) add_atomically(sum, value.x);
  if (value.y != 0) add_atomically(sum + padded_bins(&feature), value.y);
}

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
__device__ inline void add_cell(char *shared, uint32_t bins, uint32_t banks, int2 value) {
  static_assert(BIN_WORDS * sizeof(int32_t) == 256, "a bin is byte 1 of the address");
  uint32_t address;
  asm("prmt.b32 %0, %1, %2, %3;"
      : "=r"(address)
      : "r"(banks), "r"(bins), "n"(0x8840 + 0x11 * BYTE));
  int32_t *sum = reinterpret_cast<int32_t *>(shared + address);
  atomicAdd(sum, value.x);
  atomicAdd(sum + GROUP, value.y);
}

__device__ inline void add_word(char *shared, uint32_t bins, uint32_t banks, int2 value) {
  add_cell<0>(shared, bins, banks, value);
  add_cell<1>(shared, bins, banks, value);
  add_cell<2>(shared, bins, banks, value);
  add_cell<3>(shared, bins, banks, value);
}

// Four lanes write one sector of a feature's bins, which costs a four-way bank conflict.
template <int BLOCK>
__device__ inline void flush_group(const FitView &fit, const Chunk &chunk, const int32_t *sums,
                                   int32_t first_feature, bool is_half) {
  int32_t own = threadIdx.x / 4 % GROUP;
  if (first_feature + own >= fit.narrow) return;
  const Feature &feature = fit.features[fit.stored[first_feature + own]];
  int32_t bins = padded_bins(&feature);
  int64_t *histogram =
      chunk.histogram + histogram_offset(&feature, fit.shape.channels, chunk.channel);
  for (int c = 0; c <= chunk.has_second; c++) {
#pragma unroll 4
    for (int bin = threadIdx.x / (4 * GROUP) * 4 + threadIdx.x % 4; bin < bins;
         bin += BLOCK / GROUP) {
      const int32_t *sum = sums + bin * BIN_WORDS + c * GROUP + own;
      int64_t total = sum[0] + (is_half ? sum[HALF_GROUP] : 0);
      if (chunk.is_whole_list) {
        histogram[c * bins + bin] = total;
      } else if (total != 0) {
        add_atomically(histogram + c * bins + bin, total);
      }
    }
  }
}

// A lane takes 16 features of a row, starting at one of its own, so that at every step the lanes
// of a warp are in 32 different banks. Two lanes share a row, unless the group has only 16
// features: then odd lanes take other rows, and sum them in the upper banks.
template <int BLOCK>
__global__ void __launch_bounds__(BLOCK, NARROW_THREADS / BLOCK)
    build_narrow(FitView fit, StepBuilds step, Chunking chunking, int32_t groups) {
  await_chain();
  extern __shared__ uint4 shared[];
  Chunk chunk;
  int32_t first_feature = blockIdx.x % groups * GROUP, unit = blockIdx.x / groups;
  if (!find_chunk(fit, step, chunking, unit / fit.pairs, unit % fit.pairs, chunk)) return;
  for (int i = threadIdx.x; i < NARROW_SHARED_BYTES / 16; i += BLOCK) shared[i] = {};
  __syncthreads();

  bool is_half = fit.narrow - first_feature <= HALF_GROUP;
  int32_t upper = threadIdx.x % 2, rotation = threadIdx.x / 2 % HALF_GROUP;
  int32_t own_feature = first_feature + (is_half ? 0 : upper * HALF_GROUP);
  int32_t pitch = is_half ? BLOCK : BLOCK / 2;
  uint32_t base = upper * 0x40404040;
  uint4 banks = rotate_bytes(
      {base + 0x0C080400, base + 0x1C181410, base + 0x2C282420, base + 0x3C383430}, rotation);
  const uint8_t *cells = fit.by_row + own_feature;
  char *sums = reinterpret_cast<char *>(shared);
  int32_t first_large = chunk.count, last_large = 0;

  for (int32_t first = is_half ? threadIdx.x : threadIdx.x / 2; first < chunk.count;
       first += ROWS_IN_FLIGHT * pitch) {
    int32_t row[ROWS_IN_FLIGHT];
    int2 value[ROWS_IN_FLIGHT];
    uint4 bins[ROWS_IN_FLIGHT];
#pragma unroll
    for (int r = 0; r < ROWS_IN_FLIGHT; r++) {
      int32_t i = min(first + r * pitch, chunk.count - 1);
      row[r] = chunk.row(i);
      value[r] = __ldg(chunk.values + i);
    }
#pragma unroll
    for (int r = 0; r < ROWS_IN_FLIGHT; r++) {
      bins[r] = __ldg(reinterpret_cast<const uint4 *>(cells + row[r] * fit.row_stride));
    }
#pragma unroll
    for (int r = 0; r < ROWS_IN_FLIGHT; r++) {
      int32_t i = first + r * pitch;
      if (i >= chunk.count) break;
      if (is_large_pair(fit, value[r])) {
        first_large = min(first_large, i);
        last_large = i;
        value[r] = {0, 0};
      }
      uint4 rotated = rotate_bytes(bins[r], rotation);
      add_word(sums, rotated.x, banks.x, value[r]);
      add_word(sums, rotated.y, banks.y, value[r]);
      add_word(sums, rotated.z, banks.z, value[r]);
      add_word(sums, rotated.w, banks.w, value[r]);
    }
  }
  __syncthreads();
  flush_group<BLOCK>(fit, chunk, reinterpret_cast<int32_t *>(shared), first_feature, is_half);

  // The rare large rows come after the flush, which may have been a store. A warp takes the lanes
  // that met one in turn: it looks through that lane's rows, then gives each feature a lane.
  if (chunk.is_whole_list) __syncthreads();
  int32_t lane = threadIdx.x % WARP;
  unsigned owners = __ballot_sync(WHOLE_WARP, first_large < chunk.count && (is_half || !upper));
  if (owners == 0) return;
  bool has_feature = first_feature + lane < fit.narrow;
  Feature feature = fit.features[fit.stored[has_feature ? first_feature + lane : 0]];
  for (; owners != 0; owners &= owners - 1) {
    int32_t begin = __shfl_sync(WHOLE_WARP, first_large, __ffs(owners) - 1);
    int32_t last = __shfl_sync(WHOLE_WARP, last_large, __ffs(owners) - 1);
    for (; begin <= last; begin += WARP * pitch) {
      int32_t own = begin + lane * pitch;
      unsigned large =
          __ballot_sync(WHOLE_WARP, own <= last && is_large_pair(fit, chunk.values[own]));
      for (; large != 0 && has_feature; large &= large - 1) {
        int32_t i = begin + (__ffs(large) - 1) * pitch;
        add_directly(fit, chunk, feature,
                     fit.by_row[chunk.row(i) * fit.row_stride + first_feature + lane],
                     chunk.values[i]);
      }
    }
  }
}

// One feature to a block: each of the wide ones, or of the sampled ones. Bins beyond its shared
// memory are summed in the histogram itself.
__global__ void __launch_bounds__(THREADS)
    build_each_feature(FitView fit, StepBuilds step, Chunking chunking, int64_t singles) {
  await_chain();
  __shared__ int32_t sums[2][WIDE_SHARED_BINS];
  Chunk chunk;
  int32_t unit = blockIdx.x / singles, nth = blockIdx.x % singles;
  if (!find_chunk(fit, step, chunking, unit / fit.pairs, unit % fit.pairs, chunk)) return;
  int32_t place =
      fit.sampled_places > 0 ? step.places[chunk.build * singles + nth] : fit.narrow + nth;
  if (place == NONE) return;
  Feature feature = fit.features[fit.stored[place]];
  int32_t shared_bins = min(feature.bins, WIDE_SHARED_BINS);
  for (int bin = threadIdx.x; bin < shared_bins; bin += THREADS) sums[0][bin] = sums[1][bin] = 0;
  __syncthreads();
  const uint8_t *cells = first_cell(&fit.layout, &feature);
  int64_t step_cells = cell_step(&fit.layout, &feature);
  for (int32_t first = threadIdx.x; first < chunk.count; first += ROWS_IN_FLIGHT * THREADS) {
    uint32_t bin[ROWS_IN_FLIGHT];
    int2 value[ROWS_IN_FLIGHT];
#pragma unroll
    for (int r = 0; r < ROWS_IN_FLIGHT; r++) {
      int32_t i = min(first + r * THREADS, chunk.count - 1);
      bin[r] = chunk.row(i);
      value[r] = __ldg(chunk.values + i);
    }
#pragma unroll
    for (int r = 0; r < ROWS_IN_FLIGHT; r++)
      bin[r] = load_bin(cells, feature.width, bin[r] * step_cells);
#pragma unroll
    for (int r = 0; r < ROWS_IN_FLIGHT; r++) {
      if (first + r * THREADS >= chunk.count) break;
      if (bin[r] >= WIDE_SHARED_BINS || is_large_pair(fit, value[r])) {
        add_directly(fit, chunk, feature, bin[r], value[r]);
      } else {
        atomicAdd(&sums[0][bin[r]], value[r].x);
        atomicAdd(&sums[1][bin[r]], value[r].y);
      }
    }
  }
  __syncthreads();
  for (int bin = threadIdx.x; bin < shared_bins; bin += THREADS) {
    add_directly(fit, chunk, feature, bin, {sums[0][bin], sums[1][bin]});
  }
}

// Most consumer cards have shared memory for one block, which must then have all the threads.
int narrow_block(const Stream &stream) {
  return stream.shared_bytes > 2 * NARROW_SHARED_BYTES ? NARROW_THREADS / 2 : NARROW_THREADS;
}

auto narrow_kernel(int block) {
  return block == NARROW_THREADS ? build_narrow<NARROW_THREADS> : build_narrow<NARROW_THREADS / 2>;
}

unsigned checked_grid(int64_t blocks) {
  if (blocks > INT32_MAX) {
    throw std::runtime_error(
        "Too many rows, columns and outputs for the GPU. Set `device = \"cpu\"`.");
  }
  return blocks;
}

}  // namespace

void GpuEngine::prepare_histograms() {
  for (int block : {NARROW_THREADS / 2, NARROW_THREADS}) {
    check(cudaFuncSetAttribute(narrow_kernel(block), cudaFuncAttributeMaxDynamicSharedMemorySize,
                               NARROW_SHARED_BYTES));
  }
  histogram_blocks_ = NARROW_THREADS / narrow_block(stream_) * stream_.multiprocessors;
  chunk_starts_.reserve(MAX_STEP_BUILDS + 1);
}

void GpuEngine::build_histograms(const StepBuilds &builds) {
  // Long chunks spread the cost of a flush; short ones keep the device full to the end. Other sizes
  // measured 4 to 8% slower on small fits.
  constexpr int64_t WAVES = 3;
  int64_t sampled = fit_.sampled_places, groups = sampled > 0 ? 0 : divide_up(fit_.narrow, GROUP);
  int64_t singles = sampled > 0 ? sampled : fit_.dense - fit_.narrow;
  int64_t page_rows = std::min(fit_.page.end, fit_.training_rows) - fit_.page.first;
  int64_t expected_rows = static_cast<double>(expected_rows_) * page_rows / fit_.training_rows;
  int64_t even_rows =
      expected_rows * max_i64(groups + sampled, 1) * fit_.pairs / (WAVES * histogram_blocks_);
  Chunking chunking{chunk_starts_.data(),
                    static_cast<int32_t>(clamp_i64(even_rows + 1, MIN_CHUNK_ROWS, FLUSH_ROWS)),
                    page_rows == fit_.training_rows};
  int64_t units =
      (std::min(most_rows_, page_rows * batch_.trees) / chunking.rows + builds.count) * fit_.pairs;
  dim3 grid(striding_blocks(fit_.histogram_size / 2, PLAN_THREADS, builds.count), builds.count);
  if (sampled > 0) grid.x = std::min<int64_t>(grid.x, sampled);
  if (fit_.page.first > 0) grid = 1;
  stream_.chain(plan_chunks, grid, PLAN_THREADS, 0, fit_, builds, chunking,
                training_.binning.narrow_bins * fit_.shape.channels);
  // A block that has a multiprocessor to itself takes all its threads, which speeds up small fits.
  int block = units * groups <= stream_.multiprocessors ? NARROW_THREADS : narrow_block(stream_);
  stream_.chain(narrow_kernel(block), checked_grid(units * groups), block, NARROW_SHARED_BYTES,
                fit_, builds, chunking, groups);
  stream_.chain(build_each_feature, checked_grid(units * singles), THREADS, 0, fit_, builds,
                chunking, singles);
}

}  // namespace gbt
