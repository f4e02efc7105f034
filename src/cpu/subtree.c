// Grows a forest's small nodes, each to the end by one thread.
#include "../backend/subtree_grow.h"
#include "engine.h"

typedef struct {
  const Engine *engine;
  Grove grove;
  int64_t bench_bytes;
} Growth;

static void list_rows(void *context, int64_t task, int32_t thread) {
  (void)thread;
  const Growth *growth = context;
  const Engine *engine = growth->engine;
  const Subtree *subtree = &growth->grove.subtrees[task];
  int32_t *rows = growth->grove.rows + subtree->first;
  for (int32_t b = 0; b < engine->training_blocks; b++) {
    Segment segment = node_segments(engine, b, subtree->node)[SAMPLED];
    const uint16_t *list = block_list(engine, subtree->tree, &engine->blocks[b]) + segment.begin;
    for (int32_t i = 0; i < segment.count; i++)
      *rows++ = (int32_t)engine->blocks[b].start + list[i];
  }
}

KERNEL void grow_one(void *context, int64_t task, int32_t thread) {
  const Growth *growth = context;
  const Grove grove = growth->grove;
  NearScratch near_by;
  const Bench bench =
      lay_out_bench(&grove, growth->engine->benches + thread * growth->bench_bytes, &near_by);
  list_rows(context, task, thread);
  if (grove.rule.shape.channels == 2) {
    grow_subtree(&grove, &bench, &grove.subtrees[task], true);
  } else {
    grow_subtree(&grove, &bench, &grove.subtrees[task], false);
  }
}
SIMD_TASK(grow_one);

static bool describe_data(Engine *engine, Grove *grove) {
  const Training *training = engine->training;
  grove->planes = view_of(engine->gradients);
  grove->features = training->binning.features;
  const Source *source = &engine->sources[TRAINING_SET];
  grove->by_row = source->by_row;
  grove->row_stride = source->row_stride;
  grove->layout = source->layout;
  grove->cell_rows = source->cell_rows;
  grove->sparse = training->sparse;
  grove->coarse = engine->coarse;
  grove->coarse_tree_stride = engine->training_rows * engine->lanes;
  grove->coarse_row_stride = engine->lanes;
  grove->coarse_pair_stride = 2;
  if (training->sparse.count == 0) return true;
  RESERVE(engine->job, engine->subtree_places, engine->batch->trees * engine->training_rows);
  CLEAR(engine->subtree_places, engine->batch->trees * engine->training_rows);
  grove->places = engine->subtree_places;
  return true;
}

bool cpu_grow_subtrees(Engine *engine, Subtree *subtrees, int32_t count, int64_t **arena) {
  enum { LEVELS = 12 };
  Job *job = engine->job;
  for (int32_t b = 0; b < engine->training_blocks; b++) {
    for (int32_t i = 0; i < count; i++) {
      subtrees[i].rows += node_segments(engine, b, subtrees[i].node)[SAMPLED].count;
    }
  }
  int64_t rows = 0, claimed = 0;
  Growth growth = {engine, plan_grove(engine->training, engine->batch, subtrees, count, &rows), 0};
  Grove *grove = &growth.grove;
  TRY(describe_data(engine, grove));
  growth.bench_bytes = bench_bytes(grove);
  RESERVE(job, engine->benches, job->threads * growth.bench_bytes);
  RESERVE(job, engine->subtree_rows, rows);
  grove->subtrees = subtrees;
  grove->rows = engine->subtree_rows;
  grove->claimed_words = &claimed;
  grove->arena_words = max_i64(grove->arena_words, engine->arena_words);
  for (;; claimed = 0) {
    RESERVE(job, engine->arena, grove->arena_words);
    *arena = grove->arena = engine->arena;
    engine->arena_words = grove->arena_words;
    TRY(parallel_for_long(job, count, (double)rows * LEVELS * grove->column_draw.mtry,
                          grow_one_for[engine->isa], &growth));
    if (claimed <= grove->arena_words) return true;
    TRY(widen_arena(job, grove, claimed));
  }
}
