// Grows a forest's small nodes, each to the end by one warp, in a single launch.
#include "engine.cuh"

#include "../backend/subtree_grow.h"

namespace gbt {
namespace {

constexpr int THREADS = 256;
constexpr int WARPS_PER_MULTIPROCESSOR = 24;
constexpr double MOST_BENCH_BYTES = 2 * MOST_SCRATCH_BYTES;

enum Counter { CLAIMED_WORDS, STARTED_SUBTREES, COUNTERS };

// Counts each subtree's rows, and lists them too once `subtrees` says where.
__global__ void list_rows(Fit fit, const int32_t *subtree_of_node, int32_t *counts,
                          const Subtree *subtrees, int32_t *rows) {
  int64_t row = global_thread();
  if (row >= fit.training_rows) return;
  uint32_t position = fit.positions[blockIdx.y * fit.all_rows + row];
  int32_t index = position & RIDING ? NONE : subtree_of_node[position];
  if (index == NONE) return;
  int32_t place = atomicAdd(&counts[index], 1);
  if (subtrees) rows[subtrees[index].first + place] = row;
}

// Says where each row of the subtrees from `first` has been gathered to.
__global__ void place_rows(Grove grove, int32_t first, int32_t *cell_rows) {
  const Subtree &subtree = grove.subtrees[first + blockIdx.x];
  for (int64_t i = subtree.first + threadIdx.x; i < subtree.first + subtree.rows; i += THREADS) {
    cell_rows[subtree.tree * grove.cell_rows_stride + grove.rows[i]] =
        i - grove.subtrees[first].first + 1;
  }
}

// Older consumer cards hold fewer blocks.
#if __CUDA_ARCH__ == 800 || __CUDA_ARCH__ >= 890
#define RESIDENT_WARPS WARPS_PER_MULTIPROCESSOR
#else
#define RESIDENT_WARPS 16
#endif

template <bool IS_PLAIN>
__global__ void __launch_bounds__(WARP, RESIDENT_WARPS)
    grow_all(const __grid_constant__ Grove grove, const int32_t *order, int32_t count,
             char *benches, int64_t bytes_each) {
  const Bench bench = lay_out_bench(&grove, benches + blockIdx.x * bytes_each, nullptr);
  int64_t *started = grove.claimed_words - CLAIMED_WORDS + STARTED_SUBTREES;
  for (;;) {
    int64_t nth = warp_share(own_lane() == 0 ? claim(started, 1) : 0, 0);
    if (nth >= count) return;
    grow_subtree(&grove, &bench, &grove.subtrees[order[nth]], IS_PLAIN);
  }
}

// The largest start first, so that none is left running alone at the end.
std::vector<int32_t> largest_first(const Subtree *subtrees, int32_t first, int32_t end) {
  std::vector<int32_t> order;
  for (int32_t i = first; i < end; i++) order.push_back(i);
  std::sort(order.begin(), order.end(),
            [&](int32_t a, int32_t b) { return subtrees[a].rows > subtrees[b].rows; });
  return order;
}

}  // namespace

const int32_t *GpuEngine::number_subtrees(const Subtree *subtrees, int32_t count) {
  std::vector<int32_t> numbers(node_count_, NONE);
  for (int32_t i = 0; i < count; i++) numbers[subtrees[i].node] = i;
  return stream_.send(subtree_of_node_, numbers.data(), node_count_);
}

void GpuEngine::describe_data(Grove &grove) {
  grove.planes = view_of(gradients_);
  grove.features = fit_.features;
  grove.by_row = fit_.by_row;
  grove.row_stride = fit_.row_stride;
  grove.layout = fit_.layout;
  if (pager_) {
    grove.layout = {grove.by_row = gathered_.data(), 0, fit_.row_stride};
    grove.cell_rows = cell_rows_.reserve(batch_.trees * fit_.training_rows);
    grove.cell_rows_stride = fit_.training_rows;
  }
  grove.sparse = sparse_;
  grove.coarse = reinterpret_cast<const int32_t *>(fit_.coarse);
  grove.coarse_tree_stride = 2 * fit_.pairs * fit_.training_rows;
  grove.coarse_row_stride = 2;
  grove.coarse_pair_stride = 2 * fit_.training_rows;
  if (sparse_.count > 0)
    grove.places = stream_.cleared(subtree_places_, batch_.trees * fit_.training_rows);
}

void GpuEngine::grow_wave(const Grove &grove, const Subtree *subtrees, int32_t first, int32_t end) {
  int32_t count = end - first;
  const int32_t *order =
      stream_.send(subtree_counts_, largest_first(subtrees, first, end).data(), count);
  int64_t bytes_each = bench_bytes(&grove);
  int64_t blocks = clamp_i64(MOST_BENCH_BYTES / bytes_each, 1,
                             std::min(count, WARPS_PER_MULTIPROCESSOR * stream_.multiprocessors));
  check(cudaMemsetAsync(counters_.data() + STARTED_SUBTREES, 0, sizeof(int64_t), stream_));
  stream_.launch(fit_.shape.channels == 2 ? grow_all<true> : grow_all<false>, blocks, WARP, 0,
                 grove, order, count, benches_.reserve(blocks * bytes_each), bytes_each);
}

// With pages, the rows of as many subtrees as there is room for are gathered at a time.
void GpuEngine::grow_waves(const Grove &grove, const Subtree *subtrees, int32_t count,
                           int64_t rows) {
  if (!pager_ || is_concatenated_) return grow_wave(grove, subtrees, 0, count);
  const int32_t *listed = fetch_listed(grove.rows, rows);
  for (int32_t first = 0, end = 0; first < count; first = end) {
    int64_t wave_rows = subtrees[end++].rows;
    for (; end < count && wave_rows + subtrees[end].rows <= gathered_rows_; end++)
      wave_rows += subtrees[end].rows;
    pager_->gather(listed + subtrees[first].first, wave_rows, gathered_.data());
    stream_.launch(place_rows, end - first, THREADS, 0, grove, first, cell_rows_.data());
    grow_wave(grove, subtrees, first, end);
  }
}

int64_t *GpuEngine::grow_subtrees(Subtree *subtrees, int32_t count) {
  const int32_t *numbers = number_subtrees(subtrees, count);
  dim3 by_row(blocks_for(fit_.training_rows, THREADS), batch_.trees);
  std::vector<int32_t> counts(count);
  stream_.launch(list_rows, by_row, THREADS, 0, fit_, numbers,
                 stream_.cleared(subtree_counts_, count), nullptr, nullptr);
  stream_.copy(counts.data(), subtree_counts_.data(), count);
  stream_.wait();
  for (int32_t i = 0; i < count; i++) subtrees[i].rows = counts[i];
  int64_t rows = 0;
  Grove grove = plan_grove(&training_, &batch_, subtrees, count, &rows);
  if (pager_ && !is_concatenated_) gathered_.reserve(grove.most_rows * fit_.row_stride);
  describe_data(grove);
  grove.subtrees = stream_.send(subtrees_, subtrees, count);
  grove.rows = subtree_rows_.reserve(rows);
  stream_.launch(list_rows, by_row, THREADS, 0, fit_, numbers,
                 stream_.cleared(subtree_counts_, count), grove.subtrees, grove.rows);

  int64_t claimed = 0;
  grove.arena_words = std::max(grove.arena_words, arena_words_);
  for (;;) {
    grove.arena = arena_.reserve(arena_words_ = grove.arena_words);
    grove.claimed_words = stream_.cleared(counters_, COUNTERS) + CLAIMED_WORDS;
    grow_waves(grove, subtrees, count, rows);
    stream_.copy(&claimed, grove.claimed_words, 1);
    stream_.wait();
    if (claimed <= grove.arena_words) break;
    require(widen_arena(job, &grove, claimed));
  }
  fetched_arena_ =
      static_cast<int64_t *>(job_reserve(job, fetched_arena_, claimed, sizeof(int64_t)));
  require(job_poll(job));
  stream_.copy(fetched_arena_, grove.arena, claimed);
  stream_.copy(subtrees, grove.subtrees, count);
  stream_.wait();
  return fetched_arena_;
}

}  // namespace gbt
