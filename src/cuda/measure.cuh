// The threads of a row of the grid sum a measure over a set's rows.
#ifndef GBT_CUDA_MEASURE_CUH
#define GBT_CUDA_MEASURE_CUH

#include "runtime.cuh"

// After that, which includes the C headers with C linkage.
#include "../maths/warp.h"

namespace gbt {

// A thread takes one row at a time, which alone would leave the memory idle.
__device__ inline void prefetch_later_row(const LossInput &input, int64_t row) {
  constexpr int TURNS_AHEAD = 4;
  row += TURNS_AHEAD * grid_threads();
  if (row >= input.scores.shape.extent[0] || input.objective.output_count > 1) return;
  prefetch(matrix_column(&input.scores, row, 0));
  prefetch(matrix_column(&input.labels, row, 0));
}

// It uses the start of the dynamic shared memory.
template <LossKind KIND>
__device__ inline void add_measure(const LossInput &input, const Measure &measure,
                                   MeasureScale scale, MeasureSum *total) {
  MeasureSum sum = {0, 0};
  for (int64_t row = global_thread(), end = input.scores.shape.extent[0]; row < end;
       row += grid_threads()) {
    LossRows rows;
    double value;
    prefetch_later_row(input, row);
    loss_rows(&rows, &input, row, 1);
    measure_rows(KIND, &measure, &rows, &value);
    add_measured(scale, &value, 1, &sum);
  }
  MeasureSum &block_sum = *shared_memory<MeasureSum>();
  if (threadIdx.x == 0) block_sum = {0, 0};
  sum = {warp_sum(sum.fixed), warp_max(sum.top_exponent)};
  __syncthreads();
  if (own_lane() == 0) {
    warp_add(&block_sum.fixed, sum.fixed);
    atomicMax(reinterpret_cast<int32_t *>(&block_sum.top_exponent), sum.top_exponent);
  }
  __syncthreads();
  if (threadIdx.x > 0) return;
  add_atomically(&total->fixed, block_sum.fixed);
  atomicMax(reinterpret_cast<long long *>(&total->top_exponent), block_sum.top_exponent);
}

}  // namespace gbt

#endif
