// A step on a cluster. Its nodes are built a few at a time, and searched as their sums arrive, so
// that the exchange runs beside both.
#include "engine.h"

// Fewer builds at a time would have to be cut finely to keep the threads busy.
static int32_t fewest_builds(const Engine *engine) { return 2 * engine->job->threads; }

static bool build_until(Engine *engine, int32_t end) {
  if (end <= engine->built) return true;
  end = (int32_t)min_i64(max_i64(end, engine->built + fewest_builds(engine)),
                         engine->step->build_count);
  Builds builds = {engine->built, end};
  engine->built = end;
  return cpu_run_tasks(engine, builds, engine->page.first_block == 0, false);
}

static bool search_until(Engine *engine, int32_t end) {
  Builds builds = {engine->searched, end};
  Page page = engine->page;
  engine->searched = end;
  engine->page = (Page){0, 0};
  TRY(cpu_run_tasks(engine, builds, false, true));
  engine->page = page;
  return true;
}

static bool read_chunk(void *context, const ExchangeChunk *chunk) {
  Engine *engine = context;
  TRY(build_until(engine, chunk->builds));
  for (const ExchangePiece *piece = chunk->pieces; piece < chunk->pieces + chunk->count; piece++)
    COPY(chunk->sums + piece->at, engine->histograms + piece->start, piece->size);
  return true;
}

static bool add_chunk(void *context, const ExchangeChunk *chunk) {
  Engine *engine = context;
  for (const ExchangePiece *piece = chunk->pieces; piece < chunk->pieces + chunk->count; piece++) {
    int64_t *own = engine->histograms + piece->start, size = piece->size;
    const int64_t *others = chunk->sums + piece->at;
    SIMD_LOOP
    for (int64_t i = 0; i < size; i++) own[i] += others[i];
  }
  int32_t ready = (int32_t)min_i64(chunk->builds, engine->built);
  return ready < engine->searched + fewest_builds(engine) || search_until(engine, ready);
}

bool cpu_search_with_ranks(Engine *engine) {
  Job *job = engine->job;
  HistMerge *merge = &engine->merge;
  int32_t builds = engine->step->build_count;
  RESERVE(job, merge->chunk.sums, (int64_t)job->comm->size * share_sums(job));
  RESERVE(job, merge->chunk.pieces, (int64_t)job->comm->size * share_pieces(job));
  merge->engine = engine;
  merge->read = read_chunk;
  merge->add = add_chunk;
  engine->built = engine->searched = 0;
  return merge_histograms(job, engine->training, engine->step, merge) &&
         build_until(engine, builds) && search_until(engine, builds);
}
