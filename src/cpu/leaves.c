// Sums gradients by leaf at full precision, and adds leaf values to the scores.
#include "engine.h"

// Two channels are summed at once. Rows that follow each other are often in one leaf, so they take
// turns among COPIES of the sums, and need not wait for each other.
enum { COPIES = 2 };
typedef int64_t SumPair __attribute__((vector_size(2 * sizeof(int64_t)), may_alias));

KERNEL void sum_tree(const Engine *engine, int32_t tree, const Block *block, SumPair *sums) {
  int64_t channels = engine->training->leaf_shape.channels, pairs = divide_up(channels, 2);
  const Channel *all = engine->batch->leaf_channels + tree * channels;
  bool repeats = repeating_bag(engine->training) != NULL;
  for (int64_t first = block->first, end = first + block->rows; first < end; first += LANES) {
    int64_t count = min_i64(LANES, end - first), target[LANES];
    const int32_t *leaf = engine->row_labels + tree * engine->all_rows + first;
    int32_t draws[LANES];
    if (repeats) count_draws(engine, tree, first, count, draws);
    SIMD_LOOP
    for (int64_t i = 0; i < count; i++)
      target[i] =
          ((int64_t)(leaf[i] < 0 ? ~leaf[i] : leaf[i]) * COPIES + (i & (COPIES - 1))) * pairs;
    for (int64_t pair = 0; pair < pairs; pair++) {
      const Channel a = all[2 * pair], b = all[min_i64(2 * pair + 1, channels - 1)];
      const double *of_a = mutable_column(&engine->gradients, first, a.plane);
      const double *of_b = mutable_column(&engine->gradients, first, b.plane);
      _Alignas(SumPair) int64_t terms[2 * LANES];
      SIMD_LOOP
      for (int64_t i = 0; i < count; i++) {
        int64_t sampled = -(int64_t)(leaf[i] >= 0);
        terms[2 * i] = to_fine(of_a[i], a.fine_scale, a.is_hessian) & sampled;
        terms[2 * i + 1] = to_fine(of_b[i], b.fine_scale, b.is_hessian) & sampled;
      }
      for (int64_t i = 0; i < 2 * count && repeats; i++) terms[i] *= draws[i / 2];
      for (int64_t i = 0; i < count; i++) sums[target[i] + pair] += ((SumPair *)terms)[i];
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
    sum_tree(engine, tree, &engine->blocks[task],
             (SumPair *)(void *)engine->scratch[thread].leaf_sums);
  }
}
SIMD_TASK(sum_block);

static double batch_cells(const Engine *engine) {
  return (double)engine->all_rows * engine->batch->trees * engine->training->leaf_shape.channels;
}

bool cpu_sum_leaves(Engine *engine, const Leaves *leaves, int64_t **sums) {
  Job *job = engine->job;
  int64_t count = engine->leaf_count = leaves->tree_start[engine->batch->trees];
  int64_t channels = engine->training->leaf_shape.channels, padded = round_up(channels, 2);
  int64_t size = count * COPIES * padded;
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
  for (int64_t leaf = 0; leaf < count; leaf++) {
    for (int64_t c = 0; c < channels; c++) {
      const int64_t *copies = total + leaf * COPIES * padded + c;
      total[leaf * channels + c] = copies[0] + copies[padded];
    }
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
