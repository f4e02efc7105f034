// The phases of a resident round that read the scores: gradients, their scales, and measures.
#ifndef GBT_CUDA_RESIDENT_SCORES_CUH
#define GBT_CUDA_RESIDENT_SCORES_CUH

#include "resident.cuh"

namespace gbt::resident {

__device__ inline double *score_of(const Fit &fit, int32_t set, int64_t row, int32_t output) {
  return mutable_column(&fit.scores, set * fit.training_rows() + row, output);
}

__device__ inline void start_scores(const Fit &fit) {
  for (int32_t set = 0; set < SETS; set++) {
    FOR_SHARE(row, fit.sets[set].count) {
      for (int32_t k = 0; k < fit.planes.outputs; k++)
        *score_of(fit, set, row, k) = first_score(&fit.sets[set].offset, row, k, fit.intercept[k]);
    }
  }
}

template <LossKind KIND>
static __device__ __noinline__ void write_gradients(const Fit &fit) {
  const LossInput &input = fit.sets[TRAINING_SET].input;
  const MutableView &gradients = fit.gradients;
  FOR_SHARE(row, fit.training_rows()) {
    LossRows rows;
    loss_rows(&rows, &input, row, 1);
    loss_gradients(KIND, &rows, &gradients);
  }
}

// Each thread counts the gradients that it wrote.
__device__ inline void count_exponents(const Fit &fit) {
  constexpr int32_t PLANES_AT_ONCE = SHARED_BYTES / sizeof(uint32_t) / EXPONENTS;
  auto *counts = shared_memory<uint32_t>();
  for (int32_t first = 0; first < fit.planes.channels; first += PLANES_AT_ONCE) {
    int32_t planes = min(PLANES_AT_ONCE, fit.planes.channels - first);
    for (int32_t i = threadIdx.x; i < planes * EXPONENTS; i += THREADS) counts[i] = 0;
    __syncthreads();
    for (int32_t plane = 0; plane < planes; plane++) {
      const double *values = mutable_column(&fit.gradients, 0, first + plane);
#pragma unroll 4
      FOR_SHARE(row, fit.training_rows()) {
        atomicAdd(&counts[plane * EXPONENTS + exponent_field(values[row])], 1);
      }
    }
    __syncthreads();
    for (int32_t i = threadIdx.x; i < planes * EXPONENTS; i += THREADS) {
      if (counts[i] == 0) continue;
      atomicAdd(&fit.exponent_counts[first * EXPONENTS + i], counts[i]);
      atomicMax(&fit.top_exponents[first + i / EXPONENTS], i % EXPONENTS);
    }
  }
}

static __device__ __noinline__ void compute_gradients(const Fit &fit) {
  if (!block_has_rows(fit.training_rows())) return;
#define WRITE_GRADIENTS(name, start, spread) \
  if (fit.sets[TRAINING_SET].input.objective.kind == LOSS_##name) write_gradients<LOSS_##name>(fit);
  ROW_LOSSES(WRITE_GRADIENTS)
  count_exponents(fit);
}

// Of the first `planes`.
__device__ inline int32_t top_exponent(const Fit &fit, int32_t planes) {
  int32_t top = 0;
  for (int32_t plane = 0; plane < planes; plane++) top = max(top, fit.top_exponents[plane]);
  return top;
}

static __device__ __noinline__ void scale_planes(const Fit &fit, double gradient_scale,
                                                 Channel *recorded) {
  FOR_SHARE(plane, fit.planes.channels) {
    Exponents exponents = {fit.exponent_counts + plane * EXPONENTS, fit.top_exponents[plane]};
    recorded[plane] = fit.plane_channels[plane] = scaled_channel(
        exponents, fit.training_rows(), plane, plane >= fit.planes.outputs, gradient_scale);
  }
}

__device__ inline void clear_exponents(const Fit &fit) {
  FOR_SHARE(i, fit.planes.channels * EXPONENTS) fit.exponent_counts[i] = 0;
  FOR_SHARE(plane, fit.planes.channels) fit.top_exponents[plane] = 0;
}

// The first pass finds the values' scale. The second computes them again, and adds them up.
enum class Pass { scale, sum };

template <LossKind KIND>
static __device__ __noinline__ void measure_as(const Rows &set, Measure measure, Pass pass,
                                               MeasureSum *sum) {
  const LossInput &input = set.input;
  double scale = pass == Pass::sum ? sum_scale(sum->top_exponent, set.count) : 0;
  int32_t top = 0;
  int64_t total = 0;
  FOR_SHARE(row, set.count) {
    LossRows rows;
    double value;
    loss_rows(&rows, &input, row, 1);
    measure_rows(KIND, &measure, &rows, &value);
    top = max(top, exponent_field(value));
    total += to_fine(value, scale, false);
  }
  if (pass == Pass::sum) {
    total = warp_sum(total);
    if (own_lane() == 0 && total != 0) add_atomically(&sum->fixed, total);
    return;
  }
  top = warp_max(top);
  if (own_lane() == 0 && top > 0) atomicMax(&sum->top_exponent, top);
}

static __device__ __noinline__ void measure_set(const Rows &set, Measure measure, Pass pass,
                                                MeasureSum *sum) {
  if (!block_has_rows(set.count)) return;
#define MEASURE_AS(name, start, spread) \
  if (measure.loss == LOSS_##name) measure_as<LOSS_##name>(set, measure, pass, sum);
  ROW_LOSSES(MEASURE_AS)
}

__device__ inline double measured_total(const MeasureSum &sum, int32_t rows) {
  if (sum.top_exponent == EXPONENTS - 1) return INFINITY;
  return static_cast<double>(sum.fixed) / sum_scale(sum.top_exponent, rows);
}

__device__ inline void measure_spreads(const Fit &fit) {
  const Rows &set = fit.sets[TRAINING_SET];
  for (Pass pass : {Pass::scale, Pass::sum}) {
    for (int32_t k = 0; k < fit.planes.outputs; k++)
      measure_set(set, spread_measure(k), pass, &fit.spread_sums[k]);
    sync_blocks(fit.counters);
  }
  FOR_SHARE(k, fit.planes.outputs) {
    fit.outputs[k].rule.spread = spread_of(&set.input.objective, fit.spreads[k],
                                           measured_total(fit.spread_sums[k], set.count));
    fit.spread_sums[k] = {};
  }
  sync_blocks(fit.counters);
}

// Gives the number of totals.
__device__ inline int32_t record_measures(const Fit &fit, double *totals) {
  int32_t each = fit.measure_count, count = fit.sets[VALIDATION_SET].count > 0 ? SETS * each : each;
  for (Pass pass : {Pass::scale, Pass::sum}) {
    for (int32_t i = 0; i < count; i++)
      measure_set(fit.sets[i / each], fit.measures[i % each], pass, &fit.measure_sums[i]);
    sync_blocks(fit.counters);
  }
  FOR_SHARE(i, count) {
    totals[i] = measured_total(fit.measure_sums[i], fit.sets[i / each].count);
    fit.measure_sums[i] = {};
  }
  return count;
}

}  // namespace gbt::resident

#endif
