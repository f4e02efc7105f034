#include "byte_model.h"

enum { MOST_DEPTH = 12, MOST_INPUTS = 4096 };

static uint32_t bin_of(const ByteModel *model, uint32_t input, double value) {
  uint32_t bin = 0;
  find_bins(&model->features[input], model->cuts, &value, 1, &bin);
  return bin;
}

// No value is below -Inf, so that threshold needs no cut.
static bool add_cut(const ByteModel *model, const PackedNode *split) {
  double threshold = split->test.threshold;
  if (split->is_factor) return false;
  if (threshold == -(double)INFINITY) return split->missing_left;
  Feature *feature = &model->features[split->input];
  double *cuts = model->cuts + feature->cut_start;
  int32_t count = feature->bins - 2, at = (int32_t)bin_of(model, split->input, threshold) - 1;
  if (at > 0 && cuts[at - 1] == threshold) return true;
  if (count == BYTE_CUTS) return false;
  memmove(cuts + at + 1, cuts + at, (size_t)(count - at) * sizeof *cuts);
  cuts[at] = threshold;
  feature->bins++;
  return true;
}

static bool add_cuts(const ByteModel *model, const Predictor *predictor, const PackedTree *tree) {
  if (tree->depth > MOST_DEPTH) return false;
  for (int32_t node = tree->root; node < tree->root + 2 * tree->leaves - 1; node++) {
    if (predictor->nodes[node].left > node) TRY(add_cut(model, &predictor->nodes[node]));
  }
  return true;
}

static void add_nodes(const ByteModel *model, const Predictor *predictor, const PackedTree *tree) {
  for (int32_t i = 0; i < 2 * tree->leaves - 1; i++) {
    const PackedNode *node = &predictor->nodes[tree->root + i];
    ByteNode *own = &model->nodes[tree->root + i];
    if (node->left < tree->root + i) {
      *own = (ByteNode){(uint16_t)i, (uint16_t)(leaf_number(node) - tree->first_leaf), 0, 0, 255};
      continue;
    }
    uint32_t position = bin_of(model, node->input, node->test.threshold) - 1;
    *own = (ByteNode){(uint16_t)(node->left - tree->root), 0, (uint16_t)node->input,
                      !node->missing_left, (uint8_t)(position - !node->missing_left)};
  }
}

bool byte_model_create(Job *job, const Predictor *predictor, ByteModel *model) {
  *model = (ByteModel){0};
  int32_t inputs = predictor->input_count;
  if (inputs > MOST_INPUTS) return true;
  RESERVE(job, model->has_tree, predictor->tree_count);
  RESERVE(job, model->features, inputs);
  RESERVE(job, model->cuts, (int64_t)inputs * BYTE_CUTS);
  for (int32_t input = 0; input < inputs; input++) {
    model->features[input] = (Feature){.bins = 2, .cut_start = input * BYTE_CUTS};
  }
  for (int32_t t = 0; t < predictor->tree_count; t++) {
    model->has_tree[t] = add_cuts(model, predictor, &predictor->trees[t]);
    model->tree_count += model->has_tree[t];
  }
  if (model->tree_count == 0) return true;
  RESERVE(job, model->nodes, predictor->node_count);
  for (int32_t t = 0; t < predictor->tree_count; t++) {
    if (model->has_tree[t]) add_nodes(model, predictor, &predictor->trees[t]);
  }
  return true;
}

void byte_model_free(Job *job, const ByteModel *model) {
  job_free(job, model->has_tree);
  job_free(job, model->nodes);
  job_free(job, model->features);
  job_free(job, model->cuts);
}
