// Cuts a step into tasks that keep the threads evenly busy. A node too large for one task is cut by
// features, which repeats the gathering of its rows, or by rows, which leaves parts to be merged.
#include <float.h>
#include <stdlib.h>

#include "engine.h"

// Costs are in cells: the time to add one row to one feature's histogram.
enum {
  ROW_COST = 8,  // to gather it
  BIN_COST = 8,  // to search it, or to hand it to another thread
  AMPLE_COST = 1000000,
  FEATURE_COST = BIN_COST * BYTE_BINS,
  SCREEN_COST = BYTE_BINS / 2,  // for a feature of a small node
  TASKS_PER_THREAD = 4,
  NARROW_SPAN = 4
};

static double count_rows(const Engine *engine, Builds builds) {
  const Step *step = engine->step;
  Page page = current_training_blocks(engine);
  CLEAR(engine->page_rows + builds.begin, builds.end - builds.begin);
  for (int32_t b = page.first_block; b < page.end_block; b++) {
    for (int32_t i = builds.begin; i < builds.end; i++) {
      engine->page_rows[i] += node_segments(engine, b, step->builds[i].nodes[BUILT].node)->count;
    }
  }
  double total = 0;
  for (int32_t i = builds.begin; i < builds.end; i++) {
    engine->built_rows[i] += engine->page_rows[i];
    total += engine->page_rows[i];
  }
  return total;
}

// The widest span that takes all of a node's rows within `limit`, unless cutting by rows allows a
// far wider one.
static int32_t choose_width(const Engine *engine, double rows, double limit) {
  double whole = (limit - rows * ROW_COST) / (rows + FEATURE_COST);
  double parted = sqrt(ROW_COST * (ROW_COST + limit / FEATURE_COST)) - ROW_COST;
  double width = whole >= 0.5 * parted ? whole : parted;
  return (int32_t)smaller(larger(width, NARROW_SPAN), engine->span_width);
}

// Narrow features are shared evenly among spans; a wide one has its own.
static Span next_span(const Engine *engine, int32_t begin, int32_t width) {
  int32_t remaining = engine->training->binning.narrow - begin;
  if (remaining <= 0) return (Span){begin, begin + 1};
  return (Span){begin, begin + (int32_t)divide_up(remaining, divide_up(remaining, width))};
}

static bool add_build(Job *job, Plan *plan, BuildTask task) {
  RESERVE(job, plan->builds, plan->build_count + 1LL);
  plan->builds[plan->build_count++] = task;
  plan->cost += task.cost;
  return true;
}

static bool add_search(Job *job, Plan *plan, SearchTask task) {
  RESERVE(job, plan->searches, plan->search_count + 1LL);
  plan->searches[plan->search_count++] = task;
  return true;
}

static bool add_merges(Job *job, Plan *plan, int32_t build, Span span, int32_t first_part) {
  for (int32_t begin = span.begin; begin < span.end; begin += NARROW_SPAN) {
    RESERVE(job, plan->merges, plan->merge_count + 1LL);
    plan->merges[plan->merge_count++] =
        (MergeTask){plan->search_count, span, first_part, plan->part_count};
    Span piece = {begin, (int32_t)min_i64(begin + NARROW_SPAN, span.end)};
    TRY(add_search(job, plan, (SearchTask){.span = piece, .build = build}));
  }
  return true;
}

// Parts take `limit` each, and leave the rest to a short one, which evens out the threads.
static bool plan_span(Engine *engine, int32_t build, Span span, double limit) {
  Plan *plan = &engine->plan;
  int32_t rows = engine->page_rows[build], first_part = plan->part_count;
  double row_cost = ROW_COST + span.end - span.begin;
  double span_cost = BIN_COST * (double)span_size(engine, span) / engine->training->shape.channels;
  double fewest = ceil(span_cost / row_cost), most = larger(fewest, (limit - span_cost) / row_cost);
  BuildTask task = {span, build, 0, rows, NONE, plan->search_count, span_cost + rows * row_cost};
  if (rows < most + fewest) {
    return add_build(engine->job, plan, task) &&
           add_search(engine->job, plan, (SearchTask){.span = span, .build = build});
  }
  for (; task.first_row < rows; task.first_row += task.rows) {
    task.rows = rows - task.first_row < most + fewest ? rows - task.first_row : (int32_t)most;
    task.part = plan->part_count++;
    task.cost = span_cost + task.rows * row_cost;
    TRY(add_build(engine->job, plan, task));
  }
  return add_merges(engine->job, plan, build, span, first_part);
}

// A small node is searched once all its pages are partitioned, and is cut only by features.
static bool plan_small_node(Engine *engine, int32_t build, double limit) {
  const Training *training = engine->training;
  Plan *plan = &engine->plan;
  int32_t rows = engine->built_rows[build], dense = training->binning.dense;
  if (!engine->searches) return true;
  double searched = smaller(1, (double)training->column_draw.mtry / training->binning.count);
  double cost = searched * (2.0 * rows + smaller(4.0 * rows, SCREEN_COST));
  int64_t tasks = (int64_t)ceil(cost * dense / limit);
  int64_t width = round_up(divide_up(dense, max_i64(tasks, 1)), SCREEN_LANES);
  for (int64_t begin = 0; begin < dense; begin += width) {
    Span span = {(int32_t)begin, (int32_t)min_i64(begin + width, dense)};
    BuildTask task = {span,
                      build,
                      0,
                      rows,
                      NONE,
                      plan->search_count,
                      FEATURE_COST + cost * (span.end - span.begin)};
    TRY(add_build(engine->job, plan, task) &&
        add_search(engine->job, plan, (SearchTask){.span = span, .build = build}));
  }
  return true;
}

static bool plan_builds(Engine *engine, Builds builds, double limit) {
  Plan *plan = &engine->plan;
  int64_t sampled = sampled_places(engine->training);
  plan->build_count = plan->search_count = plan->merge_count = plan->part_count = 0;
  plan->cost = 0;
  for (int32_t build = builds.begin; build < builds.end; build++) {
    if (is_small(engine, build)) {
      TRY(plan_small_node(engine, build, limit));
      continue;
    }
    for (int32_t i = 0; i < sampled; i++) {
      int32_t place = engine->step->places[build * sampled + i];
      if (place != NONE) TRY(plan_span(engine, build, (Span){place, place + 1}, limit));
    }
    int32_t width = choose_width(engine, engine->page_rows[build], limit);
    for (int32_t begin = 0; begin < engine->training->binning.dense && sampled == 0;) {
      Span span = next_span(engine, begin, width);
      TRY(plan_span(engine, build, span, limit));
      begin = span.end;
    }
  }
  return true;
}

// Cutting a task adds work, so a thread gets several only if its share is large.
static double task_limit(const Engine *engine, double cost) {
  double share = cost / engine->job->threads;
  return share / smaller(larger(floor(share / AMPLE_COST), 1), TASKS_PER_THREAD);
}

static int by_falling_cost(const void *a, const void *b) {
  double first = ((const BuildTask *)a)->cost, second = ((const BuildTask *)b)->cost;
  return (first < second) - (first > second);
}

static void put_long_tasks_first(Plan *plan, double shortest) {
  size_t count = 0;
  for (int64_t task = 0; task < plan->build_count; task++) {
    if (plan->builds[task].cost < shortest) continue;
    BuildTask found = plan->builds[task];
    plan->builds[task] = plan->builds[count];
    plan->builds[count++] = found;
  }
  if (count > 1) qsort(plan->builds, count, sizeof *plan->builds, by_falling_cost);
}

bool cpu_plan_step(Engine *engine, Builds builds) {
  Plan *plan = &engine->plan;
  const Training *training = engine->training;
  double features = (double)built_places(training);
  plan->cells = count_rows(engine, builds) * features * training->shape.channels / 2;
  double limit = DBL_MAX;
  TRY(plan_builds(engine, builds, limit));
  // The cuts add to the cost, and so to the limit that they should have had.
  for (int32_t pass = 0; pass < 2 && engine->job->threads > 1; pass++) {
    limit = task_limit(engine, plan->cost);
    TRY(plan_builds(engine, builds, limit));
  }
  put_long_tasks_first(plan, limit / 8);
  RESERVE(engine->job, engine->parts, plan->part_count * engine->part_size);
  return true;
}
