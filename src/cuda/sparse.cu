// Splits and searches sparse features, from their entries and each row's position.
#include <cub/warp/warp_scan.cuh>

#include "engine.cuh"

namespace gbt {
namespace {

constexpr int MARK_THREADS = 256;
constexpr int MOST_SLICES = 2048;

using WarpScan = cub::WarpScan<int64_t>;

struct Mark {
  SparseColumn column;
  Partition split;
};

__global__ void mark_entries(FitView fit, SparseBins sparse, const Mark *marks) {
  const Mark &mark = marks[blockIdx.x];
  int64_t tree = mark.split.tree;
  for (int64_t i = threadIdx.x; i < mark.column.entries; i += MARK_THREADS) {
    int32_t row = sparse.rows[mark.column.start + i];
    if ((fit.positions[tree * fit.all_rows + row] & ~UNSAMPLED) !=
        static_cast<uint32_t>(mark.split.node))
      continue;
    fit.marks[tree * fit.column_stride + row] =
        is_marked(&mark.column, sparse.bins[mark.column.start + i], mark.split.position,
                  mark.split.missing_left);
  }
}

// Adds the node's entries to `sums`, [channel][bin]. False if it has none.
__device__ inline bool add_entries(const FitView &fit, const SparseBins &sparse,
                                   const SparseColumn &column, int64_t tree, uint32_t node,
                                   int64_t *sums) {
  bool has_entries = false;
  for (int32_t i = threadIdx.x; i < column.training_entries; i += WARP) {
    int64_t row = __ldg(sparse.rows + column.start + i);
    if (fit.positions[tree * fit.all_rows + row] != node) continue;
    has_entries = true;
    int64_t *bin = sums + __ldg(sparse.bins + column.start + i);
    for (int64_t c = 0; c < fit.shape.channels; c++) {
      int2 pair = __ldg(fit.coarse + (tree * fit.pairs + c / 2) * fit.training_rows + row);
      add_atomically(bin + c * sparse.most_bins, c % 2 ? pair.y : pair.x);
    }
  }
  return __syncthreads_or(has_entries);
}

// Makes running sums, in which the bin of zero takes what the entries leave of `total`.
__device__ inline void accumulate(int64_t *sums, int32_t bins, int32_t zero_bin, int64_t total,
                                  WarpScan::TempStorage &storage) {
  int64_t carried = 0;
  for (int32_t first = 0; first < bins; first += WARP) {
    int32_t bin = first + threadIdx.x;
    int64_t running, added;
    WarpScan(storage).InclusiveSum(bin < bins ? sums[bin] : 0, running, added);
    if (bin < bins) sums[bin] = carried + running;
    carried += added;
  }
  for (int32_t bin = threadIdx.x; bin < bins; bin += WARP) {
    if (bin >= zero_bin) sums[bin] += total - carried;
  }
}

// A block is one warp, and takes one searched node and a slice of the columns at a time. Its
// scratch is zero between columns.
__global__ void __launch_bounds__(WARP) search_slices(FitView fit, StepBuilds step, Search search,
                                                      SparseBins sparse, int64_t *scratch) {
  __shared__ WarpScan::TempStorage scan;
  int64_t channels = fit.shape.channels, *sums = scratch + blockIdx.x * channels * sparse.most_bins;
  for (int64_t task = blockIdx.x; task < 2LL * step.count * search.slices; task += gridDim.x) {
    int32_t searched_node = task % (2 * step.count), slice = task / (2 * step.count);
    const Build &build = step.builds[searched_node / 2].build;
    const NodeHistogram &node = build.nodes[searched_node % 2];
    if (!node.is_searched) continue;
    SearchRule rule = node_rule(search.rule, build.tree, searched_node);
    CumulativeHist totals = node_hist(fit, node, fit.features[fit.stored[0]]);
    Split best = no_split();
    for (int32_t index = slice; index < sparse.count; index += search.slices) {
      SparseColumn column = sparse.columns[index];
      if (!step.may_split(fit, searched_node, column.feature)) continue;
      if (!add_entries(fit, sparse, column, build.tree, node.node, sums)) continue;
      int32_t bins = fit.features[column.feature].bins;
      for (int32_t c = 0; c < channels; c++) {
        accumulate(sums + c * sparse.most_bins, bins, column.zero_bin,
                   hist_channel(&totals, c)[totals.last], scan);
      }
      __syncthreads();
      CumulativeHist hist = {sums, sparse.most_bins, bins - 1, INT32_MAX, 0, 0};
      search_hist(warp_team(), &rule, &hist, column.feature, &best);
      if (best.feature == column.feature) best.position = hist_cut(&rule, &hist, best.position);
      __syncthreads();
      for (int64_t c = 0; c < channels; c++) {
        for (int32_t bin = threadIdx.x; bin < bins; bin += WARP)
          sums[c * sparse.most_bins + bin] = 0;
      }
      __syncthreads();
    }
    best = warp_best(best);
    if (threadIdx.x == 0) search.candidates_of(searched_node, fit.dense)[slice] = best;
    __syncthreads();
  }
}

}  // namespace

void GpuEngine::prepare_sparse() {
  const SparseBins &host = training_.sparse;
  sparse_ = host;
  if (host.count == 0) return;
  sparse_.columns = stream_.send(sparse_columns_, host.columns, host.count);
  sparse_.rows = stream_.send(sparse_rows_, host.rows, host.entries);
  sparse_.bins = stream_.send(sparse_bins_, host.bins, host.entries);
  if (training_.forest) {
    sparse_.rising_rows = stream_.send(rising_rows_, host.rising_rows, host.entries);
    sparse_.rising_bins = stream_.send(rising_bins_, host.rising_bins, host.entries);
  }
  int64_t hist_size = static_cast<int64_t>(fit_.shape.channels) * host.most_bins;
  sparse_blocks_ = clamp_i64(MOST_SCRATCH_BYTES / 8 / hist_size, 1, 24 * stream_.multiprocessors);
  stream_.cleared(sparse_scratch_, sparse_blocks_ * hist_size);
}

void GpuEngine::mark_rows(const Step &step) {
  std::vector<Mark> marks;
  for (int32_t p = 0; p < step.partition_count; p++) {
    const SparseColumn *column = sparse_column(&training_, step.partitions[p].feature);
    if (column) marks.push_back({*column, step.partitions[p]});
  }
  if (marks.empty()) return;
  check(cudaMemsetAsync(fit_.marks, 0, batch_.trees * fit_.column_stride, stream_));
  mark_arrays_.clear();
  size_t offset = mark_arrays_.add(marks);
  mark_arrays_.send(stream_);
  stream_.launch(mark_entries, marks.size(), MARK_THREADS, 0, fit_, sparse_,
                 mark_arrays_.find<Mark>(offset));
}

int32_t GpuEngine::sparse_slices() const { return std::min(sparse_.count, MOST_SLICES); }

void GpuEngine::search_sparse(const StepBuilds &builds, const Search &search) {
  stream_.launch(search_slices, min_i64(sparse_blocks_, 2LL * builds.count * search.slices), WARP,
                 0, fit_, builds, search, sparse_, sparse_scratch_.data());
}

}  // namespace gbt
