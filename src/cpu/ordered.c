// Runs the passes of maths/ordered.h on all the threads.
#include <stdatomic.h>

#include "engine.h"

typedef struct {
  OrderedPass pass;
  const OrderedRows *rows;
  LossInput input;
  MutableView planes;
  int64_t items;
  int64_t task_items;
  _Atomic int64_t total;
} PassWork;

KERNEL void pass_task(void *context, int64_t task, int32_t thread) {
  (void)thread;
  PassWork *work = context;
  const OrderedRows rows = *work->rows;
  int64_t end = min_i64((task + 1) * work->task_items, work->items), total = 0;
  for (int64_t first = task * work->task_items; first < end; first += LANES) {
    total += pass_items(work->pass, &rows, &work->input, &work->planes, first,
                        min_i64(first + LANES, end));
  }
  work->total += total;
}
SIMD_TASK(pass_task);

bool cpu_keep(Engine *engine, const void *items, int64_t bytes, void **kept) {
  char *memory = NULL;
  RESERVE(engine->job, memory, bytes);
  if (items) COPY(memory, items, bytes);
  *kept = memory;
  return true;
}

bool cpu_ordered_pass(Engine *engine, int32_t set, OrderedPass pass, const OrderedRows *rows,
                      int64_t items, int64_t *total) {
  enum { TASKS_PER_THREAD = 16, CELLS_PER_ROW = 4, CELLS_PER_PAIR_SUM = 4 * TOP_PLACES };
  Job *job = engine->job;
  PassWork work = {pass,
                   rows,
                   training_loss_input(engine->training, set, view_of(engine->scores)),
                   engine->gradients,
                   items,
                   items / TASKS_PER_THREAD / job->threads + 1,
                   0};
  // An item may be a run or a group, but the set's rows tell the work of most passes.
  double cells = (double)min_i64(engine->training->sets[set].table.rows, items * COUNTED_RUN) *
                 (pass == ORDERED_sum_pairs ? CELLS_PER_PAIR_SUM : CELLS_PER_ROW);
  TRY(parallel_for_long(job, divide_up(items, work.task_items), cells, pass_task_for[engine->isa],
                        &work));
  if (total) *total = work.total;
  return true;
}
