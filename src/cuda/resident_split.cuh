// Searches a level of a resident tree, with a warp for each node and sampled feature, and then
// splits its nodes.
#ifndef GBT_CUDA_RESIDENT_SPLIT_CUH
#define GBT_CUDA_RESIDENT_SPLIT_CUH

#include "../maths/finish_split.h"
#include "resident_histogram.cuh"
#include "resident_sums.cuh"
#include "screen.cuh"

namespace gbt::resident {

constexpr int WARP_BYTES = SHARED_BYTES / WARPS;
static_assert(WARP_BYTES >= 2 * BYTE_BINS * sizeof(int64_t), "a pair of channels of one feature");

// Hands out a warp's shared memory while it lasts, and then its overflow.
struct WarpMemory {
  char *shared;
  int64_t shared_left;
  char *overflow;

  template <class T>
  __device__ T *take(int64_t count) {
    int64_t bytes = round_up(count * sizeof(T), 16);
    bool fits = bytes <= shared_left;
    char *taken = fits ? shared : overflow;
    shared += fits ? bytes : 0;
    shared_left -= fits ? bytes : 0;
    overflow += fits ? 0 : bytes;
    return reinterpret_cast<T *>(taken);
  }
};

// Lane 0 gets the best split. IS_PLAIN says that there are two channels.
template <bool IS_PLAIN>
__device__ inline Split search_feature(const Fit &fit, const SearchRule &rule, const Node &node,
                                       int32_t index, char *overflow, uint32_t *level_set) {
  const Feature &feature = fit.features[index];
  const int32_t padded = padded_bins(&feature), channels = rule.shape.channels;
  int64_t *pair_sums = shared_memory<int64_t>() + threadIdx.x / WARP * (WARP_BYTES / 8);
  WarpMemory memory = {reinterpret_cast<char *>(pair_sums + 2 * padded), WARP_BYTES - 16 * padded,
                       overflow};
  int64_t *running = IS_PLAIN ? pair_sums : memory.take<int64_t>(1LL * channels * padded);
  sum_feature(fit, node, index, channels, reinterpret_cast<int32_t *>(pair_sums), running);
  CumulativeHist hist = {running, padded, feature.bins - 1, INT32_MAX, 0, 0};
  Split best = no_split();
  if (feature.kind == FEATURE_NUMERIC) {
    if (IS_PLAIN) {
      best = search_screened(rule, hist, index);
    } else {
      search_hist(warp_team(), &rule, &hist, index, &best);
    }
    best = warp_best(best);
  } else {
    LevelScratch scratch;
    scratch.ranked = memory.take<RankedLevel>(hist.last);
    scratch.hist = memory.take<int64_t>(level_hist_size(rule.shape, hist.last));
    scratch.workspace = memory.take<double>(ranking_workspace(rule.shape.outputs, hist.last));
    FactorSplit found = search_factor(warp_team(), rule, &hist, &feature, index, &scratch);
    write_left_set(warp_team(), &found, &feature, level_set);
    best = found.split;
  }
  finish_split(warp_team(), &rule, &feature, &hist, &best, nullptr);
  warp_sync();
  return best;
}

template <bool IS_PLAIN>
static __device__ __noinline__ void search_level(const Fit &fit, const Tree tree, const Level level,
                                                 char *overflow) {
  const Settings &settings = fit.settings;
  const SearchRule rule = {scaled_penalty(fit.leaf_rule.penalty, tree.gradient_scale),
                           IS_PLAIN ? TreeShape{1, 2} : fit.shape,
                           fit.channels,
                           settings.max_cat_group,
                           nullptr,
                           false,
                           0,
                           {settings.split_noise, settings.level_cost}};
  const int32_t mtry = fit.column_draw.mtry, tasks = (level.end - level.first) * mtry;
  for (int32_t first = fit_warp(); first < tasks; first += WARP * fit_warps()) {
    // Each lane draws the column of one of the warp's next tasks.
    int32_t own_task = first + own_lane() * fit_warps(), column = NONE;
    if (own_task < tasks) {
      const Node &node = fit.nodes[level.first + own_task / mtry];
      uint64_t key =
          node_column_key(settings.mtry_by == MTRY_BY_NODE, settings.mtry_by == MTRY_BY_LEVEL,
                          tree.column_key, node.path_key, level.depth);
      if (fit.is_searched(node)) column = sampled_column(&fit.column_draw, key, own_task % mtry);
    }
    for (unsigned lanes = __ballot_sync(WHOLE_WARP, column != NONE); lanes; lanes &= lanes - 1) {
      int32_t task = first + lowest_bit(lanes) * fit_warps();
      const Node node = fit.nodes[level.first + task / mtry];
      Split best = search_feature<IS_PLAIN>(fit, rule, node,
                                            __shfl_sync(WHOLE_WARP, column, lowest_bit(lanes)),
                                            overflow, fit.candidate_sets + 1LL * task * SET_WORDS);
      if (own_lane() == 0) fit.candidates[task] = best;
    }
  }
}

__device__ inline void split_node(const Fit &fit, int32_t id, int32_t depth, const Split &split,
                                  const uint32_t *level_set) {
  const Node node = fit.nodes[id];
  const Feature &feature = fit.features[split.feature];
  bool is_searched[2];
  for (int32_t side = 0; side < 2; side++) {
    is_searched[side] = fit.has_room_below(depth) &&
                        child_can_split(&split, side, node.rows, fit.settings.min_n,
                                        fit.settings.min_child_weight, fit.shape.outputs);
  }
  const bool builds = (is_searched[0] || is_searched[1]) && fit.builds_children(node);
  const int32_t chunks = builds ? plan_chunks(fit, node.rows) : 0;
  const int32_t left = atomicAdd(&fit.counters->nodes, 2);
  const int32_t build = builds ? atomicAdd(&fit.counters->builds[depth + 1], 1) : fit.most_builds;
  const int32_t first_chunk = builds ? atomicAdd(&fit.counters->chunks[depth + 1], chunks) : 0;
  const bool has_slots = build < fit.most_builds, missing_left = sends_missing_left(&split);
  for (int32_t word = 0; word < level_set_words(&feature); word++) {
    fit.level_sets[id * SET_WORDS + word] =
        level_set[word] | (word == 0 ? missing_left << MISSING_BIN : 0);
  }
  if (has_slots) fit.built_nodes[build] = left + lighter_side(&split);
  list_chunks(fit, first_chunk, chunks, has_slots ? left + lighter_side(&split) : NONE);
  uint32_t listed_sides = 0;
#pragma unroll
  for (int32_t side = 0; side < 2; side++) {
    bool is_built = has_slots && side == lighter_side(&split);
    listed_sides |= (has_slots ? is_built : is_searched[side]) << side;
    fit.nodes[left + side] = {
        no_node_split(),
        child_path_key(node.path_key, side),
        id,
        has_slots && !is_built ? node.rows : 0,
        node.list_start() + side * node.rows,
        has_slots ? 2 * ((depth + 1) % 2 * fit.most_builds + build) + side : NONE,
        node.slot,
        chunks,
        side == 1,
        is_searched[side],
        is_built};
  }
  fit.nodes[id].split = {split.feature,
                         left,
                         static_cast<uint32_t>(split.position),
                         missing_left,
                         feature.kind != FEATURE_NUMERIC,
                         listed_sides};
}

// A warp picks a node's best split, which the lane that holds it makes.
static __device__ __noinline__ void split_level(const Fit &fit, const Tree tree,
                                                const Level level) {
  const int32_t mtry = fit.column_draw.mtry;
  for (int32_t id = level.first + fit_warp(); id < level.end; id += fit_warps()) {
    if (!fit.is_searched(fit.nodes[id])) continue;
    Split own = no_split();
    int64_t own_task = 0, first_task = (id - level.first) * mtry;
    FOR_ITEMS(i, mtry) {
      Split candidate = fit.candidates[first_task + i];
      if (!split_beats(&candidate, &own)) continue;
      own = candidate;
      own_task = first_task + i;
    }
    Split best = warp_best(own);
    if (own.feature == best.feature &&
        split_gains(&best, scaled_gain(fit.settings.loss_reduction, tree.gradient_scale))) {
      split_node(fit, id, level.depth, best, fit.candidate_sets + own_task * SET_WORDS);
    }
  }
}

}  // namespace gbt::resident

#endif
