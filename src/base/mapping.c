#include "mapping.h"

#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fault.h"

#ifdef _WIN32
#include <io.h>
#include <windows.h>

// The narrow open() takes only the characters of the system's code page.
static int open_path(const char *path, int flags) {
  enum { LONGEST_PATH = 32768 };
  wchar_t wide[LONGEST_PATH];
  errno = ENAMETOOLONG;
  if (!MultiByteToWideChar(CP_UTF8, 0, path, -1, wide, LONGEST_PATH)) return -1;
  return _wopen(wide, flags | O_BINARY, S_IRUSR | S_IWUSR);
}

// Windows lets nobody truncate a mapped file.
static bool map_file(Mapping *mapping) {
  HANDLE section = CreateFileMapping((HANDLE)_get_osfhandle((int)mapping->file), NULL,
                                     PAGE_READONLY, 0, 0, NULL);
  mapping->bytes = section ? MapViewOfFile(section, FILE_MAP_READ, 0, 0, 0) : NULL;
  if (section) CloseHandle(section);
  if (!mapping->bytes) errno = ENOMEM;
  return mapping->bytes != NULL;
}

static void unmap_file(const Mapping *mapping) { UnmapViewOfFile(mapping->bytes); }

static int64_t file_size(intptr_t file) { return _filelengthi64((int)file); }

void mapping_prefetch(const uint8_t *bytes, int64_t size) { (void)bytes, (void)size; }

#else
#include <signal.h>
#include <sys/mman.h>

static int open_path(const char *path, int flags) { return open(path, flags, S_IRUSR | S_IWUSR); }

static Mapping *newest;
static struct sigaction usual_action;

// Reading past the end of a file that was truncated raises SIGBUS. Zeros then take the file's
// place, so that the work can reach its next check. Any other fault meets the usual action when it
// recurs.
static void survive_fault(int signal, siginfo_t *fault, void *context) {
  (void)context;
  for (Mapping *mapping = newest; mapping; mapping = mapping->earlier) {
    if ((uintptr_t)fault->si_addr - (uintptr_t)mapping->bytes >= (uintptr_t)mapping->size) continue;
    mapping->has_faulted = true;
    void *zeros = mmap((void *)mapping->bytes, (size_t)mapping->size, PROT_READ,
                       MAP_PRIVATE | MAP_ANON | MAP_FIXED, -1, 0);
    if (zeros != MAP_FAILED) return;
  }
  sigaction(signal, &usual_action, NULL);
}

static bool map_file(Mapping *mapping) {
  void *bytes = mmap(NULL, (size_t)mapping->size, PROT_READ, MAP_SHARED, (int)mapping->file, 0);
  if (bytes == MAP_FAILED) return false;
  struct sigaction action = {.sa_sigaction = survive_fault, .sa_flags = SA_SIGINFO};
  if (!newest) sigaction(SIGBUS, &action, &usual_action);
  mapping->bytes = bytes;
  mapping->earlier = newest;
  newest = mapping;
  return true;
}

static void unmap_file(const Mapping *mapping) {
  newest = mapping->earlier;
  if (!newest) sigaction(SIGBUS, &usual_action, NULL);
  munmap((void *)mapping->bytes, (size_t)mapping->size);
}

static int64_t file_size(intptr_t file) {
  struct stat status;
  return fstat((int)file, &status) == 0 ? status.st_size : -1;
}

void mapping_prefetch(const uint8_t *bytes, int64_t size) {
  size_t excess = (uintptr_t)bytes % (uintptr_t)sysconf(_SC_PAGESIZE);
  madvise((void *)(bytes - excess), (size_t)size + excess, MADV_WILLNEED);
}
#endif

bool create_private_file(const char *path) {
  int file = fault_strikes() ? -1 : open_path(path, O_WRONLY | O_CREAT | O_EXCL);
  return file >= 0 && close(file) == 0;
}

FILE *open_for_writing(const char *path, bool appends) {
  int file = fault_strikes() ? -1 : open_path(path, O_WRONLY | (appends ? O_APPEND : 0));
  FILE *stream = file < 0 ? NULL : fdopen(file, appends ? "ab" : "wb");
  if (file >= 0 && !stream) close(file);
  return stream;
}

bool mapping_open(const char *path, Mapping *mapping) {
  *mapping = (Mapping){.file = fault_strikes() ? -1 : open_path(path, O_RDONLY)};
  if (mapping->file < 0) return false;
  mapping->size = file_size(mapping->file);
  if (mapping->size == 0 || (!fault_strikes() && map_file(mapping))) return true;
  int cause = errno;
  close((int)mapping->file);
  errno = cause;
  return false;
}

void mapping_close(Mapping *mapping) {
  if (mapping->bytes) unmap_file(mapping);
  close((int)mapping->file);
}

bool mapping_is_whole(const Mapping *mapping) {
  return !mapping->has_faulted && file_size(mapping->file) == mapping->size;
}
