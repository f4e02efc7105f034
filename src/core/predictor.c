#include "predictor.h"

typedef struct {
  Job *job;
  const EnsembleView *model;
  const int32_t *levels;
  int32_t columns;
  Predictor *predictor;
  int32_t *input_of_column;  // from 1; 0 until a node reads it
  int64_t levels_read;
} Packer;

static bool require(const Packer *packer, bool holds, const char *part) {
  return holds || job_fail(packer->job, "The model is damaged: its `%s` is not valid.", part);
}

static bool pack_levels(Packer *packer, int32_t at, PackedNode *node) {
  const EnsembleView *model = packer->model;
  Predictor *predictor = packer->predictor;
  int32_t count = model->level_count[at];
  TRY(require(packer, count <= model->levels_length - packer->levels_read, "level_count"));
  const int32_t *listed = model->levels + packer->levels_read;
  packer->levels_read += count;
  int32_t highest = 0;
  for (int32_t i = 0; i < count; i++) {
    TRY(require(packer, listed[i] > highest && listed[i] <= packer->levels[model->variable[at]],
                "levels"));
    highest = listed[i];
  }
  int64_t start = predictor->level_words, words = highest / 32 + 1;
  predictor->level_words += words;
  if (predictor->level_words > UINT32_MAX) {
    return job_fail(packer->job, "The model has too many splits of very wide factors.");
  }
  RESERVE(packer->job, predictor->level_sets, predictor->level_words);
  CLEAR(predictor->level_sets + start, words);
  for (int32_t i = 0; i < count; i++) set_add(predictor->level_sets + start, (uint32_t)listed[i]);
  node->is_factor = true;
  node->test.set.start = (uint32_t)start;
  node->test.set.size = (uint32_t)highest + 1;
  return true;
}

static bool pack_split(Packer *packer, int32_t at, int32_t root) {
  const EnsembleView *model = packer->model;
  Predictor *predictor = packer->predictor;
  int32_t column = model->variable[at];
  TRY(require(packer, column >= 0 && column < packer->columns, "variable"));
  bool is_factor = packer->levels[column] > 0;
  TRY(require(packer, is_factor == (model->level_count[at] >= 0), "level_count"));
  if (packer->input_of_column[column] == 0) {
    predictor->inputs[predictor->input_count++] = column;
    packer->input_of_column[column] = predictor->input_count;
  }
  PackedNode *node = &predictor->nodes[at];
  *node = (PackedNode){.test.threshold = model->threshold[at],
                       .left = root + model->left[at],
                       .input = (uint32_t)(packer->input_of_column[column] - 1) & INPUT_MASK,
                       .missing_left = model->missing_left[at] != 0};
  return is_factor ? pack_levels(packer, at, node)
                   : require(packer, !isnan(node->test.threshold), "threshold");
}

static bool pack_leaf(Packer *packer, int32_t at) {
  const EnsembleView *model = packer->model;
  int64_t leaf = model->left[at];
  // Nothing is below -Inf, so every row goes right, to this same node.
  packer->predictor->nodes[at] = (PackedNode){.test.threshold = -(double)INFINITY, .left = at - 1};
  return require(packer, leaf >= 0 && (leaf + 1) * packer->predictor->width <= model->value_length,
                 "value");
}

// In breadth-first order, the children of the k-th split are nodes 2k + 1 and 2k + 2.
static bool pack_tree(Packer *packer, int32_t index) {
  const EnsembleView *model = packer->model;
  Predictor *predictor = packer->predictor;
  PackedTree tree = {.root = predictor->node_count, .output = model->tree_output[index]};
  int32_t size = model->tree_size[index];
  TRY(require(packer, size > 0 && size <= model->variable_length - tree.root, "tree_size"));
  TRY(require(packer, tree.output >= 0 && tree.output <= predictor->outputs - predictor->width,
              "tree_output"));
  int32_t reached = 1, level_end = 1;
  for (int32_t i = 0; i < size; i++) {
    int32_t at = tree.root + i;
    TRY(require(packer, i < reached, "tree_size"));
    if (i == level_end) {
      tree.depth++;
      level_end = reached;
    }
    if (model->variable[at] == -1) {
      TRY(pack_leaf(packer, at));
      continue;
    }
    TRY(require(packer, model->left[at] == reached && reached < size - 1, "left"));
    TRY(pack_split(packer, at, tree.root));
    reached += 2;
  }
  predictor->trees[index] = tree;
  predictor->node_count += size;
  return true;
}

bool predictor_pack(Job *job, const EnsembleView *model, const int32_t *levels, int32_t columns,
                    Predictor *predictor) {
  Packer packer = {job, model, levels, columns, predictor, NULL, 0};
  int64_t nodes = model->variable_length;
  TRY(require(&packer, predictor->width >= 1 && predictor->width <= predictor->outputs, "width"));
  TRY(require(&packer,
              predictor->tree_count >= 0 && predictor->tree_count <= model->tree_size_length &&
                  model->tree_output_length == model->tree_size_length,
              "tree_size"));
  TRY(require(&packer,
              nodes <= INT32_MAX && model->left_length == nodes &&
                  model->threshold_length == nodes && model->missing_left_length == nodes &&
                  model->level_count_length == nodes,
              "number of nodes"));
  RESERVE(job, predictor->trees, predictor->tree_count);
  RESERVE(job, predictor->nodes, nodes);
  RESERVE(job, predictor->inputs, columns);
  RESERVE(job, packer.input_of_column, columns);
  CLEAR(packer.input_of_column, columns);
  predictor->leaf_of_node = model->left;
  predictor->values = model->value;
  predictor->value_count = model->value_length;
  for (int32_t tree = 0; tree < predictor->tree_count; tree++) TRY(pack_tree(&packer, tree));
  return true;
}
