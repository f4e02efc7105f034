#include "parallel.h"

#ifdef _OPENMP
#include <omp.h>
#endif

#include "../maths/portable.h"

#define CELLS_WORTH_A_THREAD 30e3
#define CELLS_WORTH_WAKING 15e3
#define CELLS_BETWEEN_POLLS 50e6

int32_t parallel_available(void) {
#ifdef _OPENMP
  return (int32_t)min_i64(omp_get_num_procs(),
                          min_i64(omp_get_max_threads(), omp_get_thread_limit()));
#else
  return 1;
#endif
}

void parallel_throttle(Job *job, double cells) {
  job->threads = (int32_t)larger(1, smaller(job->threads, cells / CELLS_WORTH_A_THREAD));
}

// A loop takes one thread or all: OpenMP ends and restarts threads when a team's size changes.
static void run_range(int32_t threads, int64_t begin, int64_t end, Task task, void *context) {
#ifdef _OPENMP
  if (threads > 1 && end - begin > 1) {
#pragma omp parallel for schedule(dynamic) num_threads(threads)
    for (int64_t i = begin; i < end; i++) task(context, i, omp_get_thread_num());
    return;
  }
#endif
  (void)threads;
  for (int64_t i = begin; i < end; i++) task(context, i, 0);
}

static int32_t threads_for(const Job *job, double cells) {
  return cells < CELLS_WORTH_WAKING ? 1 : job->threads;
}

void parallel_for(const Job *job, int64_t tasks, double cells, Task task, void *context) {
  run_range(threads_for(job, cells), 0, tasks, task, context);
}

bool parallel_for_long(Job *job, int64_t tasks, double cells, Task task, void *context) {
  int32_t threads = threads_for(job, cells);
  double share = smaller(1, CELLS_BETWEEN_POLLS / larger(cells, 1));
  int64_t wave = max_i64(1, (int64_t)(share * (double)tasks)) * threads;
  for (int64_t begin = 0; begin < tasks; begin += wave) {
    run_range(threads, begin, min_i64(begin + wave, tasks), task, context);
    TRY(job_poll(job));
  }
  return true;
}
