// A fit that stays on the GPU, as its kernel sees it. Some blocks, from one to the whole device,
// take it through whole rounds, with a barrier between the phases of each. A launch has many fits.
// Functions that are not inlined are static: nvcc would give them host stubs that call exit().
#ifndef GBT_CUDA_RESIDENT_CUH
#define GBT_CUDA_RESIDENT_CUH

#include <cuda/atomic>

#include "group_sums.cuh"

// After that, which includes the C headers with C linkage.
#include "../maths/factor.h"
#include "../maths/growth.h"
#include "../maths/scales.h"

namespace gbt::resident {

constexpr int THREADS = 512;
constexpr int WARPS = THREADS / WARP;
constexpr int SHARED_BYTES = GROUP_BYTES;
constexpr int32_t FEWEST_CHUNK_ROWS = 512;
constexpr int SET_WORDS = BYTE_BINS / 32;

// Marks the position of a row that is not sampled.
constexpr uint16_t UNSAMPLED = 1 << 15;
static_assert(2 << MOST_RESIDENT_DEPTH <= SHARED_BYTES / sizeof(int64_t), "a sum for each node");

struct alignas(8) NodeSplit {
  int32_t feature;
  int32_t left : 16;  // NONE in a leaf; the right child is next to it
  uint32_t position : 8;
  uint32_t missing_left : 1;
  uint32_t is_factor : 1;
  uint32_t listed_sides : 2;  // a bit for each child
};

__device__ inline NodeSplit no_node_split() { return {0, NONE, 0, 0, 0, 0}; }

// A searched node with a slot has a histogram of all the features: built from its list of rows, or
// the rest of its parent's. One with no slot is searched from its list.
struct alignas(16) Node {
  NodeSplit split;
  uint64_t path_key;
  int32_t parent;
  int32_t rows;  // sampled ones
  int32_t edge;  // a left child's list starts here, and a right child's ends here
  int32_t slot;
  int32_t parent_slot;
  int32_t chunks;  // the most that its list is built in
  bool is_right;
  bool is_searched;
  bool is_built;

  __device__ int32_t list_start() const { return is_right ? edge - rows : edge; }
  __device__ int32_t sibling_slot() const { return is_right ? slot - 1 : slot + 1; }
};

struct alignas(8) NodeChunk {
  int32_t node;  // NONE if it found no slot
  int32_t nth;
};

// The nodes of one depth, whose numbers follow each other.
struct Level {
  int32_t depth;
  int32_t first;
  int32_t end;
};

// The second attempt is made only if the first finds that the guess was wrong.
struct GuessedSum {
  MeasureSum attempts[2];
  int64_t guess;  // of the top exponent

  __device__ bool was_right() const { return attempts[0].top_exponent == guess; }
  __device__ MeasureScale scale(int32_t attempt, int32_t rows) const {
    return measure_scale(attempt == 0 ? guess : attempts[0].top_exponent, rows);
  }
  __device__ double total(int32_t rows) const {
    return measured_total(scale(1, rows), attempts[!was_right()].fixed);
  }
};

struct Counters {
  uint32_t arrivals;
  int32_t nodes;
  int32_t builds[MOST_RESIDENT_DEPTH + 1];  // [depth] that were asked for; some may not fit
  int32_t chunks[MOST_RESIDENT_DEPTH + 1];
  bool is_out_of_time;
};

// Every feature takes one byte, so a row's cells are in the order of the features.
struct Rows {
  int32_t count;
  const uint8_t *by_column;
  int64_t column_stride;
  const uint8_t *by_row;
  const int32_t *selected;  // [row] from 1; null if the rows are those of the cells
  LossInput input;
  View offset;
};

struct alignas(16) Fit {
  Settings settings;
  TreeShape planes;
  TreeShape shape;
  int32_t pairs;  // channels are summed two at a time
  int32_t trees_per_round;
  int32_t ordinary_limit;
  ColumnDraw column_draw;
  LeafRule leaf_rule;
  int32_t feature_count;
  int32_t row_stride;
  const Feature *features;
  const int32_t *stored;
  const double *intercept;
  Rows sets[SETS];
  Output *outputs;
  const SpreadRule *spreads;
  const Measure *measures;
  int32_t measure_count;
  int32_t node_words;   // recorded_node_words
  int64_t round_words;  // the most that a round's record takes

  // These start as zeros.
  Counters *counters;
  uint32_t *exponent_counts;  // [plane][EXPONENTS]
  int32_t *top_exponents;     // [plane]
  GuessedSum *spread_sums;    // [output]
  GuessedSum *measure_sums;   // [set][measure]

  MutableView scores;
  MutableView gradients;
  Channel *plane_channels;
  Channel *channels;     // of the current tree
  uint16_t *positions;   // [row] its node
  int2 *coarse;          // [pair][training row]
  int32_t *listed_rows;  // [list entry] among the cells
  int2 *listed_coarse;   // [pair][list entry]

  int32_t most_nodes;
  Node *nodes;
  uint32_t *level_sets;  // [node][SET_WORDS]
  int64_t *node_sums;    // [node][channel]
  double *leaf_values;   // [node][output]
  Split *candidates;     // [node of a level][sampled feature]
  uint32_t *candidate_sets;

  int32_t most_unbuilt_rows;  // the children of a node with more get histograms, if there is room
  int32_t most_builds;        // in a level
  int32_t *built_nodes;
  NodeChunk *chunks;  // of a level
  int64_t histogram_size;
  int64_t *histograms;  // [depth % 2][build][side], not yet as running sums

  __device__ int32_t training_rows() const { return sets[TRAINING_SET].count; }
  __device__ int32_t builds_at(int32_t depth) const {
    return min(counters->builds[depth], most_builds);
  }
  __device__ int64_t *histogram(int32_t slot) const { return histograms + slot * histogram_size; }
  __device__ bool has_room_below(int32_t depth) const { return depth + 1 < settings.tree_depth; }
  __device__ bool is_searched(const Node &node) const {
    return node.is_searched && node.rows >= settings.min_n;
  }
  __device__ bool builds_children(const Node &node) const {
    return node.slot != NONE && node.rows > most_unbuilt_rows;
  }
};

// What is the same through one tree.
struct Tree {
  int32_t output;  // the first that its leaves add to
  uint64_t row_key;
  uint64_t column_key;
  double gradient_scale;
};

// A fit's part of a launch, in pinned memory.
struct FitRun {
  const Fit *fit;
  bool starts_scores;
  int32_t round;
  int32_t end;       // the kernel writes the round that it reached
  int64_t *records;  // on the device, where they are written
  int64_t *fetched_records;
  int64_t record_words;
};

// For each warp of the launch, what its search cannot keep in shared memory.
struct Overflow {
  char *memory;
  int64_t warp_bytes;
};

// A fit's blocks are a row of the grid. Neighbouring warps of the fit are in different blocks.
__device__ inline int32_t fit_warp() { return threadIdx.x / WARP * gridDim.x + blockIdx.x; }
__device__ inline int32_t fit_warps() { return WARPS * gridDim.x; }
__device__ inline bool block_has_rows(int32_t rows) { return blockIdx.x * THREADS < 1U * rows; }

// Each of the fit's threads takes its share of the items, the same in every such loop.
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name to declare
#define FOR_SHARE(i, count) \
  for (int64_t i = global_thread(), i##_end = (count); i < i##_end; i += grid_threads())

// A barrier of all the fit's blocks. Their arrivals add up to 2^31, which flips the top bit.
__device__ inline void sync_blocks(Counters *counters) {
  constexpr uint32_t TOP = 1U << 31;
  __syncthreads();
  if (gridDim.x == 1) return;
  if (threadIdx.x == 0) {
    cuda::atomic_ref<uint32_t, cuda::thread_scope_device> arrivals(counters->arrivals);
    uint32_t added = blockIdx.x == 0 ? TOP - (gridDim.x - 1) : 1;
    uint32_t before = arrivals.fetch_add(added, cuda::memory_order_release), now = before + added;
    while (((before ^ now) & TOP) == 0) now = arrivals.load(cuda::memory_order_relaxed);
    cuda::atomic_thread_fence(cuda::memory_order_acquire, cuda::thread_scope_device);
  }
  __syncthreads();
}

// resident_kernel.cu
int most_blocks(const Stream &stream);
void launch(const Stream &stream, FitRun *runs, int32_t count, int blocks_each, Overflow overflow);

}  // namespace gbt::resident

#endif
