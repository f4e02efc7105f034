// Calls that differ between operating systems.
#ifndef GBT_CORE_SYSTEM_H
#define GBT_CORE_SYSTEM_H

#include <stddef.h>

enum { CACHE_LINE = 64 };

// Aligned to a cache line; null if there is no room.
void *system_allocate(size_t bytes);
void system_free(void *memory);

// The bytes of physical memory.
double system_memory(void);

// Returns freed memory to the system, where the allocator would keep it.
void system_trim(void);

#endif
