// The area under a curve: sorts the rows, sums their masses in that order, and adds each tie's
// step.
#include <cub/block/block_reduce.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "engine.cuh"

namespace gbt {
namespace {

constexpr int THREADS = 256;

struct AddMasses {
  __device__ Masses operator()(Masses a, Masses b) const { return add_masses(a, b); }
};

__global__ void list_keys(const __grid_constant__ LossInput input, Curve curve, uint64_t *keys,
                          int32_t *rows) {
  int64_t row = global_thread();
  if (row >= input.scores.shape.extent[0]) return;
  curve_keys(&input, &curve, row, 1, keys + row);
  rows[row] = row;
}

__global__ void weigh_rows(const __grid_constant__ LossInput input, Curve curve,
                           const int32_t *rows, Masses *masses) {
  int64_t at = global_thread();
  if (at < input.scores.shape.extent[0]) masses[at] = row_masses(&input, &curve, rows[at]);
}

__device__ inline int64_t start_of_tie(const uint64_t *keys, int64_t last) {
  if (last == 0 || keys[last - 1] != keys[last]) return last;
  int64_t start = 0;
  for (int64_t span = last + 1; span > 1; span -= span / 2) {
    start += keys[start + span / 2 - 1] < keys[last] ? span / 2 : 0;
  }
  return start;
}

__global__ void add_steps(Curve curve, const uint64_t *keys, const Masses *through, int64_t rows,
                          AreaSum *sum) {
  using Reduce = cub::BlockReduce<int64_t, THREADS>;
  __shared__ Reduce::TempStorage storage;
  int64_t steps = 0;
  for (int64_t last = global_thread(); last < rows; last += grid_threads()) {
    if (last + 1 < rows && keys[last + 1] == keys[last]) continue;
    int64_t start = start_of_tie(keys, last);
    steps += area_step(&curve, start > 0 ? through[start - 1] : Masses{}, through[last],
                       through[rows - 1]);
  }
  steps = Reduce(storage).Sum(steps);
  if (threadIdx.x == 0) add_atomically(&sum->steps, steps);
  if (global_thread() == 0) sum->all = through[rows - 1];
}

}  // namespace

double GpuEngine::area(int32_t set, const Curve &curve) {
  int32_t count = training_.sets[set].table.rows;
  uint64_t *key_cells = ranked_keys_.reserve(2LL * count);
  int32_t *row_cells = ranked_rows_.reserve(2LL * count);
  cub::DoubleBuffer<uint64_t> keys(key_cells, key_cells + count);
  cub::DoubleBuffer<int32_t> rows(row_cells, row_cells + count);
  Masses *masses = ranked_masses_.reserve(count);
  // CUB is first asked how much workspace it needs.
  auto with_workspace = [&](auto algorithm) {
    size_t bytes = 0;
    check(algorithm(nullptr, bytes));
    check(algorithm(ranking_workspace_.reserve(bytes), bytes));
  };
  stream_.launch(list_keys, blocks_for(count, THREADS), THREADS, 0, loss_inputs_[set], curve,
                 key_cells, row_cells);
  with_workspace([&](void *workspace, size_t &bytes) {
    return cub::DeviceRadixSort::SortPairs(workspace, bytes, keys, rows, count, 0, 64, stream_);
  });
  stream_.launch(weigh_rows, blocks_for(count, THREADS), THREADS, 0, loss_inputs_[set], curve,
                 rows.Current(), masses);
  with_workspace([&](void *workspace, size_t &bytes) {
    return cub::DeviceScan::InclusiveScan(workspace, bytes, masses, masses, AddMasses(), count,
                                          stream_);
  });
  AreaSum *sum = stream_.cleared(area_sum_, 1);
  stream_.launch(add_steps, striding_blocks(count, THREADS, 1), THREADS, 0, curve, keys.Current(),
                 masses, count, sum);
  AreaSum fetched = *stream_.fetch(fetched_area_sum_, sum, 1);
  return area_of(fetched.steps, fetched.all);
}

}  // namespace gbt
