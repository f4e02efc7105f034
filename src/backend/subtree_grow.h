// Grows a subtree depth first, so that its memory does not depend on its depth.
#ifndef GBT_BACKEND_SUBTREE_GROW_H
#define GBT_BACKEND_SUBTREE_GROW_H

#include "subtree_search.h"

// Words of the arena that a warp has claimed and not yet used.
typedef struct {
  int64_t next;
  int64_t end;
} ArenaBlock;

// NONE if the arena is full.
MATHS int64_t take_words(const SubtreeInputs *inputs, ArenaBlock *block, int64_t words) {
  if (block->next + words > block->end) {
    int64_t size = max_i64(words, ARENA_BLOCK_WORDS);
    block->next = warp_broadcast(own_lane() == 0 ? fetch_add(inputs->claimed_words, size) : 0, 0);
    block->end = block->next + size;
    if (block->end > inputs->arena_words) return NONE;
  }
  block->next += words;
  return block->next - words;
}

MATHS void sum_leaf(const Node *node, int64_t *sums) {
  const SubtreeInputs *inputs = node->inputs;
  int32_t channels = node->is_plain ? 2 : inputs->rule.shape.channels;
  FOR_ITEMS(c, channels) sums[c] = 0;
  warp_sync();
  FOR_ITEMS(i, node->count) {
    int32_t row = node->rows[i];
    int64_t draws = row_draws(&inputs->forest.bag, inputs->row_keys[node->tree], row);
    for (int32_t c = 0; c < channels; c++) {
      const Channel *channel = &inputs->rule.channel[c];
      double value = *matrix_column(&inputs->planes, row, channel->plane);
      warp_add(sums + c, draws * to_fine(value, channel->fine_scale, channel->is_hessian));
    }
  }
}

// Stable, so that a node's rows stay in the order of memory. Returns how many go left.
MATHS int32_t partition_rows(const Node *node, const GrownNode *split) {
  const Feature *feature = &node->inputs->features[split->feature];
  Cells cells = feature_cells(node->inputs, feature);
  int32_t *spare = node->workspace->spare_rows, lefts = 0;
  bool is_factor = feature->kind != FEATURE_NUMERIC, missing_left = split->missing_left;
  FOR_ITEMS_IN_LOCKSTEP(i, node->count) {
    int32_t row = node->rows[i < node->count ? i : i - own_lane()];
    uint32_t bin = row_bin(&cells, node->cell_rows, row);
    bool goes_left = bin_goes_left(bin, (uint32_t)split->position, missing_left);
    if (is_factor)
      goes_left = bin == MISSING_BIN ? missing_left : set_has(node->workspace->left_levels, bin);
    int32_t at = warp_append(goes_left && i < node->count, &lefts);
    int32_t *to = goes_left ? node->rows + at : spare + (i - at);
    if (i < node->count) *to = row;
  }
  warp_sync();
  FOR_ITEMS(i, node->count - lefts) node->rows[lefts + i] = spare[i];
  return lefts;
}

MATHS void list_levels(const uint32_t *set, int32_t words, int32_t *levels) {
  int64_t listed = 0;
  FOR_ITEMS_IN_LOCKSTEP(w, words) {
    uint32_t bits = w < words ? set[w] : 0;
    int64_t at = warp_scan(count_bits(bits), &listed) - count_bits(bits);
    for (; bits != 0; bits &= bits - 1) levels[at++] = 32 * w + lowest_bit(bits);
  }
}

MATHS GrownNode choose_split(Node *node, const PendingNode *pending) {
  GrownNode record = {LEAF, 0, 0, 0};
  if (pending->depth >= node->inputs->max_depth || !has_enough_draws(node)) return record;
  gather_node(node);
  if (is_pure(node)) return record;
  Split split = search_node(node, pending->path_key);
  if (!split_gains(&split, 0)) return record;
  record.feature = split.feature;
  record.position = split.position;
  record.missing_left = sends_missing_left(&split);
  return record;
}

MATHS PendingNode child_of(const PendingNode *parent, int64_t children, int32_t lefts,
                           int32_t side) {
  PendingNode child = {children + (int64_t)side * GROWN_NODE_WORDS,
                       hash_with(parent->path_key, (uint64_t)side), parent->first + side * lefts,
                       side ? parent->count - lefts : lefts, parent->depth + 1};
  return child;
}

// Gives up if the arena fills. `is_plain` must be a constant.
MATHS void grow_subtree(const SubtreeInputs *inputs, const SubtreeWorkspace *workspace,
                        Subtree *result, bool is_plain) {
  Subtree subtree = *result;
  ArenaBlock block = {0, 0};
  const int32_t *cell_rows =
      inputs->cell_rows ? inputs->cell_rows + subtree.tree * inputs->cell_rows_stride : NULL;
  PendingNode *stack = fast_scratch(workspace)->pending;
  subtree.levels = subtree.splits = 0;
  subtree.root = take_words(inputs, &block, GROWN_NODE_WORDS);
  if (subtree.root == NONE) return;
  PendingNode pending = {subtree.root, subtree.path_key, 0, subtree.rows, subtree.depth};
  for (int32_t waiting = 0;;) {
    warp_sync();
    Node node = {inputs,
                 workspace,
                 subtree.tree,
                 cell_rows,
                 inputs->rows + subtree.first + pending.first,
                 pending.count,
                 inputs->rule,
                 is_plain ? 2 : row_addends(inputs),
                 is_plain};
    // A forest has none of these, and as constants they remove their code.
    node.rule.bounds = NULL;
    node.rule.penalty = no_penalty();
    node.rule.bias.noise = node.rule.bias.level_cost = 0;
    if (is_plain) {
      node.rule.shape.outputs = 1;
      node.rule.shape.channels = 2;
    }
    GrownNode record = choose_split(&node, &pending);
    bool is_leaf = record.feature == LEAF;
    int32_t set_size = is_leaf ? 0 : level_set_words(&inputs->features[record.feature]);
    int32_t levels = set_size > 0 ? record.position : 0;
    int64_t at =
        take_words(inputs, &block, is_leaf ? inputs->rule.shape.channels : split_words(levels));
    if (at == NONE) return;
    record.link = (int32_t)(at - pending.arena_word);
    if (own_lane() == 0) *grown_node_at(inputs->arena + pending.arena_word) = record;
    if (is_leaf) {
      sum_leaf(&node, inputs->arena + at);
      if (waiting == 0) break;
      pending = stack[--waiting];
      continue;
    }
    list_levels(workspace->left_levels, set_size, levels_after(inputs->arena + at));
    subtree.splits++;
    subtree.levels += levels;
    int32_t lefts = partition_rows(&node, &record), larger_side = lefts < pending.count - lefts;
    if (own_lane() == 0) stack[waiting] = child_of(&pending, at, lefts, larger_side);
    waiting++;
    pending = child_of(&pending, at, lefts, 1 - larger_side);
  }
  if (own_lane() == 0) *result = subtree;
}

#endif
