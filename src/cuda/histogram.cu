// Builds the histograms of a step. Each list is cut into chunks, and a block sums one of them.
#include <cub/block/block_scan.cuh>

#include "engine.cuh"

namespace gbt {
namespace {

constexpr int THREADS = 512;
constexpr int NARROW_THREADS = 1024;  // of a multiprocessor
constexpr int MIN_CHUNK_ROWS = 2048;
constexpr int WIDE_SHARED_BINS = 4096;
constexpr int PLAN_THREADS = 256;

struct Chunking {
  int32_t *starts;    // [build], and the total
  int32_t rows;       // at most, in a chunk
  bool has_all_rows;  // and not only a page of them
};

struct ChunkTask {
  int32_t build;
  RowList chunk;
  PairSums target;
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
                                  ChunkTask &task) {
  if (index >= chunking.starts[step.count]) return false;
  int32_t b = 0;
  for (int32_t span = step.count; span > 1; span -= span / 2) {
    if (chunking.starts[b + span / 2] <= index) b += span / 2;
  }
  const ListedBuild &listed = step.builds[b];
  int32_t rows = step.rows[b], chunks = chunks_of(rows, chunking);
  int64_t tree = listed.build.tree;
  int64_t place = listed.start - (listed.kind == ListKind::downward ? rows : 0);
  bool is_root = listed.kind == ListKind::root;
  if (is_root) place += fit.page.first;
  const int32_t *list = is_root ? fit.page.cell_rows : fit.listed_rows + tree * fit.training_rows;
  const int2 *values = (is_root ? fit.coarse : fit.listed_coarse) +
                       (tree * fit.pairs + pair) * fit.training_rows + place;
  task = {
      b,
      RowList{list ? list + place : nullptr, static_cast<int32_t>(place), values, rows}.chunk(
          index - chunking.starts[b], chunks),
      {fit.histograms + listed.build.nodes[BUILT].slot * fit.histogram_size, fit.shape.channels,
       static_cast<int32_t>(2 * pair), fit.ordinary_limit, chunking.has_all_rows && chunks == 1}};
  return true;
}

template <int BLOCK>
__global__ void __launch_bounds__(BLOCK, NARROW_THREADS / BLOCK)
    build_narrow(FitView fit, StepBuilds step, Chunking chunking, int32_t groups) {
  await_chain();
  ChunkTask task;
  int32_t first = blockIdx.x % groups * GROUP, unit = blockIdx.x / groups;
  if (!find_chunk(fit, step, chunking, unit / fit.pairs, unit % fit.pairs, task)) return;
  sum_group<BLOCK>({fit.by_row + first, fit.row_stride, fit.features, fit.stored + first,
                    min(GROUP, fit.narrow - first)},
                   task.chunk, task.target);
}

// One feature to a block: each of the wide ones, or of the sampled ones. Bins beyond its shared
// memory are summed in the histogram itself.
__global__ void __launch_bounds__(THREADS)
    build_each_feature(FitView fit, StepBuilds step, Chunking chunking, int64_t singles) {
  await_chain();
  __shared__ int32_t sums[2][WIDE_SHARED_BINS];
  ChunkTask task;
  int32_t unit = blockIdx.x / singles, nth = blockIdx.x % singles;
  if (!find_chunk(fit, step, chunking, unit / fit.pairs, unit % fit.pairs, task)) return;
  const RowList &chunk = task.chunk;
  int32_t place =
      fit.sampled_places > 0 ? step.places[task.build * singles + nth] : fit.narrow + nth;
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
      value[r] = chunk.value(i);
    }
#pragma unroll
    for (int r = 0; r < ROWS_IN_FLIGHT; r++)
      bin[r] = load_bin(cells, feature.width, bin[r] * step_cells);
#pragma unroll
    for (int r = 0; r < ROWS_IN_FLIGHT; r++) {
      if (first + r * THREADS >= chunk.count) break;
      if (bin[r] >= WIDE_SHARED_BINS || task.target.is_large_pair(value[r])) {
        task.target.add(feature, bin[r], value[r]);
      } else {
        atomicAdd(&sums[0][bin[r]], value[r].x);
        atomicAdd(&sums[1][bin[r]], value[r].y);
      }
    }
  }
  __syncthreads();
  for (int bin = threadIdx.x; bin < shared_bins; bin += THREADS) {
    task.target.add(feature, bin, {sums[0][bin], sums[1][bin]});
  }
}

// Most consumer cards have shared memory for one block, which must then have all the threads.
int narrow_block(const Stream &stream) {
  return stream.shared_bytes > 2 * GROUP_BYTES ? NARROW_THREADS / 2 : NARROW_THREADS;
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
                               GROUP_BYTES));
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
  stream_.chain(narrow_kernel(block), checked_grid(units * groups), block, GROUP_BYTES, fit_,
                builds, chunking, groups);
  stream_.chain(build_each_feature, checked_grid(units * singles), THREADS, 0, fit_, builds,
                chunking, singles);
}

}  // namespace gbt
