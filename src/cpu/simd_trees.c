#include "simd_trees.h"

typedef struct {
  const Predictor *predictor;
  const PackedTree *tree;
  const ByteNode *nodes;
  SimdSplit *next_split;
  double *values;
  int32_t leaves;
} TreeFlattener;

// NOLINTNEXTLINE(misc-no-recursion): the trees are shallow
static void flatten_node(TreeFlattener *flattener, int32_t index) {
  ByteNode node = flattener->nodes[index];
  if (node.left == index) {
    const double *values = leaf_values(flattener->predictor, flattener->tree->root + index);
    for (int64_t k = 0; k < flattener->predictor->width; k++) {
      flattener->values[k * flattener->tree->leaves + flattener->leaves] = values[k];
    }
    flattener->leaves++;
    return;
  }
  SimdSplit *split = flattener->next_split++;
  *split = (SimdSplit){(uint32_t)node.input * SIMD_TILE_ROWS, (uint8_t)(128 - node.shift),
                       (int8_t)(node.last_left - 128), (uint8_t)flattener->leaves, 0};
  flatten_node(flattener, node.left);
  split->to = (uint8_t)flattener->leaves;
  flatten_node(flattener, node.left + 1);
}

bool simd_trees_create(Job *job, const Predictor *predictor, SimdTrees *simd_trees) {
  TRY(byte_model_create(job, predictor, &simd_trees->bytes));
  if (simd_trees->bytes.tree_count == 0) return true;
  RESERVE(job, simd_trees->splits, predictor->value_count / predictor->width);
  RESERVE(job, simd_trees->values, predictor->value_count);
  for (int32_t t = 0; t < predictor->tree_count; t++) {
    const PackedTree *tree = &predictor->trees[t];
    if (!is_simd_tree(simd_trees, predictor, t)) continue;
    TreeFlattener flattener = {predictor,
                               tree,
                               simd_trees->bytes.nodes + tree->root,
                               simd_trees->splits + tree->first_leaf,
                               simd_trees->values + (int64_t)tree->first_leaf * predictor->width,
                               0};
    flatten_node(&flattener, 0);
  }
  return true;
}

void simd_trees_free(Job *job, const SimdTrees *simd_trees) {
  byte_model_free(job, &simd_trees->bytes);
  job_free(job, simd_trees->splits);
  job_free(job, simd_trees->values);
}
