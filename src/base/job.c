#include "job.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "fault.h"
#include "system.h"

struct Allocation {
  Allocation *previous;
  Allocation *next;
  size_t bytes;
};

enum { ALWAYS_FITS = 1 << 26 };

// Jobs may run side by side.
static _Atomic size_t bytes_held, peak_bytes;

bool job_fail(Job *job, const char *format, ...) {
  if (!job_ok(job)) return false;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(job->message, sizeof job->message, format, arguments);
  va_end(arguments);
  job->status = JOB_FAILED;
  return false;
}

const Mapping *job_map(Job *job, const char *path) {
  if (mapping_open(path, &job->mappings[job->mapping_count]))
    return &job->mappings[job->mapping_count++];
  job_fail(job, "The cache file \"%s\" cannot be read: %s. Call `gbt_data()` again.", path,
           strerror(errno));
  return NULL;
}

// A truncated file reads as zeros, which may have caused another failure, which this one replaces.
bool job_check_files(Job *job) {
  for (int32_t i = 0; i < job->mapping_count && job->status != JOB_STOPPED; i++) {
    if (mapping_is_whole(&job->mappings[i])) continue;
    job->status = JOB_RUNNING;
    job_fail(job,
             "A cache file was cut, or could not be read, while in use. Call `gbt_data()` again.");
  }
  return job_ok(job);
}

bool job_poll(Job *job) {
  if (job_check_files(job) && !job->may_continue(job->owner)) job->status = JOB_STOPPED;
  return job_ok(job);
}

// The record takes the cache line before the memory.
static Allocation *record_of(void *memory) {
  return (Allocation *)(void *)((char *)memory - CACHE_LINE);
}

void *job_reserve(Job *job, void *memory, int64_t count, size_t size) {
  size_t held = memory ? record_of(memory)->bytes : 0;
  bool is_sane = count >= 0 && (uint64_t)count <= SIZE_MAX / 4 / size;
  size_t bytes = is_sane ? (size_t)count * size : 0;
  if (is_sane && memory && bytes <= held) return memory;
  if (bytes < held + held / 2) bytes = held + held / 2;
  // The system would promise more than it has, and kill the process when that is used.
  bool fits = is_sane && (bytes < ALWAYS_FITS || (double)(bytes_held + bytes) <= system_memory());
  Allocation *record = fits && !fault_strikes() ? system_allocate(CACHE_LINE + bytes) : NULL;
  if (!record) {
    // R/base-memory.R reads this sentence, and adds the cause.
    job_fail(job, "Out of memory: %.0f MB more were needed beside the %.0f MB in use.",
             (double)count * (double)size / 1e6, (double)bytes_held / 1e6);
    return memory;
  }
  *record = (Allocation){.next = job->allocations, .bytes = bytes};
  if (record->next) record->next->previous = record;
  job->allocations = record;
  bytes_held += bytes;
  if (bytes_held > peak_bytes) peak_bytes = bytes_held;
  char *grown = (char *)record + CACHE_LINE;
  if (memory) memcpy(grown, memory, held);
  job_free(job, memory);
  return grown;
}

void job_free(Job *job, void *memory) {
  if (!memory) return;
  Allocation *record = record_of(memory);
  *(record->previous ? &record->previous->next : &job->allocations) = record->next;
  if (record->next) record->next->previous = record->previous;
  bytes_held -= record->bytes;
  system_free(record);
}

void job_free_all_but(Job *job, const void *const *kept, size_t count) {
  while (job->mapping_count > 0) mapping_close(&job->mappings[--job->mapping_count]);
  for (Allocation *record = job->allocations, *next; record; record = next) {
    next = record->next;
    void *memory = (char *)record + CACHE_LINE;
    bool is_kept = false;
    for (size_t i = 0; i < count; i++) is_kept |= kept[i] == memory;
    if (!is_kept) job_free(job, memory);
  }
}

void job_free_all(Job *job) { job_free_all_but(job, NULL, 0); }

void job_memory_use(double *held, double *peak) {
  *held = (double)bytes_held;
  *peak = (double)peak_bytes;
  peak_bytes = bytes_held;
}
