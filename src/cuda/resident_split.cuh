// Searches a level of a resident tree, with a warp for each node and sampled feature, and then
// splits its nodes.
#ifndef GBT_CUDA_RESIDENT_SPLIT_CUH
#define GBT_CUDA_RESIDENT_SPLIT_CUH

#include "../maths/finish_split.h"
#include "resident.cuh"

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

// `sums` are [channel of the pair][padded bin].
__device__ inline void sum_list(const Fit &fit, const Node &node, int32_t index, int32_t padded,
                                int32_t pair, int64_t *sums) {
  constexpr int ITEMS = 4;
  const uint8_t *cells = fit.sets[TRAINING_SET].cells + index;
  const int64_t stride = fit.feature_count;
  const int32_t *rows = fit.listed_rows + node.list_start();
  const int2 *values = fit.listed_coarse + 1LL * pair * fit.training_rows() + node.list_start();
  FOR_ITEMS(i, 2 * padded) sums[i] = 0;
  warp_sync();
  for (int64_t first = own_lane(); first < node.rows; first += ITEMS * WARP) {
    int32_t bins[ITEMS];
    int2 pairs[ITEMS];
#pragma unroll
    for (int i = 0; i < ITEMS; i++) {
      int64_t entry = min_i64(first + i * WARP, node.rows - 1);
      bins[i] = __ldg(cells + rows[entry] * stride);
      pairs[i] = values[entry];
    }
#pragma unroll
    for (int i = 0; i < ITEMS; i++) {
      if (first + i * WARP >= node.rows) break;
      warp_add(sums + bins[i], pairs[i].x);
      warp_add(sums + padded + bins[i], pairs[i].y);
    }
  }
}

// `count` sums from `offset` in the node's histogram.
__device__ inline void read_histogram(const Fit &fit, const Node &node, int64_t offset,
                                      int32_t count, int64_t *sums) {
  const int64_t *whole = fit.histogram(node.is_built ? node.slot : fit.nodes[node.parent].slot);
  const int64_t *part = node.is_built ? nullptr : fit.histogram(node.sibling_slot());
#pragma unroll 4
  FOR_ITEMS(i, count) sums[i] = whole[offset + i] - (part ? part[offset + i] : 0);
}

// An empty bin's position ties with the one before it, which wins. The last bin stays, so that the
// position before it does. Gives how many bins are left.
__device__ inline int32_t drop_empty_bins(int64_t *g, int64_t *h, int32_t bins,
                                          uint8_t *original_bins) {
  int32_t count = 0;
  FOR_ITEMS_IN_LOCKSTEP(bin, bins) {
    int64_t own_g = bin < bins ? g[bin] : 0, own_h = bin < bins ? h[bin] : 0;
    bool stays = bin == MISSING_BIN || bin == bins - 1 || (own_g | own_h) != 0;
    int32_t at = warp_append(stays, &count);
    warp_sync();
    if (!stays) continue;
    g[at] = own_g;
    h[at] = own_h;
    original_bins[at] = bin;
  }
  warp_sync();
  return count;
}

__device__ inline void write_running_sums(const int64_t *sums, int32_t count, int64_t *running) {
  int64_t carried = 0;
  FOR_ITEMS_IN_LOCKSTEP(bin, count) {
    int64_t sum = warp_scan(bin < count ? sums[bin] : 0, &carried);
    if (bin < count) running[bin] = sum;
  }
}

// Lane 0 gets the best split. IS_PLAIN says that there are two channels.
template <bool IS_PLAIN>
__device__ inline Split search_feature(const Fit &fit, const SearchRule &rule, const Node &node,
                                       int32_t index, char *overflow, uint32_t *level_set) {
  const Feature feature = fit.features[index];
  const int32_t padded = padded_bins(&feature), channels = rule.shape.channels;
  int64_t *pair_sums = shared_memory<int64_t>() + threadIdx.x / WARP * (WARP_BYTES / 8);
  WarpMemory memory = {reinterpret_cast<char *>(pair_sums + 2 * padded), WARP_BYTES - 16 * padded,
                       overflow};
  int64_t *running = IS_PLAIN ? pair_sums : memory.take<int64_t>(1LL * channels * padded);
  const bool drops_bins = IS_PLAIN && feature.kind == FEATURE_NUMERIC;
  uint8_t *original_bins = memory.take<uint8_t>(drops_bins ? padded : 0);
  int32_t bins = feature.bins;
  for (int32_t first = 0; first < channels; first += 2) {
    int32_t count = min(2, channels - first);
    if (node.slot == NONE) {
      sum_list(fit, node, index, padded, first / 2, pair_sums);
    } else {
      read_histogram(fit, node, histogram_offset(&feature, channels, first), count * padded,
                     pair_sums);
    }
    warp_sync();
    if (drops_bins) bins = drop_empty_bins(pair_sums, pair_sums + padded, bins, original_bins);
    for (int32_t c = 0; c < count; c++)
      write_running_sums(pair_sums + c * padded, bins, running + (first + c) * padded);
    warp_sync();
  }
  CumulativeHist hist = {running, padded, bins - 1, INT32_MAX, 0, 0};
  Split best = no_split();
  if (feature.kind == FEATURE_NUMERIC) {
    search_hist(warp_team(), &rule, &hist, index, &best);
    best = warp_best(best);
    if (drops_bins) best.position = original_bins[best.position];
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
  const int32_t mtry = fit.column_draw.mtry;
  for (int32_t task = fit_warp(); task < (level.end - level.first) * mtry; task += fit_warps()) {
    const Node node = fit.nodes[level.first + task / mtry];
    if (!fit.is_searched(node)) continue;
    uint64_t key =
        node_column_key(settings.mtry_by == MTRY_BY_NODE, settings.mtry_by == MTRY_BY_LEVEL,
                        tree.column_key, node.path_key, level.depth);
    Split best = search_feature<IS_PLAIN>(fit, rule, node,
                                          sampled_column(&fit.column_draw, key, task % mtry),
                                          overflow, fit.candidate_sets + 1LL * task * SET_WORDS);
    if (own_lane() == 0) fit.candidates[task] = best;
  }
}

__device__ inline void split_node(const Fit &fit, int32_t id, int32_t depth, const Split &split,
                                  const uint32_t *level_set) {
  const Node node = fit.nodes[id];
  const Feature &feature = fit.features[split.feature];
  NodeSplit made = {atomicAdd(&fit.counters->nodes, 2),
                    split.feature,
                    split.position,
                    sends_missing_left(&split),
                    feature.kind != FEATURE_NUMERIC,
                    0,
                    0};
  for (int32_t word = 0; word < level_set_words(&feature); word++) {
    fit.level_sets[id * SET_WORDS + word] =
        level_set[word] | (word == 0 ? made.missing_left << MISSING_BIN : 0);
  }
  bool is_searched[2];
  for (int32_t side = 0; side < 2; side++) {
    is_searched[side] = fit.has_room_below(depth) &&
                        child_can_split(&split, side, node.rows, fit.settings.min_n,
                                        fit.settings.min_child_weight, fit.shape.outputs);
  }
  made.counts_rows = is_searched[0] || is_searched[1];
  int32_t build = fit.most_builds;
  if (made.counts_rows && fit.builds_children(node))
    build = atomicAdd(&fit.counters->builds[depth + 1], 1);
  bool has_slots = build < fit.most_builds;
#pragma unroll
  for (int32_t side = 0; side < 2; side++) {
    bool is_built = has_slots && side == lighter_side(&split);
    if (is_built) fit.built_nodes[build] = made.left + side;
    made.listed_sides |= (has_slots ? is_built : is_searched[side]) << side;
    fit.nodes[made.left + side] = {
        {NONE, 0, 0, 0, 0, 0, 0},
        child_path_key(node.path_key, side),
        id,
        0,
        node.list_start() + side * node.rows,
        has_slots ? 2 * ((depth + 1) % 2 * fit.most_builds + build) + side : NONE,
        side == 1,
        is_searched[side],
        is_built};
  }
  fit.nodes[id].split = made;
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
