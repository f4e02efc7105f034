// The end of a resident tree: the sums of its nodes, the values of its leaves, and its record.
#ifndef GBT_CUDA_RESIDENT_LEAVES_CUH
#define GBT_CUDA_RESIDENT_LEAVES_CUH

#include "resident_partition.cuh"
#include "resident_scores.cuh"

namespace gbt::resident {

// Each block sums its rows by leaf, for as many channels as fit. Smoothing needs the ancestors too.
static __device__ __noinline__ void sum_nodes(const Fit &fit, int32_t nodes) {
  if (!block_has_rows(fit.training_rows())) return;
  auto *sums = shared_memory<int64_t>();
  const uint16_t *positions = fit.positions;
  const int32_t channels = fit.shape.channels, at_once = SHARED_BYTES / sizeof *sums / nodes;
  for (int32_t first = 0; first < channels; first += at_once) {
    int32_t size = min(at_once, channels - first) * nodes;
    for (int32_t i = threadIdx.x; i < size; i += THREADS) sums[i] = 0;
    __syncthreads();
    for (int32_t c = 0; c * nodes < size; c++) {
      const Channel channel = fit.channels[first + c];
      const double *values = mutable_column(&fit.gradients, 0, channel.plane);
      FOR_OWN_ROWS(own, fit.training_rows()) {
        int32_t leaves[ROUTE_ITEMS];
        double terms[ROUTE_ITEMS];
        own.prefetch_next(values);
        FOR_EACH_ITEM(i) {
          leaves[i] = own.has(i) ? positions[own[i]] : UNSAMPLED;
          terms[i] = values[own[i]];
        }
        FOR_EACH_ITEM(i) {
          if (leaves[i] & UNSAMPLED) continue;
          warp_add(sums + c * nodes + leaves[i],
                   to_fine(terms[i], channel.fine_scale, channel.is_hessian));
        }
      }
    }
    __syncthreads();
    for (int32_t i = threadIdx.x; i < size && fit.leaf_rule.smoothing > 0; i += THREADS) {
      int32_t leaf = i % nodes;
      if (fit.nodes[leaf].split.left != NONE || sums[i] == 0) continue;
      for (int32_t id = fit.nodes[leaf].parent; id != NONE; id = fit.nodes[id].parent)
        warp_add(sums + i - leaf + id, sums[i]);
    }
    __syncthreads();
    for (int32_t i = threadIdx.x; i < size; i += THREADS) {
      if (sums[i] != 0)
        add_atomically(fit.node_sums + 1LL * (i % nodes) * channels + first + i / nodes, sums[i]);
    }
  }
}

static __device__ __noinline__ void fit_leaves(const Fit &fit, int32_t nodes) {
  const LeafRule rule = fit.leaf_rule;
  const TreeShape shape = fit.shape;
  FOR_SHARE(i, 1LL * nodes * shape.outputs) {
    int32_t id = i / shape.outputs, k = i % shape.outputs, path[MOST_RESIDENT_DEPTH], depth = 0;
    if (fit.nodes[id].split.left != NONE) continue;
    for (; id > 0 && rule.smoothing > 0; id = fit.nodes[id].parent) path[depth++] = id;
    Sums root = fine_sums(shape, fit.channels, fit.node_sums + 1LL * id * shape.channels, k);
    double weight = bounded_weight(&rule.penalty, no_bounds(), root.g, root.h);
    while (depth > 0) {
      Sums sums =
          fine_sums(shape, fit.channels, fit.node_sums + 1LL * path[--depth] * shape.channels, k);
      double own = bounded_weight(&rule.penalty, no_bounds(), sums.g, sums.h);
      weight = smoothed_weight(&rule, no_bounds(), own, weight, sums.h, root.h);
    }
    fit.leaf_values[i] = leaf_value(&rule, k, weight);
  }
}

__device__ inline int64_t recorded_word(const Fit &fit, int32_t id, int32_t word) {
  const NodeSplit split = fit.nodes[id].split;
  int64_t words[WORDS_OF(RecordedNode)];
  if (word < WORDS_OF(RecordedNode)) {
    RecordedNode node = {split.left, split.feature, static_cast<int32_t>(split.position),
                         split.missing_left != 0};
    memcpy(words, &node, sizeof node);
    return word == 0 ? words[0] : words[1];
  }
  word -= WORDS_OF(RecordedNode);
  if (split.left == NONE)
    return word < fit.shape.channels ? fit.node_sums[1LL * id * fit.shape.channels + word] : 0;
  const auto *set = reinterpret_cast<const int64_t *>(fit.level_sets + id * SET_WORDS);
  return split.is_factor && word < SET_WORDS / 2 ? set[word] : 0;
}

// Gives the words that it takes.
static __device__ __noinline__ int64_t record_tree(const Fit &fit, int32_t nodes, int64_t *record) {
  int64_t node_words = WORDS_OF(RecordedNode) + fit.node_words;
  if (global_thread() == 0) record[0] = nodes;
  // The last threads start, as the first fit the leaves.
  for (int64_t i = grid_threads() - 1 - global_thread(); i < nodes * node_words;
       i += grid_threads())
    record[1 + i] = recorded_word(fit, i / node_words, i % node_words);
  return 1 + nodes * node_words;
}

// A thread takes the rows whose scores it reads in the other phases, so no barrier need follow.
static __device__ __noinline__ void add_leaves(const Fit &fit, int32_t first_output) {
  const int32_t outputs = fit.shape.outputs;
  for (int32_t set = 0; set < SETS; set++) {
    const uint16_t *positions = fit.positions + set * fit.training_rows();
    for (int32_t k = 0; k < outputs; k++) {
      const double *values = fit.leaf_values + k;
      double *scores = score_of(fit, set, 0, first_output + k);
      FOR_OWN_ROWS(own, fit.sets[set].count) {
        double sums[ROUTE_ITEMS];
        own.prefetch_next(scores);
        FOR_EACH_ITEM(i) {
          if (own.has(i))
            sums[i] = scores[own[i]] + values[(positions[own[i]] & ~UNSAMPLED) * outputs];
        }
        FOR_EACH_ITEM(i) {
          if (own.has(i)) scores[own[i]] = sums[i];
        }
      }
    }
  }
}

}  // namespace gbt::resident

#endif
