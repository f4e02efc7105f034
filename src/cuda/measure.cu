// Sums a measure over rows: one pass for the values and their scale, and one to add them.
#include <cub/block/block_reduce.cuh>

#include "engine.cuh"

namespace gbt {
namespace {

constexpr int THREADS = 256;

template <LossKind KIND>
__global__ void row_values(const __grid_constant__ LossInput input,
                           const __grid_constant__ Measure measure, double *values,
                           MeasureSum *sum) {
  await_chain();
  using Reduce = cub::BlockReduce<int32_t, THREADS>;
  __shared__ Reduce::TempStorage storage;
  int32_t top = 0;
  for (int64_t row = global_thread(); row < input.scores.shape.extent[0]; row += grid_threads()) {
    LossRows rows;
    double value;
    loss_rows(&rows, &input, row, 1);
    measure_rows(KIND, &measure, &rows, &value);
    values[row] = value;
    top = max(top, exponent_field(value));
  }
  top = Reduce(storage).Reduce(top, [](int32_t a, int32_t b) { return max(a, b); });
  if (threadIdx.x == 0) atomicMax(&sum->top_exponent, top);
}

__global__ void total_values(const double *values, int64_t rows, int64_t all_rows,
                             MeasureSum *sum) {
  await_chain();
  using Reduce = cub::BlockReduce<int64_t, THREADS>;
  __shared__ Reduce::TempStorage storage;
  double scale = sum_scale(sum->top_exponent, all_rows);
  int64_t total = 0;
#pragma unroll 4
  for (int64_t row = global_thread(); row < rows; row += grid_threads()) {
    total += to_fine(values[row], scale, false);
  }
  total = Reduce(storage).Sum(total);
  if (threadIdx.x == 0) add_atomically(&sum->fixed, total);
}

}  // namespace

double GpuEngine::measure(int32_t set, const Measure &measure) {
#define MEASURE_KERNEL(name, start, spread) row_values<LOSS_##name>,
  static constexpr void (*kernels[])(LossInput, Measure, double *,
                                     MeasureSum *) = {ROW_LOSSES(MEASURE_KERNEL)};
  int64_t rows = training_.sets[set].table.rows;
  unsigned blocks = striding_blocks(rows, THREADS, 1);
  MeasureSum *sum = stream_.cleared(measure_sum_, 1);
  stream_.chain(kernels[measure.loss], blocks, THREADS, 0, loss_inputs_[set], measure,
                row_values_.data(), sum);
  if (job->comm) {
    MeasureSum own = *stream_.fetch(fetched_measure_sum_, sum, 1);
    int64_t top = own.top_exponent;
    require(cluster_max(job, &top));
    own.top_exponent = top;
    stream_.send(measure_sum_, &own, 1);
  }
  int64_t all_rows = training_.shards[set].total;
  stream_.chain(total_values, blocks, THREADS, 0, row_values_.data(), rows, all_rows, sum);
  MeasureSum fetched = *stream_.fetch(fetched_measure_sum_, sum, 1);
  if (fetched.top_exponent == EXPONENTS - 1) return INFINITY;
  require(cluster_sum(job, &fetched.fixed, 1));
  return static_cast<double>(fetched.fixed) / sum_scale(fetched.top_exponent, all_rows);
}

}  // namespace gbt
