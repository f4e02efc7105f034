// Gradients and losses of the current scores.
#include "engine.h"

static LossInput loss_input(const Engine *engine, int32_t set) {
  return training_loss_input(engine->training, set, view_of(engine->scores));
}

KERNEL void count_exponents(const double *values, int32_t count, uint32_t *counts) {
  uint64_t differing = 0;
  for (int32_t i = 0; i < count; i++) differing |= bits_of(values[i]) ^ bits_of(values[0]);
  // Equal hessians are common, and would queue on one counter.
  if (differing >> 52 == 0) {
    counts[exponent_field(values[0])] += (uint32_t)count;
    return;
  }
  for (int32_t i = 0; i < count; i++) counts[exponent_field(values[i])]++;
}

KERNEL void block_gradients(void *context, int64_t task, int32_t thread) {
  const Engine *engine = context;
  const Block *block = &engine->blocks[task];
  const LossInput input = loss_input(engine, TRAINING_SET);
  uint32_t *counts = engine->scratch[thread].exponent_counts;
  for (int64_t first = block->first, end = first + block->rows; first < end; first += LANES) {
    int32_t count = (int32_t)min_i64(LANES, end - first);
    loss_gradients(&input, first, count, &engine->gradients);
    for (int64_t plane = 0; plane < engine->training->planes; plane++) {
      count_exponents(mutable_column(&engine->gradients, first, plane), count,
                      counts + plane * EXPONENTS);
    }
  }
}
SIMD_TASK(block_gradients);

bool cpu_gradients(Engine *engine, const uint32_t **exponent_counts) {
  Job *job = engine->job;
  int64_t size = (int64_t)engine->training->planes * EXPONENTS;
  for (int32_t t = 0; t < job->threads; t++) CLEAR(engine->scratch[t].exponent_counts, size);
  parallel_for(job, engine->training_blocks, 4 * (double)shape_size(&engine->gradients.shape),
               block_gradients_for[engine->isa], engine);
  uint32_t *total = engine->scratch[0].exponent_counts;
  for (int32_t t = 1; t < job->threads; t++) {
    const uint32_t *counts = engine->scratch[t].exponent_counts;
    SIMD_LOOP
    for (int64_t i = 0; i < size; i++) total[i] += counts[i];
  }
  *exponent_counts = total;
  return true;
}

typedef struct {
  const Engine *engine;
  LossInput input;
  const Block *blocks;
  double scale;
} LossSum;

KERNEL void block_losses(void *context, int64_t task, int32_t thread) {
  (void)thread;
  const LossSum *sum = context;
  const Block *block = &sum->blocks[task];
  double *value = sum->engine->row_losses + block->start;
  int32_t top = 0;
  for (int32_t first = 0; first < block->rows; first += LANES) {
    int32_t count = (int32_t)min_i64(LANES, block->rows - first);
    loss_values(&sum->input, block->first + first, count, value + first);
    for (int32_t i = first; i < first + count; i++) {
      top = exponent_field(value[i]) > top ? exponent_field(value[i]) : top;
    }
  }
  sum->engine->block_sums[task] = top;
}
SIMD_TASK(block_losses);

KERNEL void add_losses(void *context, int64_t task, int32_t thread) {
  (void)thread;
  const LossSum *sum = context;
  const Block *block = &sum->blocks[task];
  const double *value = sum->engine->row_losses + block->start;
  int64_t total = 0;
  for (int32_t i = 0; i < block->rows; i++) total += to_fine(value[i], sum->scale, false);
  sum->engine->block_sums[task] = total;
}
SIMD_TASK(add_losses);

bool cpu_total_loss(Engine *engine, int32_t set, double *total) {
  int32_t first = set * engine->training_blocks;
  int32_t blocks = (set == TRAINING_SET ? engine->training_blocks : engine->block_count) - first;
  int64_t rows = engine->training->sets[set].table.rows, top = 0, fixed = 0;
  LossSum sum = {engine, loss_input(engine, set), engine->blocks + first, 0};
  parallel_for(engine->job, blocks, 4 * (double)rows * engine->training->outputs,
               block_losses_for[engine->isa], &sum);
  for (int32_t b = 0; b < blocks; b++) top = max_i64(top, engine->block_sums[b]);
  *total = INFINITY;
  if (top == EXPONENTS - 1) return true;
  sum.scale = sum_scale((int32_t)top, rows);
  parallel_for(engine->job, blocks, (double)rows, add_losses_for[engine->isa], &sum);
  for (int32_t b = 0; b < blocks; b++) fixed += engine->block_sums[b];
  *total = (double)fixed / sum.scale;
  return true;
}
