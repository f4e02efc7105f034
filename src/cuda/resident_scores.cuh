// The phases of a resident round that read the scores: gradients, their scales, and measures.
#ifndef GBT_CUDA_RESIDENT_SCORES_CUH
#define GBT_CUDA_RESIDENT_SCORES_CUH

#include "measure.cuh"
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

constexpr int32_t PLANES_AT_ONCE = SHARED_BYTES / sizeof(uint32_t) / EXPONENTS;

__device__ inline void count_row(const MutableView &gradients, int64_t row, int32_t first,
                                 int32_t planes) {
  for (int32_t plane = 0; plane < planes; plane++) {
    int32_t field = exponent_field(*mutable_column(&gradients, row, first + plane));
    atomicAdd(shared_memory<uint32_t>() + plane * EXPONENTS + field, 1);
  }
}

// It counts the exponents of the first `planes`.
template <LossKind KIND>
static __device__ __noinline__ void write_gradients(const Fit &fit, int32_t planes) {
  const LossInput &input = fit.sets[TRAINING_SET].input;
  const MutableView &gradients = fit.gradients;
  FOR_SHARE(row, fit.training_rows()) {
    LossRows rows;
    prefetch_later_row(input, row);
    loss_rows(&rows, &input, row, 1);
    loss_gradients(KIND, &rows, &gradients);
    count_row(gradients, row, 0, planes);
  }
}

// Each thread counts the exponents of the gradients that it wrote.
static __device__ __noinline__ void compute_gradients(const Fit &fit) {
  if (!block_has_rows(fit.training_rows())) return;
  auto *counts = shared_memory<uint32_t>();
  for (int32_t first = 0; first < fit.planes.channels; first += PLANES_AT_ONCE) {
    int32_t planes = min(PLANES_AT_ONCE, fit.planes.channels - first);
    for (int32_t i = threadIdx.x; i < planes * EXPONENTS; i += THREADS) counts[i] = 0;
    __syncthreads();
    if (first == 0) {
#define WRITE_GRADIENTS(name, start, spread)                      \
  if (fit.sets[TRAINING_SET].input.objective.kind == LOSS_##name) \
    write_gradients<LOSS_##name>(fit, planes);
      ROW_LOSSES(WRITE_GRADIENTS)
    } else {
      FOR_SHARE(row, fit.training_rows()) count_row(fit.gradients, row, first, planes);
    }
    __syncthreads();
    for (int32_t i = threadIdx.x; i < planes * EXPONENTS; i += THREADS) {
      if (counts[i] == 0) continue;
      atomicAdd(&fit.exponent_counts[first * EXPONENTS + i], counts[i]);
      atomicMax(&fit.top_exponents[first + i / EXPONENTS], i % EXPONENTS);
    }
  }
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

template <LossKind KIND>
static __device__ __noinline__ void measure_as(const Rows &set, Measure measure, MeasureScale scale,
                                               MeasureSum *sum) {
  add_measure<KIND>(set.input, measure, scale, sum);
}

static __device__ __noinline__ void measure_set(const Rows &set, Measure measure, int32_t attempt,
                                                GuessedSum *sum) {
  if (!block_has_rows(set.count) || (attempt > 0 && sum->was_right())) return;
  MeasureScale scale = sum->scale(attempt, set.count);
#define MEASURE_AS(name, start, spread) \
  if (measure.loss == LOSS_##name)      \
    measure_as<LOSS_##name>(set, measure, scale, sum->attempts + attempt);
  ROW_LOSSES(MEASURE_AS)
}

// `measure(i, attempt)` adds to the ith of the sums.
template <class Body>
__device__ inline void take_sums(const Fit &fit, const GuessedSum *sums, int32_t count,
                                 Body measure) {
  bool is_done = false;
  for (int32_t attempt = 0; attempt < 2 && !is_done; attempt++) {
    for (int32_t i = 0; i < count; i++) measure(i, attempt);
    sync_blocks(fit.counters);
    is_done = true;
    for (int32_t i = 0; i < count; i++) is_done &= sums[i].was_right();
  }
}

// By one block. A barrier must part this from every other use of the sums.
__device__ inline void renew_guesses(const Fit &fit) {
  auto renew = [](GuessedSum *sum) { *sum = {{}, sum->attempts[0].top_exponent}; };
  for (int32_t k = threadIdx.x; fit.spreads && k < fit.planes.outputs; k += THREADS)
    renew(fit.spread_sums + k);
  for (int32_t i = threadIdx.x; i < SETS * fit.measure_count; i += THREADS)
    renew(fit.measure_sums + i);
}

__device__ inline void measure_spreads(const Fit &fit) {
  const Rows &set = fit.sets[TRAINING_SET];
  take_sums(fit, fit.spread_sums, fit.planes.outputs, [&](int32_t k, int32_t attempt) {
    measure_set(set, spread_measure(k), attempt, fit.spread_sums + k);
  });
  FOR_SHARE(k, fit.planes.outputs) {
    fit.outputs[k].rule.spread =
        spread_of(&set.input.objective, fit.spreads[k], fit.spread_sums[k].total(set.count));
  }
  sync_blocks(fit.counters);
}

// Gives the number of totals.
__device__ inline int32_t record_measures(const Fit &fit, double *totals) {
  int32_t each = fit.measure_count, count = fit.sets[VALIDATION_SET].count > 0 ? SETS * each : each;
  take_sums(fit, fit.measure_sums, count, [&](int32_t i, int32_t attempt) {
    measure_set(fit.sets[i / each], fit.measures[i % each], attempt, fit.measure_sums + i);
  });
  FOR_SHARE(i, count) totals[i] = fit.measure_sums[i].total(fit.sets[i / each].count);
  return count;
}

}  // namespace gbt::resident

#endif
