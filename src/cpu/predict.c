// Prediction. A tile of rows walks each tree in lockstep, so that their loads overlap. When the
// trees outgrow the cache, a task takes several tiles through one tree before it starts the next.
#include "../base/system.h"
#include "engine.h"
#include "simd_trees.h"

enum {
  TILE_ROWS = SIMD_TILE_ROWS,
  SHALLOW = 10,
  TREES_AT_ONCE = 4,
  CACHED_NODES = 1 << 16,
  TASK_BYTES = 1 << 19
};

typedef struct {
  const Predictor *predictor;
  const Table *table;
  View offset;
  MutableView out;
  int64_t tile_rows;
  int64_t tiles;  // of a task
  BinnedModel binned;
  SimdTrees simd_trees;
  int64_t input_bytes;  // of a tile
  int64_t level_bytes;
  int64_t tile_bytes;
  char *memory;  // [thread][tile] its levels, its inputs, and then its byte columns
} Prediction;

typedef struct {
  int64_t first;
  int32_t count;
  double *levels;  // [input][row] for linear leaves
  void *inputs;    // [input][row]: doubles, or 16-bit bins
  uint8_t *bytes;
  int64_t stride;
} Tile;

// The callers make the tests of `binned` constants.
KERNEL int32_t step_down(const Predictor *predictor, const BinnedModel *binned, const Tile *tile,
                         int32_t node, int32_t row) {
  if (binned) {
    BinnedNode at = binned->nodes[node];
    return next_binned_node(binned, node, at,
                            ((const uint16_t *)tile->inputs)[at.input * TILE_ROWS + row]);
  }
  const PackedNode *at = &predictor->nodes[node];
  return next_node(at, predictor->level_sets,
                   ((const double *)tile->inputs)[at->input * tile->stride + row]);
}

// Takes the listed rows to their leaves. Most stop far above a deep tree's last level, and drop out
// as they do.
KERNEL void walk(const Predictor *predictor, const BinnedModel *binned, const PackedTree *tree,
                 const Tile *tile, const int32_t *rows, int32_t count, int32_t *restrict node) {
  if (count == tile->count && tree->depth <= SHALLOW) {
    for (int32_t depth = 0; depth < tree->depth; depth++) {
      for (int32_t i = 0; i < count; i++) node[i] = step_down(predictor, binned, tile, node[i], i);
    }
    return;
  }
  int32_t walking[TILE_ROWS];
  COPY(walking, rows, count);
  for (int32_t kept = 0; count > 0; count = kept, kept = 0) {
    for (int32_t j = 0; j < count; j++) {
      int32_t i = walking[j], from = node[i], to = step_down(predictor, binned, tile, from, i);
      __builtin_prefetch(binned ? (void *)&binned->nodes[to] : (void *)&predictor->nodes[to]);
      node[i] = to;
      walking[kept] = i;
      kept += to != from;
    }
  }
}

KERNEL void add_tree(const Prediction *prediction, const Predictor *predictor, int32_t index,
                     const Tile *tile) {
  const PackedTree tree = predictor->trees[index];
  const MutableView *out = &prediction->out;
  int32_t node[TILE_ROWS], rows[TILE_ROWS], count = 0;
  for (int32_t i = 0; i < tile->count; i++) {
    node[i] = tree.root;
    rows[count] = i;
    count += !skips_row(predictor, &tree, prediction->table->skipped + tile->first + i);
  }
  const BinnedModel binned = prediction->binned, numbers = {.nodes = binned.nodes};
  if (!binned.nodes) {
    walk(predictor, NULL, &tree, tile, rows, count, node);
  } else if (binned.set_starts) {
    walk(predictor, &binned, &tree, tile, rows, count, node);
  } else {
    walk(predictor, &numbers, &tree, tile, rows, count, node);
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
      double value = leaf_values(predictor, node[i])[k];
      score[i] +=
          !predictor->linear.starts
              ? value
              : linear_value(&predictor->linear, value, leaf_number(&predictor->nodes[node[i]]),
                             predictor->width, k, tile->levels + i, tile->stride);
    }
  }
}

KERNEL void bin_tile(const Prediction *prediction, const Tile *tile) {
  const Predictor *predictor = prediction->predictor;
  const int32_t *first_columns = prediction->simd_trees.first_columns;
  uint16_t *cells = tile->inputs;
  for (int32_t input = 0; input < predictor->input_count; input++, cells += TILE_ROWS) {
    double buffer[TILE_ROWS];
    uint32_t bins[TILE_ROWS];
    int32_t next = predictor->inputs[min_i64(input + 1, predictor->input_count - 1)];
    int32_t fetched = table_is_plain(prediction->table, next) ? tile->count : 0;
    for (int32_t i = 0; i < fetched; i += CACHE_LINE / (int32_t)sizeof(double))
      __builtin_prefetch(table_in_place(prediction->table, next, tile->first + i));
    const double *values =
        table_read(prediction->table, predictor->inputs[input], tile->first, tile->count, buffer);
    find_model_bins(&prediction->binned, input, values, tile->count, bins);
    SIMD_LOOP
    for (int32_t i = 0; i < tile->count; i++) cells[i] = (uint16_t)bins[i];
    if (!prediction->simd_trees.trees) continue;
    write_byte_columns(&prediction->binned.features[input], cells,
                       first_columns[input + 1] - first_columns[input],
                       tile->bytes + (int64_t)first_columns[input] * TILE_ROWS);
  }
}

KERNEL bool is_simd_tree(const Prediction *prediction, int32_t index) {
  return prediction->simd_trees.trees && prediction->simd_trees.trees[index].tests != NONE;
}

// Those from `index` that add to the same outputs: all TREES_AT_ONCE of them, or else the first.
KERNEL int32_t simd_trees_at(const Prediction *prediction, int32_t index) {
  const PackedTree *trees = prediction->predictor->trees;
  for (int32_t t = index + 1; t < index + TREES_AT_ONCE; t++) {
    bool is_alike = t < prediction->predictor->tree_count && is_simd_tree(prediction, t) &&
                    trees[t].output == trees[index].output;
    if (!is_alike) return 1;
  }
  return TREES_AT_ONCE;
}

// A score is loaded and stored once for `count` trees, which is a constant.
KERNEL void add_simd_trees(const Prediction *prediction, int32_t index, int32_t count,
                           const Tile *tile, Isa isa) {
  const PackedTree *trees = prediction->predictor->trees + index;
  int64_t width = prediction->predictor->width;
  uint8_t leaves[TREES_AT_ONCE][TILE_ROWS];
  for (int32_t t = 0; t < count; t++)
    find_simd_leaves(isa, &prediction->simd_trees, index + t, tile->bytes, leaves[t]);
  for (int32_t k = 0; k < width; k++) {
    double *restrict score = mutable_column(&prediction->out, tile->first, trees->output + k);
    const double *values[TREES_AT_ONCE];
    for (int32_t t = 0; t < count; t++) {
      values[t] = prediction->simd_trees.values + trees[t].first_leaf * width +
                  (int64_t)k * trees[t].leaves;
    }
#pragma GCC unroll 4
    for (int32_t i = 0; i < tile->count; i++) {
      double sum = score[i];
      UNROLLED for (int32_t t = 0; t < count; t++) sum += values[t][leaves[t][i]];
      score[i] = sum;
    }
  }
}

// The tile of a sparse column is zero but for its entries, which are erased after use.
KERNEL void load_tile(const Prediction *prediction, const Tile *tile, bool is_erasing) {
  const Table *table = prediction->table;
  for (int32_t input = 0; input < prediction->predictor->input_count; input++) {
    int32_t column = prediction->predictor->inputs[input];
    double *values = (double *)tile->inputs + input * tile->stride;
    if (table->columns[column].is_sparse) {
      table_spread(table, column, tile->first, tile->count, values, is_erasing);
    } else if (!is_erasing) {
      table_copy(table, column, tile->first, tile->count, values);
    }
  }
}

KERNEL void load_levels(const Prediction *prediction, const Tile *tile) {
  const Predictor *predictor = prediction->predictor;
  for (int32_t input = 0; input < predictor->input_count; input++) {
    double *levels = tile->levels + input * tile->stride;
    find_levels(
        predictor, input,
        table_read(prediction->table, predictor->inputs[input], tile->first, tile->count, levels),
        tile->count, levels);
  }
}

KERNEL Tile nth_tile(const Prediction *prediction, int64_t task, int32_t thread, int64_t nth) {
  int64_t stride = prediction->tile_rows, first = (task * prediction->tiles + nth) * stride;
  char *memory = prediction->memory + (thread * prediction->tiles + nth) * prediction->tile_bytes;
  char *inputs = memory + prediction->level_bytes;
  return (Tile){first,
                (int32_t)min_i64(stride, prediction->table->rows - first),
                (double *)(void *)memory,
                inputs,
                (uint8_t *)inputs + prediction->input_bytes,
                stride};
}

KERNEL void predict_tiles(void *context, int64_t task, int32_t thread, Isa isa) {
  const Prediction *prediction = context;
  const Predictor predictor = *prediction->predictor;
  int64_t all_tiles = divide_up(prediction->table->rows, prediction->tile_rows);
  int64_t tiles = min_i64(prediction->tiles, all_tiles - task * prediction->tiles);
  for (int64_t nth = 0; nth < tiles; nth++) {
    Tile tile = nth_tile(prediction, task, thread, nth);
    if (prediction->binned.nodes) {
      bin_tile(prediction, &tile);
    } else {
      load_tile(prediction, &tile, false);
    }
    if (prediction->level_bytes > 0) load_levels(prediction, &tile);
    for (int32_t k = 0; k < predictor.outputs && prediction->out.type == ELEMENT_F64; k++) {
      double *score = mutable_column(&prediction->out, tile.first, k);
      for (int32_t i = 0; i < tile.count; i++)
        score[i] = first_score(&prediction->offset, tile.first + i, k, predictor.intercept[k]);
    }
  }
  for (int32_t tree = 0, count = 0; tree < predictor.tree_count; tree += count) {
    count = is_simd_tree(prediction, tree) ? simd_trees_at(prediction, tree) : 1;
    for (int64_t nth = 0; nth < tiles; nth++) {
      Tile tile = nth_tile(prediction, task, thread, nth);
      if (count == TREES_AT_ONCE) {
        add_simd_trees(prediction, tree, TREES_AT_ONCE, &tile, isa);
      } else if (is_simd_tree(prediction, tree)) {
        add_simd_trees(prediction, tree, 1, &tile, isa);
      } else {
        add_tree(prediction, &predictor, tree, &tile);
      }
    }
  }
  for (int64_t nth = 0; nth < tiles && !prediction->binned.nodes; nth++) {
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
  double steps = (double)table->rows * (8.0 * predictor->tree_count + predictor->input_count);
  parallel_throttle(job, steps);
  if (is_worth_binning(predictor, table->rows))
    TRY(binned_model_create(job, predictor, &prediction.binned));
  if (prediction.binned.nodes && out.type == ELEMENT_F64 && predictor->bag_rate == 0 &&
      !predictor->linear.starts)
    TRY(simd_trees_create(job, predictor, &prediction.binned, &prediction.simd_trees));
  const SimdTrees *simd_trees = &prediction.simd_trees;
  int64_t tiles = divide_up(table->rows, prediction.tile_rows);
  int64_t columns = simd_trees->trees ? simd_trees->first_columns[predictor->input_count] : 0;
  // A tree that is one leaf still reads the first input.
  prediction.input_bytes = prediction.tile_rows * max_i64(1, predictor->input_count) *
                           (int64_t)(prediction.binned.nodes ? sizeof(uint16_t) : sizeof(double));
  if (predictor->linear.starts)
    prediction.level_bytes =
        prediction.tile_rows * predictor->input_count * (int64_t)sizeof(double);
  prediction.tile_bytes = prediction.level_bytes + prediction.input_bytes + columns * TILE_ROWS;
  if (predictor->node_count > CACHED_NODES) {
    int64_t most = clamp_i64(TASK_BYTES / prediction.tile_bytes, 1, TILE_ROWS);
    prediction.tiles = divide_up(tiles, round_up(divide_up(tiles, most), job->threads));
  }
  int64_t bytes = prediction.tile_bytes * prediction.tiles * job->threads;
  RESERVE(job, prediction.memory, bytes);
  CLEAR(prediction.memory, bytes);
  TRY(parallel_for_long(job, divide_up(tiles, prediction.tiles), steps, predict_tiles_for[isa],
                        &prediction));
  job_free(job, prediction.memory);
  binned_model_free(job, &prediction.binned);
  simd_trees_free(job, simd_trees);
  return true;
}
