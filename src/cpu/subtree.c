// Grows a forest's small nodes, each to the end by one thread.
#include "../backend/subtree_grow.h"
#include "engine.h"

typedef struct {
  const Engine *engine;
  SubtreeInputs inputs;
  int64_t workspace_bytes;
} SubtreeWork;

static void list_rows(void *context, int64_t task, int32_t thread) {
  (void)thread;
  const SubtreeWork *work = context;
  const Engine *engine = work->engine;
  const Subtree *subtree = &work->inputs.subtrees[task];
  int32_t *rows = work->inputs.rows + subtree->first;
  for (int32_t b = 0; b < engine->training_blocks; b++) {
    Segment segment = node_segments(engine, b, subtree->node)[SAMPLED];
    const uint16_t *list = block_list(engine, subtree->tree, &engine->blocks[b]) + segment.begin;
    for (int32_t i = 0; i < segment.count; i++)
      *rows++ = (int32_t)engine->blocks[b].start + list[i];
  }
}

KERNEL void grow_one(void *context, int64_t task, int32_t thread) {
  const SubtreeWork *work = context;
  const SubtreeInputs inputs = work->inputs;
  FastScratch fast;
  const SubtreeWorkspace workspace =
      lay_out_workspace(&inputs, work->engine->workspaces + thread * work->workspace_bytes, &fast);
  list_rows(context, task, thread);
  if (inputs.rule.shape.channels == 2) {
    grow_subtree(&inputs, &workspace, &inputs.subtrees[task], true);
  } else {
    grow_subtree(&inputs, &workspace, &inputs.subtrees[task], false);
  }
}
SIMD_TASK(grow_one);

static bool describe_data(Engine *engine, SubtreeInputs *inputs) {
  const Training *training = engine->training;
  inputs->planes = view_of(engine->gradients);
  inputs->features = training->binning.features;
  const Source *source = &engine->sources[TRAINING_SET];
  inputs->by_row = source->by_row;
  inputs->row_stride = source->row_stride;
  inputs->layout = source->layout;
  inputs->cell_rows = source->cell_rows;
  inputs->sparse = training->sparse;
  inputs->coarse = engine->coarse;
  inputs->coarse_tree_stride = engine->training_rows * engine->lanes;
  inputs->coarse_row_stride = engine->lanes;
  inputs->coarse_pair_stride = 2;
  if (training->sparse.count == 0) return true;
  RESERVE(engine->job, engine->index_in_node, engine->batch->trees * engine->training_rows);
  CLEAR(engine->index_in_node, engine->batch->trees * engine->training_rows);
  inputs->index_in_node = engine->index_in_node;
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
  SubtreeWork work = {engine,
                      plan_subtrees(engine->training, engine->batch, subtrees, count, &rows), 0};
  SubtreeInputs *inputs = &work.inputs;
  TRY(describe_data(engine, inputs));
  work.workspace_bytes = workspace_bytes(inputs);
  RESERVE(job, engine->workspaces, job->threads * work.workspace_bytes);
  RESERVE(job, engine->subtree_rows, rows);
  inputs->subtrees = subtrees;
  inputs->rows = engine->subtree_rows;
  inputs->claimed_words = &claimed;
  inputs->arena_words = max_i64(inputs->arena_words, engine->arena_words);
  for (;; claimed = 0) {
    RESERVE(job, engine->arena, inputs->arena_words);
    *arena = inputs->arena = engine->arena;
    engine->arena_words = inputs->arena_words;
    TRY(parallel_for_long(job, count, (double)rows * LEVELS * inputs->column_draw.mtry,
                          grow_one_for[engine->isa], &work));
    if (claimed <= inputs->arena_words) return true;
    TRY(widen_arena(job, inputs, claimed));
  }
}
