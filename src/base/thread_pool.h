// A pool of worker threads for loops. The main thread waits only for tasks that have begun, and not
// for every thread as OpenMP would, so a thread that the system has set aside holds nobody up.
#ifndef GBT_BASE_THREAD_POOL_H
#define GBT_BASE_THREAD_POOL_H

#include <stdint.h>

// `thread` is below the job's count, and selects scratch memory.
typedef void (*Task)(void *context, int64_t task, int32_t thread);

// Runs the tasks from `begin` to `end` on at most `threads`, of which the caller is the first.
void pool_run(int32_t threads, int64_t begin, int64_t end, Task task, void *context);

// Ends the workers, which otherwise sleep between calls.
void pool_stop(void);

#endif
