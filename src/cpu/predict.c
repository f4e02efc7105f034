// Prediction. A tile of rows walks each tree in lockstep, so that their loads overlap. When the
// trees outgrow the cache, a task takes several tiles through one tree before it starts the next.
#include "engine.h"
#include "simd_trees.h"

enum {
  ROWS_WORTH_BINNING = 512,
  TILE_ROWS = SIMD_TILE_ROWS,
  SHALLOW = 10,
  CACHED_NODES = 1 << 16,
  TASK_CELLS = 1 << 19
};

typedef struct {
  const Predictor *predictor;
  const Table *table;
  View offset;
  MutableView out;
  int64_t tile_rows;
  int64_t tiles;   // of a task
  double *inputs;  // [thread][tile][input][row]
  uint8_t *bins;   // the same, for SIMD trees
  SimdTrees simd_trees;
} Prediction;

typedef struct {
  int64_t first;
  int32_t count;
  double *inputs;
  uint8_t *bins;
  int64_t stride;
} Tile;

KERNEL void walk_in_lockstep(const Predictor *predictor, const PackedTree *tree, const Tile *tile,
                             int32_t *node) {
  for (int32_t depth = 0; depth < tree->depth; depth++) {
    for (int32_t i = 0; i < tile->count; i++) {
      const PackedNode *at = &predictor->nodes[node[i]];
      node[i] = next_node(at, predictor->level_sets, tile->inputs[at->input * tile->stride + i]);
    }
  }
}

// Most rows stop far above a deep tree's last level, and drop out as they do.
KERNEL void walk_listed(const Predictor *predictor, const Tile *tile, const int32_t *rows,
                        int32_t count, int32_t *node) {
  int32_t walking[TILE_ROWS];
  COPY(walking, rows, count);
  for (int32_t kept = 0; count > 0; count = kept, kept = 0) {
    for (int32_t j = 0; j < count; j++) {
      int32_t i = walking[j], from = node[i];
      const PackedNode *at = &predictor->nodes[from];
      node[i] = next_node(at, predictor->level_sets, tile->inputs[at->input * tile->stride + i]);
      __builtin_prefetch(&predictor->nodes[node[i]]);
      walking[kept] = i;
      kept += node[i] != from;
    }
  }
}

KERNEL void add_tree(const Prediction *prediction, const Predictor *predictor, int32_t index,
                     const Tile *tile) {
  const PackedTree tree = predictor->trees[index];
  const MutableView *out = &prediction->out;
  int32_t node[TILE_ROWS], rows[TILE_ROWS], count = 0;
  for (int32_t i = 0; i < TILE_ROWS; i++) node[i] = tree.root, rows[i] = i;
  bool is_listed = predictor->bag_rate > 0 || tree.depth > SHALLOW;
  for (int32_t i = 0; i < tile->count && is_listed; i++) {
    rows[count] = i;
    count += !skips_row(predictor, &tree, prediction->table->skipped + tile->first + i);
  }
  if (is_listed) {
    walk_listed(predictor, tile, rows, count, node);
  } else {
    walk_in_lockstep(predictor, &tree, tile, node);
    count = tile->count;
  }
  if (out->type == ELEMENT_I32) {
    int64_t start[MAX_RANK] = {tile->first, index};
    int32_t *leaves = (int32_t *)out->data + shape_offset(&out->shape, start);
    for (int32_t i = 0; i < tile->count && predictor->bag_rate > 0; i++) leaves[i] = NONE;
    for (int32_t j = 0; j < count; j++) {
      int32_t i = rows[j];
      leaves[i] = leaf_label(predictor, &tree, node[i]);
    }
    return;
  }
  for (int32_t k = 0; k < predictor->width; k++) {
    double *score = mutable_column(out, tile->first, tree.output + k);
    for (int32_t j = 0; j < count; j++) {
      int32_t i = rows[j];
      score[i] += leaf_values(predictor, node[i])[k];
    }
  }
}

KERNEL void bin_tile(const Prediction *prediction, const Tile *tile) {
  const ByteModel *model = &prediction->simd_trees.bytes;
  for (int64_t input = 0; input < prediction->predictor->input_count; input++) {
    uint32_t bins[TILE_ROWS];
    find_bins(&model->features[input], model->cuts, tile->inputs + input * TILE_ROWS, TILE_ROWS,
              bins);
    for (int32_t i = 0; i < TILE_ROWS; i++) tile->bins[input * TILE_ROWS + i] = (uint8_t)bins[i];
  }
}

KERNEL void add_simd_tree(const Prediction *prediction, const PackedTree *tree, const Tile *tile,
                          Isa isa) {
  const SimdSplit *splits = prediction->simd_trees.splits + tree->first_leaf;
  uint8_t leaves[TILE_ROWS];
  if (isa == ISA_PORTABLE) {
    find_leaves_16(splits, tree->leaves - 1, tile->bins, leaves);
  } else {
    find_leaves_32(splits, tree->leaves - 1, tile->bins, leaves);
  }
  int64_t width = prediction->predictor->width;
  const double *values = prediction->simd_trees.values + tree->first_leaf * width;
  for (int32_t k = 0; k < width; k++, values += tree->leaves) {
    double *restrict score = mutable_column(&prediction->out, tile->first, tree->output + k);
#pragma GCC unroll 4
    for (int32_t i = 0; i < tile->count; i++) score[i] += values[leaves[i]];
  }
}

// The tile of a sparse column is zero but for its entries, which are erased after use.
KERNEL void load_tile(const Prediction *prediction, const Tile *tile, bool is_erasing) {
  const Table *table = prediction->table;
  for (int32_t input = 0; input < prediction->predictor->input_count; input++) {
    int32_t column = prediction->predictor->inputs[input];
    double *values = tile->inputs + input * tile->stride;
    if (table->columns[column].is_sparse) {
      table_spread(table, column, tile->first, tile->count, values, is_erasing);
    } else if (!is_erasing) {
      table_copy(table, column, tile->first, tile->count, values);
    }
  }
}

KERNEL Tile nth_tile(const Prediction *prediction, int64_t task, int32_t thread, int64_t nth) {
  int64_t stride = prediction->tile_rows, first = (task * prediction->tiles + nth) * stride;
  int64_t start = (thread * prediction->tiles + nth) * stride * prediction->predictor->input_count;
  return (Tile){first, (int32_t)min_i64(stride, prediction->table->rows - first),
                prediction->inputs + start, prediction->bins + start, stride};
}

KERNEL void predict_tiles(void *context, int64_t task, int32_t thread, Isa isa) {
  const Prediction *prediction = context;
  const Predictor predictor = *prediction->predictor;
  int64_t all_tiles = divide_up(prediction->table->rows, prediction->tile_rows);
  int64_t tiles = min_i64(prediction->tiles, all_tiles - task * prediction->tiles);
  for (int64_t nth = 0; nth < tiles; nth++) {
    Tile tile = nth_tile(prediction, task, thread, nth);
    load_tile(prediction, &tile, false);
    if (prediction->simd_trees.splits) bin_tile(prediction, &tile);
    for (int32_t k = 0; k < predictor.outputs && prediction->out.type == ELEMENT_F64; k++) {
      double *score = mutable_column(&prediction->out, tile.first, k);
      for (int32_t i = 0; i < tile.count; i++)
        score[i] = first_score(&prediction->offset, tile.first + i, k, predictor.intercept[k]);
    }
  }
  for (int32_t tree = 0; tree < predictor.tree_count; tree++) {
    for (int64_t nth = 0; nth < tiles; nth++) {
      Tile tile = nth_tile(prediction, task, thread, nth);
      if (is_simd_tree(&prediction->simd_trees, &predictor, tree)) {
        add_simd_tree(prediction, &predictor.trees[tree], &tile, isa);
      } else {
        add_tree(prediction, &predictor, tree, &tile);
      }
    }
  }
  for (int64_t nth = 0; nth < tiles; nth++) {
    Tile tile = nth_tile(prediction, task, thread, nth);
    load_tile(prediction, &tile, true);
  }
}
SIMD_TASK_OF_ISA(predict_tiles);

bool cpu_predict(Job *job, int32_t isa, const Predictor *predictor, const Dataset *rows,
                 MutableView out) {
  const Table *table = &rows->table;
  Prediction prediction = {
      predictor, table, rows->offset, out, clamp_i64(table->rows, 1, TILE_ROWS), .tiles = 1};
  // One SIMD tree saves about as much time as binning four inputs costs.
  if (table->rows >= ROWS_WORTH_BINNING && predictor->tree_count >= predictor->input_count / 4 &&
      out.type == ELEMENT_F64 && predictor->bag_rate == 0) {
    TRY(simd_trees_create(job, predictor, &prediction.simd_trees));
  }
  double steps = (double)table->rows * (8.0 * predictor->tree_count + predictor->input_count);
  parallel_throttle(job, steps);
  int64_t tiles = divide_up(table->rows, prediction.tile_rows);
  // A tree that is one leaf still reads the first input.
  int64_t tile_cells = prediction.tile_rows * max_i64(1, predictor->input_count);
  if (predictor->node_count > CACHED_NODES) {
    int64_t most = clamp_i64(TASK_CELLS / tile_cells, 1, TILE_ROWS);
    prediction.tiles = divide_up(tiles, round_up(divide_up(tiles, most), job->threads));
  }
  int64_t cells = tile_cells * prediction.tiles * job->threads;
  RESERVE(job, prediction.inputs, cells);
  RESERVE(job, prediction.bins, cells);
  CLEAR(prediction.inputs, cells);
  TRY(parallel_for_long(job, divide_up(tiles, prediction.tiles), steps, predict_tiles_for[isa],
                        &prediction));
  job_free(job, prediction.inputs);
  job_free(job, prediction.bins);
  simd_trees_free(job, &prediction.simd_trees);
  return true;
}
