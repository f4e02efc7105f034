#define _GNU_SOURCE
#include "system.h"

#include <stdint.h>
#include <stdlib.h>
#include <time.h>

#ifdef __GLIBC__
#include <malloc.h>
#endif

enum { HUGE_PAGE = 2 << 20, LARGE = 2 * HUGE_PAGE };

#ifdef _WIN32
#include <malloc.h>
#include <windows.h>

double system_memory(void) {
  MEMORYSTATUSEX status = {.dwLength = sizeof status};
  GlobalMemoryStatusEx(&status);
  return (double)status.ullTotalPhys;
}

int system_processors(void) { return (int)GetActiveProcessorCount(ALL_PROCESSOR_GROUPS); }

void *system_allocate(size_t bytes) { return _aligned_malloc(bytes, CACHE_LINE); }
void system_free(void *memory) { _aligned_free(memory); }

#else
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

double system_memory(void) {
  return (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
}

int system_processors(void) {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return (int)sysconf(_SC_NPROCESSORS_ONLN);
}

void *system_allocate(size_t bytes) {
  void *memory = NULL;
  if (posix_memalign(&memory, bytes < LARGE ? CACHE_LINE : HUGE_PAGE, bytes) != 0) return NULL;
  system_prefer_huge_pages(memory, bytes);
  return memory;
}

void system_free(void *memory) { free(memory); }
#endif

void system_prefer_huge_pages(void *memory, size_t bytes) {
#ifdef MADV_HUGEPAGE
  size_t unaligned = -(uintptr_t)memory % HUGE_PAGE;
  if (bytes >= LARGE) madvise((char *)memory + unaligned, bytes - unaligned, MADV_HUGEPAGE);
#endif
  (void)memory, (void)bytes;
}

double system_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void system_trim(void) {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}
