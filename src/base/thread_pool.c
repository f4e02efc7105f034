#include "thread_pool.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <unistd.h>

#include "system.h"

// A waiting thread spins for some microseconds, yields for some milliseconds, and then sleeps.
// Spinning for longer gained nothing measurable.
enum { SPINS = 256, YIELDS = 4096, MOST_THREADS = 1024, STACK_BYTES = 8 << 20 };

typedef struct {
  Task task;
  void *context;
  int64_t end;
} Loop;

typedef struct {
  pthread_t handle;
  int32_t thread;
} Worker;

static Loop loop;
static _Alignas(CACHE_LINE) atomic_llong unclaimed;  // may fall below 0
static _Alignas(CACHE_LINE) atomic_llong unfinished;
static _Alignas(CACHE_LINE) atomic_int wanted = 1;
static atomic_int sleepers;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

static Worker workers[MOST_THREADS];
static int32_t started = 1;
static pid_t owner_process;

static bool may_go_on(int32_t thread) {
  return thread == 0 ? unfinished == 0 : unclaimed > 0 || thread >= wanted;
}

static void await(int32_t thread) {
  for (int32_t i = 0; i < SPINS + YIELDS; i++) {
    if (may_go_on(thread)) return;
    if (i < SPINS) {
      system_pause();
    } else {
      sched_yield();
    }
  }
  pthread_mutex_lock(&lock);
  sleepers++;
  while (!may_go_on(thread)) pthread_cond_wait(&changed, &lock);
  sleepers--;
  pthread_mutex_unlock(&lock);
}

static void wake(void) {
  if (sleepers == 0) return;
  pthread_mutex_lock(&lock);
  pthread_cond_broadcast(&changed);
  pthread_mutex_unlock(&lock);
}

// The loop is read only after a claim, which keeps it from being replaced.
static void take_tasks(int32_t thread) {
  int64_t done = 0;
  for (int64_t left; (left = unclaimed--) > 0; done++) {
    loop.task(loop.context, loop.end - left, thread);
  }
  if (done > 0 && atomic_fetch_sub(&unfinished, done) == done && thread > 0) wake();
}

static void *run_worker(void *own) {
  int32_t thread = ((const Worker *)own)->thread;
  for (await(thread); thread < wanted; await(thread)) take_tasks(thread);
  return NULL;
}

// If the system refuses a thread, the others do its work.
static void resize(int32_t threads) {
  wanted = threads;
  wake();
  while (started > threads) pthread_join(workers[--started].handle, NULL);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, STACK_BYTES);
  for (; started < threads && started < MOST_THREADS; started++) {
    workers[started].thread = started;
    if (pthread_create(&workers[started].handle, &attributes, run_worker, &workers[started]) != 0)
      break;
  }
  pthread_attr_destroy(&attributes);
  owner_process = getpid();
}

void pool_run(int32_t threads, int64_t begin, int64_t end, Task task, void *context) {
  if (threads == 1 || end - begin <= 1 || unfinished > 0) {
    for (int64_t i = begin; i < end; i++) task(context, i, 0);
    return;
  }
  if (threads != wanted) resize(threads);
  loop = (Loop){task, context, end};
  unfinished = end - begin;
  unclaimed = end - begin;
  wake();
  take_tasks(0);
  await(0);
}

// A forked child has none to end.
void pool_stop(void) {
  if (owner_process == getpid()) resize(1);
}
