// Puts rows in the roots, moves them down, and lists those whose nodes are to be built.
#include <cub/block/block_reduce.cuh>

#include "engine.cuh"

namespace gbt {
namespace {

constexpr int ROOT_THREADS = 256;
constexpr int ROUTE_THREADS = 512;
constexpr int ROUTE_ITEMS = 4;

__global__ void fill_roots(FitView fit, Batch batch, View gradients, const double *chances,
                           Repeats repeats) {
  await_chain();
  using Reduce = cub::BlockReduce<int32_t, ROOT_THREADS>;
  __shared__ Reduce::TempStorage storage;
  int64_t pair = blockIdx.y, tree = blockIdx.z;
  bool has_second = 2 * pair + 1 < fit.shape.channels;
  const Channel *channels = batch.channels + tree * fit.shape.channels + 2 * pair;
  Channel first = channels[0], second = channels[has_second];
  const double *__restrict__ firsts = matrix_column(&gradients, 0, first.plane);
  const double *__restrict__ seconds = matrix_column(&gradients, 0, second.plane);
  int2 *coarse = fit.coarse + (tree * fit.pairs + pair) * fit.training_rows;
  uint64_t key = batch.row_keys[tree];
  int32_t sampled = 0;
#pragma unroll 2
  for (int64_t row = global_thread(); row < fit.all_rows; row += grid_threads()) {
    bool is_sampled =
        row < fit.training_rows &&
        row_is_sampled(key, row,
                       batch.has_chances ? rate_of_chance(chances[row]) : batch.sample_rate);
    sampled += is_sampled;
    if (pair == 0)
      fit.positions.set(tree * fit.all_rows + row, tree | (is_sampled ? 0 : UNSAMPLED));
    int2 value = {0, 0};
    if (is_sampled) {
      value.x = to_coarse(__ldg(firsts + row), first.coarse_scale, first.is_hessian);
      if (has_second)
        value.y = to_coarse(__ldg(seconds + row), second.coarse_scale, second.is_hessian);
      int32_t draws = repeats.of(key, row);
      value = {value.x * draws, value.y * draws};
    }
    if (row < fit.training_rows) coarse[row] = value;
  }
  sampled = Reduce(storage).Sum(sampled);
  if (threadIdx.x == 0 && pair == 0) atomicAdd(&fit.root_rows[tree], sampled);
}

__device__ inline Route load_route(const Routing &routing, uint32_t position) {
  uint32_t index = (position & ~UNSAMPLED) - routing.first_node;
  uint4 bits = {};
  if (index < routing.node_count)
    bits = __ldg(reinterpret_cast<const uint4 *>(routing.routes) + index);
  Route route;
  memcpy(&route, &bits, sizeof route);
  return route;
}

__device__ inline bool route_goes_left(const Routing &routing, const Route &route, uint32_t cell) {
  return route.is_factor ? set_has(routing.level_sets + route.test, cell)
                         : bin_goes_left(cell, route.test, route.missing_left);
}

__device__ inline int64_t cell_row(const PageView &page, int64_t row) {
  return page.cell_rows ? page.cell_rows[row] : row;
}

__device__ inline uint32_t paged_cell(const FitView &fit, const Route &route, int64_t row) {
  if (route.bytes_before < 0) return fit.marks[~route.bytes_before * fit.column_stride + row];
  return load_bin(fit.page.cells + cell_row(fit.page, row) * fit.row_stride + route.bytes_before,
                  route.width, 0);
}

// Takes the rows that steps have left in the root of the only tree all the way down.
__global__ void route_unsampled(FitView fit, Routing routing) {
  int64_t row = fit.page.first + global_thread();
  if (row >= fit.page.end || !(fit.positions[row] & UNSAMPLED)) return;
  uint32_t node = 0;
  for (Route route; (route = load_route(routing, node)).left != 0;) {
    node = route.left + !route_goes_left(routing, route, paged_cell(fit, route, row));
  }
  fit.positions.set(row, node | UNSAMPLED);
}

// Each stage issues all of a thread's loads before the next uses them. The order within a list
// is arbitrary, which integer sums allow.
template <bool IS_PAGED>
__global__ void __launch_bounds__(ROUTE_THREADS)
    route_rows(FitView fit, Routing routing, StepBuilds step) {
  await_chain();
  extern __shared__ int32_t list_starts[];  // [build]: the block's count, then where its rows start
  for (int b = threadIdx.x; b < step.count; b += ROUTE_THREADS) list_starts[b] = 0;
  int64_t tree = blockIdx.y;
  int64_t first =
      fit.page.first + static_cast<int64_t>(blockIdx.x) * ROUTE_THREADS * ROUTE_ITEMS + threadIdx.x;
  const int2 *coarse = fit.coarse + tree * fit.pairs * fit.training_rows + first;
  uint32_t position[ROUTE_ITEMS], bin[ROUTE_ITEMS];
  Route route[ROUTE_ITEMS];
#pragma unroll
  for (int i = 0; i < ROUTE_ITEMS; i++) {
    int64_t row = first + i * ROUTE_THREADS;
    position[i] = row < fit.page.end ? fit.positions[tree * fit.all_rows + row] : ~0U;
    if (IS_PAGED && fit.page.cell_rows && position[i] & UNSAMPLED) position[i] = ~0U;
  }
#pragma unroll
  for (int i = 0; i < ROUTE_ITEMS; i++) route[i] = load_route(routing, position[i]);
#pragma unroll
  for (int i = 0; i < ROUTE_ITEMS; i++) {
    if (IS_PAGED) {
      if (route[i].left != 0) bin[i] = paged_cell(fit, route[i], first + i * ROUTE_THREADS);
      continue;
    }
    // An aligned word holds the cell whatever its width, so no branch delays the next load.
    int64_t byte =
        route[i].bytes_before * fit.column_stride + (first + i * ROUTE_THREADS) * route[i].width;
    bin[i] = __ldg(reinterpret_cast<const uint32_t *>(fit.by_column + (byte & ~3LL)));
  }
  __syncthreads();

  int32_t build[ROUTE_ITEMS], offset[ROUTE_ITEMS];
#pragma unroll
  for (int i = 0; i < ROUTE_ITEMS; i++) {
    build[i] = NONE;
    if (route[i].left == 0) continue;
    uint32_t width = route[i].width, shift = threadIdx.x * width % 4 * 8;
    bool left = route_goes_left(routing, route[i],
                                IS_PAGED ? bin[i] : bin[i] >> shift & ~0U >> (32 - 8 * width));
    fit.positions.set(tree * fit.all_rows + first + i * ROUTE_THREADS,
                      (route[i].left + !left) | (position[i] & UNSAMPLED));
    if (!(position[i] & UNSAMPLED))
      build[i] = (left ? route[i].left_build : route[i].right_build) - 1;
    if (build[i] != NONE) offset[i] = atomicAdd(&list_starts[build[i]], 1);
  }
  if (step.count == 0) return;
  int2 value[ROUTE_ITEMS];
#pragma unroll
  for (int i = 0; i < ROUTE_ITEMS; i++) {
    if (build[i] != NONE) value[i] = __ldg(coarse + i * ROUTE_THREADS);
  }
  __syncthreads();

  for (int b = threadIdx.x; b < step.count; b += ROUTE_THREADS) {
    int32_t count = list_starts[b];
    if (count == 0) continue;
    int32_t before = atomicAdd(&step.rows[b], count), start = step.builds[b].start;
    list_starts[b] =
        step.builds[b].kind == ListKind::upward ? start + before : start - before - count;
  }
  __syncthreads();

  int2 *listed = fit.listed_coarse + tree * fit.pairs * fit.training_rows;
#pragma unroll
  for (int i = 0; i < ROUTE_ITEMS; i++) {
    if (build[i] == NONE) continue;
    offset[i] += list_starts[build[i]];
    fit.listed_rows[tree * fit.training_rows + offset[i]] =
        IS_PAGED ? cell_row(fit.page, first + i * ROUTE_THREADS) : first + i * ROUTE_THREADS;
    listed[offset[i]] = value[i];
  }
  for (int64_t pair = 1; pair < fit.pairs; pair++) {
#pragma unroll
    for (int i = 0; i < ROUTE_ITEMS; i++) {
      if (build[i] != NONE) value[i] = __ldg(coarse + pair * fit.training_rows + i * ROUTE_THREADS);
    }
#pragma unroll
    for (int i = 0; i < ROUTE_ITEMS; i++) {
      if (build[i] != NONE) listed[pair * fit.training_rows + offset[i]] = value[i];
    }
  }
}

}  // namespace

void GpuEngine::start_trees(const Batch &batch) {
  batch_arrays_.clear();
  size_t channels = batch_arrays_.add(batch.channels, batch.trees * fit_.shape.channels);
  size_t leaf_channels =
      batch_arrays_.add(batch.leaf_channels, batch.trees * fit_.leaf_shape.channels);
  size_t outputs = batch_arrays_.add(batch.outputs, batch.trees);
  size_t keys = batch_arrays_.add(batch.row_keys, batch.trees);
  size_t root_rows = batch_arrays_.add(std::vector<int32_t>(batch.trees));
  batch_arrays_.send(stream_);
  batch_ = batch;
  batch_.channels = batch_arrays_.find<Channel>(channels);
  batch_.leaf_channels = batch_arrays_.find<Channel>(leaf_channels);
  batch_.outputs = batch_arrays_.find<int32_t>(outputs);
  batch_.row_keys = batch_arrays_.find<uint64_t>(keys);
  fit_.root_rows = batch_arrays_.find<int32_t>(root_rows);
  dim3 grid(striding_blocks(fit_.all_rows, ROOT_THREADS, fit_.pairs * batch.trees), fit_.pairs,
            batch.trees);
  stream_.chain(fill_roots, grid, ROOT_THREADS, 0, fit_, batch_, view_of(gradients_),
                chances_.data(), Repeats(training_));
  node_count_ = batch.trees;
  if (is_concatenated_) concatenate();
}

StepBuilds GpuEngine::send_step(const Step &step) {
  node_count_ = step.node_count;
  builds_.clear();
  starting_rows_.clear();
  most_rows_ = 0;
  for (int32_t b = 0; b < step.build_count; b++) {
    bool is_root = step.builds[b].nodes[BUILT].node < batch_.trees;
    builds_.push_back({step.builds[b], ListKind::root, 0});
    starting_rows_.push_back(is_root ? fit_.training_rows : 0);
    most_rows_ += starting_rows_.back();
  }
  expected_rows_ = most_rows_;

  int32_t first_node = step.node_count, end_node = 0;
  for (int32_t p = 0; p < step.partition_count; p++) {
    first_node = std::min(first_node, step.partitions[p].node);
    end_node = std::max(end_node, step.partitions[p].node + 1);
  }
  routes_.assign(std::max(0, end_node - first_node), Route{});
  route_sets_.clear();
  std::vector<int32_t> listed(batch_.trees);
  for (int32_t p = 0; p < step.partition_count; p++) {
    const Partition &split = step.partitions[p];
    const Feature &feature = training_.binning.features[split.feature];
    Route &route = routes_[split.node - first_node];
    route.left = split.left;
    route.test = split.level_set ? route_sets_.size() : split.position;
    route.bytes_before = pager_ ? feature.row_offset : feature.bytes_before;
    route.width = feature.width;
    route.is_factor = split.level_set != nullptr;
    route.missing_left = split.missing_left;
    if (const SparseColumn *column = sparse_column(&training_, split.feature)) {
      MarkSplit marked = mark_split(column, split.position);
      route.test = marked.position;
      route.missing_left = marked.missing_left;
      route.bytes_before = pager_ ? ~split.tree : training_.binning.row_bytes + split.tree;
      route.width = 1;
    }
    route.left_build = split.build[0] + 1;
    route.right_build = split.build[1] + 1;
    route_sets_.insert(route_sets_.end(), split.level_set,
                       split.level_set + level_set_words(&feature));
    for (int side = 0; side < 2; side++) {
      if (split.build[side] == NONE) continue;
      builds_[split.build[side]].kind = side == 0 ? ListKind::upward : ListKind::downward;
      builds_[split.build[side]].start = listed[split.tree] + side * split.rows;
      expected_rows_ += split.rows / 3;
    }
    if (split.build[0] != NONE || split.build[1] != NONE) most_rows_ += split.rows;
    listed[split.tree] += split.rows;
  }

  step_arrays_.clear();
  size_t routes = step_arrays_.add(routes_), sets = step_arrays_.add(route_sets_);
  size_t builds = step_arrays_.add(builds_), rows = step_arrays_.add(starting_rows_);
  int64_t searched_count = 2 * step.build_count;
  size_t bounds =
      step_arrays_.add(step.bounds, step.bounds ? searched_count * fit_.shape.outputs : 0);
  size_t allowed = step_arrays_.add(
      step.allowed, step.allowed ? searched_count * feature_words(fit_.feature_count) : 0);
  size_t places =
      step_arrays_.add(step.places, static_cast<int64_t>(step.build_count) * fit_.sampled_places);
  step_arrays_.send(stream_);
  StepBuilds sent{step_arrays_.find<ListedBuild>(builds),
                  step_arrays_.find<int32_t>(rows),
                  step.build_count,
                  step.bounds ? step_arrays_.find<Bounds>(bounds) : nullptr,
                  step.allowed ? step_arrays_.find<uint32_t>(allowed) : nullptr,
                  step_arrays_.find<int32_t>(places)};
  routing_ = {step_arrays_.find<Route>(routes), static_cast<uint32_t>(first_node),
              static_cast<uint32_t>(routes_.size()), step_arrays_.find<uint32_t>(sets)};
  mark_rows(step);
  return sent;
}

void GpuEngine::route_page(const StepBuilds &builds) {
  if (routing_.node_count == 0) return;
  dim3 grid(blocks_for(fit_.page.end - fit_.page.first, ROUTE_THREADS * ROUTE_ITEMS), batch_.trees);
  stream_.chain(pager_ ? route_rows<true> : route_rows<false>, grid, ROUTE_THREADS,
                builds.count * sizeof(int32_t), fit_, routing_, builds);
}

void GpuEngine::move_unsampled(const Step &all) {
  send_step(all);
  visit_pages(fit_.all_rows, [&] {
    stream_.launch(route_unsampled, blocks_for(fit_.page.end - fit_.page.first, ROOT_THREADS),
                   ROOT_THREADS, 0, fit_, routing_);
  });
}

}  // namespace gbt
