// Turns histograms into running sums, subtracts for the siblings, and searches for splits.
#include <cub/warp/warp_scan.cuh>

#include "../maths/factor.h"
#include "../maths/finish_split.h"
#include "engine.cuh"
#include "screen.cuh"

namespace gbt {
namespace {

constexpr int THREADS = MOST_TEAM_WARPS * WARP;
constexpr int VECTOR_WARPS = BYTE_BINS / WARP;
constexpr int SHARED_LEVELS = 2048;

using WarpScan = cub::WarpScan<int64_t>;

// A warp takes one channel of one feature, two bins to a lane.
__device__ inline void accumulate(longlong2 *built, longlong2 *sibling, int32_t length,
                                  WarpScan::TempStorage &storage) {
  constexpr int ITEMS = BYTE_BINS / 2 / WARP;
  int64_t carried = 0;
  for (int32_t start = 0; start < length; start += ITEMS * WARP) {
    longlong2 own[ITEMS], parent[ITEMS];
#pragma unroll
    for (int i = 0; i < ITEMS; i++) {
      int32_t at = start + i * WARP + threadIdx.x % WARP;
      own[i] = at < length ? built[at] : longlong2{};
      if (sibling && at < length) parent[i] = sibling[at];
    }
#pragma unroll
    for (int i = 0; i < ITEMS; i++) {
      int32_t at = start + i * WARP + threadIdx.x % WARP;
      int64_t running, total;
      WarpScan(storage).InclusiveSum(static_cast<int64_t>(own[i].x + own[i].y), running, total);
      longlong2 sums = {carried + running - own[i].y, carried + running};
      carried += total;
      if (at < length) built[at] = sums;
      if (sibling && at < length) sibling[at] = {parent[i].x - sums.x, parent[i].y - sums.y};
    }
  }
}

// True in one lane: the first that holds the best of a warp's splits of one feature.
__device__ inline bool holds_warp_best(const Split &split) {
  double top = split.score;
  for (int step = WARP / 2; step > 0; step /= 2)
    top = larger(top, __shfl_xor_sync(WHOLE_WARP, top, step));
  // A lane's best at a position is already the better of its two sides.
  int32_t own = split.score == top ? split.position : INT32_MAX, first = own;
  for (int step = WARP / 2; step > 0; step /= 2)
    first = min(first, __shfl_xor_sync(WHOLE_WARP, first, step));
  return threadIdx.x % WARP == __ffs(__ballot_sync(WHOLE_WARP, own == first)) - 1U;
}

// A block takes one feature of one build. Half of its warps search each of the two nodes.
template <bool IS_PLAIN, int WARPS = IS_PLAIN ? 1 : VECTOR_WARPS>
__global__ void __launch_bounds__(2 * WARPS * WARP, IS_PLAIN ? 16 : 2)
    search_numbers(FitView fit, StepBuilds step, Search search) {
  await_chain();
  __shared__ WarpScan::TempStorage storage[2 * WARPS];
  // What the compiler knows removes the loops over outputs, and the code for bounds.
  if (IS_PLAIN) {
    search.rule.shape = fit.shape = {1, 2};
    search.rule.bounds = nullptr;
  }
  const Build &build = step.builds[blockIdx.y].build;
  int32_t index = fit.stored[blockIdx.x], warp = threadIdx.x / WARP;
  bool is_built = fit.sampled_places == 0 || blockIdx.x == 0 ||
                  column_is_sampled(&fit.column_draw, build.nodes[BUILT].column_key, index);
  if (!is_built || place_owner(blockIdx.x, fit.ranks) != fit.rank) {
    if (threadIdx.x < 2 * WARPS) {
      search.candidates_of(2 * blockIdx.y + threadIdx.x / WARPS, blockIdx.x)[threadIdx.x % WARPS] =
          no_split();
    }
    return;
  }
  Feature feature = fit.features[index];
  for (int32_t c = warp; c < fit.shape.channels; c += 2 * WARPS) {
    int64_t *sums = fit.histograms + histogram_offset(&feature, fit.shape.channels, c);
    auto of = [&](int which) {
      return reinterpret_cast<longlong2 *>(sums + build.nodes[which].slot * fit.histogram_size);
    };
    accumulate(of(BUILT), build.nodes[SIBLING].node == NONE ? nullptr : of(SIBLING),
               padded_bins(&feature) / 2, storage[warp]);
  }
  __syncthreads();
  int32_t which = warp / WARPS;
  const NodeHistogram &node = build.nodes[which];
  Split best = no_split();
  if (feature.kind == FEATURE_NUMERIC && step.may_split(fit, 2 * blockIdx.y + which, index)) {
    SearchRule rule = node_rule(search.rule, build.tree, 2 * blockIdx.y + which);
    CumulativeHist hist = node_hist(fit, node, feature);
    Team team = {static_cast<int32_t>(threadIdx.x) % (WARPS * WARP), WARPS * WARP};
    if (IS_PLAIN) {
      best = search_screened(rule, hist, index);
    } else {
      search_hist(team, &rule, &hist, index, &best);
    }
  }
  if (holds_warp_best(best))
    search.candidates_of(2 * blockIdx.y + which, blockIdx.x)[warp % WARPS] = best;
}

__device__ inline Team block_team() { return {static_cast<int32_t>(threadIdx.x), THREADS}; }

struct FactorScratch {
  const int32_t *factors;
  int32_t factor_count;
  char *memory;  // [block]: ranked levels, a cumulative histogram, and the ranking's workspace
  int64_t ranked_bytes;
  int64_t hist_bytes;
  int64_t block_bytes;
};

// A block takes one factor of one node at a time.
__global__ void __launch_bounds__(THREADS)
    search_factors(FitView fit, StepBuilds step, Search search, FactorScratch scratch) {
  await_chain();
  __shared__ RankedLevel shared_ranked[SHARED_LEVELS];
  char *memory = scratch.memory + blockIdx.x * scratch.block_bytes;
  auto *sums = reinterpret_cast<int64_t *>(memory + scratch.ranked_bytes);
  auto *workspace = reinterpret_cast<double *>(memory + scratch.ranked_bytes + scratch.hist_bytes);
  for (int64_t task = blockIdx.x; task < 2LL * step.count * scratch.factor_count;
       task += gridDim.x) {
    int32_t searched_node = task / scratch.factor_count,
            index = scratch.factors[task % scratch.factor_count];
    const Build &build = step.builds[searched_node / 2].build;
    if (!step.may_split(fit, searched_node, index)) continue;
    Feature feature = fit.features[index];
    if (place_owner(feature.place, fit.ranks) != fit.rank) continue;
    SearchRule rule = node_rule(search.rule, build.tree, searched_node);
    CumulativeHist levels = node_hist(fit, build.nodes[searched_node % 2], feature);
    auto *ranked =
        levels.last <= SHARED_LEVELS ? shared_ranked : reinterpret_cast<RankedLevel *>(memory);
    LevelScratch own = {sums, ranked, workspace};
    FactorSplit found = search_factor(block_team(), rule, &levels, &feature, index, &own);
    if (threadIdx.x == 0) *search.candidates_of(searched_node, feature.place) = found.split;
    write_left_set(block_team(), &found, &feature, search.level_set_of(searched_node, feature));
    __syncthreads();
  }
}

// In pinned memory.
struct SearchResults {
  Split *splits;
  double *middles;
  int32_t *built_rows;
  uint32_t *level_sets;
  int32_t widest_set;
};

__global__ void __launch_bounds__(THREADS)
    pick_splits(FitView fit, StepBuilds step, Search search, SearchResults results) {
  await_chain();
  int64_t searched_node = blockIdx.x;
  const ListedBuild &listed = step.builds[searched_node / 2];
  const NodeHistogram &node = listed.build.nodes[searched_node % 2];
  if (threadIdx.x == 0 && searched_node % 2 == BUILT) {
    results.built_rows[searched_node / 2] = listed.kind == ListKind::root
                                                ? fit.root_rows[listed.build.tree]
                                                : step.rows[searched_node / 2];
  }
  if (!node.is_searched) return;
  const Split *candidates = search.candidates_of(searched_node, 0);
  Split best = no_split();
  for (int64_t i = threadIdx.x; i < search.per_node; i += THREADS) {
    Split candidate = candidates[i];
    if (split_beats(&candidate, &best)) best = candidate;
  }
  best = team_best(block_team(), best);
  if (best.score != NO_SCORE) {
    const Feature &feature = fit.features[best.feature];
    SearchRule rule = node_rule(search.rule, listed.build.tree, searched_node);
    CumulativeHist hist =
        node_hist(fit, node, feature.width > 0 ? feature : fit.features[fit.stored[0]]);
    finish_split(block_team(), &rule, &feature, &hist, &best,
                 results.middles + searched_node * rule.shape.outputs);
    for (int32_t i = threadIdx.x; i < level_set_words(&feature); i += THREADS) {
      results.level_sets[searched_node * results.widest_set + i] =
          search.level_set_of(searched_node, feature)[i];
    }
  }
  if (threadIdx.x == 0) results.splits[searched_node] = best;
}

FactorScratch size_scratch(const Training &training) {
  int32_t levels = training.binning.most_levels;
  FactorScratch scratch{};
  scratch.factor_count = training.binning.factors;
  scratch.ranked_bytes = levels * sizeof(RankedLevel);
  scratch.hist_bytes = level_hist_size(training.shape, levels) * sizeof(int64_t);
  scratch.block_bytes = scratch.ranked_bytes + scratch.hist_bytes +
                        ranking_workspace(training.shape.outputs, levels) * sizeof(double);
  return scratch;
}

}  // namespace

void GpuEngine::prepare_search() {
  std::vector<int32_t> factors;
  for (int32_t j = 0; j < fit_.feature_count; j++) {
    if (training_.binning.features[j].kind != FEATURE_NUMERIC) factors.push_back(j);
  }
  if (factors.empty()) return;
  stream_.send(factors_, factors.data(), factors.size());
  int64_t block_bytes = size_scratch(training_).block_bytes;
  factor_blocks_ = clamp_i64(MOST_SCRATCH_BYTES / block_bytes, 1, 6 * stream_.multiprocessors);
  factor_scratch_.reserve(factor_blocks_ * block_bytes);
}

void GpuEngine::search(const StepBuilds &builds, Step &step) {
  const Binning &binning = training_.binning;
  int64_t searched_count = 2 * builds.count;
  bool is_plain = fit_.shape.outputs == 1 && !builds.bounds;
  int32_t warps = is_plain ? 1 : VECTOR_WARPS;
  int64_t per_node = static_cast<int64_t>(binning.dense) * warps + sparse_slices();
  Search search{search_rule(&training_, &batch_, builds.bounds),
                candidates_.reserve(searched_count * per_node),
                per_node,
                warps,
                sparse_slices(),
                all_level_sets_.reserve(searched_count * binning.level_words),
                binning.level_words};
  stream_.chain(is_plain ? search_numbers<true> : search_numbers<false>,
                dim3(binning.dense, builds.count), 2 * warps * WARP, 0, fit_, builds, search);
  search_sparse(builds, search);

  FactorScratch scratch = size_scratch(training_);
  scratch.factors = factors_.data();
  scratch.memory = factor_scratch_.data();
  stream_.chain(search_factors, min_i64(factor_blocks_, searched_count * binning.factors), THREADS,
                0, fit_, builds, search, scratch);

  SearchResults results{};
  results.widest_set = binning.widest_set;
  results.splits = reinterpret_cast<Split *>(search_results_.reserve(
      searched_count * (sizeof(Split) + fit_.shape.outputs * sizeof(double) +
                        (1 + binning.widest_set) * sizeof(int32_t))));
  results.middles = reinterpret_cast<double *>(results.splits + searched_count);
  results.built_rows =
      reinterpret_cast<int32_t *>(results.middles + searched_count * fit_.shape.outputs);
  results.level_sets = reinterpret_cast<uint32_t *>(results.built_rows + builds.count);
  stream_.chain(pick_splits, searched_count, THREADS, 0, fit_, builds, search, results);
  stream_.wait_for_kernels();
  step.splits = results.splits;
  step.middles = results.middles;
  step.built_rows = results.built_rows;
  step.level_sets = results.level_sets;
}

}  // namespace gbt
