// The area under a curve. Rows are dealt into buckets of scores, which threads then sort and walk
// apart. No tie spans two buckets.
#include "engine.h"

enum { BUCKETS = 256, SAMPLE_PER_BUCKET = 8 };

typedef struct {
  Curve curve;
  LossInput input;
  const Block *blocks;
  KeyedRow *listed;  // with its bucket in place of its row; later the sorts' workspace
  KeyedRow *dealt;
  int32_t *places;  // [block][bucket] first its count, then where its next row goes
  uint64_t lowest[BUCKETS];
  int64_t starts[BUCKETS + 1];
  Masses before[BUCKETS + 1];
  int64_t steps[BUCKETS];
} Walk;

static void choose_buckets(Walk *walk, int64_t rows) {
  enum { SAMPLE = BUCKETS * SAMPLE_PER_BUCKET };
  uint64_t keys[2][SAMPLE];
  int64_t size = min_i64(rows, SAMPLE);
  for (int64_t i = 0; i < size; i++) {
    curve_keys(&walk->input, &walk->curve, i * rows / size, 1, &keys[0][i]);
  }
  sort_keys(keys[0], keys[1], size);
  for (int64_t b = 0; b < BUCKETS; b++) walk->lowest[b] = keys[0][b * size / BUCKETS];
}

KERNEL void list_block(void *context, int64_t task, int32_t thread) {
  (void)thread;
  const Walk *walk = context;
  const Block *block = &walk->blocks[task];
  int32_t *counts = walk->places + task * BUCKETS;
  CLEAR(counts, BUCKETS);
  for (int64_t first = block->first, end = first + block->rows; first < end; first += LANES) {
    uint64_t keys[LANES];
    int32_t count = (int32_t)min_i64(LANES, end - first);
    curve_keys(&walk->input, &walk->curve, first, count, keys);
    for (int32_t i = 0; i < count; i++) {
      int64_t bucket = 0;
#pragma GCC unroll 8
      for (int64_t half = BUCKETS / 2; half > 0; half /= 2) {
        bucket += half & -(int64_t)(walk->lowest[bucket + half] <= keys[i]);
      }
      walk->listed[first + i] = (KeyedRow){keys[i], bucket};
      counts[bucket]++;
    }
  }
}
SIMD_TASK(list_block);

static void deal_block(void *context, int64_t task, int32_t thread) {
  (void)thread;
  const Walk *walk = context;
  const Block *block = &walk->blocks[task];
  int32_t *places = walk->places + task * BUCKETS;
  for (int64_t row = block->first; row < block->first + block->rows; row++) {
    walk->dealt[places[walk->listed[row].row]++] = (KeyedRow){walk->listed[row].key, row};
  }
}

// Leaves the bucket's masses where those before the next will be.
static void sort_bucket(void *context, int64_t bucket, int32_t thread) {
  (void)thread;
  Walk *walk = context;
  int64_t begin = walk->starts[bucket], end = walk->starts[bucket + 1];
  Masses sum = {0, 0};
  for (int64_t i = begin; i < end; i++) {
    sum = add_masses(sum, row_masses(&walk->input, &walk->curve, walk->dealt[i].row));
  }
  walk->before[bucket + 1] = sum;
  sort_rows(walk->dealt + begin, walk->listed + begin, end - begin);
}

static void walk_bucket(void *context, int64_t bucket, int32_t thread) {
  (void)thread;
  Walk *walk = context;
  Masses before = walk->before[bucket], through = before;
  int64_t steps = 0, end = walk->starts[bucket + 1];
  for (int64_t i = walk->starts[bucket]; i < end; i++) {
    through = add_masses(through, row_masses(&walk->input, &walk->curve, walk->dealt[i].row));
    if (i + 1 < end && walk->dealt[i + 1].key == walk->dealt[i].key) continue;
    steps += area_step(&walk->curve, before, through, walk->before[BUCKETS]);
    before = through;
  }
  walk->steps[bucket] = steps;
}

static void place_buckets(Walk *walk, int64_t blocks) {
  int32_t placed = 0;
  for (int64_t bucket = 0; bucket < BUCKETS; bucket++) {
    for (int64_t b = 0; b < blocks; b++) {
      int32_t count = walk->places[b * BUCKETS + bucket];
      walk->places[b * BUCKETS + bucket] = placed;
      placed += count;
    }
    walk->starts[bucket + 1] = placed;
  }
}

bool cpu_area(Engine *engine, int32_t set, const Curve *curve, double *area) {
  Job *job = engine->job;
  int64_t rows = engine->training->sets[set].table.rows, steps = 0;
  Page own = set_blocks(engine, set);
  int64_t blocks = own.end_block - own.first_block;
  RESERVE(job, engine->ranked_rows, 2 * rows);
  RESERVE(job, engine->bucket_places, blocks * BUCKETS);
  Walk walk = {.curve = *curve,
               .input = training_loss_input(engine->training, set, view_of(engine->scores)),
               .blocks = engine->blocks + own.first_block,
               .listed = engine->ranked_rows,
               .dealt = engine->ranked_rows + rows,
               .places = engine->bucket_places};
  double cells = 8 * (double)rows;
  choose_buckets(&walk, rows);
  parallel_for(job, blocks, cells, list_block_for[engine->isa], &walk);
  place_buckets(&walk, blocks);
  parallel_for(job, blocks, cells, deal_block, &walk);
  parallel_for(job, BUCKETS, cells, sort_bucket, &walk);
  for (int32_t b = 0; b < BUCKETS; b++)
    walk.before[b + 1] = add_masses(walk.before[b], walk.before[b + 1]);
  parallel_for(job, BUCKETS, cells, walk_bucket, &walk);
  for (int32_t b = 0; b < BUCKETS; b++) steps += walk.steps[b];
  *area = area_of(steps, walk.before[BUCKETS]);
  return job_poll(job);
}
