// Gradients and losses of the current scores.
#include <cub/block/block_reduce.cuh>

#include "engine.cuh"

namespace gbt {
namespace {

constexpr int THREADS = 256;

__global__ void row_gradients(const __grid_constant__ LossInput input,
                              const __grid_constant__ MutableView gradients) {
  int64_t row = global_thread();
  if (row < gradients.shape.extent[0]) loss_gradients(&input, row, 1, &gradients);
}

__global__ void count_exponents(View gradients, uint32_t *all_counts) {
  __shared__ uint32_t counts[EXPONENTS];
  for (int i = threadIdx.x; i < EXPONENTS; i += THREADS) counts[i] = 0;
  __syncthreads();
  const double *values = matrix_column(&gradients, 0, blockIdx.y);
#pragma unroll 4
  for (int64_t row = global_thread(); row < gradients.shape.extent[0]; row += grid_threads()) {
    atomicAdd(&counts[exponent_field(__ldg(values + row))], 1);
  }
  __syncthreads();
  for (int i = threadIdx.x; i < EXPONENTS; i += THREADS) {
    if (counts[i] > 0) atomicAdd(&all_counts[blockIdx.y * EXPONENTS + i], counts[i]);
  }
}

__global__ void row_losses(const __grid_constant__ LossInput input, double *losses, LossSum *sum) {
  using Reduce = cub::BlockReduce<int32_t, THREADS>;
  __shared__ Reduce::TempStorage storage;
  int32_t top = 0;
  for (int64_t row = global_thread(); row < input.scores.shape.extent[0]; row += grid_threads()) {
    double value;
    loss_values(&input, row, 1, &value);
    losses[row] = value;
    top = max(top, exponent_field(value));
  }
  top = Reduce(storage).Reduce(top, [](int32_t a, int32_t b) { return max(a, b); });
  if (threadIdx.x == 0) atomicMax(&sum->top_exponent, top);
}

__global__ void add_losses(const double *losses, int64_t rows, LossSum *sum) {
  using Reduce = cub::BlockReduce<int64_t, THREADS>;
  __shared__ Reduce::TempStorage storage;
  double scale = sum_scale(sum->top_exponent, rows);
  int64_t total = 0;
#pragma unroll 4
  for (int64_t row = global_thread(); row < rows; row += grid_threads()) {
    total += to_fine(losses[row], scale, false);
  }
  total = Reduce(storage).Sum(total);
  if (threadIdx.x == 0) add_atomically(&sum->fixed, total);
}

}  // namespace

const uint32_t *GpuEngine::compute_gradients() {
  int64_t rows = fit_.training_rows, planes = training_.planes;
  uint32_t *counts = stream_.cleared(exponents_, planes * EXPONENTS);
  stream_.launch(row_gradients, blocks_for(rows, THREADS), THREADS, 0, loss_inputs_[TRAINING_SET],
                 gradients_);
  stream_.launch(count_exponents, dim3(striding_blocks(rows, THREADS, planes), planes), THREADS, 0,
                 view_of(gradients_), counts);
  return stream_.fetch(fetched_exponents_, counts, planes * EXPONENTS);
}

double GpuEngine::total_loss(int32_t set) {
  int64_t rows = training_.sets[set].table.rows;
  unsigned blocks = striding_blocks(rows, THREADS, 1);
  LossSum *sum = stream_.cleared(loss_sum_, 1);
  stream_.launch(row_losses, blocks, THREADS, 0, loss_inputs_[set], row_losses_.data(), sum);
  stream_.launch(add_losses, blocks, THREADS, 0, row_losses_.data(), rows, sum);
  LossSum fetched = *stream_.fetch(fetched_loss_sum_, sum, 1);
  if (fetched.top_exponent == EXPONENTS - 1) return INFINITY;
  return static_cast<double>(fetched.fixed) / sum_scale(fetched.top_exponent, rows);
}

}  // namespace gbt
