// Sums a measure over rows.
#include "engine.cuh"
#include "measure.cuh"

namespace gbt {
namespace {

constexpr int THREADS = 256;

template <LossKind KIND>
__global__ void sum_measure(const __grid_constant__ LossInput input,
                            const __grid_constant__ Measure measure, MeasureScale scale,
                            MeasureSum *sum) {
  await_chain();
  add_measure<KIND>(input, measure, scale, sum);
}

}  // namespace

MeasureSum GpuEngine::measure(int32_t set, const Measure &measure, MeasureScale scale) {
#define MEASURE_KERNEL(name, start, spread) sum_measure<LOSS_##name>,
  static constexpr void (*kernels[])(LossInput, Measure, MeasureScale,
                                     MeasureSum *) = {ROW_LOSSES(MEASURE_KERNEL)};
  MeasureSum *sum = stream_.cleared(measure_sum_, 1);
  stream_.chain(kernels[measure.loss], striding_blocks(training_.sets[set].table.rows, THREADS, 1),
                THREADS, sizeof(MeasureSum), loss_inputs_[set], measure, scale, sum);
  return *stream_.fetch(fetched_measure_sum_, sum, 1);
}

}  // namespace gbt
