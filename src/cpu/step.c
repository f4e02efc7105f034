// Cuts a step into tasks. A task builds and searches one span of one node while it is in cache.
// A node too large for that to keep every thread busy is first built in parts, by blocks of rows.
#include "engine.h"

enum { TASKS_PER_THREAD = 4, MIN_PART_ROWS = 2048, AMPLE_PART_ROWS = 32768, MERGE_SPAN = 4 };

// Those of the page in hand.
static Page training_blocks(const Engine *engine) {
  return (Page){engine->page.first_block,
                (int32_t)min_i64(engine->page.end_block, engine->training_blocks)};
}

typedef struct {
  int32_t parts;
  int32_t searches;
  double cells;
  double fair_share;  // of a task, in cells
} Plan;

// Narrow features are shared evenly among spans; a wide one has its own.
static Span next_span(const Engine *engine, int32_t begin, int32_t width) {
  int32_t remaining = engine->training->binning.narrow - begin;
  if (remaining <= 0) return (Span){begin, begin + 1};
  return (Span){begin, begin + (int32_t)divide_up(remaining, divide_up(remaining, width))};
}

static double count_rows(const Engine *engine) {
  const Step *step = engine->step;
  Page page = training_blocks(engine);
  CLEAR(engine->page_rows, step->build_count);
  for (int32_t b = page.first_block; b < page.end_block; b++) {
    for (int32_t i = 0; i < step->build_count; i++) {
      engine->page_rows[i] += node_segments(engine, b, step->builds[i].nodes[BUILT].node)->count;
    }
  }
  double total = 0;
  for (int32_t i = 0; i < step->build_count; i++) {
    engine->built_rows[i] += engine->page_rows[i];
    total += engine->page_rows[i];
  }
  return total;
}

static bool plan_span(Engine *engine, int32_t build, Span span, Plan *plan) {
  Job *job = engine->job;
  int32_t rows = engine->page_rows[build], first = engine->page.first_block;
  int64_t blocks = training_blocks(engine).end_block - first;
  int32_t parts =
      (int32_t)min_i64((int64_t)ceil((double)rows * (span.end - span.begin) / plan->fair_share),
                       min_i64(rows / MIN_PART_ROWS, blocks));
  // A part costs about as much as MIN_PART_ROWS more rows, so a thread gets several only if ample.
  parts = (int32_t)clamp_i64(rows / AMPLE_PART_ROWS, divide_up(parts, TASKS_PER_THREAD), parts);
  if (parts == 1) parts = 0;
  int32_t width = parts > 0 ? MERGE_SPAN : span.end - span.begin;
  for (int32_t begin = span.begin; begin < span.end; begin += width) {
    RESERVE(job, engine->search_tasks, (int64_t)plan->searches + 1);
    Span piece = {begin, (int32_t)min_i64(begin + width, span.end)};
    engine->search_tasks[plan->searches++] =
        (SearchTask){.span = piece, .build = build, .first_part = plan->parts, .parts = parts};
  }
  RESERVE(job, engine->part_tasks, (int64_t)plan->parts + parts);
  for (int32_t i = 0; i < parts; i++) {
    engine->part_tasks[plan->parts++] =
        (PartTask){span, build, first + (int32_t)(blocks * i / parts),
                   first + (int32_t)(blocks * (i + 1) / parts)};
  }
  return true;
}

static bool plan_tasks(Engine *engine, Plan *plan) {
  const Training *training = engine->training;
  int32_t features = training->binning.dense, builds = engine->step->build_count;
  int64_t wanted = engine->job->threads == 1 ? 1 : TASKS_PER_THREAD * engine->job->threads;
  double rows = count_rows(engine);
  // Few rows are best shared out by features, which needs no merging.
  int64_t width = engine->span_width;
  if (rows < (double)(wanted * MIN_PART_ROWS)) {
    width = clamp_i64((int64_t)features * builds / wanted, min_i64(MERGE_SPAN, width), width);
  }
  int64_t sampled = sampled_places(training);
  if (sampled > 0) features = (int32_t)sampled;
  plan->fair_share = larger(1, rows * features / (double)wanted);
  for (int32_t build = 0; build < builds; build++) {
    for (int32_t i = 0; i < sampled; i++) {
      int32_t place = engine->step->places[build * sampled + i];
      if (place != NONE) TRY(plan_span(engine, build, (Span){place, place + 1}, plan));
    }
    for (int32_t begin = 0; begin < features && sampled == 0;) {
      Span span = next_span(engine, begin, (int32_t)width);
      TRY(plan_span(engine, build, span, plan));
      begin = span.end;
    }
  }
  plan->cells = rows * features * training->shape.channels / 2;
  RESERVE(engine->job, engine->parts, plan->parts * engine->part_size);
  return true;
}

static void run_part(void *context, int64_t task, int32_t thread) {
  const Engine *engine = context;
  cpu_build_histogram(engine, &engine->part_tasks[task], engine->parts + task * engine->part_size,
                      REPLACES, thread);
}

KERNEL void run_search(void *context, int64_t index, int32_t thread) {
  const Engine *engine = context;
  SearchTask *task = &engine->search_tasks[index];
  int64_t offset = span_offset(engine, task->span), size = span_size(engine, task->span);
  int64_t *histogram =
      slot_histogram(engine, engine->step->builds[task->build].nodes[BUILT].slot) + offset;
  Page page = training_blocks(engine);
  uint64_t *pairs = NULL;
  if (task->parts == 0 && engine->page_rows[task->build] > 0) {
    PartTask whole = {task->span, task->build, page.first_block, page.end_block};
    BuildMode mode = !engine->clears ? ADDS : engine->searches ? MAY_LEAVE_PAIRS : REPLACES;
    pairs = cpu_build_histogram(engine, &whole, histogram, mode, thread);
  } else if (engine->clears) {
    CLEAR(histogram, size);
  }
  for (int32_t p = task->first_part; p < task->first_part + task->parts; p++) {
    const int64_t *part = engine->parts + p * engine->part_size + offset -
                          span_offset(engine, engine->part_tasks[p].span);
    SIMD_LOOP
    for (int64_t i = 0; i < size; i++) histogram[i] += part[i];
  }
  if (engine->searches) cpu_search_span(engine, task, pairs, thread);
}
SIMD_TASK(run_search);

static bool pick_splits(Engine *engine, const Plan *plan) {
  int32_t builds = engine->step->build_count;
  for (int32_t answer = 0; answer < 2 * builds; answer++) engine->splits[answer] = no_split();
  for (int32_t i = 0; i < plan->searches; i++) {
    const SearchTask *task = &engine->search_tasks[i];
    for (int32_t which = BUILT; which <= SIBLING; which++) {
      Split *best = &engine->splits[2 * task->build + which];
      if (split_beats(&task->best[which], best)) *best = task->best[which];
    }
  }
  if (engine->training->sparse.count > 0) TRY(cpu_search_sparse(engine));
  for (int32_t answer = 0; answer < 2 * builds; answer++) {
    cpu_finish_split(engine, answer / 2, answer % 2);
  }
  return true;
}

static bool reserve_answers(Engine *engine) {
  Job *job = engine->job;
  const Binning *binning = &engine->training->binning;
  int64_t builds = engine->step->build_count, answers = 2 * builds;
  RESERVE(job, engine->splits, answers);
  RESERVE(job, engine->all_level_sets, answers * binning->level_words);
  RESERVE(job, engine->level_sets, answers * binning->widest_set);
  RESERVE(job, engine->middles, answers * engine->training->shape.outputs);
  RESERVE(job, engine->page_rows, builds);
  RESERVE(job, engine->built_rows, builds);
  CLEAR(engine->built_rows, builds);
  return true;
}

static bool run_tasks(Engine *engine, bool clears, bool searches) {
  int64_t answers = 2LL * engine->step->build_count;
  Plan plan = {0};
  engine->clears = clears;
  engine->searches = searches;
  TRY(plan_tasks(engine, &plan));
  parallel_for(engine->job, plan.parts, plan.cells, run_part, engine);
  parallel_for(engine->job, plan.searches,
               plan.cells + (double)(searches * answers * histogram_size(engine->training)),
               run_search_for[engine->isa], engine);
  return !searches || pick_splits(engine, &plan);
}

// The last page of training rows is searched too, unless other ranks have more.
static bool step_page(Engine *engine, Page page) {
  engine->page = page;
  cpu_partition_page(engine);
  if (engine->step->build_count == 0 || page.first_block >= engine->training_blocks) return true;
  return run_tasks(engine, page.first_block == 0,
                   page.end_block >= engine->training_blocks && !engine->job->comm);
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

static bool merge_histograms(Engine *engine) {
  Job *job = engine->job;
  Load *load = &engine->load;
  RESERVE(job, load->sums, LOAD_SUMS);
  RESERVE(job, load->pieces, LOAD_PIECES);
  RESERVE(job, load->own_pieces, LOAD_PIECES);
  TRY(start_loads(job, load));
  while (next_load(job, engine->training, engine->step, load)) {
    for (const LoadPiece *piece = load->pieces; piece < load->pieces + load->count; piece++) {
      COPY(load->sums + piece->at, engine->histograms + piece->start, piece->size);
    }
    TRY(sum_load(job, load));
    for (const LoadPiece *own = load->own_pieces; own < load->own_pieces + load->own_count; own++) {
      COPY(engine->histograms + own->start, load->sums + own->at, own->size);
    }
  }
  return true;
}

static bool search_with_ranks(Engine *engine) {
  engine->page = (Page){0, 0};
  if (engine->training_blocks == 0) TRY(run_tasks(engine, true, false));
  return merge_histograms(engine) && run_tasks(engine, false, true);
}

bool cpu_step(Engine *engine, Step *step) {
  engine->step = step;
  TRY(cpu_prepare_partitions(engine) && reserve_answers(engine));
  step->built_rows = engine->built_rows;
  step->splits = engine->splits;
  step->middles = engine->middles;
  step->level_sets = engine->level_sets;
  return step_pages(engine) &&
         (!engine->job->comm || step->build_count == 0 || search_with_ranks(engine));
}
