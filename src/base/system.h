// Calls that differ between operating systems.
#ifndef GBT_BASE_SYSTEM_H
#define GBT_BASE_SYSTEM_H

#include <stddef.h>

enum { CACHE_LINE = 64 };

// Aligned to a cache line; null if there is no room.
void *system_allocate(size_t bytes);
void system_free(void *memory);

// For memory not yet touched. Huge pages take fewer faults to fill, and fewer TLB misses to gather
// from.
void system_prefer_huge_pages(void *memory, size_t bytes);

// Those that this process may run on.
int system_processors(void);

// One iteration of a busy wait, which leaves the core to its other thread.
static inline void system_pause(void) {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ __volatile__("yield");
#endif
}

// On a clock that never goes back.
double system_seconds(void);

// The bytes of physical memory.
double system_memory(void);

// Returns freed memory to the system, where the allocator would keep it.
void system_trim(void);

#endif
