// Writes the planes of a round's gradients, and counts their exponents while they are in cache.
#include "engine.h"

typedef enum { PASS_LOSS, PASS_GIVEN, PASS_REWEIGH, PASS_SKETCH } PassKind;

typedef struct {
  const Engine *engine;
  PassKind kind;
  const double *values;  // the given planes, or the sketch's factors
  double cap;
  int32_t first_plane;
  int32_t planes;
} Pass;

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

KERNEL void write_planes(const Pass *pass, const LossInput *input, int64_t first, int32_t count) {
  const Engine *engine = pass->engine;
  const MutableView *planes = &engine->gradients;
  if (pass->kind == PASS_LOSS) {
    LossRows rows;
    loss_rows(&rows, input, first, count);
#define GRADIENTS_OF(name, start, spread) \
  if (input->objective.kind == LOSS_##name) loss_gradients(LOSS_##name, &rows, planes);
    ROW_LOSSES(GRADIENTS_OF)
  } else if (pass->kind == PASS_GIVEN) {
    for (int64_t plane = 0; plane < pass->planes; plane++) {
      COPY(mutable_column(planes, first, plane),
           pass->values + plane * engine->training_rows + first, count);
    }
  } else if (pass->kind == PASS_REWEIGH) {
    reweigh_rows(&input->objective, planes, pass->cap, first, count, engine->chances + first);
  } else {
    sketch_rows(&input->objective, planes, pass->values, engine->training->sketch, first, count);
  }
}

KERNEL void pass_block(void *context, int64_t task, int32_t thread) {
  const Pass *pass = context;
  const Engine *engine = pass->engine;
  const Block *block = &engine->blocks[task];
  const LossInput input =
      training_loss_input(engine->training, TRAINING_SET, view_of(engine->scores));
  uint32_t *counts = engine->scratch[thread].exponent_counts;
  for (int64_t first = block->first, end = first + block->rows; first < end; first += LANES) {
    int32_t count = (int32_t)min_i64(LANES, end - first);
    write_planes(pass, &input, first, count);
    for (int64_t plane = 0; plane < pass->planes; plane++) {
      count_exponents(mutable_column(&engine->gradients, first, pass->first_plane + plane), count,
                      counts + plane * EXPONENTS);
    }
  }
}
SIMD_TASK(pass_block);

static bool run_pass(Pass pass, uint32_t **exponent_counts) {
  const Engine *engine = pass.engine;
  const Job *job = engine->job;
  int32_t own_planes = objective_planes(&engine->training->objective);
  pass.first_plane = pass.kind == PASS_SKETCH ? own_planes : 0;
  pass.planes = pass.kind == PASS_SKETCH ? engine->training->sketch + 1 : own_planes;
  int64_t size = (int64_t)pass.planes * EXPONENTS;
  for (int32_t t = 0; t < job->threads; t++) CLEAR(engine->scratch[t].exponent_counts, size);
  parallel_for(job, engine->training_blocks, 4 * (double)shape_size(&engine->gradients.shape),
               pass_block_for[engine->isa], &pass);
  uint32_t *total = engine->scratch[0].exponent_counts;
  for (int32_t t = 1; t < job->threads; t++) {
    const uint32_t *counts = engine->scratch[t].exponent_counts;
    SIMD_LOOP
    for (int64_t i = 0; i < size; i++) total[i] += counts[i];
  }
  *exponent_counts = total;
  return true;
}

bool cpu_gradients(Engine *engine, const double *given, uint32_t **exponent_counts) {
  return run_pass((Pass){engine, given ? PASS_GIVEN : PASS_LOSS, .values = given}, exponent_counts);
}

bool cpu_reweigh(Engine *engine, double cap, uint32_t **exponent_counts) {
  return run_pass((Pass){engine, PASS_REWEIGH, .cap = cap}, exponent_counts);
}

bool cpu_sketch(Engine *engine, const double *factors, uint32_t **exponent_counts) {
  return run_pass((Pass){engine, PASS_SKETCH, .values = factors}, exponent_counts);
}

typedef struct {
  const Engine *engine;
  NormScales scales;
} NormPass;

KERNEL void norm_block(void *context, int64_t task, int32_t thread) {
  (void)thread;
  const Engine *engine = ((const NormPass *)context)->engine;
  const NormScales scales = ((const NormPass *)context)->scales;
  const Block *block = &engine->blocks[task];
  const View gradients = view_of(engine->gradients);
  NormSum sum = {0, 0};
  for (int64_t first = block->first, end = first + block->rows; first < end; first += LANES) {
    int32_t count = (int32_t)min_i64(LANES, end - first);
    double *norm = engine->chances + first;
    if (isinf(scales.cap))
      row_norms(&engine->training->objective, &gradients, scales.unit, first, count, norm);
    for (int32_t i = 0; i < count; i++) add_norm(&scales, norm[i], &sum);
  }
  engine->block_sums[task] = sum;
}
SIMD_TASK(norm_block);

bool cpu_sum_norms(Engine *engine, const NormScales *scales, NormSum *sum) {
  RESERVE(engine->job, engine->chances, engine->training_rows);
  NormPass pass = {engine, *scales};
  parallel_for(engine->job, engine->training_blocks, 2 * (double)engine->training_rows,
               norm_block_for[engine->isa], &pass);
  *sum = (NormSum){0, 0};
  for (int32_t b = 0; b < engine->training_blocks; b++) {
    sum->fixed += engine->block_sums[b].fixed;
    sum->capped += engine->block_sums[b].capped;
  }
  return true;
}
