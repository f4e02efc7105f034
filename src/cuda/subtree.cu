// Grows a forest's small nodes, each to the end by one warp, in a single launch.
#include "engine.cuh"

#include "../backend/subtree_grow.h"

namespace gbt {
namespace {

constexpr int THREADS = 256;
constexpr int WARPS_PER_MULTIPROCESSOR = 24;
constexpr double MOST_WORKSPACE_BYTES = 2 * MOST_SCRATCH_BYTES;

enum Counter { CLAIMED_WORDS, STARTED_SUBTREES, COUNTERS };

// Counts each subtree's rows, and lists them too once `subtrees` says where.
__global__ void list_rows(FitView fit, const int32_t *subtree_of_node, int32_t *counts,
                          const Subtree *subtrees, int32_t *rows) {
  int64_t row = global_thread();
  if (row >= fit.training_rows) return;
  uint32_t position = fit.positions[blockIdx.y * fit.all_rows + row];
  int32_t index = position & UNSAMPLED ? NONE : subtree_of_node[position];
  if (index == NONE) return;
  int32_t at = atomicAdd(&counts[index], 1);
  if (subtrees) rows[subtrees[index].first + at] = row;
}

// Says where each row of the subtrees from `first` has been gathered to.
__global__ void number_gathered_rows(SubtreeInputs inputs, int32_t first, int32_t *cell_rows) {
  const Subtree &subtree = inputs.subtrees[first + blockIdx.x];
  for (int64_t i = subtree.first + threadIdx.x; i < subtree.first + subtree.rows; i += THREADS) {
    cell_rows[subtree.tree * inputs.cell_rows_stride + inputs.rows[i]] =
        i - inputs.subtrees[first].first + 1;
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
    grow_all(const __grid_constant__ SubtreeInputs inputs, const int32_t *order, int32_t count,
             char *workspaces, int64_t bytes_each) {
  const SubtreeWorkspace workspace =
      lay_out_workspace(&inputs, workspaces + blockIdx.x * bytes_each, nullptr);
  int64_t *started = inputs.claimed_words - CLAIMED_WORDS + STARTED_SUBTREES;
  for (;;) {
    int64_t nth = warp_broadcast(own_lane() == 0 ? fetch_add(started, 1) : 0, 0);
    if (nth >= count) return;
    grow_subtree(&inputs, &workspace, &inputs.subtrees[order[nth]], IS_PLAIN);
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

void GpuEngine::describe_data(SubtreeInputs &inputs) {
  inputs.planes = view_of(gradients_);
  inputs.features = fit_.features;
  inputs.by_row = fit_.by_row;
  inputs.row_stride = fit_.row_stride;
  inputs.layout = fit_.layout;
  if (pager_) {
    inputs.layout = {inputs.by_row = gathered_.data(), 0, fit_.row_stride};
    inputs.cell_rows = cell_rows_.reserve(batch_.trees * fit_.training_rows);
    inputs.cell_rows_stride = fit_.training_rows;
  }
  inputs.sparse = sparse_;
  inputs.coarse = reinterpret_cast<const int32_t *>(fit_.coarse);
  inputs.coarse_tree_stride = 2 * fit_.pairs * fit_.training_rows;
  inputs.coarse_row_stride = 2;
  inputs.coarse_pair_stride = 2 * fit_.training_rows;
  if (sparse_.count > 0)
    inputs.index_in_node = stream_.cleared(index_in_node_, batch_.trees * fit_.training_rows);
}

void GpuEngine::grow_group(const SubtreeInputs &inputs, const Subtree *subtrees, int32_t first,
                           int32_t end) {
  int32_t count = end - first;
  const int32_t *order =
      stream_.send(subtree_counts_, largest_first(subtrees, first, end).data(), count);
  int64_t bytes_each = workspace_bytes(&inputs);
  int64_t blocks = clamp_i64(MOST_WORKSPACE_BYTES / bytes_each, 1,
                             std::min(count, WARPS_PER_MULTIPROCESSOR * stream_.multiprocessors));
  check(cudaMemsetAsync(counters_.data() + STARTED_SUBTREES, 0, sizeof(int64_t), stream_));
  stream_.launch(fit_.shape.channels == 2 ? grow_all<true> : grow_all<false>, blocks, WARP, 0,
                 inputs, order, count, workspaces_.reserve(blocks * bytes_each), bytes_each);
}

// With pages, the rows of as many subtrees as there is room for are gathered at a time.
void GpuEngine::grow_groups(const SubtreeInputs &inputs, const Subtree *subtrees, int32_t count,
                            int64_t rows) {
  if (!pager_ || is_concatenated_) return grow_group(inputs, subtrees, 0, count);
  const int32_t *listed = fetch_listed(inputs.rows, rows);
  for (int32_t first = 0, end = 0; first < count; first = end) {
    int64_t group_rows = subtrees[end++].rows;
    for (; end < count && group_rows + subtrees[end].rows <= gathered_rows_; end++)
      group_rows += subtrees[end].rows;
    pager_->gather(listed + subtrees[first].first, group_rows, gathered_.data());
    stream_.launch(number_gathered_rows, end - first, THREADS, 0, inputs, first, cell_rows_.data());
    grow_group(inputs, subtrees, first, end);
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
  SubtreeInputs inputs = plan_subtrees(&training_, &batch_, subtrees, count, &rows);
  if (pager_ && !is_concatenated_) gathered_.reserve(inputs.most_rows * fit_.row_stride);
  describe_data(inputs);
  inputs.subtrees = stream_.send(subtrees_, subtrees, count);
  inputs.rows = subtree_rows_.reserve(rows);
  stream_.launch(list_rows, by_row, THREADS, 0, fit_, numbers,
                 stream_.cleared(subtree_counts_, count), inputs.subtrees, inputs.rows);

  int64_t claimed = 0;
  inputs.arena_words = std::max(inputs.arena_words, arena_words_);
  for (;;) {
    inputs.arena = arena_.reserve(arena_words_ = inputs.arena_words);
    inputs.claimed_words = stream_.cleared(counters_, COUNTERS) + CLAIMED_WORDS;
    grow_groups(inputs, subtrees, count, rows);
    stream_.copy(&claimed, inputs.claimed_words, 1);
    stream_.wait();
    if (claimed <= inputs.arena_words) break;
    require(widen_arena(job, &inputs, claimed));
  }
  fetched_arena_ =
      static_cast<int64_t *>(job_reserve(job, fetched_arena_, claimed, sizeof(int64_t)));
  require(job_poll(job));
  stream_.copy(fetched_arena_, inputs.arena, claimed);
  stream_.copy(subtrees, inputs.subtrees, count);
  stream_.wait();
  return fetched_arena_;
}

}  // namespace gbt
