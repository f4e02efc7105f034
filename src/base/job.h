// What one call from the host language owns: its memory, its threads and its first failure.
#ifndef GBT_BASE_JOB_H
#define GBT_BASE_JOB_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "mapping.h"

// For training and for validation.
enum { MOST_MAPPINGS = 2 };

typedef enum { JOB_RUNNING, JOB_FAILED, JOB_STOPPED } JobStatus;

typedef struct Allocation Allocation;
typedef struct Comm Comm;

// Only the main thread may use a job. A function that returns false has set its status.
typedef struct {
  JobStatus status;
  char message[1024];
  int32_t threads;
  const Comm *comm;  // null unless its rows are spread over a cluster
  Allocation *allocations;
  Mapping mappings[MOST_MAPPINGS];
  int32_t mapping_count;
  bool (*may_continue)(void *owner);
  void *owner;
} Job;

static inline bool job_ok(const Job *job) { return job->status == JOB_RUNNING; }

// Keeps the first failure's message, and returns false.
bool job_fail(Job *job, const char *format, ...) __attribute__((format(printf, 2, 3)));

// Fails if a mapped file has been truncated.
bool job_check_files(Job *job);

// The same, and also false if the user has interrupted.
bool job_poll(Job *job);

// Null if it fails. The job keeps the file mapped to its end.
const Mapping *job_map(Job *job, const char *path);

// Makes room for `count` items in `memory`, which may be null, keeping its contents. New room is
// not cleared. On failure the old pointer comes back, and the job has failed.
void *job_reserve(Job *job, void *memory, int64_t count, size_t size);
void job_free(Job *job, void *memory);
void job_free_all(Job *job);

// Pointers that are not the job's may be among those `kept`.
void job_free_all_but(Job *job, const void *const *kept, size_t count);

// Bytes that all jobs hold now, and the most since the last time this was asked.
void job_memory_use(double *held, double *peak);

#define TRY(succeeds)              \
  do {                             \
    if (!(succeeds)) return false; \
  } while (0)

// Returns false from the calling function if there is no room.
#define RESERVE(job, array, count)                                                \
  do {                                                                            \
    (array) = (__typeof__(array))job_reserve(job, array, count, sizeof *(array)); \
    if (!(array) || !job_ok(job)) return false;                                   \
  } while (0)

#define CLEAR(array, count) memset(array, 0, (size_t)(count) * sizeof *(array))
#define COPY(target, source, count) memcpy(target, source, (size_t)(count) * sizeof *(target))

#endif
