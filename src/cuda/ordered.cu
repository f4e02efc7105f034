// Runs the passes of maths/ordered.h, with a thread for each item.
#include "engine.cuh"

// After that, which includes the C headers with C linkage.
#include "../maths/warp.h"

namespace gbt {
namespace {

constexpr int THREADS = 128;

template <OrderedPass PASS>
__global__ void run_items(const __grid_constant__ OrderedRows rows,
                          const __grid_constant__ LossInput input,
                          const __grid_constant__ MutableView planes, int64_t items,
                          int64_t *total) {
  await_chain();
  int64_t item = global_thread();
  int64_t part = item < items ? pass_items(PASS, &rows, &input, &planes, item, item + 1) : 0;
  if (!total) return;
  part = warp_sum(part);
  if (own_lane() == 0 && part != 0) add_atomically(total, part);
}

}  // namespace

void *GpuEngine::keep(const void *items, int64_t bytes) {
  char *memory = kept_.emplace_back().reserve(bytes);
  if (items) stream_.copy(memory, static_cast<const char *>(items), bytes);
  return memory;
}

void GpuEngine::ordered_pass(int32_t set, OrderedPass pass, const OrderedRows &rows, int64_t items,
                             int64_t *total) {
#define PASS_KERNEL(name) run_items<ORDERED_##name>,
  static constexpr void (*kernels[])(OrderedRows, LossInput, MutableView, int64_t,
                                     int64_t *) = {ORDERED_PASSES(PASS_KERNEL)};
  MeasureSum *sum = total ? stream_.cleared(measure_sum_, 1) : nullptr;
  stream_.chain(kernels[pass], blocks_for(items, THREADS), THREADS, 0, rows, loss_inputs_[set],
                gradients_, items, sum ? &sum->fixed : nullptr);
  if (total) *total = stream_.fetch(fetched_measure_sum_, sum, 1)->fixed;
}

}  // namespace gbt
