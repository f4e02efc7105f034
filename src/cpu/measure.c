// Sums a measure over rows.
#include "engine.h"

typedef struct {
  Measure measure;
  MeasureScale scale;
  LossInput input;
  const Block *blocks;
  MeasureSum *sums;  // [block]
} Total;

KERNEL void measure_block(void *context, int64_t task, int32_t thread) {
  (void)thread;
  const Total *total = context;
  const Block *block = &total->blocks[task];
  MeasureSum sum = {0, 0};
  double values[LANES] = {0};
  for (int32_t first = 0; first < block->rows; first += LANES) {
    LossRows rows;
    loss_rows(&rows, &total->input, block->first + first,
              (int32_t)min_i64(LANES, block->rows - first));
#define MEASURE_OF(name, start, spread) \
  if (total->measure.loss == LOSS_##name) measure_rows(LOSS_##name, &total->measure, &rows, values);
    ROW_LOSSES(MEASURE_OF)
    add_measured(total->scale, values, rows.count, &sum);
  }
  total->sums[task] = sum;
}
SIMD_TASK(measure_block);

bool cpu_measure(Engine *engine, int32_t set, const Measure *measure, MeasureScale scale,
                 MeasureSum *sum) {
  int32_t first = set_blocks(engine, set).first_block;
  int32_t blocks = set_blocks(engine, set).end_block - first;
  int64_t rows = engine->training->sets[set].table.rows;
  RESERVE(engine->job, engine->measure_sums, blocks);
  Total total = {*measure, scale,
                 training_loss_input(engine->training, set, view_of(engine->scores)),
                 engine->blocks + first, engine->measure_sums};
  parallel_for(engine->job, blocks, 4 * (double)rows * (measure->end - measure->begin),
               measure_block_for[engine->isa], &total);
  *sum = (MeasureSum){0, 0};
  for (int32_t b = 0; b < blocks; b++) {
    sum->fixed += total.sums[b].fixed;
    sum->top_exponent = max_i64(sum->top_exponent, total.sums[b].top_exponent);
  }
  return true;
}
