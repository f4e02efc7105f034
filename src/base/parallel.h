// Loops over threads.
#ifndef GBT_BASE_PARALLEL_H
#define GBT_BASE_PARALLEL_H

#include "job.h"
#include "thread_pool.h"

// Lowers the job's threads to what repeated passes over this many cells can keep busy.
void parallel_throttle(Job *job, double cells);

// `cells` is about how many simple operations all the tasks take: small loops stay on one thread.
void parallel_for(const Job *job, int64_t tasks, double cells, Task task, void *context);

// The same, in waves between which the user may interrupt.
bool parallel_for_long(Job *job, int64_t tasks, double cells, Task task, void *context);

#endif
