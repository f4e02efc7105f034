#include "parallel.h"

#include "../maths/portable.h"

#define CELLS_WORTH_A_THREAD 30e3
#define CELLS_WORTH_WAKING 15e3
#define CELLS_BETWEEN_POLLS 50e6

void parallel_throttle(Job *job, double cells) {
  job->threads = (int32_t)larger(1, smaller(job->threads, cells / CELLS_WORTH_A_THREAD));
}

// A loop takes one thread or all, as a pool that changes size ends or starts threads.
static int32_t threads_for(const Job *job, double cells) {
  return cells < CELLS_WORTH_WAKING ? 1 : job->threads;
}

void parallel_for(const Job *job, int64_t tasks, double cells, Task task, void *context) {
  pool_run(threads_for(job, cells), 0, tasks, task, context);
}

bool parallel_for_long(Job *job, int64_t tasks, double cells, Task task, void *context) {
  int32_t threads = threads_for(job, cells);
  double share = smaller(1, CELLS_BETWEEN_POLLS / larger(cells, 1));
  int64_t wave = max_i64(1, (int64_t)(share * (double)tasks)) * threads;
  for (int64_t begin = 0; begin < tasks; begin += wave) {
    pool_run(threads, begin, min_i64(begin + wave, tasks), task, context);
    TRY(job_poll(job));
  }
  return true;
}
