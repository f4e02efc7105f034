// Turns histograms into running sums, subtracts for the siblings, and searches for splits.
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/warp/warp_scan.cuh>

#include "../maths/levels.h"
#include "engine.cuh"

namespace gbt {
namespace {

constexpr int THREADS = 256;
constexpr int SHARED_LEVELS = 2048;

using WarpScan = cub::WarpScan<int64_t>;
using SplitReduce = cub::BlockReduce<Split, THREADS>;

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
template <int WARPS, bool IS_PLAIN>
__global__ void __launch_bounds__(2 * WARPS * WARP, IS_PLAIN ? 16 / WARPS : 2)
    search_numbers(Fit fit, StepBuilds step, Search search) {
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
    search_hist(team, &rule, &hist, index, &best);
  }
  if (holds_warp_best(best))
    search.candidates_of(2 * blockIdx.y + which, blockIdx.x)[warp % WARPS] = best;
}

// In thread 0.
__device__ inline Split block_best(const Split &split, SplitReduce::TempStorage &storage) {
  return SplitReduce(storage).Reduce(split, BetterSplit());
}

struct FactorScratch {
  const int32_t *factors;
  int32_t factor_count;
  char *memory;  // [block]: ranked levels, a cumulative histogram, and the ranking's workspace
  int64_t ranked_bytes;
  int64_t hist_bytes;
  int64_t block_bytes;
};

struct FactorShared {
  RankedLevel ranked[SHARED_LEVELS];
  cub::BlockScan<int32_t, THREADS>::TempStorage scan;
  WarpScan::TempStorage warp_scans[THREADS / WARP];
  SplitReduce::TempStorage reduce;
  LevelRange left;
};

__device__ inline int32_t list_present_levels(const SearchRule &rule, const CumulativeHist &levels,
                                              RankedLevel *ranked, FactorShared &shared) {
  int32_t count = 0;
  for (int32_t first = 1; first <= levels.last; first += THREADS) {
    int32_t level = first + threadIdx.x, before, found;
    int32_t is_present = level <= levels.last && level_mass(&rule, &levels, level) > 0;
    cub::BlockScan<int32_t, THREADS>(shared.scan).ExclusiveSum(is_present, before, found);
    if (is_present) ranked[count + before].level = level;
    count += found;
    __syncthreads();
  }
  return count;
}

__device__ inline CumulativeHist partition_hist(const SearchRule &rule,
                                                const CumulativeHist &levels,
                                                const RankedLevel *ranked, int32_t count,
                                                int64_t *sums, FactorShared &shared) {
  int32_t warp = threadIdx.x / WARP;
  for (int32_t c = warp; c < rule.shape.channels; c += THREADS / WARP) {
    int64_t carried = hist_channel(&levels, c)[MISSING_BIN];
    for (int32_t first = 0; first <= count; first += WARP) {
      int32_t p = first + threadIdx.x % WARP;
      int64_t own = p > 0 && p <= count ? level_sum(&levels, c, ranked[p - 1].level) : 0;
      int64_t running, total;
      WarpScan(shared.warp_scans[warp]).InclusiveSum(own, running, total);
      if (p <= count) sums[c * (count + 1LL) + p] = carried + running;
      carried += total;
    }
  }
  __syncthreads();
  return {sums, count + 1, count, rule.max_cat_group, 0, count - 1};
}

__global__ void __launch_bounds__(THREADS)
    search_factors(Fit fit, StepBuilds step, Search search, FactorScratch scratch) {
  await_chain();
  __shared__ FactorShared shared;
  char *memory = scratch.memory + blockIdx.x * scratch.block_bytes;
  auto *sums = reinterpret_cast<int64_t *>(memory + scratch.ranked_bytes);
  auto *workspace = reinterpret_cast<double *>(memory + scratch.ranked_bytes + scratch.hist_bytes);
  Team team = {static_cast<int32_t>(threadIdx.x), THREADS};
  for (int64_t task = blockIdx.x; task < 2LL * step.count * scratch.factor_count;
       task += gridDim.x) {
    int32_t searched_node = task / scratch.factor_count,
            index = scratch.factors[task % scratch.factor_count];
    const Build &build = step.builds[searched_node / 2].build;
    if (!step.may_split(fit, searched_node, index)) continue;
    Feature feature = fit.features[index];
    if (place_owner(feature.place, fit.ranks) != fit.rank) continue;
    SearchRule rule = node_rule(search.rule, build.tree, searched_node);
    rule.cat_smooth = feature.smoothing;
    CumulativeHist levels = node_hist(fit, build.nodes[searched_node % 2], feature), hist;
    uint32_t *set = search.level_set_of(searched_node, feature);
    for (int32_t i = threadIdx.x; i < level_set_words(&feature); i += THREADS) set[i] = 0;
    auto *ranked =
        levels.last <= SHARED_LEVELS ? shared.ranked : reinterpret_cast<RankedLevel *>(memory);
    if (feature.kind == FEATURE_ONE_HOT) {
      hist = one_hot_hist(team, &rule, &levels, sums);
    } else {
      int32_t count = list_present_levels(rule, levels, ranked, shared);
      rank_levels(team, &rule, &levels, ranked, count, workspace);
      sort_levels(team, ranked, count);
      hist = partition_hist(rule, levels, ranked, count, sums, shared);
    }
    Split best = no_split();
    search_hist(team, &rule, &hist, index, &best);
    best = block_best(best, shared.reduce);
    if (threadIdx.x == 0) {
      shared.left = feature.kind == FEATURE_ONE_HOT ? LevelRange{} : orient_partition(&best, &hist);
      if (feature.kind == FEATURE_ONE_HOT && best.position > 0) set_add(set, best.position);
      *search.candidates_of(searched_node, feature.place) = best;
    }
    __syncthreads();
    for (int32_t i = shared.left.begin + threadIdx.x; i < shared.left.end; i += THREADS) {
      atomicOr(set + ranked[i].level / 32, 1U << ranked[i].level % 32);
    }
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
    pick_splits(Fit fit, StepBuilds step, Search search, SearchResults searched_nodes) {
  await_chain();
  __shared__ SplitReduce::TempStorage storage;
  __shared__ Split winner;
  int64_t searched_node = blockIdx.x;
  const ListedBuild &listed = step.builds[searched_node / 2];
  const NodeHistogram &node = listed.build.nodes[searched_node % 2];
  if (threadIdx.x == 0 && searched_node % 2 == BUILT) {
    searched_nodes.built_rows[searched_node / 2] = listed.kind == ListKind::root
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
  best = block_best(best, storage);
  SearchRule rule = node_rule(search.rule, listed.build.tree, searched_node);
  if (threadIdx.x == 0) {
    if (best.score != NO_SCORE) {
      const Feature &feature = fit.features[best.feature];
      CumulativeHist hist =
          node_hist(fit, node, feature.width > 0 ? feature : fit.features[fit.stored[0]]);
      best.parent += parent_score(&rule, &hist);
      if (feature.kind == FEATURE_NUMERIC && feature.width > 0) {
        best.position = hist_cut(&rule, &hist, best.position);
      }
    }
    searched_nodes.splits[searched_node] = winner = best;
  }
  __syncthreads();
  if (winner.score == NO_SCORE) return;
  const Feature &feature = fit.features[winner.feature];
  if (rule.bounds && feature.direction != 0) {
    CumulativeHist hist = node_hist(fit, node, feature);
    for (int32_t k = threadIdx.x; k < rule.shape.outputs; k += THREADS) {
      searched_nodes.middles[searched_node * rule.shape.outputs + k] =
          split_middle(&rule, &hist, &winner, k);
    }
  }
  for (int32_t i = threadIdx.x; i < level_set_words(&feature); i += THREADS) {
    searched_nodes.level_sets[searched_node * searched_nodes.widest_set + i] =
        search.level_set_of(searched_node, feature)[i];
  }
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
  constexpr int VECTOR_WARPS = BYTE_BINS / WARP, SPREAD_WARPS = 4;
  const Binning &binning = training_.binning;
  int64_t searched_count = 2 * builds.count;
  bool is_plain = fit_.shape.outputs == 1 && !builds.bounds;
  // Few features leave the device idle, and are searched sooner by more warps.
  bool is_idle = 2LL * SPREAD_WARPS * WARP * binning.dense * builds.count <=
                 stream_.resident_threads / 2 * stream_.multiprocessors;
  int32_t warps = !is_plain ? VECTOR_WARPS : is_idle ? SPREAD_WARPS : 1;
  int64_t per_node = static_cast<int64_t>(binning.dense) * warps + sparse_slices();
  Search search{search_rule(&training_, &batch_, builds.bounds),
                candidates_.reserve(searched_count * per_node),
                per_node,
                warps,
                sparse_slices(),
                all_level_sets_.reserve(searched_count * binning.level_words),
                binning.level_words};
  stream_.chain(!is_plain ? search_numbers<VECTOR_WARPS, false>
                : is_idle ? search_numbers<SPREAD_WARPS, true>
                          : search_numbers<1, true>,
                dim3(binning.dense, builds.count), 2 * warps * WARP, 0, fit_, builds, search);
  search_sparse(builds, search);

  FactorScratch scratch = size_scratch(training_);
  scratch.factors = factors_.data();
  scratch.memory = factor_scratch_.data();
  stream_.chain(search_factors, min_i64(factor_blocks_, searched_count * binning.factors), THREADS,
                0, fit_, builds, search, scratch);

  SearchResults searched_nodes{};
  searched_nodes.widest_set = binning.widest_set;
  searched_nodes.splits = reinterpret_cast<Split *>(search_results_.reserve(
      searched_count * (sizeof(Split) + fit_.shape.outputs * sizeof(double) +
                        (1 + binning.widest_set) * sizeof(int32_t))));
  searched_nodes.middles = reinterpret_cast<double *>(searched_nodes.splits + searched_count);
  searched_nodes.built_rows =
      reinterpret_cast<int32_t *>(searched_nodes.middles + searched_count * fit_.shape.outputs);
  searched_nodes.level_sets =
      reinterpret_cast<uint32_t *>(searched_nodes.built_rows + builds.count);
  stream_.chain(pick_splits, searched_count, THREADS, 0, fit_, builds, search, searched_nodes);
  stream_.wait_for_kernels();
  step.splits = searched_nodes.splits;
  step.middles = searched_nodes.middles;
  step.built_rows = searched_nodes.built_rows;
  step.level_sets = searched_nodes.level_sets;
}

}  // namespace gbt
