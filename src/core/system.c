#include "system.h"

#include <stdlib.h>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#ifdef _WIN32
#include <malloc.h>
#include <windows.h>

double system_memory(void) {
  MEMORYSTATUSEX status = {.dwLength = sizeof status};
  GlobalMemoryStatusEx(&status);
  return (double)status.ullTotalPhys;
}

void *system_allocate(size_t bytes) { return _aligned_malloc(bytes, CACHE_LINE); }
void system_free(void *memory) { _aligned_free(memory); }

#else
#include <sys/mman.h>
#include <unistd.h>

double system_memory(void) {
  return (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
}

enum { HUGE_PAGE = 2 << 20 };

void *system_allocate(size_t bytes) {
  void *memory = NULL;
  int is_large = bytes >= 2 * (size_t)HUGE_PAGE;
  if (posix_memalign(&memory, is_large ? HUGE_PAGE : CACHE_LINE, bytes) != 0) return NULL;
#ifdef MADV_HUGEPAGE
  // Histograms gather rows from all over an array, which would miss the TLB with small pages.
  if (is_large) madvise(memory, bytes, MADV_HUGEPAGE);
#endif
  return memory;
}

void system_free(void *memory) { free(memory); }
#endif

void system_trim(void) {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}
