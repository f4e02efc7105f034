// Stands in for the CUDA back end in a build without it.
#include <stdio.h>

#include "gpu.h"

const Backend *gpu_backend(void) { return NULL; }

const ResidentBackend *gpu_resident_backend(void) { return NULL; }

bool gpu_keeps_fits(int32_t device) { return (void)device, false; }

int32_t gpu_count(char *reason) {
  snprintf(reason, GPU_TEXT, "gbt was installed without CUDA");
  return 0;
}

bool gpu_describe(int32_t device, char *name, double *memory, char *reason) {
  *name = '\0';
  *memory = 0;
  return gpu_start(device, reason);
}

bool gpu_start(int32_t device, char *reason) { return device < gpu_count(reason); }

void gpu_memory_use(double *held, double *peak) { *held = *peak = 0; }

GpuRates gpu_rates(int32_t device) { return (void)device, (GpuRates){0, 0}; }
