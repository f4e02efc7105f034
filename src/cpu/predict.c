// Prediction. A tile of rows walks each tree in step, so that their loads overlap.
#include "engine.h"

enum { TILE_ROWS = 128 };

typedef struct {
  const Predictor *predictor;
  const Table *table;
  View offset;
  MutableView out;
  int64_t tile_rows;
  double *inputs;  // [thread][input][row]
} Prediction;

KERNEL void walk_tree(const Predictor *predictor, PackedTree tree, const double *inputs,
                      int64_t stride, int32_t count, int32_t *node) {
  for (int32_t i = 0; i < count; i++) node[i] = tree.root;
  for (int32_t depth = 0; depth < tree.depth; depth++) {
    for (int32_t i = 0; i < count; i++) {
      const PackedNode *at = &predictor->nodes[node[i]];
      node[i] = next_node(at, predictor->level_sets, inputs[at->input * stride + i]);
    }
  }
}

// The tile of a sparse column is zero but for its entries, which are erased after use.
KERNEL void load_tile(const Prediction *prediction, int64_t first, int32_t count, double *inputs,
                      bool is_erasing) {
  const Table *table = prediction->table;
  for (int32_t input = 0; input < prediction->predictor->input_count; input++) {
    int32_t column = prediction->predictor->inputs[input];
    double *tile = inputs + input * prediction->tile_rows;
    if (table->columns[column].is_sparse) {
      table_spread(table, column, first, count, tile, is_erasing);
    } else if (!is_erasing) {
      const double *read = table_read(table, column, first, count, tile);
      if (read != tile) COPY(tile, read, count);
    }
  }
}

KERNEL void predict_tile(void *context, int64_t task, int32_t thread) {
  const Prediction *prediction = context;
  const Predictor predictor = *prediction->predictor;
  const MutableView *out = &prediction->out;
  int64_t stride = prediction->tile_rows, first = task * stride;
  int32_t count = (int32_t)min_i64(stride, prediction->table->rows - first);
  double *inputs = prediction->inputs + thread * stride * predictor.input_count;
  load_tile(prediction, first, count, inputs, false);
  bool wants_leaves = out->type == ELEMENT_I32;
  for (int32_t k = 0; k < predictor.outputs && !wants_leaves; k++) {
    double *score = mutable_column(out, first, k);
    for (int32_t i = 0; i < count; i++)
      score[i] = first_score(&prediction->offset, first + i, k, predictor.intercept[k]);
  }
  for (int32_t t = 0; t < predictor.tree_count; t++) {
    PackedTree tree = predictor.trees[t];
    int32_t node[TILE_ROWS];
    walk_tree(&predictor, tree, inputs, stride, count, node);
    if (wants_leaves) {
      int64_t index[MAX_RANK] = {first, t};
      int32_t *leaves = (int32_t *)out->data + shape_offset(&out->shape, index);
      for (int32_t i = 0; i < count; i++) leaves[i] = node[i] - tree.root + 1;
      continue;
    }
    for (int32_t k = 0; k < predictor.width; k++) {
      double *score = mutable_column(out, first, tree.output + k);
      for (int32_t i = 0; i < count; i++) score[i] += leaf_value(&predictor, node[i], k);
    }
  }
  load_tile(prediction, first, count, inputs, true);
}
SIMD_TASK(predict_tile);

bool cpu_predict(Job *job, int32_t isa, const Predictor *predictor, const Dataset *rows,
                 MutableView out) {
  const Table *table = &rows->table;
  Prediction prediction = {
      predictor, table, rows->offset, out, clamp_i64(table->rows, 1, TILE_ROWS), NULL};
  double steps = (double)table->rows * (8.0 * predictor->tree_count + predictor->input_count);
  parallel_throttle(job, steps);
  int64_t cells = prediction.tile_rows * predictor->input_count * job->threads;
  RESERVE(job, prediction.inputs, cells);
  CLEAR(prediction.inputs, cells);
  return parallel_for_long(job, divide_up(table->rows, prediction.tile_rows), steps,
                           predict_tile_for[isa], &prediction);
}
