// Writes the planes of a round's gradients, and counts their exponents.
#include <cub/block/block_reduce.cuh>

#include "engine.cuh"

namespace gbt {
namespace {

constexpr int THREADS = 256;

// A kernel for each loss, so that none pays for the registers of another.
template <LossKind KIND>
__global__ void row_gradients(const __grid_constant__ LossInput input,
                              const __grid_constant__ MutableView gradients) {
  await_chain();
  int64_t row = global_thread();
  if (row >= gradients.shape.extent[0]) return;
  LossRows rows;
  loss_rows(&rows, &input, row, 1);
  loss_gradients(KIND, &rows, &gradients);
}

__global__ void count_exponents(View gradients, int32_t first_plane, uint32_t *all_counts) {
  await_chain();
  __shared__ uint32_t counts[EXPONENTS];
  for (int i = threadIdx.x; i < EXPONENTS; i += THREADS) counts[i] = 0;
  __syncthreads();
  const double *values = matrix_column(&gradients, 0, first_plane + blockIdx.y);
#pragma unroll 4
  for (int64_t row = global_thread(); row < gradients.shape.extent[0]; row += grid_threads()) {
    atomicAdd(&counts[exponent_field(__ldg(values + row))], 1);
  }
  __syncthreads();
  for (int i = threadIdx.x; i < EXPONENTS; i += THREADS) {
    if (counts[i] > 0) atomicAdd(&all_counts[blockIdx.y * EXPONENTS + i], counts[i]);
  }
}

__global__ void add_norms(Objective objective, View gradients, NormScales scales, double *norms,
                          NormSum *total) {
  using Reduce = cub::BlockReduce<NormSum, THREADS>;
  __shared__ Reduce::TempStorage storage;
  NormSum sum = {0, 0};
  for (int64_t row = global_thread(); row < gradients.shape.extent[0]; row += grid_threads()) {
    double norm = 0;
    if (isinf(scales.cap)) {
      row_norms(&objective, &gradients, scales.unit, row, 1, &norm);
      norms[row] = norm;
    }
    add_norm(&scales, norms[row], &sum);
  }
  sum = Reduce(storage).Reduce(sum, [](NormSum a, NormSum b) {
    return NormSum{a.fixed + b.fixed, a.capped + b.capped};
  });
  if (threadIdx.x != 0) return;
  add_atomically(&total->fixed, sum.fixed);
  add_atomically(&total->capped, sum.capped);
}

__global__ void reweigh_planes(Objective objective, MutableView gradients, double cap,
                               double *norms) {
  int64_t row = global_thread();
  if (row < gradients.shape.extent[0])
    reweigh_rows(&objective, &gradients, cap, row, 1, norms + row);
}

__global__ void sketch_planes(Objective objective, MutableView gradients, const double *factors,
                              int32_t sketch) {
  int64_t row = global_thread();
  if (row < gradients.shape.extent[0]) sketch_rows(&objective, &gradients, factors, sketch, row, 1);
}

}  // namespace

uint32_t *GpuEngine::count_planes(int32_t first, int32_t count) {
  int64_t size = static_cast<int64_t>(count) * EXPONENTS;
  uint32_t *counts = stream_.cleared(exponents_, size);
  stream_.chain(count_exponents, dim3(striding_blocks(fit_.training_rows, THREADS, count), count),
                THREADS, 0, view_of(gradients_), first, counts);
  return stream_.fetch(fetched_exponents_, counts, size);
}

uint32_t *GpuEngine::compute_gradients(const double *given) {
#define GRADIENT_KERNEL(name, start, spread) row_gradients<LOSS_##name>,
  static constexpr void (*kernels[])(LossInput, MutableView) = {ROW_LOSSES(GRADIENT_KERNEL)};
  const Objective &objective = training_.objective;
  int32_t planes = objective_planes(&objective);
  if (given) {
    stream_.copy(gradient_cells_.data(), given, fit_.training_rows * planes);
  } else if (is_row_loss(objective.kind)) {
    if (loss_spread(objective.kind) != SPREAD_NONE)
      stream_.send(outputs_, objective.outputs, objective.output_count);
    stream_.chain(kernels[objective.kind], blocks_for(fit_.training_rows, THREADS), THREADS, 0,
                  loss_inputs_[TRAINING_SET], gradients_);
  }
  return count_planes(0, planes);
}

NormSum GpuEngine::sum_norms(const NormScales &scales) {
  NormSum *sum = stream_.cleared(norm_sum_, 1);
  stream_.launch(add_norms, striding_blocks(fit_.training_rows, THREADS, 1), THREADS, 0,
                 training_.objective, view_of(gradients_), scales,
                 chances_.reserve(fit_.training_rows), sum);
  return *stream_.fetch(fetched_norm_sum_, sum, 1);
}

uint32_t *GpuEngine::reweigh(double cap) {
  stream_.launch(reweigh_planes, blocks_for(fit_.training_rows, THREADS), THREADS, 0,
                 training_.objective, gradients_, cap, chances_.data());
  return count_planes(0, objective_planes(&training_.objective));
}

uint32_t *GpuEngine::sketch(const double *factors) {
  int64_t count = static_cast<int64_t>(training_.sketch) * training_.objective.output_count;
  stream_.launch(sketch_planes, blocks_for(fit_.training_rows, THREADS), THREADS, 0,
                 training_.objective, gradients_, stream_.send(constants_, factors, count),
                 training_.sketch);
  return count_planes(objective_planes(&training_.objective), training_.sketch + 1);
}

}  // namespace gbt
