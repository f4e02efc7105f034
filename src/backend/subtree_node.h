// A node of a subtree: its rows, and their gradients gathered for searching.
#ifndef GBT_BACKEND_SUBTREE_NODE_H
#define GBT_BACKEND_SUBTREE_NODE_H

#include "subtree_inputs.h"

typedef struct {
  const SubtreeInputs *inputs;
  const SubtreeWorkspace *workspace;
  int32_t tree;
  const int32_t *cell_rows;
  int32_t *rows;
  int32_t count;
  SearchRule rule;  // over the channels that it keeps
  int32_t addends;
  bool is_plain;  // one output, and so two channels; known at compile time
} Node;

MATHS int32_t coarse_value(const Node *node, int64_t row, int32_t channel) {
  const SubtreeInputs *inputs = node->inputs;
  return inputs->coarse[node->tree * inputs->coarse_tree_stride + row * inputs->coarse_row_stride +
                        channel / 2 * inputs->coarse_pair_stride + channel % 2];
}

MATHS Addend *addends_of(const Node *node, int32_t nth) {
  return node->workspace->addends + (int64_t)nth * node->count;
}

MATHS int32_t *indices_in_node(const Node *node) {
  return node->inputs->index_in_node + node->tree * node->inputs->planes.shape.extent[0];
}

MATHS bool has_enough_draws(const Node *node) {
  const SubtreeInputs *inputs = node->inputs;
  if (node->count >= inputs->min_n || node->count < 2) return node->count >= 2;
  int64_t draws = 0;
  FOR_ITEMS(i, node->count) {
    draws += row_draws(&inputs->forest.bag, inputs->row_keys[node->tree], node->rows[i]);
  }
  return warp_sum(draws) >= inputs->min_n;
}

// A class with no rows adds nothing to any score, so the node drops its channel.
MATHS void gather_classes(Node *node) {
  const SubtreeWorkspace *workspace = node->workspace;
  int32_t channels = node->rule.shape.channels, kept = 0;
  FOR_ITEMS(c, channels) workspace->totals[c] = 0;
  warp_sync();
  FOR_ITEMS(i, node->count) {
    for (int32_t c = 0, nth = 0; c < channels; c++) {
      Addend addend = {c, coarse_value(node, node->rows[i], c)};
      if (addend.value == 0) continue;
      addends_of(node, nth++)[i] = addend;
      warp_add(workspace->totals + c, addend.value);
    }
  }
  warp_sync();
  FOR_ITEMS_IN_LOCKSTEP(c, channels) {
    int64_t total = c < channels ? workspace->totals[c] : 0;
    int32_t at = warp_append(total != 0, &kept);
    if (total == 0) continue;
    workspace->kept_channel[c] = at;
    workspace->totals[at] = total;
  }
  warp_sync();
  FOR_ITEMS(i, node->count) {
    for (int32_t nth = 0; nth < node->addends; nth++) {
      Addend *addend = addends_of(node, nth) + i;
      addend->channel = workspace->kept_channel[addend->channel];
    }
  }
  // All classes have one unit, and the weight's channel is the last.
  node->rule.channel += channels - kept;
  node->rule.shape.outputs = kept - 1;
  node->rule.shape.channels = kept;
}

MATHS void gather_numbers(const Node *node) {
  for (int32_t c = 0; c < node->addends; c++) {
    int64_t total = 0;
    FOR_ITEMS(i, node->count) {
      Addend addend = {c, coarse_value(node, node->rows[i], c)};
      addends_of(node, c)[i] = addend;
      total += addend.value;
    }
    total = warp_sum(total);
    if (own_lane() == 0) node->workspace->totals[c] = total;
  }
}

MATHS void gather_node(Node *node) {
  if (!node->is_plain && node->inputs->forest.class_targets > 0) {
    gather_classes(node);
  } else {
    gather_numbers(node);
  }
  if (node->inputs->index_in_node) {
    FOR_ITEMS(i, node->count) indices_in_node(node)[node->rows[i]] = i;
  }
  warp_sync();
}

// Whether all rows have one outcome. That spares a search which could find only rounding errors;
// with many outputs those might pass for a gain, as they would in a large node.
MATHS bool is_pure(const Node *node) {
  enum { MOST_OUTPUTS = 8 };
  TreeShape shape = node->rule.shape;
  if (shape.outputs > MOST_OUTPUTS) return false;
  int32_t targets = node->is_plain ? 0 : node->inputs->forest.class_targets;
  if (targets > 0) return shape.outputs == targets;
  const int64_t *totals = node->workspace->totals;
  for (int32_t k = 0; k < shape.outputs; k++) {
    int32_t h = hessian_channel(shape, k);
    FOR_ITEMS_IN_LOCKSTEP(i, node->count) {
      bool differs = i < node->count && addends_of(node, k)[i].value * (double)totals[h] !=
                                            addends_of(node, h)[i].value * (double)totals[k];
      if (warp_any(differs)) return false;
    }
  }
  return true;
}

#endif
