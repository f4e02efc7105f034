// Files that are read in place. With system.c, the only code that calls the operating system.
#ifndef GBT_BASE_MAPPING_H
#define GBT_BASE_MAPPING_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef struct Mapping {
  const uint8_t *bytes;
  int64_t size;
  intptr_t file;
  volatile bool has_faulted;
  struct Mapping *earlier;  // those that are open form a stack
} Mapping;

// These set errno if they fail. On Windows a path is in UTF-8.
// The file must be new, and only its owner can read it.
bool create_private_file(const char *path);
// At the end of the file, or else over its start.
FILE *open_for_writing(const char *path, bool appends);
bool mapping_open(const char *path, Mapping *mapping);

// Only the newest mapping may be closed.
void mapping_close(Mapping *mapping);

// False if the file has been truncated or could not be read. Such a mapping reads as zeros.
bool mapping_is_whole(const Mapping *mapping);

// Asks for mapped bytes to be fetched from the disk, without waiting.
void mapping_prefetch(const uint8_t *bytes, int64_t size);

#endif
