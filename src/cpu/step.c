// Runs a step's tasks. Most build and search one span of one node while it is in cache. The others
// build a part of it, and the parts are merged and searched afterwards.
#include "engine.h"

static int64_t *built_sums(const Engine *engine, const SearchTask *search) {
  return slot_histogram(engine, engine->step->builds[search->build].nodes[BUILT].slot) +
         span_offset(engine, search->span);
}

static void run_build(void *context, int64_t index, int32_t thread) {
  const Engine *engine = context;
  const BuildTask *task = &engine->plan.builds[index];
  if (engine->job->comm && thread == 0) engine->job->comm->advance();
  if (task->part != NONE) {
    cpu_build_histogram(engine, task, engine->parts + task->part * engine->part_size, REPLACES,
                        thread);
    return;
  }
  SearchTask *search = &engine->plan.searches[task->search];
  if (is_small(engine, task->build)) {
    cpu_search_small_node(engine, search, thread);
    return;
  }
  uint64_t *pairs = NULL;
  if (task->rows > 0) {
    BuildMode mode = !engine->clears ? ADDS : engine->searches ? MAY_LEAVE_PAIRS : REPLACES;
    pairs = cpu_build_histogram(engine, task, built_sums(engine, search), mode, thread);
  } else if (engine->clears) {
    CLEAR(built_sums(engine, search), span_size(engine, task->span));
  }
  if (engine->searches) cpu_search_span(engine, search, pairs, thread);
}

KERNEL void run_merge(void *context, int64_t index, int32_t thread) {
  const Engine *engine = context;
  const MergeTask *task = &engine->plan.merges[index];
  SearchTask *search = &engine->plan.searches[task->search];
  int64_t *sums = built_sums(engine, search), size = span_size(engine, search->span);
  int64_t offset = span_offset(engine, search->span) - span_offset(engine, task->span);
  if (engine->clears) CLEAR(sums, size);
  for (int32_t p = task->first_part; p < task->end_part; p++) {
    const int64_t *part = engine->parts + p * engine->part_size + offset;
    SIMD_LOOP
    for (int64_t i = 0; i < size; i++) sums[i] += part[i];
  }
  if (engine->searches) cpu_search_span(engine, search, NULL, thread);
}
SIMD_TASK(run_merge);

static void pick_splits(Engine *engine, Builds builds) {
  for (int32_t searched_node = 2 * builds.begin; searched_node < 2 * builds.end; searched_node++)
    engine->splits[searched_node] = no_split();
  for (int32_t i = 0; i < engine->plan.search_count; i++) {
    const SearchTask *task = &engine->plan.searches[i];
    for (int32_t which = BUILT; which <= SIBLING; which++) {
      Split *best = &engine->splits[2 * task->build + which];
      if (split_beats(&task->best[which], best)) *best = task->best[which];
    }
  }
}

static bool finish_splits(Engine *engine) {
  if (engine->training->sparse.count > 0) TRY(cpu_search_sparse(engine));
  for (int32_t searched_node = 0; searched_node < 2 * engine->step->build_count; searched_node++)
    cpu_finish_split(engine, searched_node);
  return true;
}

static bool reserve_search_results(Engine *engine) {
  Job *job = engine->job;
  const Binning *binning = &engine->training->binning;
  int64_t builds = engine->step->build_count, searched_count = 2 * builds;
  RESERVE(job, engine->splits, searched_count);
  RESERVE(job, engine->all_level_sets, searched_count * binning->level_words);
  RESERVE(job, engine->level_sets, searched_count * binning->widest_set);
  RESERVE(job, engine->middles, searched_count * engine->training->shape.outputs);
  RESERVE(job, engine->page_rows, builds);
  RESERVE(job, engine->built_rows, builds);
  CLEAR(engine->built_rows, builds);
  RESERVE(job, engine->small_totals, builds * engine->training->shape.channels);
  for (int32_t build = 0; build < builds && !engine->histograms; build++) {
    if (!is_small(engine, build))
      RESERVE(job, engine->histograms, engine->slots * histogram_size(engine->training));
  }
  return true;
}

bool cpu_run_tasks(Engine *engine, Builds builds, bool clears, bool searches) {
  int64_t searched_count = 2LL * (builds.end - builds.begin);
  const Plan *plan = &engine->plan;
  engine->clears = clears;
  engine->searches = searches;
  TRY(cpu_plan_step(engine, builds));
  double cells =
      plan->cells + (double)(searches * searched_count * histogram_size(engine->training));
  parallel_for(engine->job, plan->build_count, cells, run_build, engine);
  parallel_for(engine->job, plan->merge_count, cells, run_merge_for[engine->isa], engine);
  if (searches) pick_splits(engine, builds);
  return true;
}

// The last page of training rows is searched too.
static bool build_page(Engine *engine) {
  Builds all = {0, engine->step->build_count};
  bool is_last = engine->page.end_block >= engine->training_blocks;
  if (all.end == 0) return true;
  TRY(is_last && engine->job->comm
          ? cpu_search_with_ranks(engine)
          : cpu_run_tasks(engine, all, engine->page.first_block == 0, is_last));
  return !is_last || finish_splits(engine);
}

static bool step_page(Engine *engine, Page page) {
  engine->page = page;
  cpu_partition_page(engine);
  return page.first_block >= engine->training_blocks || build_page(engine);
}

static bool step_pages(Engine *engine) {
  if (engine->is_concatenated) return step_page(engine, (Page){0, engine->block_count});
  if (engine->is_paged) store_traffic()->passes++;
  for (int32_t page = 0; page < engine->page_count; page++) {
    cpu_prefetch_page(engine, page + 1);
    TRY((page == 0 || job_poll(engine->job)) && step_page(engine, engine->pages[page]));
  }
  return true;
}

bool cpu_step(Engine *engine, Step *step) {
  engine->step = step;
  TRY(cpu_prepare_partitions(engine) && reserve_search_results(engine));
  step->built_rows = engine->built_rows;
  step->splits = engine->splits;
  step->middles = engine->middles;
  step->level_sets = engine->level_sets;
  TRY(step_pages(engine));
  // A rank with no rows still searches its features.
  engine->page = (Page){0, 0};
  return engine->training_blocks > 0 || build_page(engine);
}
