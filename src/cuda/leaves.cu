// Sums gradients by leaf at full precision, and adds leaf values to the scores.
#include "engine.cuh"
#include "shared_sums.cuh"

namespace gbt {
namespace {

constexpr int THREADS = 512;
constexpr int ITEMS = 4;

__global__ void __launch_bounds__(THREADS)
    sum_rows(FitView fit, Batch batch, Leaves leaves, View gradients, Repeats repeats,
             int64_t *all_sums) {
  await_chain();
  int64_t channels = fit.leaf_shape.channels, c = blockIdx.x, tree = blockIdx.z;
  int32_t first_leaf = leaves.tree_start[tree];
  SharedSums sums(all_sums + first_leaf * channels + c, leaves.tree_start[tree + 1] - first_leaf, 1,
                  channels);
  Channel channel = batch.leaf_channels[tree * channels + c];
  const double *values = matrix_column(&gradients, 0, channel.plane);
  uint64_t key = batch.row_keys[tree];
  for (int64_t first = blockIdx.y * (THREADS * ITEMS) + threadIdx.x; first < fit.training_rows;
       first += gridDim.y * (THREADS * ITEMS)) {
    uint32_t position[ITEMS];
    double value[ITEMS];
#pragma unroll
    for (int i = 0; i < ITEMS; i++) {
      int64_t row = first + i * THREADS;
      position[i] = row < fit.training_rows ? fit.positions[tree * fit.all_rows + row] : UNSAMPLED;
      value[i] = row < fit.training_rows ? __ldg(values + row) : 0;
    }
#pragma unroll
    for (int i = 0; i < ITEMS; i++) {
      if (position[i] & UNSAMPLED) continue;
      int32_t leaf = __ldg(leaves.leaf_of_node + position[i]) - first_leaf;
      sums.add(leaf, to_fine(value[i], channel.fine_scale, channel.is_hessian) *
                         repeats.of(key, first + i * THREADS));
    }
  }
  sums.flush();
}

// Parallel trees add to the same scores, so one thread takes a row through the trees in order.
__global__ void add_values(FitView fit, Batch batch, const int32_t *leaf_of_node,
                           const double *values, MutableView scores) {
  await_chain();
  int64_t row = global_thread(), width = fit.leaf_shape.outputs;
  if (row >= fit.all_rows) return;
  for (int64_t tree = 0; tree < batch.trees; tree++) {
    uint32_t node = fit.positions[tree * fit.all_rows + row] & ~UNSAMPLED;
    const double *value = values + __ldg(leaf_of_node + node) * width;
    int64_t output = __ldg(batch.outputs + tree);
#pragma unroll 4
    for (int64_t k = 0; k < width; k++)
      *mutable_column(&scores, row, output + k) += __ldg(value + k);
  }
}

}  // namespace

int64_t *GpuEngine::sum_leaves(const Leaves &leaves) {
  leaf_arrays_.clear();
  size_t nodes = leaf_arrays_.add(leaves.leaf_of_node, leaves.node_count);
  size_t starts = leaf_arrays_.add(leaves.tree_start, batch_.trees + 1);
  leaf_arrays_.send(stream_);
  leaf_of_node_ = leaf_arrays_.find<int32_t>(nodes);
  tree_start_ = leaf_arrays_.find<int32_t>(starts);
  leaf_count_ = leaves.tree_start[batch_.trees];
  int64_t channels = fit_.leaf_shape.channels, size = leaf_count_ * channels;
  int64_t *sums = stream_.cleared(leaf_sums_, size);
  // Blocks that read the same positions are neighbours, and share them in the cache.
  dim3 grid(channels, striding_blocks(fit_.training_rows, THREADS, channels * batch_.trees),
            batch_.trees);
  stream_.chain(sum_rows, grid, THREADS, 0, fit_, batch_,
                Leaves{leaves.node_count, leaf_of_node_, tree_start_}, view_of(gradients_),
                Repeats(training_), sums);
  return stream_.fetch(fetched_leaf_sums_, sums, size);
}

void GpuEngine::add_leaves(const double *values) {
  int64_t size = static_cast<int64_t>(leaf_count_) * fit_.leaf_shape.outputs;
  stream_.chain(add_values, blocks_for(fit_.all_rows, THREADS), THREADS, 0, fit_, batch_,
                leaf_of_node_, stream_.send(leaf_values_, values, size), scores_);
}

}  // namespace gbt
