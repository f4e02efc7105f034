// The area under a curve. Rows are scattered into buckets of scores, which threads then sort and
// sum separately. No tie spans two buckets.
#include "engine.h"

enum { BUCKETS = 256, SAMPLE_PER_BUCKET = 8 };

typedef struct {
  Curve curve;
  LossInput input;
  const Block *blocks;
  KeyedRow *listed;  // with its bucket instead of its row; later the sorts' workspace
  KeyedRow *bucketed;
  int32_t *offsets;  // [block][bucket] first its count, then where its next row goes
  uint64_t lowest[BUCKETS];
  int64_t starts[BUCKETS + 1];
  Masses before[BUCKETS + 1];
  int64_t steps[BUCKETS];
} AreaWork;

static void choose_buckets(AreaWork *work, int64_t rows) {
  enum { SAMPLE = BUCKETS * SAMPLE_PER_BUCKET };
  uint64_t keys[2][SAMPLE];
  int64_t size = min_i64(rows, SAMPLE);
  for (int64_t i = 0; i < size; i++) {
    curve_keys(&work->input, &work->curve, i * rows / size, 1, &keys[0][i]);
  }
  sort_keys(keys[0], keys[1], size);
  for (int64_t b = 0; b < BUCKETS; b++) work->lowest[b] = keys[0][b * size / BUCKETS];
}

KERNEL void list_block(void *context, int64_t task, int32_t thread) {
  (void)thread;
  const AreaWork *work = context;
  const Block *block = &work->blocks[task];
  int32_t *counts = work->offsets + task * BUCKETS;
  CLEAR(counts, BUCKETS);
  for (int64_t first = block->first, end = first + block->rows; first < end; first += LANES) {
    uint64_t keys[LANES];
    int32_t count = (int32_t)min_i64(LANES, end - first);
    curve_keys(&work->input, &work->curve, first, count, keys);
    for (int32_t i = 0; i < count; i++) {
      int64_t bucket = 0;
#pragma GCC unroll 8
      for (int64_t half = BUCKETS / 2; half > 0; half /= 2) {
        bucket += half & -(int64_t)(work->lowest[bucket + half] <= keys[i]);
      }
      work->listed[first + i] = (KeyedRow){keys[i], bucket};
      counts[bucket]++;
    }
  }
}
SIMD_TASK(list_block);

static void scatter_block(void *context, int64_t task, int32_t thread) {
  (void)thread;
  const AreaWork *work = context;
  const Block *block = &work->blocks[task];
  int32_t *offsets = work->offsets + task * BUCKETS;
  for (int64_t row = block->first; row < block->first + block->rows; row++) {
    work->bucketed[offsets[work->listed[row].row]++] = (KeyedRow){work->listed[row].key, row};
  }
}

// Leaves the bucket's masses in `before[bucket + 1]`, which later becomes a running sum.
static void sort_bucket(void *context, int64_t bucket, int32_t thread) {
  (void)thread;
  AreaWork *work = context;
  int64_t begin = work->starts[bucket], end = work->starts[bucket + 1];
  Masses sum = {0, 0};
  for (int64_t i = begin; i < end; i++) {
    sum = add_masses(sum, row_masses(&work->input, &work->curve, work->bucketed[i].row));
  }
  work->before[bucket + 1] = sum;
  sort_rows(work->bucketed + begin, work->listed + begin, end - begin);
}

static void sum_bucket_area(void *context, int64_t bucket, int32_t thread) {
  (void)thread;
  AreaWork *work = context;
  Masses before = work->before[bucket], through = before;
  int64_t steps = 0, end = work->starts[bucket + 1];
  for (int64_t i = work->starts[bucket]; i < end; i++) {
    through = add_masses(through, row_masses(&work->input, &work->curve, work->bucketed[i].row));
    if (i + 1 < end && work->bucketed[i + 1].key == work->bucketed[i].key) continue;
    steps += area_step(&work->curve, before, through, work->before[BUCKETS]);
    before = through;
  }
  work->steps[bucket] = steps;
}

static void find_bucket_offsets(AreaWork *work, int64_t blocks) {
  int32_t placed = 0;
  for (int64_t bucket = 0; bucket < BUCKETS; bucket++) {
    for (int64_t b = 0; b < blocks; b++) {
      int32_t count = work->offsets[b * BUCKETS + bucket];
      work->offsets[b * BUCKETS + bucket] = placed;
      placed += count;
    }
    work->starts[bucket + 1] = placed;
  }
}

bool cpu_area(Engine *engine, int32_t set, const Curve *curve, double *area) {
  Job *job = engine->job;
  int64_t rows = engine->training->sets[set].table.rows, steps = 0;
  Page own = set_blocks(engine, set);
  int64_t blocks = own.end_block - own.first_block;
  RESERVE(job, engine->ranked_rows, 2 * rows);
  RESERVE(job, engine->bucket_offsets, blocks * BUCKETS);
  AreaWork work = {.curve = *curve,
                   .input = training_loss_input(engine->training, set, view_of(engine->scores)),
                   .blocks = engine->blocks + own.first_block,
                   .listed = engine->ranked_rows,
                   .bucketed = engine->ranked_rows + rows,
                   .offsets = engine->bucket_offsets};
  double cells = 8 * (double)rows;
  choose_buckets(&work, rows);
  parallel_for(job, blocks, cells, list_block_for[engine->isa], &work);
  find_bucket_offsets(&work, blocks);
  parallel_for(job, blocks, cells, scatter_block, &work);
  parallel_for(job, BUCKETS, cells, sort_bucket, &work);
  for (int32_t b = 0; b < BUCKETS; b++)
    work.before[b + 1] = add_masses(work.before[b], work.before[b + 1]);
  parallel_for(job, BUCKETS, cells, sum_bucket_area, &work);
  for (int32_t b = 0; b < BUCKETS; b++) steps += work.steps[b];
  *area = area_of(steps, work.before[BUCKETS]);
  return job_poll(job);
}
