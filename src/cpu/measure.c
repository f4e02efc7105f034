// Sums a measure over rows: one pass for the values and their scale, and one to add them.
#include "engine.h"

typedef struct {
  const Engine *engine;
  Measure measure;
  LossInput input;
  const Block *blocks;
  double scale;
} Total;

KERNEL void measure_block(void *context, int64_t task, int32_t thread) {
  (void)thread;
  const Total *total = context;
  const Block *block = &total->blocks[task];
  double *value = total->engine->row_values + block->first;
  int32_t top = 0;
  for (int32_t first = 0; first < block->rows; first += LANES) {
    LossRows rows;
    loss_rows(&rows, &total->input, block->first + first,
              (int32_t)min_i64(LANES, block->rows - first));
#define MEASURE_OF(name, start, spread)   \
  if (total->measure.loss == LOSS_##name) \
    measure_rows(LOSS_##name, &total->measure, &rows, value + first);
    ROW_LOSSES(MEASURE_OF)
    for (int32_t i = first; i < first + rows.count; i++) {
      top = exponent_field(value[i]) > top ? exponent_field(value[i]) : top;
    }
  }
  total->engine->block_sums[task].fixed = top;
}
SIMD_TASK(measure_block);

KERNEL void add_values(void *context, int64_t task, int32_t thread) {
  (void)thread;
  const Total *total = context;
  const Block *block = &total->blocks[task];
  const double *value = total->engine->row_values + block->first;
  int64_t fixed = 0;
  for (int32_t i = 0; i < block->rows; i++) fixed += to_fine(value[i], total->scale, false);
  total->engine->block_sums[task].fixed = fixed;
}
SIMD_TASK(add_values);

bool cpu_measure(Engine *engine, int32_t set, const Measure *measure, double *sum) {
  int32_t first = set_blocks(engine, set).first_block;
  int32_t blocks = set_blocks(engine, set).end_block - first;
  int64_t rows = engine->training->sets[set].table.rows, top = 0, fixed = 0;
  Total total = {engine, *measure,
                 training_loss_input(engine->training, set, view_of(engine->scores)),
                 engine->blocks + first, 0};
  parallel_for(engine->job, blocks, 4 * (double)rows * (measure->end - measure->begin),
               measure_block_for[engine->isa], &total);
  for (int32_t b = 0; b < blocks; b++) top = max_i64(top, engine->block_sums[b].fixed);
  TRY(cluster_max(engine->job, &top));
  *sum = INFINITY;
  if (top == EXPONENTS - 1) return true;
  total.scale = sum_scale((int32_t)top, engine->training->shards[set].total);
  parallel_for(engine->job, blocks, (double)rows, add_values_for[engine->isa], &total);
  for (int32_t b = 0; b < blocks; b++) fixed += engine->block_sums[b].fixed;
  TRY(cluster_sum(engine->job, &fixed, 1));
  *sum = (double)fixed / total.scale;
  return true;
}
