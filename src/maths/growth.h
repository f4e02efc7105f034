// The rules of a boosted tree's growth that hold wherever it grows.
#ifndef GBT_MATHS_GROWTH_H
#define GBT_MATHS_GROWTH_H

#include "gain.h"
#include "rng.h"

// The plane of one of a tree's channels. `all` is the shape of the round's planes.
MATHS int32_t channel_plane(TreeShape all, int32_t first_output, TreeShape shape, int32_t channel) {
  return channel < shape.outputs ? first_output + channel
                                 : hessian_channel(all, first_output + channel - shape.outputs);
}

// In the units of the search, in which gradients are multiplied by `gradient_scale`.
MATHS Penalty scaled_penalty(Penalty penalty, double gradient_scale) {
  penalty.l1 *= gradient_scale;
  penalty.max_step *= gradient_scale;
  return penalty;
}

MATHS double scaled_gain(double gain, double gradient_scale) {
  return gain * gradient_scale * gradient_scale;
}

// False if the child of a node of `rows` rows is sure to be too small or too light to split.
MATHS bool child_can_split(const Split *split, int32_t side, int32_t rows, int32_t min_n,
                           double min_child_weight, int32_t outputs) {
  return rows > min_n && split->weight[side] >= 2 * (min_child_weight * outputs);
}

// Its histogram is built, and its sibling's is the rest of their parent's.
MATHS int32_t lighter_side(const Split *split) { return split->weight[1] < split->weight[0]; }

MATHS uint64_t child_path_key(uint64_t path_key, int32_t side) {
  return hash_with(path_key, (uint64_t)side);
}

// Selects a node's sampled columns: its own, or those of its level or its whole tree.
MATHS uint64_t node_column_key(bool is_by_node, bool is_by_level, uint64_t root_key,
                               uint64_t path_key, int32_t depth) {
  return is_by_node ? path_key : hash_with(root_key, is_by_level ? (uint64_t)depth : 0);
}

#endif
