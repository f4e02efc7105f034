// The CUDA back end, as C sees it. A build without CUDA links absent.c instead.
#ifndef GBT_CUDA_GPU_H
#define GBT_CUDA_GPU_H

#include "../backend/resident.h"

enum { GPU_TEXT = 256 };

// Both are null in a build without CUDA.
const Backend *gpu_backend(void);
const ResidentBackend *gpu_resident_backend(void);

// With no device, writes why.
int32_t gpu_count(char *reason);

// Whether this build can run on a device. If not, writes why. Neither this nor the count opens a
// context, which would take memory on the device, or all of one that admits a single process.
bool gpu_describe(int32_t device, char *name, double *memory, char *reason);

// From the card's own figures, with no context.
typedef struct {
  double bytes;    // a second, to and from its memory
  double doubles;  // operations a second, with none fused
} GpuRates;

GpuRates gpu_rates(int32_t device);

// Whether it has the shared memory, and the launches, that resident fits need.
bool gpu_keeps_fits(int32_t device);

// Opens the device's context. If it is full or taken, writes why.
bool gpu_start(int32_t device, char *reason);

// Bytes of device and pinned memory that the package holds, and the most since this was last asked.
void gpu_memory_use(double *held, double *peak);

#endif
