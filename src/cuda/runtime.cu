#include <cstdio>
#include <string>

#include "runtime.cuh"

namespace gbt {
namespace {

size_t bytes_held = 0, peak_bytes = 0;

__global__ void do_nothing() {}

// An error that is left set would be blamed on the next launch.
const char *take_error(cudaError_t status) {
  cudaGetLastError();
  return cudaGetErrorString(status);
}

}  // namespace

void check(cudaError_t status) {
  if (status == cudaSuccess && fault_strikes()) status = cudaErrorUnknown;
  if (status == cudaSuccess) return;
  throw std::runtime_error(std::string("CUDA failed: ") + take_error(status) +
                           ". `device = \"cpu\"` gives the same result without it.");
}

void *allocate(Place place, size_t bytes) {
  void *memory = nullptr;
  cudaError_t status = fault_strikes()          ? cudaErrorMemoryAllocation
                       : place == Place::device ? cudaMalloc(&memory, bytes)
                                                : cudaMallocHost(&memory, bytes);
  if (status == cudaErrorMemoryAllocation && place == Place::device) {
    take_error(status);
    char message[GPU_TEXT];
    snprintf(message, sizeof message,
             "Out of GPU memory: %.0f MB more were needed beside the %.0f MB in use. Lower "
             "`device_memory` or `max_cached_nodes`, or set `device = \"cpu\"`.",
             bytes / 1e6, bytes_held / 1e6);
    throw std::runtime_error(message);
  }
  if (status != cudaSuccess) check(status);
  bytes_held += bytes;
  peak_bytes = std::max(peak_bytes, bytes_held);
  return memory;
}

// Both calls wait for work that may still use the memory.
void release(Place place, void *memory, size_t bytes) {
  if (!memory) return;
  place == Place::device ? cudaFree(memory) : cudaFreeHost(memory);
  bytes_held -= bytes;
}

}  // namespace gbt

int32_t gpu_count(char *reason) {
  int count = 0;
  cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess) return count;
  int driver = 0;
  cudaDriverGetVersion(&driver);
  const char *error = gbt::take_error(status);
  snprintf(reason, GPU_TEXT, "%s", driver == 0 ? "no NVIDIA driver was found" : error);
  return 0;
}

bool gpu_describe(int32_t device, char *name, double *memory, char *reason) {
  cudaDeviceProp properties{};
  cudaFuncAttributes attributes;
  cudaError_t status = cudaGetDeviceProperties(&properties, device);
  if (status == cudaSuccess) status = cudaSetDevice(device);
  if (status == cudaSuccess) status = cudaFuncGetAttributes(&attributes, gbt::do_nothing);
  snprintf(name, GPU_TEXT, "%s", properties.name);
  *memory = static_cast<double>(properties.totalGlobalMem);
  if (status == cudaSuccess) return true;
  snprintf(reason, GPU_TEXT, "%s (the device's architecture is %d%d)", gbt::take_error(status),
           properties.major, properties.minor);
  return false;
}

void gpu_memory_use(double *held, double *peak) {
  *held = static_cast<double>(gbt::bytes_held);
  *peak = static_cast<double>(gbt::peak_bytes);
  gbt::peak_bytes = gbt::bytes_held;
}
