// Sums gradients by leaf at full precision, and adds leaf values to the scores.
#include "engine.h"

KERNEL void sum_tree(const Engine *engine, int32_t tree, const Block *block, int64_t *sums) {
  int64_t channels = engine->training->leaf_shape.channels;
  bool repeats = repeating_bag(engine->training) != NULL;
  for (int64_t first = block->first, end = first + block->rows; first < end; first += LANES) {
    int64_t count = min_i64(LANES, end - first);
    const int32_t *leaf = engine->row_labels + tree * engine->all_rows + first;
    int32_t draws[LANES];
    if (repeats) count_draws(engine, tree, first, count, draws);
    for (int64_t c = 0; c < channels; c++) {
      const Channel own = engine->batch->leaf_channels[tree * channels + c];
      const double *value = mutable_column(&engine->gradients, first, own.plane);
      double scaled[LANES];
      int32_t target[LANES];
      SIMD_LOOP
      for (int64_t i = 0; i < count; i++) {
        double term = scaled_for_rounding(value[i], own.fine_scale, own.is_hessian);
        scaled[i] = leaf[i] < 0 ? 0 : term;
        target[i] = leaf[i] < 0 ? ~leaf[i] : leaf[i];
      }
      for (int64_t i = 0; i < count; i++) {
        sums[target[i] * channels + c] += (int64_t)scaled[i] * (repeats ? draws[i] : 1);
      }
    }
  }
}

KERNEL void sum_block(void *context, int64_t task, int32_t thread) {
  const Engine *engine = context;
  for (int32_t node = 0; node < engine->leaves->node_count; node++) {
    int32_t leaf = engine->leaves->leaf_of_node[node];
    if (leaf != NONE) label_node(engine, task, node, leaf);
  }
  if (engine->blocks[task].set != TRAINING_SET) return;
  for (int32_t tree = 0; tree < engine->batch->trees; tree++) {
    sum_tree(engine, tree, &engine->blocks[task], engine->scratch[thread].leaf_sums);
  }
}
SIMD_TASK(sum_block);

static double batch_cells(const Engine *engine) {
  return (double)engine->all_rows * engine->batch->trees * engine->training->leaf_shape.channels;
}

bool cpu_sum_leaves(Engine *engine, const Leaves *leaves, int64_t **sums) {
  Job *job = engine->job;
  int64_t size =
      (int64_t)leaves->tree_start[engine->batch->trees] * engine->training->leaf_shape.channels;
  for (int32_t thread = 0; thread < job->threads; thread++) {
    RESERVE(job, engine->scratch[thread].leaf_sums, size);
    CLEAR(engine->scratch[thread].leaf_sums, size);
  }
  engine->leaves = leaves;
  parallel_for(job, engine->block_count, 2 * batch_cells(engine), sum_block_for[engine->isa],
               engine);
  int64_t *total = engine->scratch[0].leaf_sums;
  for (int32_t thread = 1; thread < job->threads; thread++) {
    for (int64_t i = 0; i < size; i++) total[i] += engine->scratch[thread].leaf_sums[i];
  }
  *sums = total;
  return true;
}

KERNEL void add_block(void *context, int64_t task, int32_t thread) {
  (void)thread;
  const Engine *engine = context;
  const Block block = engine->blocks[task];
  int64_t width = engine->training->leaf_shape.outputs;
  for (int32_t tree = 0; tree < engine->batch->trees; tree++) {
    const int32_t *leaf = engine->row_labels + tree * engine->all_rows + block.start;
    for (int64_t k = 0; k < width; k++) {
      double *score =
          mutable_column(&engine->scores, block.start, engine->batch->outputs[tree] + k);
      const double *values = engine->leaf_values + k;
      for (int32_t i = 0; i < block.rows; i++) {
        score[i] += values[(leaf[i] < 0 ? ~leaf[i] : leaf[i]) * width];
      }
    }
  }
}
SIMD_TASK(add_block);

bool cpu_add_leaves(Engine *engine, const double *values) {
  engine->leaf_values = values;
  parallel_for(engine->job, engine->block_count, batch_cells(engine), add_block_for[engine->isa],
               engine);
  return true;
}
