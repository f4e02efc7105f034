// The kernel that takes resident fits through their rounds.
#include "resident_histogram.cuh"
#include "resident_leaves.cuh"
#include "resident_partition.cuh"
#include "resident_split.cuh"

namespace gbt::resident {
namespace {

// About 20 ms, after which the host replaces the fits that have ended, and checks for Ctrl-C.
constexpr int64_t SLICE_CYCLES = 32 << 20;
constexpr int BLOCKS_PER_MULTIPROCESSOR = 2;

// It touches nothing that add_leaves reads.
__device__ inline void start_tree(const Fit &fit, const Tree &tree) {
  FOR_SHARE(i, 1LL * fit.most_nodes * fit.shape.channels) fit.node_sums[i] = 0;
  if (global_thread() != grid_threads() - 1) return;
  bool is_built = fit.most_builds > 0;
  int32_t chunks = is_built ? plan_chunks(fit, fit.training_rows()) : 0;
  fit.nodes[0] = {no_node_split(), tree.column_key, NONE, 0,       0, is_built ? 0 : NONE, NONE,
                  chunks,          false,           true, is_built};
  fit.built_nodes[0] = 0;
  list_chunks(fit, 0, chunks, 0);
  fit.counters->nodes = 1;
  for (int32_t depth = 0; depth <= MOST_RESIDENT_DEPTH; depth++) {
    fit.counters->builds[depth] = depth == 0;
    fit.counters->chunks[depth] = depth == 0 ? chunks : 0;
  }
}

// Gives its last level.
__device__ inline Level grow_tree(const Fit &fit, const Tree &tree, char *overflow) {
  Counters *counters = fit.counters;
  Level level = {0, 0, 1};
  FOR_SHARE(c, fit.shape.channels) fit.channels[c] = tree_channel(fit, tree, c);
  route_rows<true>(fit, tree, level);
  while (level.depth < fit.settings.tree_depth) {
    sync_blocks(counters);
    if (fit.builds_at(level.depth) > 0) {
      build_histograms(fit, level.depth);
      sync_blocks(counters);
      subtract_histograms(fit, level.depth);
    }
    if (fit.shape.channels == 2) {
      search_level<true>(fit, tree, level, overflow);
    } else {
      search_level<false>(fit, tree, level, overflow);
    }
    sync_blocks(counters);
    split_level(fit, tree, level);
    sync_blocks(counters);
    if (counters->nodes == level.end) break;
    level = {level.depth + 1, level.end, counters->nodes};
    // A thread moves the rows that it sums, so the last level needs no barrier.
    route_rows<false>(fit, tree, level);
  }
  return level;
}

// Gives the end of its record, or null if the gradients overflowed.
__device__ inline int64_t *train_round(const Fit &fit, int32_t round, int64_t *record,
                                       int64_t deadline, char *overflow) {
  const Settings &settings = fit.settings;
  if (fit.spreads) measure_spreads(fit);
  compute_gradients(fit);
  sync_blocks(fit.counters);
  bool has_overflowed = top_exponent(fit, fit.planes.channels) == EXPONENTS - 1;
  if (global_thread() == 0) {
    *record = has_overflowed ? 0 : fit.planes.channels;
    fit.counters->is_out_of_time = clock64() > deadline;
  }
  if (has_overflowed) return nullptr;
  double gradient_scale = gradient_scale_for(top_exponent(fit, fit.planes.outputs));
  scale_planes(fit, gradient_scale, reinterpret_cast<Channel *>(record + 1));
  if (blockIdx.x == gridDim.x / 2) renew_guesses(fit);
  record += 1 + fit.planes.channels * WORDS_OF(Channel);
  for (int32_t index = 0; index < fit.trees_per_round; index++) {
    Tree tree = {index / settings.parallel_trees, tree_key(settings.seed, FOR_ROWS, round, index),
                 tree_key(settings.seed, FOR_COLUMNS, round, index), gradient_scale};
    start_tree(fit, tree);
    sync_blocks(fit.counters);
    const Level last = grow_tree(fit, tree, overflow);
    sum_nodes(fit, last.end);
    sync_blocks(fit.counters);
    fit_leaves(fit, last.end);
    record += record_tree(fit, last.end, record);
    route_validation_rows(fit, last.depth);
    sync_blocks(fit.counters);
    add_leaves(fit, tree.output);
  }
  clear_exponents(fit);
  return record + record_measures(fit, reinterpret_cast<double *>(record));
}

// A barrier empties the first-level cache, so the fit is read from shared memory if there is room.
__device__ inline const Fit &nearest_copy(const Fit *fit, bool has_room) {
  if (!has_room) return *fit;
  uint4 *copy = shared_memory<uint4>() + SHARED_BYTES / sizeof(uint4);
  for (uint32_t i = threadIdx.x; i < sizeof(Fit) / sizeof(uint4); i += THREADS)
    copy[i] = reinterpret_cast<const uint4 *>(fit)[i];
  __syncthreads();
  return *reinterpret_cast<const Fit *>(copy);
}

__global__ void __launch_bounds__(THREADS, BLOCKS_PER_MULTIPROCESSOR)
    train_rounds(FitRun *runs, Overflow overflow, bool has_room) {
  const FitRun run = runs[blockIdx.y];
  const Fit &fit = nearest_copy(run.fit, has_room);
  char *own_overflow =
      overflow.memory + (1LL * blockIdx.y * fit_warps() + fit_warp()) * overflow.warp_bytes;
  int64_t deadline = clock64() + SLICE_CYCLES, *record = run.records;
  int32_t round = run.round;
  if (run.starts_scores) start_scores(fit);
  bool has_overflowed = false;
  do {
    int64_t *end = train_round(fit, round++, record, deadline, own_overflow);
    has_overflowed = !end;
    record = has_overflowed ? record + 1 : end;
  } while (!has_overflowed && round < run.end && !fit.counters->is_out_of_time &&
           record + fit.round_words <= run.records + run.record_words);
  sync_blocks(fit.counters);
  FOR_SHARE(i, record - run.records) run.fetched_records[i] = run.records[i];
  if (global_thread() == 0) runs[blockIdx.y].end = round;
}

int block_bytes(const Stream &stream) {
  return SHARED_BYTES + (stream.shared_bytes > SHARED_BYTES ? sizeof(Fit) : 0);
}

}  // namespace

int most_blocks(const Stream &stream) {
  int each = 0, bytes = block_bytes(stream);
  check(cudaFuncSetAttribute(train_rounds, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, train_rounds, THREADS, bytes));
  return each * stream.multiprocessors;
}

// Blocks that wait for each other must all be running.
void launch(const Stream &stream, FitRun *runs, int32_t count, int blocks_each, Overflow overflow) {
  stream.launch_as(blocks_each > 1 ? Launch::cooperative : Launch::plain, train_rounds,
                   dim3(blocks_each, count), THREADS, block_bytes(stream), runs, overflow,
                   block_bytes(stream) > SHARED_BYTES);
}

}  // namespace gbt::resident
